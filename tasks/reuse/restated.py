"""What a vendor has restated since the live version was made."""

from fingen.tasks.handoff import Revision, Run
from fingen.tasks.ingest import load_snapshot
from fingen.tasks.publish.live import live_manifest
from fingen.tasks.ref import Ref
from fingen.tasks.reuse.reasons import other_clock
from fingen.tasks.reuse.revisions import revisions
from fingen.tasks.series.treatment import prepare_and_fill
from fingen.tasks.store import load_history
from fingen_models.errors import InputError


def since_live(run: Run, data: Ref) -> list[Revision]:
    """Against the data behind the live version, so that each revision is listed once."""
    live = live_manifest(run.job, run.home)
    if live is None or live.kind != "series":
        return []
    if (digest := live.lineage.data_digest) == run.data.digest:
        return []
    try:
        reading = load_snapshot(Ref(uri=str(run.home.snapshot(digest)), digest=digest))
        before = prepare_and_fill(reading, run.job.source).history
    except InputError:  # it was pruned, or is another home's, or does not suit today's job
        return []
    history = load_history(data)
    return [] if other_clock(before, history) else revisions(before, history)
