"""What differs between series and records, so that the flow, registry and publisher need not ask.

Each function loads when it is first called: bad input is refused before PyTorch is imported.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from datetime import date
    from pathlib import Path

    from fingen.tasks.handoff import (
        Assessment,
        Draft,
        Fits,
        Plan,
        Revision,
        Run,
        Validated,
        Windows,
    )
    from fingen.tasks.home import Home
    from fingen.tasks.job.kinds import DataKind
    from fingen.tasks.job.schema import Job
    from fingen.tasks.lineup import Lineup
    from fingen.tasks.publish.manifest import Manifest
    from fingen.tasks.ref import Ref
    from fingen.tasks.reuse.recheck import Recheck
    from fingen.tasks.tracking.registry import Registered
    from fingen.tasks.train import Order
    from fingen.tasks.versions.catalogue import Catalogue
    from fingen_models.checks.finding import Verdict
    from fingen_models.models.base import Progress


@dataclass(frozen=True)
class Work:
    examples: Callable[[Job], dict[str, Any]]
    lineup: Callable[[Job], Lineup]
    vet: Callable[[Job, Home, date | None], Ref]
    ingest: Callable[[Job, Home, Ref | None, date | None, bool], Ref]
    admit: Callable[[Job, Home, Ref, Path], Validated]
    revised: Callable[[Run, Ref], list[Revision]]
    recheck: Callable[[Run, Registered, Ref], Recheck]
    window: Callable[[Run, Ref], Windows]
    fit: Callable[[Order, Ref, Progress, Path, float | None], Any]
    judge: Callable[[Fits], Verdict]
    against: Callable[[Run, Fits, Fits], Verdict]
    check_request: Callable[[Job, Ref, Home], None]
    generate: Callable[[Run, Ref], Draft]
    assess: Callable[[Run, Plan, Draft], Assessment]
    describe: Callable[[Run, Plan, Draft, Verdict], tuple[Manifest, str]]
    reproduce: Callable[[Catalogue, Manifest, Home], dict[str, str]]


# Under fingen.tasks: for series, and for records.
_HOMES = {
    "examples": ("job.template:series_examples", "records.inspection:examples"),
    "lineup": ("lineup:Lineup.of", "records.train:lineup"),
    "vet": ("series.taking:vet", "records.taking:vet"),
    "ingest": ("series.taking:ingest", "records.taking:ingest"),
    "admit": ("series.admission:admit", "records.admission:admit"),
    "revised": ("reuse.restated:since_live", "records.reuse:revised"),
    "recheck": ("reuse.recheck:recheck", "records.reuse:recheck"),
    "window": ("series.window:for_run", "records.train:window"),
    "fit": ("series.train:fit_series", "records.train:fit"),
    "judge": ("series.assess:judge", "records.assess:judge"),
    "against": ("reuse.compare:against", "records.reuse:against"),
    "check_request": ("series.generate:check_request", "records.generate:check_request"),
    "generate": ("series.generate:generate", "records.generate:generate"),
    "assess": ("series.assess:assess", "records.assess:assess"),
    "describe": ("series.card:describe", "records.card:describe"),
    "reproduce": ("series.reproduce:differences", "records.reproduce:differences"),
}


def work(kind: DataKind) -> Work:
    def late(home: str) -> Callable[..., Any]:
        return lambda *given: resolve_name(f"fingen.tasks.{home}")(*given)

    return Work(**{name: late(homes[kind == "records"]) for name, homes in _HOMES.items()})
