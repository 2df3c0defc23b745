"""The ingest stage: a source is read, and kept as a snapshot."""

from datetime import date, datetime

from fingen.tasks.home import Home
from fingen.tasks.ingest import Reading, load_snapshot, read, snapshot
from fingen.tasks.job.schema import Job
from fingen.tasks.ref import Ref
from fingen.tasks.reuse import freshness
from fingen.tasks.validate import prepare


def ingest(job: Job, home: Home, taken: Ref | None, as_of: date | None, scheduled: bool) -> Ref:
    """A source that was read in order to vet the job is not read again."""
    taken = taken or keep(read(job.source), home)
    if as_of:
        freshness.require_reach(job, load_snapshot(taken), as_of)
    elif scheduled:
        freshness.require_news(job, home, load_snapshot(taken), datetime.now().astimezone())
    return taken


def vet(job: Job, home: Home, as_of: date | None) -> Ref:
    """Refuses what the first stages would, before any server is started or anything is kept."""
    reading = read(job.source)
    if as_of:
        freshness.require_reach(job, reading, as_of)
    history = prepare(reading, job.source).history
    from fingen.tasks.series.admission import check_job  # late: bad data need not wait for PyTorch
    from fingen_models.training.devices import resolve_device

    resolve_device(job.device)  # here only, since a deployed run trains on another machine
    check_job(job, history, home)
    return keep(reading, home)


def keep(reading: Reading, home: Home) -> Ref:
    with home.workspace() as workspace:
        return home.shelve(snapshot(reading, workspace))
