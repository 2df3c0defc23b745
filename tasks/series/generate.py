"""The generate stage: blocks of paths, each audited and written to a staging folder."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from fingen.tasks import progress
from fingen.tasks.handoff import Draft, Run
from fingen.tasks.home import Home
from fingen.tasks.job.requests import about
from fingen.tasks.job.schema import Dtype, Job
from fingen.tasks.publish.destination import Destination
from fingen.tasks.publish.parquet import DatasetWriter
from fingen.tasks.ref import Ref
from fingen.tasks.series.stress import with_scenario
from fingen.tasks.store import load_generator
from fingen_models.checks.audit import Audit
from fingen_models.data.history import History
from fingen_models.errors import InputError
from fingen_models.generator import Generator
from fingen_models.sampling.paths import Block
from fingen_models.sampling.simulation import Simulation

MAX_VALUES = 100_000_000_000


def check_output(job: Job, history: History, home: Home) -> None:
    values = len(job.requests) * job.paths * job.horizon * len(history.assets) * len(history.fields)
    if values > MAX_VALUES:
        raise InputError(
            f"The dataset would hold {values:,} values, and the limit is {MAX_VALUES:,}: "
            "ask for fewer paths or a shorter horizon."
        )
    Destination.of(job, home).require_room(values * np.dtype(job.dtype).itemsize)


def check_request(job: Job, generator: Ref, home: Home) -> None:
    """Refuses what does not suit a registered generator."""
    loaded = load_generator(generator)
    for scenario in job.requests:
        simulate(loaded, job, scenario)
    check_output(job, loaded.history, home)


def generate(run: Run, generator: Ref) -> Draft:
    def draw(scenario: str | None, simulation: Simulation) -> Draft:
        writer, audit = write_blocks(run, scenario, simulation, simulation.blocks())
        return Draft(assets=writer.assets, files=writer.files, audit=audit.verdict())

    return draw_all(load_generator(generator), run.job, draw)


def draw_all(
    generator: Generator, job: Job, draw: Callable[[str | None, Simulation], Draft]
) -> Draft:
    """The plain paths, and then each scenario's."""

    def drawn(place: int, scenario: str | None) -> tuple[Simulation, Draft]:
        simulation = simulate(generator, job, scenario)
        with progress.part(place, 1 + len(job.scenarios)), about(scenario):
            return simulation, draw(scenario, simulation)

    plain, draft = drawn(0, None)
    for place, name in enumerate(job.scenarios, 1):
        draft = with_scenario(draft, name, *drawn(place, name))
    return draft.model_copy(update={"remarks": list(plain.remarks)})


def write_blocks(
    run: Run,
    scenario: str | None,
    simulation: Simulation,
    blocks: Iterable[Block],
    part: int | None = None,
) -> tuple[DatasetWriter, Audit]:
    audit = Audit(simulation)
    destination = Destination.of(run.job, run.home)
    files, folder = destination.files, destination.stage(run)
    writer = DatasetWriter(simulation, run.job, files, folder, part, scenario)
    with writer, ThreadPoolExecutor(1) as beside:
        for block in blocks:
            stored = as_stored(block, run.job.dtype)
            writing = beside.submit(writer.write, stored)
            audit.add(stored)
            writing.result()
            progress.advance(block.index + 1, simulation.block_count)
    return writer, audit


def simulate(generator: Generator, job: Job, scenario: str | None = None) -> Simulation:
    request = job.request_for(scenario)
    with about(scenario):
        return generator.answer(request)


def as_stored(block: Block, dtype: Dtype) -> Block:
    """Rounds first, so that the audit sees any value that float32 cannot hold."""
    with np.errstate(over="ignore"):
        fields = {name: field.astype(dtype, copy=False) for name, field in block.fields.items()}
    return replace(block, fields=fields)
