"""A contest's two rounds: a trial of every candidate, and then finals, down the ranks."""

import shutil
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from pydantic import ConfigDict

from fingen.tasks import progress
from fingen.tasks.contest.bout import Account, Bout, Curves, Fought
from fingen.tasks.contest.clock import Clock
from fingen.tasks.contest.leaderboard import Leaderboard, Result, Standing
from fingen.tasks.contest.marking import ranking
from fingen.tasks.handoff import Fits, Record
from fingen.tasks.ref import Ref
from fingen.tasks.series.assess import judge
from fingen.tasks.store import load_history
from fingen.tasks.train import Order
from fingen_models.data.history import History
from fingen_models.data.split import MIN_LATER_BARS, earlier_part
from fingen_models.data.usable import fewest_bars
from fingen_models.errors import FitError, InputError, listed

DEFAULT_BUDGET = 900.0
_POLL_SECONDS = 0.1


class Running(Protocol):
    def done(self) -> bool: ...

    def result(self) -> Fought:
        """Raises a FitError if this bout failed, and any other error if no bout can go on."""


@dataclass(frozen=True)
class Ring:
    """Where bouts are fought, `size` at once. `start` takes a title, the bout and its history."""

    size: int
    start: Callable[[str, Bout, Ref], Running]
    checkpoints: Path | None = None


class Results(Record):
    """The leaderboard, and the loss curves of each trial."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    leaderboard: Leaderboard
    losses: dict[str, Curves]


def check_length(history: History) -> None:
    earlier = earlier_part(history)
    if earlier is None or earlier_part(earlier) is None:
        raise InputError(
            f"A contest needs {fewest_bars(history) + 2 * MIN_LATER_BARS} bars, to rank on some "
            "and approve on others: supply more history, or choose a model."
        )


def hold(order: Order, ring: Ring, workspace: Path) -> tuple[Fits, Results]:
    """The winner's fits. Without a winner they are the best finalist's, for the gate to reject."""
    contest = _Contest(order, ring, workspace)
    contest.trials()
    fits = contest.finals()
    if ring.checkpoints:
        shutil.rmtree(ring.checkpoints, ignore_errors=True)
    return fits, contest.results()


@dataclass
class _Entry:
    model: str
    result: Result = "out of time"
    trial: Account | None = None
    seconds: float | None = None
    remarks: list[str] = field(default_factory=list)

    def end(self, result: Result, *remarks: str) -> None:
        self.result = result
        self.remarks += remarks

    def standing(self, rank: int | None = None, score: float | None = None) -> Standing:
        return Standing(
            model=self.model,
            result=self.result,
            rank=rank,
            score=score,
            marks=self.trial.marks if self.trial else None,
            options=self.trial.options if self.trial else {},
            seconds=self.seconds,
            remarks=self.remarks,
        )


class _Contest:
    def __init__(self, order: Order, ring: Ring, workspace: Path) -> None:
        assert order.windows.earlier is not None
        self._order, self._workspace, self._training_side = order, workspace, order.windows.earlier
        self._ring = replace(ring, size=min(ring.size, max(len(order.lineup.entered), 2)))
        self._clock = Clock(order.budget or DEFAULT_BUDGET, self._ring.size)
        self._entries = [_Entry(model) for model in order.lineup.entered]

    @property
    def _scores(self) -> dict[str, float]:
        return ranking({e.model: e.trial.marks for e in self._entries if e.trial and e.trial.marks})

    @property
    def _ranked(self) -> list[_Entry]:
        entries = {entry.model: entry for entry in self._entries}
        return [entries[model] for model in self._scores]

    def trials(self) -> None:
        waiting, running = deque(self._entries), dict[str, tuple[_Entry, Running, float]]()
        while waiting or running:
            if self._ranked and not self._clock.allows_trial():
                waiting.clear()
            while waiting and len(running) < self._ring.size:
                slot, entry = self._clock.trial_slot(len(waiting)), waiting.popleft()
                started = self._start(entry, "trial", self._training_side, slot)
                running[entry.model] = entry, started, self._clock.elapsed
            self._pause()
            for model in [model for model, (_, bout, _) in running.items() if bout.done()]:
                self._record_trial(*running.pop(model))

    def _record_trial(self, entry: _Entry, bout: Running, began: float) -> None:
        entry.seconds = self._clock.elapsed - began
        try:
            entry.trial = account = bout.result().account
        except FitError as error:
            entry.end("failed", str(error))
            return
        assert account.marks is not None
        missed = [f"In its trial it failed: {listed(account.marks.failed)}."]
        entry.end("ranked", *account.remarks, *(missed if account.marks.failed else []))
        self._clock.note_overhead(entry.seconds - account.fit_seconds)

    def finals(self) -> Fits:
        ranked, rejected = self._ranked, list[Fits]()
        for place, entry in enumerate(ranked):
            needed = entry.seconds or 0  # so that it is trained no less than when it was ranked
            if rejected and not self._clock.allows_final(needed):
                entry.end("ranked", "The budget left no time for its final.")
                break
            fits = self._final(entry, max(self._clock.final_slot(len(ranked) - place), needed))
            if fits and entry.result == "won":
                return fits
            rejected += filter(None, [fits])
        if not rejected:
            raise FitError(f"Every candidate failed. {self._causes()}")
        return rejected[0]

    def _causes(self) -> str:
        victims = defaultdict[str, list[str]](list)
        for entry in self._entries:
            if entry.result == "failed":
                victims[entry.remarks[-1]].append(entry.model)
        return " ".join(f"{', '.join(models)}: {cause}" for cause, models in victims.items())

    def _final(self, entry: _Entry, slot: float) -> Fits | None:
        """The two fits that any job makes, and the whole gate."""
        histories = {window: ref for window, ref in self._order.windows if ref}
        bouts = {w: self._start(entry, f"{w} fit", ref, slot) for w, ref in histories.items()}
        while not all(bout.done() for bout in bouts.values()):
            self._pause()
        try:
            fits = Fits(**{w: self._keep(bout, entry.model, w) for w, bout in bouts.items()})
            verdict = judge(fits)
        except (FitError, InputError) as error:
            entry.end("failed", f"In its final: {error}")
            return None
        entry.end("won")
        if not verdict.passed:
            failed = listed(finding.title for finding in verdict.failed)
            entry.end("rejected", f"The gate rejected it on: {failed}.")
        return fits

    def _keep(self, bout: Running, model: str, window: str) -> Ref:
        generator = bout.result().generator
        assert generator is not None
        return generator.write(self._workspace / "finals" / model / window / "generator")

    def _start(self, entry: _Entry, title: str, history: Ref, slot: float) -> Running:
        bout = Bout(
            model=entry.model,
            options=self._order.lineup.entered[entry.model],
            seed=self._order.seed,
            device=self._order.device,
            checkpoints=self._ring.checkpoints,
            is_trial=title == "trial",
            budget=round(self._clock.fit_seconds(slot), 1),
            limit=self._clock.limit(slot),
        )
        return self._ring.start(f"{entry.model} {title}", bout, history)

    def _pause(self) -> None:
        over = sum(entry.seconds is not None for entry in self._entries)
        progress.advance(over, len(self._entries) + self._ring.size)
        time.sleep(_POLL_SECONDS)

    def results(self) -> Results:
        ranked, trials = self._ranked, {e.model: e.trial for e in self._entries if e.trial}
        standings = [
            *(e.standing(rank, self._scores[e.model]) for rank, e in enumerate(ranked, 1)),
            *(entry.standing() for entry in self._entries if entry.model not in trials),
            *(
                Standing(model=model, result="excluded", remarks=[why])
                for model, why in self._order.lineup.excluded.items()
            ),
        ]
        leaderboard = Leaderboard(
            standings=standings,
            fitted_until=trials[ranked[0].model].fitted_until,
            ranked_until=load_history(self._training_side).label(-1),
            budget=self._clock.budget,
            seconds=self._clock.elapsed,
        )
        losses = {model: trial.losses for model, trial in trials.items()}
        return Results(leaderboard=leaderboard, losses=losses)
