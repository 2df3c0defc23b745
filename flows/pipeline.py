"""The main job: real data in, a gated synthetic dataset out."""

from datetime import date

from prefect import State, flow
from prefect.runtime import flow_run
from prefect.states import Completed, Failed

from fingen.flows import stages
from fingen.flows.artifacts import link_runs
from fingen.flows.monitoring import FLOW_OPTIONS
from fingen.flows.names import MAIN_FLOW
from fingen.tasks.handoff import Outcome
from fingen.tasks.home import Home
from fingen.tasks.job.schema import Job
from fingen.tasks.publish.release import conclude
from fingen.tasks.recovery import turn
from fingen.tasks.ref import Ref
from fingen.tasks.reuse.compare import unopposed
from fingen.tasks.reuse.unchanged import unchanged
from fingen.tasks.tracking import runs
from fingen_models.errors import FingenError, listed

SCHEDULED = "auto-scheduled"  # Prefect's tag on a run that a schedule made
_STATE_NAMES = {
    "published": "Completed",
    "unchanged": "Unchanged",
    "awaiting_approval": "AwaitingApproval",
}


class Rejected(FingenError):
    """The gate said no. The run did its work, so this is told apart from a crash."""

    def __init__(self, outcome: Outcome) -> None:
        failed = listed(finding.name for finding in outcome.verdict.failed)
        super().__init__(f"The gate rejected {outcome.model} on {failed}: see {outcome.report}.")
        self.outcome = outcome


@flow(name=MAIN_FLOW, persist_result=False, result_serializer="json", **FLOW_OPTIONS)
def make_dataset(
    job: Job,
    home: Home,
    snapshot: Ref | None = None,
    as_of: date | None = None,
    retrain: bool = False,
) -> State:
    """Publishes data that passes the gate: from the champion if it holds, or from a new generator.

    Args:
        job: What to read, what to make from it, and where to put the result.
        home: The folder where fingen keeps its state.
        snapshot: Data that was read already. Without it, the source is read.
        as_of: Backfills this day from no later data. latest.json and the champion stay.
        retrain: Trains a new generator even if the champion holds.
    """
    job = job.up_to(as_of)
    with turn(job, home) as workspace:
        snapshot = stages.ingest(job, home, snapshot, as_of, SCHEDULED in flow_run.tags)
        if not retrain and (same := unchanged(job, home, snapshot.digest, as_of, flow_run.id)):
            return _state(same)
        data = stages.validate(job, home, snapshot, workspace)
        with runs.attempt("run", job, data.summary, home, workspace, flow_run.id, as_of) as run:
            link_runs(run)
            runs.log_data_docs(run, data.data_docs)
            plan = stages.review(run, data.history, retrain)
            if plan.decision.retrained:
                windows = stages.window(run, data.history)
                train = stages.contest if job.is_contest else stages.train
                plan, fits = train(run, plan, windows)
                choose = stages.compare if plan.candidate else unopposed
                plan = choose(run, plan, fits)
            draft = stages.generate(run, plan.chosen.fits.whole)
            assessment = stages.assess(run, plan, draft)
            if not assessment.verdict.passed:
                return _state(conclude(run, plan, assessment))
            pages = stages.analyse(run, plan.chosen.fits.whole) if job.risk or job.forecast else {}
            outcome = stages.publish(run, plan, draft, assessment)
            return _state(outcome.model_copy(update={"analyses": pages}))


def _state(outcome: Outcome) -> State:
    if outcome.status == "rejected":
        rejection = Rejected(outcome)
        return Failed(name="Rejected", message=str(rejection), data=rejection)
    message = " ".join(outcome.gist)
    return Completed(name=_STATE_NAMES[outcome.status], message=message, data=outcome)
