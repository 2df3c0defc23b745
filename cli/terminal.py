"""A command's result on standard output, for people or as JSON."""

import json
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from fingen.tasks.contest.leaderboard import HEADER, LEGEND, Leaderboard
from fingen_models.checks.finding import Finding, Status, Verdict

if TYPE_CHECKING:
    from fingen.tasks.evaluation import Evaluation
    from fingen.tasks.handoff import Outcome

MOST_NOTES = 8
_COLOURS = {Status.PASSED: "green", Status.FAILED: "bold red", Status.NOT_ASSESSED: "yellow"}
_SCORES = "discriminative {discriminative:.3f} (best 0), predictive {predictive:.3f} (real data 1)"
_RESULT_STYLES = {"won": "bold green", "rejected": "red", "failed": "red"}


class Terminal:
    """Holds the result until the work is over and standard output is the user's again."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self.flush: Callable[[], None] = lambda: None
        self.rejected = self.failed = False

    def show(self, result: BaseModel | Mapping[str, str], for_people: Callable[[], None]) -> None:
        # Escaped to ASCII, so that it survives any terminal's encoding.
        plain = json.loads(result.model_dump_json()) if isinstance(result, BaseModel) else result
        self.flush = partial(print, json.dumps(plain)) if self._as_json else for_people

    def show_outcome(self, outcome: "Outcome") -> None:
        self.rejected = outcome.status == "rejected"
        generator = outcome.model_version and f"{outcome.model}@{outcome.model_version}"
        waits = outcome.status == "awaiting_approval"
        places = {
            "Status": outcome.status.replace("_", " "),
            "Dataset": outcome.dataset or "none: nothing was published",
            "Report": outcome.report,
            "Generator": generator,
            "Seed": str(outcome.seed),
            **{analysis.capitalize(): page for analysis, page in outcome.analyses.items()},
            "Next": waits and f"fingen approve {generator}",
        }
        self.show(outcome, partial(_print_outcome, outcome, places))

    def show_evaluation(self, evaluation: "Evaluation") -> None:
        self.rejected = not evaluation.verdict.passed
        scores = evaluation.scores and _SCORES.format_map(evaluation.scores)
        places = {"Scores": scores, "Report": evaluation.report}

        def for_people() -> None:
            _print_judgement(evaluation.verdict, evaluation.notes)
            _print_places(places)

        self.show(evaluation, for_people)

    def show_job_file(self, file: Path) -> None:
        message = f"Wrote {file}. Run it with: fingen run {shlex.quote(str(file))}"
        self.show({"job": str(file)}, partial(print, printable(message)))


def printable(text: object) -> str:
    """Assets' and files' names must not be able to steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", str(text))


def _console() -> Console:
    return Console(highlight=False, markup=False, emoji=False)


def _print_outcome(outcome: "Outcome", places: Mapping[str, object]) -> None:
    if outcome.status != "unchanged":
        _print_judgement(outcome.verdict, outcome.notes)
    if outcome.contest:
        _print_leaderboard(outcome.contest)
    for remark in outcome.remarks:
        _console().print(printable(remark), style="yellow", soft_wrap=True)
    for name, stress in outcome.scenarios.items():
        _console().print(printable(f"Scenario {name}: {stress.in_words}"), soft_wrap=True)
    shown = len(outcome.gist) + MOST_NOTES
    for sentence in outcome.sentences[:shown]:
        _console().print(printable(sentence), soft_wrap=True)
    if more := outcome.sentences[shown:]:
        _console().print(f"The report lists {len(more)} more revised assets.", style="dim")
    _print_places(places)


def _print_leaderboard(board: Leaderboard) -> None:
    columns = (Column(h, justify="left" if h in ("Model", "Result") else "right") for h in HEADER)
    table = _plain_table("The contest", *columns)
    for standing in board.standings:
        table.add_row(*standing.row, style=_RESULT_STYLES.get(standing.result))
    console = _console()
    console.line()
    console.print(table)
    for line in (f"{board.caption} {LEGEND}", *board.remarks):
        console.print(printable(line), style="dim", soft_wrap=True)
    console.line()


def _print_judgement(verdict: Verdict, notes: list[str]) -> None:
    console = _console()
    for basis, findings in groupby(verdict.findings, attrgetter("basis")):
        console.line()
        console.print(_table(basis, findings))
    console.line()
    console.print("A row shows the worst asset or the mean, whichever is worse.", style="dim")
    for note in notes[:MOST_NOTES]:
        console.print(printable(f"Note: {note}"), style="dim", soft_wrap=True)
    if len(notes) > MOST_NOTES:
        console.print(f"The report has {len(notes) - MOST_NOTES} more notes.", style="dim")
    console.print(verdict.headline, style="bold green" if verdict.passed else "bold red")
    for finding in verdict.failed:
        advice = f"  {finding.title}: {finding.detail} {finding.advice}"
        console.print(printable(advice), soft_wrap=True)


def _print_places(places: Mapping[str, object]) -> None:
    for label, place in places.items():
        if place:
            _console().print(printable(f"{label:<10} {place}"), soft_wrap=True)


def _table(basis: str, findings: Iterable[Finding]) -> Table:
    """The same widths in each table, so that they read as one."""
    table = _plain_table(
        f"On {basis}",
        Column("", min_width=13),
        Column("Check", min_width=22),
        Column("Result"),
        *(Column(heading, justify="right", min_width=9) for heading in ("Real", "Synthetic")),
        Column("Of limit", justify="right"),
    )
    for group, members in groupby(findings, attrgetter("group")):
        for place, finding in enumerate(members):
            table.add_row(
                "" if place else group,
                finding.title,
                Text(finding.status, _COLOURS[finding.status]),
                _number(finding.real, ".3g"),
                _number(finding.synthetic, ".3g"),
                _number(finding.score, ".0%"),
            )
    return table


def _plain_table(title: str, *columns: Column) -> Table:
    return Table(
        *columns,
        title=title,
        title_justify="left",
        title_style="bold",
        header_style="dim",
        box=None,
        padding=(0, 0, 0, 1),
    )


def _number(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)
