"""`fingen anomalies`, `impute`, `denoise` and `factors`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from fingen.cli import options as o
from fingen.cli.options import option
from fingen.cli.session import session

app = typer.Typer()

Seed = Annotated[int | None, option("By default, the job's or 0.", "N", "--seed")]
Repair = Annotated[
    bool, typer.Option("--repair", help="First adjust splits, and make gaps of bad values.")
]


@app.command()
def anomalies(
    source: o.Target,
    threshold: Annotated[
        float | None, option("The score to flag above. It is fitted.", "X", "--threshold")
    ] = None,
    fit_until: Annotated[
        str | None, option("Learn up to this day, and score later ones.", "DATE", "--fit-until")
    ] = None,
    save: Annotated[Path | None, option("Keep the fitted detector.", "FOLDER", "--save")] = None,
    detector: Annotated[
        Path | None, option("Score with a saved detector.", "FOLDER", "--detector")
    ] = None,
    out: o.OutFile = None,
    report: o.Report = None,
    repair: Repair = False,
    seed: Seed = None,
    assets: o.Assets = None,
    since: o.Since = None,
    until: o.Until = None,
    home: o.HomeFolder = None,
    json: o.Json = False,
) -> None:
    """Flag bars that a VAE cannot reconstruct, and name the assets behind them."""
    _run("anomalies", **locals())


@app.command()
def impute(
    source: o.Target,
    draws: Annotated[
        int | None, option("Random tables, in place of the expected one.", "N", "--draws")
    ] = None,
    longest: Annotated[
        int | None, option("Leave gaps of more bars than this empty.", "N", "--longest")
    ] = None,
    extend: Annotated[
        bool, typer.Option("--extend", help="Also fill before an asset begins and after it ends.")
    ] = False,
    out: o.OutFile = None,
    report: o.Report = None,
    repair: Repair = False,
    seed: Seed = None,
    assets: o.Assets = None,
    since: o.Since = None,
    until: o.Until = None,
    home: o.HomeFolder = None,
    json: o.Json = False,
) -> None:
    """Fill gaps with a VAE, and mark what was filled."""
    _run("impute", **locals())


@app.command()
def denoise(
    source: o.Target,
    noise: Annotated[
        str | None, option("quotes, moves, or auto, which is the default.", "KIND", "--noise")
    ] = None,
    out: o.OutFile = None,
    report: o.Report = None,
    repair: Repair = False,
    seed: Seed = None,
    assets: o.Assets = None,
    since: o.Since = None,
    until: o.Until = None,
    home: o.HomeFolder = None,
    json: o.Json = False,
) -> None:
    """Take noise out of prices, levels or returns with a denoising autoencoder."""
    _run("denoise", **locals())


@app.command()
def factors(
    source: o.Target,
    count: Annotated[int | None, option("How many. By default, 3.", "N", "--count")] = None,
    out: o.OutFile = None,
    report: o.Report = None,
    repair: Repair = False,
    seed: Seed = None,
    assets: o.Assets = None,
    since: o.Since = None,
    until: o.Until = None,
    home: o.HomeFolder = None,
    json: o.Json = False,
) -> None:
    """Find an autoencoder's factors, and the variance that they explain beside PCA's."""
    _run("factors", **locals())


def _run(kind: str, source: str, home: Path | None, json: bool, **given: Any) -> None:
    with session(json) as terminal:
        from fingen.cli.autoencoders_report import show
        from fingen.tasks.autoencoders.command import Order, deliver
        from fingen.tasks.home import Home

        given = {name: _settled(name, value) for name, value in given.items()}
        out, report = given.pop("out"), given.pop("report")
        job = o.flags(**{k: given.pop(k) for k in ("repair", "seed", "assets", "since", "until")})
        settings = {name: value for name, value in given.items() if value is not None}
        delivery = deliver(Order(kind, source, job, settings, out, report), Home.at(home))
        terminal.show(delivery.to_json(), lambda: show(delivery))


def _settled(name: str, value: Any) -> Any:
    """A switch that is off leaves the job's setting alone."""
    if name == "fit_until":
        return o.day(value, "--fit-until")
    if isinstance(value, Path):
        return o.local_path(value, f"--{name}")
    return None if value is False else value
