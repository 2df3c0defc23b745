"""`fingen risk` and `fingen forecast`: one analysis, in its own MLflow run, with no server."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from fingen.tasks import progress
from fingen.tasks.analyses import amounts, record
from fingen.tasks.analyses.analysis import Analysis, analyse_forecast, analyse_risk
from fingen.tasks.analyses.basis import Basis
from fingen.tasks.analyses.targets import find_basis
from fingen.tasks.home import Home
from fingen.tasks.job.loading import override
from fingen.tasks.job.schema import Job
from fingen.tasks.outputs import check_report_file
from fingen.tasks.tracking.client import explained
from fingen.tasks.tracking.own_run import own_run
from fingen_models.analyses.book import PARTS
from fingen_models.errors import InputError

_BOOK = {"book", *PARTS}
_WALKING = {"days", "refit", "draws"}
_SAMPLING = {"paths", "start", "drift"}


@dataclass(frozen=True)
class Order:
    """What was typed. `job` has flags on the data and the model, `table` those on the analysis."""

    kind: Literal["risk", "forecast"]
    target: str
    job: Mapping[str, Any]
    table: Mapping[str, Any]
    version: str | None = None
    out: str | None = None
    report: Path | None = None


@dataclass(frozen=True)
class Answer:
    analysis: Analysis
    name: str
    seed: int
    report: Path
    mlflow_run_id: str

    def to_json(self) -> dict[str, Any]:
        about = {"name": self.name, "seed": self.seed, "report": str(self.report)}
        about["mlflow_run_id"] = self.mlflow_run_id
        return {"status": "done", **about, **record.as_json(self.analysis)}


def answer(order: Order, home: Home) -> Answer:
    """The run is made last, so that bad input leaves none."""
    if order.report:
        check_report_file(order.report)
    with explained(home):
        job, basis = find_basis(order.target, order.version, order.out, order.job, home)
        settings = _settings(order, job, basis)
        analysis = (analyse_risk if order.kind == "risk" else analyse_forecast)(basis, settings)
        with progress.stage("report"):
            page = record.render(analysis, basis)
        asked = settings.model_dump(exclude_none=True)
        with (
            progress.stage("track"),
            own_run(home, basis.name, order.kind, basis.lineage, asked, basis.seed) as run_id,
        ):
            record.track(analysis, page, home, run_id)
    file = order.report or record.page_in(home, basis.name, analysis, run_id)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(page, encoding="utf-8")
    return Answer(analysis, basis.name, basis.seed, file.absolute(), run_id)


def _settings(order: Order, job: Job, basis: Basis) -> Any:
    """A book that is typed replaces the job's whole book."""
    flags, table = _parsed(order.table), getattr(job, order.kind)
    replaced = _BOOK | {"capital"} if flags.keys() & _BOOK else set()
    if basis.published:
        replaced |= _SAMPLING
        for flag in sorted(flags.keys() & _SAMPLING):
            raise InputError(
                f"A published version's paths are drawn already: leave out --{flag}, or give its "
                f"generator, {basis.name}."
            )
    merged = (table.model_dump(exclude=replaced, exclude_defaults=True) if table else {}) | flags
    if not merged.get("backtest") and (idle := sorted(flags.keys() & _WALKING)):
        raise InputError(f"--{idle[0]} is a setting of the backtest: add --backtest.")
    settings = getattr(override(job, {order.kind: merged}), order.kind)
    if basis.published and "horizons" not in merged:
        last = basis.published.horizon
        horizons = sorted({min(horizon, last) for horizon in settings.horizons})
        return settings.model_copy(update={"horizons": horizons})
    return settings


def _parsed(flags: Mapping[str, Any]) -> dict[str, Any]:
    parsed = dict(flags)
    if "=" in parsed.get("book", "") and not Path(parsed["book"]).exists():
        parsed["weights"] = [*parsed.get("weights", []), parsed.pop("book")]
    for key, texts in parsed.items():
        if key in PARTS:
            parsed[key] = amounts.typed(texts, f"--{key}")
        elif key == "capital":
            parsed[key] = amounts.numbers([texts], ["--capital"])[0]
        elif key in ("horizons", "confidence", "quantiles"):
            parsed[key] = _listed(key, texts)
    return parsed


def _listed(key: str, texts: Sequence[str]) -> list[float]:
    """A list of shares with a 5 or a 99 in it can only be in percent."""
    cells = [cell for text in texts for cell in text.replace(",", " ").split()]
    values = amounts.numbers(cells, [f"--{key}"] * len(cells))
    if key == "horizons":
        return [int(value) if value.is_integer() else value for value in values]
    scale = 100 if max(values, default=0) > 1 else 1
    pairs = zip(cells, values, strict=True)
    return [round(value if "%" in cell else value / scale, 12) for cell, value in pairs]
