"""How `fingen evaluate` ends, whatever the kind of data: a verdict, and its report in a file."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from fingen.tasks.handoff import Record, StoredVerdict
from fingen.tasks.home import Home
from fingen.tasks.job.schema import Job
from fingen_models.checks.finding import Verdict


class Evaluation(Record):
    """`--json` prints this."""

    status: Literal["passed", "rejected"]
    report: Path
    notes: list[str]
    scores: dict[str, float] | None
    verdict: StoredVerdict


def conclude(
    job: Job,
    page: str,
    verdict: Verdict,
    notes: list[str],
    report: Path | None,
    home: Home,
    scores: dict[str, float] | None = None,
) -> Evaluation:
    stamp = datetime.now(UTC).strftime("%Y%m%dT%H%M%S%fZ")
    file = report or home.folder("reports", job.name) / f"evaluation-{stamp}.html"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(page, encoding="utf-8")
    status: Literal["passed", "rejected"] = "passed" if verdict.passed else "rejected"
    return Evaluation(
        status=status, report=file.absolute(), notes=notes, scores=scores, verdict=verdict
    )
