"""The generate stage in pieces that can run anywhere, and give the values that one piece would.

A shard is a run of blocks, and each block's randomness depends on the seed and its index alone.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fingen.tasks.handoff import Asset, Draft, Part, Record, Run
from fingen.tasks.job.schema import Job
from fingen.tasks.parcel import Parcel
from fingen.tasks.publish.destination import Destination
from fingen.tasks.publish.parquet import PART_BYTES
from fingen.tasks.series.generate import simulate, write_blocks
from fingen.tasks.software import require_same_software, software
from fingen.tasks.store import load_generator
from fingen_models.checks.audit import Audit, Tally
from fingen_models.errors import InputError
from fingen_models.generator import Generator
from fingen_models.sampling.simulation import Simulation

SHARDS_PER_THREAD = 4  # so that a slow worker does not hold up the rest
_BEACON = ".shared"


class Shard(Record):
    """It writes the part of this `number` in each table, from blocks `first` to before `stop`."""

    number: int
    first: int
    stop: int
    software: dict[str, str]


@dataclass(frozen=True, eq=False)
class Written:
    assets: list[Asset]
    files: dict[str, Part]
    tally: Tally


def plan_shards(simulation: Simulation, job: Job, threads: int) -> list[Shard]:
    """Enough to keep the threads busy, and none much larger than a part on one machine."""
    blocks, fields = simulation.block_count, len(simulation.field_names)
    values = job.paths * job.horizon * len(simulation.assets)
    table_bytes = values * np.dtype(job.dtype).itemsize * (fields if job.layout == "long" else 1)
    count = min(blocks, max(threads * SHARDS_PER_THREAD, -(-table_bytes // PART_BYTES)))
    edges, releases = [blocks * number // count for number in range(count + 1)], software()
    return [
        Shard(number=number, first=edges[number], stop=edges[number + 1], software=releases)
        for number in range(count)
    ]


@contextmanager
def beacon(run: Run) -> Iterator[None]:
    """A file by which a worker knows that it sees the run's own staging folder."""
    destination = Destination.of(run.job, run.home)
    destination.files.makedirs(destination.stage(run), exist_ok=True)
    destination.files.pipe_file(f"{destination.stage(run)}/{_BEACON}", b"")
    yield
    destination.files.invalidate_cache()  # the workers have written since
    destination.files.rm_file(f"{destination.stage(run)}/{_BEACON}")


def write_shard(run: Run, generator: Parcel, shard: Shard, scenario: str | None = None) -> Written:
    """Doing it twice, as after the loss of a worker, leaves the same files."""
    require_same_software(shard.software)
    destination = Destination.of(run.job, run.home)
    if not destination.files.exists(f"{destination.stage(run)}/{_BEACON}"):
        raise InputError(
            f"A Dask worker cannot see {destination.out}: give an --out that all workers share, "
            "and put the store's credentials in their environment."
        )
    simulation = simulate(_loaded(generator), run.job, scenario)
    blocks = map(simulation.block, range(shard.first, shard.stop))
    writer, audit = write_blocks(run, scenario, simulation, blocks, shard.number)
    return Written(writer.assets, writer.files, audit.tally())


def join_shards(simulation: Simulation, written: Iterable[Written]) -> Draft:
    """`written` is in the order of the shards."""
    audit, assets, files = Audit(simulation), list[Asset](), dict[str, Part]()
    for shard in written:
        audit.merge(shard.tally)
        assets = assets or shard.assets
        files |= shard.files
    return Draft(assets=assets, files=files, audit=audit.verdict())


@lru_cache(maxsize=1)  # a worker takes many shards of one run
def _loaded(parcel: Parcel) -> Generator:
    with parcel.opened() as ref:
        return load_generator(ref)
