"""A registered generator, examined on the run's data."""

from dataclasses import dataclass, replace

from fingen.tasks.handoff import Candidate, Fits, Reason, Run
from fingen.tasks.ref import Ref
from fingen.tasks.reuse import reasons
from fingen.tasks.reuse.labels import relabelled
from fingen.tasks.reuse.market import on_history
from fingen.tasks.series.assess import judge
from fingen.tasks.store import load_generator, load_history, save_generator
from fingen.tasks.tracking.registry import Registered
from fingen_models.checks.finding import Finding, Verdict
from fingen_models.checks.out_of_sample import GROUP, out_of_sample
from fingen_models.data.history import History
from fingen_models.data.split import earlier_part
from fingen_models.generator import Generator

MIN_NEW_BARS = 20
_SINCE = "_since_training"


@dataclass(frozen=True)
class Recheck:
    """`candidate` is the generator on the new data, if it passes the gate there."""

    reasons: list[Reason]
    candidate: Candidate | None = None

    @property
    def can_serve(self) -> bool:
        """Whether it passes, and is also the generator that the job describes."""
        return bool(self.candidate) and all(reason.cause != "settings" for reason in self.reasons)


def recheck(run: Run, registered: Registered, data: Ref) -> Recheck:
    generator, history = load_generator(registered.generator), load_history(data)
    if obstacle := _obstacle(registered, generator.history, history):
        return Recheck([obstacle])
    changed = reasons.other_settings(generator, registered.approval.job, run.job)
    found = [*filter(None, [changed]), *reasons.wear(generator.history, history, run.job)]
    if generator.model.takes_labels:
        found += filter(None, [relabelled(generator.history, history, run.job.reuse.max_revision)])
    folder = run.workspace / f"version-{registered.version}"
    moved = save_generator(on_history(generator, history), folder)
    fits = Fits(whole=moved, earlier=registered.earlier)
    verdict = judge(fits) + _since_training(generator, history)
    if not verdict.passed:
        return Recheck([*found, *map(_drift, verdict.failed)])
    training = registered.approval.training
    return Recheck(
        found, Candidate(fits=fits, training=training, version=registered.version, gate=verdict)
    )


def _obstacle(registered: Registered, trained: History, history: History) -> Reason | None:
    """What stops the generator from being judged on this history at all."""
    if reason := reasons.other_universe(trained, history) or reasons.other_span(trained, history):
        return reason
    if registered.earlier is None and earlier_part(history) is not None:
        return Reason(cause="history", message="There is now enough data to test out of sample.")
    return None


def _since_training(generator: Generator, history: History) -> Verdict:
    """The gate's forecast checks on the generator itself, over the bars that it never saw."""
    trained = generator.history
    new_bars = int((history.to_frame().index > trained.to_frame().index[-1]).sum())
    if new_bars < MIN_NEW_BARS:
        detail = f"Needs {MIN_NEW_BARS} bars since training, and has {new_bars}."
        findings = [Finding("forecasts", GROUP, detail)]
    else:
        findings = out_of_sample(history, generator)
    named = (replace(finding, name=finding.name + _SINCE) for finding in findings)
    return Verdict.of(named, f"the final fit, after {trained.label(-1)}")


def _drift(failed: Finding) -> Reason:
    message = f"On the new data the generator fails a check. {failed.title}: {failed.detail}"
    return Reason(cause="drift", message=message)
