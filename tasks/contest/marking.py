"""Marks a candidate on the training side, whose last part its trial fit never saw."""

from collections.abc import Mapping
from math import sqrt
from statistics import fmean

from fingen.tasks.contest.leaderboard import Marks
from fingen.tasks.reuse import on_history
from fingen.tasks.series.scores import scores_of
from fingen_models.checks import gate, novelty
from fingen_models.checks.facts import FACTS
from fingen_models.checks.finding import Verdict
from fingen_models.checks.out_of_sample import CRPS_TOLERANCE
from fingen_models.data.history import History
from fingen_models.errors import FitError
from fingen_models.generator import Generator

# The facts are some twenty checks, and each of the other three is a single noisy one.
FACTS_WEIGHT, OTHER_WEIGHT = 0.7, 0.1


def mark(trial: Generator, training_side: History) -> Marks:
    carried_on = on_history(trial, training_side)
    sample = gate.gate_sample(carried_on, trial.seed)
    marks = _marks(gate.assess(carried_on, trial, trial.seed, sample))
    scores = scores_of(carried_on.history, sample, trial.seed)
    return marks if isinstance(scores, str) else marks.model_copy(update=vars(scores))


def _marks(verdict: Verdict) -> Marks:
    assessed = [(f, f.score) for f in verdict.findings if f.score is not None]
    names = {fact.name for fact in FACTS}
    facts = [score for finding, score in assessed if finding.name in names]
    if not facts:
        raise FitError("Its paths have impossible values.")
    fresh = [score for finding, score in assessed if finding.group == novelty.GROUP]
    coverage, loss = verdict["var_coverage"].score, verdict["forecast_loss"].synthetic
    assert coverage is not None and loss is not None
    return Marks(
        facts=sqrt(fmean(score**2 for score in facts)),  # so that one bad fact shows
        novelty=max(fresh),
        var_coverage=coverage,
        forecast_loss=loss,
        failed=[finding.title for finding in verdict.failed],
        copies=any(finding.group == novelty.GROUP for finding in verdict.failed),
    )


def ranking(marks: Mapping[str, Marks]) -> dict[str, float]:
    """Each model's score, the best first. A tie goes to the one that is listed first.

    Replaying history has the best facts of all, so it comes last whatever its score.
    """
    least_loss = min((its.forecast_loss for its in marks.values()), default=1)

    def score(its: Marks) -> float:
        excess_loss = (its.forecast_loss / least_loss - 1) / CRPS_TOLERANCE
        others = its.novelty + its.var_coverage + excess_loss
        return FACTS_WEIGHT * its.facts + OTHER_WEIGHT * others

    def place(model: str) -> tuple[bool, bool, float]:
        return marks[model].copies, bool(marks[model].failed), score(marks[model])

    return {model: score(marks[model]) for model in sorted(marks, key=place)}
