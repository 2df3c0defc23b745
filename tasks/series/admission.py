"""Whether a job can be done on its data. What fails here fails before anything is fitted."""

from pathlib import Path

from fingen.tasks.analyses.jobs import check_analyses
from fingen.tasks.contest.rounds import check_length
from fingen.tasks.handoff import DataSummary, Validated
from fingen.tasks.home import Home
from fingen.tasks.ingest import load_snapshot
from fingen.tasks.job.requests import about
from fingen.tasks.job.schema import Job
from fingen.tasks.lineup import Lineup, check_regime
from fingen.tasks.ref import Ref
from fingen.tasks.series.generate import check_output
from fingen.tasks.series.treatment import treated
from fingen.tasks.store import save_history
from fingen.tasks.validate import validate
from fingen_models.data.history import History
from fingen_models.sampling.simulation import check_request


def admit(job: Job, home: Home, taken: Ref, workspace: Path) -> Validated:
    """The validate stage: the data passes its suite, and the job suits the data."""
    reading = load_snapshot(taken)
    checked = treated(validate(reading, job.source, workspace / "data_docs"), job.source)
    check_job(job, checked.history, home)
    stored = save_history(checked.history, workspace / "history")
    summary = DataSummary.of(reading, checked)
    return Validated(history=stored, summary=summary, data_docs=workspace / "data_docs")


def check_job(job: Job, history: History, home: Home) -> None:
    Lineup.of(job)
    if job.is_contest:
        check_length(history)
    check_regime(job, history)
    check_analyses(job, history)
    job.cluster.require_installed()
    for scenario, request in job.requests.items():
        with about(scenario):
            check_request(history, request)
    check_output(job, history, home)
