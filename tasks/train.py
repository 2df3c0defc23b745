"""The train stage: one fit on the earlier window for the gate, and one on everything to publish."""

import shutil
from pathlib import Path
from typing import Self

from pydantic import field_validator

from fingen.tasks import progress
from fingen.tasks.handoff import Fits, Record, Run, Windows
from fingen.tasks.home import Home
from fingen.tasks.job.cluster import Cluster
from fingen.tasks.job.kinds import DataKind
from fingen.tasks.job.records import RecordSettings
from fingen.tasks.job.schema import check_name
from fingen.tasks.lineup import Lineup
from fingen.tasks.ref import Ref
from fingen.tasks.store import copy_to, save_generator
from fingen.tasks.work import work


class Order(Record):
    """All that training needs to know of a run, so that another machine can do it."""

    name: str
    kind: DataKind = "series"
    records: RecordSettings = RecordSettings.model_validate({})
    lineup: Lineup
    is_contest: bool = False
    budget: float | None = None
    cluster: Cluster = Cluster.model_validate({})
    seed: int
    device: str
    windows: Windows

    _check_name = field_validator("name")(check_name)

    @classmethod
    def of(cls, run: Run, windows: Windows) -> Self:
        job = run.job
        shared = {"name", "kind", "records", "budget", "cluster", "seed", "device"}
        settings, lineup = job.model_dump(include=shared), work(job.kind).lineup(job)
        return cls(**settings, lineup=lineup, is_contest=job.is_contest, windows=windows)

    def moved_to(self, place: str) -> Self:
        """The same order, on copies of its histories in a folder or an object store."""
        copies = {
            window: history and copy_to(history, f"{place}/{window}/history")
            for window, history in self.windows
        }
        return self.model_copy(update={"windows": Windows(**copies)})


def fit_windows(order: Order, home: Home, workspace: Path) -> Fits:
    """Checkpoints stay in the home until both fits are done, for a rerun to resume from."""
    histories = {window: history for window, history in order.windows if history is not None}
    checkpoints = home.folder("checkpoints", order.name)
    budget = order.budget and order.budget / len(histories)  # alike, as one vouches for the other

    def fit_one(place: int, window: str) -> Ref:
        generator = work(order.kind).fit(
            order,
            histories[window],
            lambda done, total: progress.advance(place + done / total, len(histories)),
            checkpoints,
            budget,
        )
        return save_generator(generator, workspace / window / "generator")

    fits = {window: fit_one(place, window) for place, window in enumerate(histories)}
    shutil.rmtree(checkpoints, ignore_errors=True)
    return Fits(whole=fits["whole"], earlier=fits.get("earlier"))
