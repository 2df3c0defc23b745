"""What an analysis leaves behind: its JSON, its page, and its figures in MLflow."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined, Template

from fingen.tasks.analyses.analysis import Analysis, Section
from fingen.tasks.analyses.basis import Basis
from fingen.tasks.analyses.tracking import log_results
from fingen.tasks.home import Home
from fingen_models.analyses.forecast_backtest import ForecastBacktest
from fingen_models.analyses.risk import Risk
from fingen_models.analyses.risk_backtest import RiskBacktest

MOST_METRICS = 500  # of each section. The stored JSON has them all.


def as_json(analysis: Analysis) -> dict[str, Any]:
    return {
        "format_version": 1,
        **_section(analysis.main),
        "notes": [*analysis.main.result.notes, *analysis.notes],
        "scenarios": {name: _section(section) for name, section in analysis.scenarios.items()},
        "backtest": analysis.backtest and _section(analysis.backtest),
    }


def _section(section: Section) -> dict[str, Any]:
    result = section.result
    found = {"summary": result.headline, "results": json_rows(result.to_frame())}
    if isinstance(result, Risk | RiskBacktest):
        found["unit"] = "money" if result.in_money else "share"
    if isinstance(result, Risk):
        found["contributions"] = json_rows(result.contributions.stack().to_frame("share"))
        found["episodes"] = json_rows(result.episodes.set_index("horizon"))
    if isinstance(result, RiskBacktest):
        breached = result.losses[result.breaches.iloc[:, 0]].to_frame()
        found["breaches"] = json_rows(breached.assign(var=result.var.iloc[:, 0][breached.index]))
    if isinstance(result, ForecastBacktest):
        found["trading"] = json_rows(result.trading)
    return found | {"notes": result.notes}


def json_rows(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """A daily bar keeps its local date, and what is not known is null."""
    rows = frame.reset_index()
    if "date" in rows:
        stamps = pd.DatetimeIndex(rows["date"])
        daily = (stamps == stamps.normalize()).all()
        rows["date"] = [(stamp.date() if daily else stamp).isoformat() for stamp in stamps]
    rows = rows.replace([np.inf, -np.inf], np.nan)
    return rows.astype(object).where(rows.notna(), None).to_dict("records")


def render(analysis: Analysis, basis: Basis) -> str:
    return template().render(analysis=analysis, basis=basis, subject="on synthetic paths")


def page_in(home: Home, name: str, analysis: Analysis, run_id: str) -> Path:
    return home.folder("reports", name) / f"{analysis.kind}-{run_id}.html"


@cache
def template() -> Template:
    loaders = [PackageLoader(f"fingen.tasks.{name}", ".") for name in ("analyses", "report")]
    environment = Environment(
        loader=ChoiceLoader(loaders), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return environment.get_template("page.html.jinja")


def track(analysis: Analysis, page: str, home: Home, run_id: str) -> None:
    plots = {f"{e.key}.svg": e.svg for section in analysis.sections for e in section.exhibits}
    log_results(home, run_id, analysis.kind, as_json(analysis), page, plots, _metrics(analysis))


def _metrics(analysis: Analysis) -> Mapping[str, float]:
    parts = {(): analysis.main, ("backtest",): analysis.backtest}
    parts |= {("scenario", name): its for name, its in analysis.scenarios.items()}
    return {
        "/".join(map(_safe, (*prefix, *keys))): value
        for prefix, section in parts.items()
        if section
        for *keys, value in _cells(section.result.to_frame())
    }


def _cells(frame: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    cells = frame.select_dtypes("number").stack().dropna().astype(float)
    return ((*keys, value) for keys, value in cells.head(MOST_METRICS).items())


def _safe(name: object) -> str:
    """A part of a key may be any asset's name, and MLflow takes keys for paths."""
    return re.sub(r"[^\w.-]|^\.|\.$", "_", str(name).replace("%", "pct"))[:60]
