"""The commands. Each imports what it needs when it runs, so that `--help` is instant."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fingen.cli import analyses, approval, autoencoders, production, scoring, versions
from fingen.cli import options as o
from fingen.cli.session import session
from fingen_models.errors import InputError

if TYPE_CHECKING:
    from fingen.tasks.handoff import Outcome

app = typer.Typer(
    help="Synthetic market data, checked against the real thing before it is published.",
    epilog="Exit status: 0 done, 2 bad input or settings, 3 rejected by the gate, 1 anything else.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.add_typer(production.app)
app.add_typer(approval.app)
app.add_typer(versions.app)
app.add_typer(analyses.app)
app.add_typer(autoencoders.app)
app.add_typer(scoring.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"fingen {version('fingen-pipeline')}")
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


@app.command()
def demo(
    model: o.Model = None,
    paths: o.Paths = None,
    horizon: o.Horizon = None,
    seed: o.Seed = None,
    out: o.Out = None,
    home: o.HomeFolder = None,
    json: o.Json = False,
) -> None:
    """Run the main job on the S&P 500, the NASDAQ and WTI crude."""
    flags = o.flags(model=model, paths=paths, horizon=horizon, seed=seed, out=out)
    with session(json) as terminal:
        from fingen.deployments.demo import run_demo
        from fingen.tasks.home import Home

        terminal.show_outcome(run_demo(flags, Home.at(home)))


@app.command()
def run(
    source: o.Target,
    name: o.Name = None,
    model: o.Model = None,
    candidates: o.Candidates = None,
    options: o.Options = None,
    budget: o.Budget = None,
    paths: o.Paths = None,
    horizon: o.Horizon = None,
    start: o.Start = None,
    drift: o.Drift = None,
    regime: o.Regime = None,
    rate: o.Rate = None,
    dividends: o.Dividends = None,
    scenario: o.Scenarios = None,
    move: o.Moves = None,
    within: o.Within = None,
    volatility: o.Volatility = None,
    state: o.State = None,
    seed: o.Seed = None,
    out: o.Out = None,
    layout: o.Layout = None,
    dtype: o.Dtype = None,
    dask: o.Dask = None,
    assets: o.Assets = None,
    labels: o.Labels = None,
    since: o.Since = None,
    until: o.Until = None,
    kind: o.Kind = None,
    label: o.Label = None,
    groups: o.Groups = None,
    rows: o.Rows = None,
    mix: o.Mix = None,
    epsilon: o.Epsilon = None,
    delta: o.Delta = None,
    as_of: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="Backfill this day. latest.json and the champion stay."),
    ] = None,
    retrain: Annotated[
        bool, typer.Option("--retrain", help="Train a new generator even if the champion holds.")
    ] = False,
    home: o.HomeFolder = None,
    json: o.Json = False,
) -> None:
    """Publish paths or records that pass the gate, from the champion or a new generator."""
    with session(json) as terminal:
        flags = o.flags(name=name, assets=assets, labels=labels, since=since, until=until)
        flags |= o.flags(model=model, candidates=candidates, options=options, budget=budget)
        flags |= o.flags(paths=paths, horizon=horizon, start=start, drift=drift, regime=regime)
        flags |= o.scenario_flags(scenario, move, within, volatility, state)
        flags |= o.flags(rate=rate, dividends=dividends)
        flags |= o.flags(seed=seed, out=out, layout=layout, dtype=dtype, dask=dask)
        flags |= o.flags(kind=kind, label=label, groups=groups, rows=rows, mix=mix)
        flags |= o.flags(epsilon=epsilon, delta=delta)
        terminal.show_outcome(_launch(source, flags, home, o.day(as_of, "--as-of"), retrain))


@app.command()
def compare(
    source: o.Target,
    name: o.Name = None,
    candidates: o.Candidates = None,
    options: o.Options = None,
    budget: o.Budget = None,
    paths: o.Paths = None,
    horizon: o.Horizon = None,
    regime: o.Regime = None,
    seed: o.Seed = None,
    out: o.Out = None,
    dask: o.Dask = None,
    assets: o.Assets = None,
    labels: o.Labels = None,
    since: o.Since = None,
    until: o.Until = None,
    home: o.HomeFolder = None,
    json: o.Json = False,
) -> None:
    """Hold a contest among the models, and publish from the best that passes the gate."""
    with session(json) as terminal:
        flags = o.flags(name=name, assets=assets, labels=labels, since=since, until=until)
        flags |= o.flags(model="auto", candidates=candidates, options=options, budget=budget)
        flags |= o.flags(paths=paths, horizon=horizon, regime=regime, seed=seed, out=out, dask=dask)
        terminal.show_outcome(_launch(source, flags, home, None, retrain=True))


def _launch(
    source: str, flags: dict[str, Any], home: Path | None, as_of: date | None, retrain: bool
) -> "Outcome":
    from fingen.tasks.home import Home
    from fingen.tasks.job.loading import load_job

    job, state = load_job(source, flags), Home.at(home)
    from fingen.flows.launch import run_job

    return run_job(job, state, as_of, retrain)


@app.command()
def generate(
    generator: Annotated[
        str, typer.Argument(metavar="NAME[@ALIAS_OR_VERSION]", help="By default, the champion.")
    ],
    paths: o.Paths = None,
    horizon: o.Horizon = None,
    start: o.Start = None,
    drift: o.Drift = None,
    regime: o.Regime = None,
    rate: o.Rate = None,
    dividends: o.Dividends = None,
    scenario: o.Scenarios = None,
    move: o.Moves = None,
    within: o.Within = None,
    volatility: o.Volatility = None,
    state: o.State = None,
    seed: o.Seed = None,
    out: o.Out = None,
    layout: o.Layout = None,
    dtype: o.Dtype = None,
    dask: o.Dask = None,
    rows: o.Rows = None,
    mix: o.Mix = None,
    home: o.HomeFolder = None,
    json: o.Json = False,
) -> None:
    """Publish more paths or records from a registered generator.

    Settings default to those of the job that trained it, with a fresh seed and only the
    scenarios that are asked for. latest.json stays.
    """
    with session(json) as terminal:
        flags = o.flags(paths=paths, horizon=horizon, start=start, drift=drift, regime=regime)
        flags |= o.scenario_flags(scenario, move, within, volatility, state)
        flags |= o.flags(rate=rate, dividends=dividends)
        flags |= o.flags(seed=seed, out=out, layout=layout, dtype=dtype, dask=dask)
        flags |= o.flags(rows=rows, mix=mix)
        from fingen.flows.generation import generate_draft
        from fingen.tasks.home import Home
        from fingen.tasks.resample import resample

        terminal.show_outcome(resample(generator, flags, Home.at(home), generate_draft))


@app.command()
def evaluate(
    real: Annotated[str, typer.Argument(metavar="REAL", help="Any source, or a job file.")],
    synthetic: Annotated[
        Path,
        typer.Argument(
            metavar="SYNTHETIC", help="A published version's folder, Parquet, CSV or .npy."
        ),
    ],
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where to write the report, in place of the home."),
    ] = None,
    conditional: Annotated[
        bool, typer.Option("--conditional", help="The paths all start from one day's market.")
    ] = False,
    kind: o.Kind = None,
    label: o.Label = None,
    groups: o.Groups = None,
    holdout: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For records: real rows that the generator never saw."),
    ] = None,
    assets: o.Assets = None,
    labels: o.Labels = None,
    since: o.Since = None,
    until: o.Until = None,
    home: o.HomeFolder = None,
    json: o.Json = False,
) -> None:
    """Apply the gate to anyone's synthetic data, and write its report."""
    with session(json) as terminal:
        from fingen.tasks.home import Home
        from fingen.tasks.job.loading import load_job
        from fingen.tasks.series.evaluation import evaluate_files

        flags = o.flags(assets=assets, labels=labels, since=since, until=until)
        job = load_job(real, flags | o.flags(kind=kind, label=label, groups=groups))
        if job.kind == "records":
            from fingen.tasks.records import evaluation

            if conditional:
                raise InputError("--conditional is for paths, and these are rows: leave it out.")
            found = evaluation.evaluate_files(job, synthetic, holdout, report, Home.at(home))
        elif holdout:
            raise InputError("--holdout is for a table of rows: add --kind records.")
        else:
            found = evaluate_files(job, synthetic, report, Home.at(home), conditional)
        terminal.show_evaluation(found)


@app.command()
def inspect(
    source: o.Target,
    kind: o.Kind = None,
    label: o.Label = None,
    assets: o.Assets = None,
    labels: o.Labels = None,
    since: o.Since = None,
    until: o.Until = None,
    home: o.HomeFolder = None,
    json: o.Json = False,
) -> None:
    """Show how a source is read, and what is wrong with it."""
    with session(json) as terminal:
        from fingen.cli.inspect import show, show_table
        from fingen.tasks.job.loading import load_job
        from fingen.tasks.series.inspection import inspect_source

        flags = o.flags(assets=assets, labels=labels, since=since, until=until)
        job = load_job(source, flags | o.flags(kind=kind, label=label))
        if job.kind == "records":
            from fingen.tasks.records.inspection import inspect_table

            table = inspect_table(job)
            terminal.show(table, lambda: show_table(table))
        else:
            inspection = inspect_source(job.source)
            terminal.show(inspection, lambda: show(inspection))


@app.command()
def init(
    source: o.Target,
    file: Annotated[
        Path | None,
        typer.Option("--file", metavar="FILE", help="What to write, in place of NAME.toml."),
    ] = None,
    name: o.Name = None,
    kind: o.Kind = None,
    label: o.Label = None,
    assets: o.Assets = None,
    labels: o.Labels = None,
    since: o.Since = None,
    until: o.Until = None,
    home: o.HomeFolder = None,
    json: o.Json = False,
) -> None:
    """Write a commented job file for a source."""
    with session(json) as terminal:
        from fingen.tasks.job.loading import load_job
        from fingen.tasks.job.template import write_job_file

        flags = o.flags(name=name, assets=assets, labels=labels, since=since, until=until)
        job = load_job(source, flags | o.flags(kind=kind, label=label))
        terminal.show_job_file(write_job_file(job, file or Path(f"{job.name}.toml")))
