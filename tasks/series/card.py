"""The manifest of a dataset of paths, and its card: what it is, how it was made, its limits."""

from fingen.tasks import markdown
from fingen.tasks.handoff import Draft, Plan, Run
from fingen.tasks.publish.card import how_checked, how_sampled, unassessed
from fingen.tasks.publish.manifest import PathsManifest
from fingen.tasks.publish.provenance import provenance
from fingen.tasks.publish.tables import scenario_prefix
from fingen.tasks.series.generate import simulate
from fingen.tasks.store import load_generator
from fingen_models.checks.finding import Verdict

_CARD = """\
# {name}, version {version}

**Synthetic data.** A model made every value in these tables. None is a market's quote.

## What it is

{what}

{assets}
{scenarios}
## How it was made

{how}
{contest}
{checked}

## Limits

{limits}
"""
_STARTS = {
    "latest": "The paths continue from the market's state on the history's last bar, so they are "
    "as calm or as wild as it was then.",
    "history": "Each path starts in the market's state on a random past bar, so together they "
    "describe no particular day.",
}
_DATED_START = "The paths start in a past state, but the generator has learnt from later data too."
_LEVELS = "The drift does not apply to levels, which revert slowly to their historical mean."
_MEASURES = {
    "real-world": "They follow the real-world measure, so they do not price derivatives.",
    "risk-neutral": "They follow a risk-neutral measure, so they are for pricing and not for "
    "measuring risk. Their volatility is history's, and is not calibrated to option quotes.",
}
_SCENARIOS = """
## Scenarios

Each folder has the same tables as the plain paths, given that its scenario happens. Do not pool
them: their share of the paths says nothing of their chance.

{table}
"""
_DIVIDENDS = {True: "included", False: "not included", None: "not stated by the source"}


def describe(run: Run, plan: Plan, draft: Draft, verdict: Verdict) -> tuple[PathsManifest, str]:
    """A dataset's manifest and its card."""
    generator = load_generator(plan.chosen.fits.whole)
    simulation, history = simulate(generator, run.job), generator.history
    times = history.times
    asked = {"paths", "horizon", "start", "rebase", "regime", "risk_neutral", "layout", "dtype"}
    manifest = PathsManifest(
        **provenance(run, plan, draft, verdict),
        **{key: value for key, value in run.job if key in asked},
        as_of=None if times is None else history.label(times.get_loc(simulation.as_of)),
        drift=simulation.drift,
        measure=run.job.measure,
        scenarios=draft.scenarios,
        frequency=history.calendar.frequency,
        calendar=history.calendar.name,
        dividends_included=run.data.dividends_included,
        assets=draft.assets,
    )
    return manifest, write_card(manifest, run, draft.remarks)


def write_card(manifest: PathsManifest, run: Run, remarks: list[str]) -> str:
    """`remarks` are on how the paths were drawn."""
    assets = [(a.name, a.kind, ", ".join(a.fields), a.column) for a in manifest.assets]
    contest = manifest.decision.contest
    return _CARD.format(
        name=markdown.text(manifest.name),
        version=manifest.version,
        what=markdown.bullets(_what(manifest, run) + remarks),
        scenarios=_scenarios(manifest),
        assets=markdown.table(["Asset", "Kind", "Fields", "Column"], assets),
        how=markdown.bullets(_how(manifest, run)),
        contest=f"\n{markdown.leaderboard(contest)}\n" if contest else "",
        checked=how_checked(manifest),
        limits=markdown.bullets(_limits(manifest)),
    )


def _what(manifest: PathsManifest, run: Run) -> list[str]:
    folders = sorted({name.partition("/")[0] + "/" for name in manifest.files if "/" in name})
    dates = f"after {manifest.as_of}, on the calendar {manifest.calendar}"
    return [
        f"{manifest.paths:,} paths of {manifest.horizon:,} bars, "
        f"{dates if manifest.as_of else 'without dates'}, in the source's units.",
        f"Parquet in {', '.join(folders)}: {manifest.layout} layout, {manifest.dtype}.",
        f"Drift: {run.job.drift_in_words}. Dividends: {_DIVIDENDS[manifest.dividends_included]}.",
    ]


def _scenarios(manifest: PathsManifest) -> str:
    rows = [
        (scenario_prefix(name), stress.summary, stress.likelihood.words)
        for name, stress in manifest.scenarios.items()
    ]
    table = markdown.table(["Folder", "Scenario", "How unlikely"], rows)
    return _SCENARIOS.format(table=table) if rows else ""


def _how(manifest: PathsManifest, run: Run) -> list[str]:
    lineage, training = manifest.lineage, manifest.lineage.training
    span = f" from {training.first} to {training.last}" if training.first else ""
    return [
        f"The generator {lineage.generator} was fitted on {training.rows:,} bars{span}.",
        *how_sampled(manifest),
        *run.data.remarks,
    ]


def _limits(manifest: PathsManifest) -> list[str]:
    return [
        "The paths imitate one history. They are no forecast, and know no regime that it lacks.",
        _STARTS.get(manifest.start, _DATED_START),
        *[f"Every path is held to the regime {manifest.regime}."] * (manifest.regime is not None),
        *[_LEVELS] * any(asset.kind == "level" for asset in manifest.assets),
        _MEASURES[manifest.measure],
        "Every asset lives to the end of every path: none defaults or is delisted.",
        "There is no formal privacy guarantee.",
        *unassessed(manifest),
    ]
