"""Draws a version's paths again from its manifest, and compares every cell with what is stored."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import pyarrow as pa

from fingen.tasks import progress
from fingen.tasks.home import Home
from fingen.tasks.ingest import load_snapshot
from fingen.tasks.job.source import Source
from fingen.tasks.publish.manifest import Manifest, PathsManifest
from fingen.tasks.publish.tables import Tables, describe_assets, scenario_prefix
from fingen.tasks.ref import Ref
from fingen.tasks.reuse import on_history
from fingen.tasks.series.generate import as_stored
from fingen.tasks.series.treatment import prepare_and_fill
from fingen.tasks.store import load_generator
from fingen.tasks.tracking import registry
from fingen.tasks.versions.catalogue import Catalogue
from fingen.tasks.versions.origin import registered_generator
from fingen.tasks.versions.reproduce import compare_tables
from fingen_models.errors import InputError
from fingen_models.generator import Generator
from fingen_models.sampling.simulation import Simulation


def differences(catalogue: Catalogue, manifest: PathsManifest, home: Home) -> dict[str, str]:
    """What is wrong with each table that differs. Memory does not depend on the dataset's size."""
    with home.workspace() as workspace:
        generator = _generator(manifest, home, workspace)
    found: dict[str, str] = {}
    for place, scenario in enumerate([None, *manifest.scenarios]):
        simulation = generator.answer(manifest.request_for(scenario))
        with progress.part(place, 1 + len(manifest.scenarios)):
            found |= _compare(catalogue, manifest, simulation, scenario_prefix(scenario))
    return found


def _generator(manifest: Manifest, home: Home, workspace: Path) -> Generator:
    """The registered generator, on the data that this version started from."""
    registered = registry.fetch(home, registered_generator(manifest, home), workspace)
    generator, digest = load_generator(registered.generator), manifest.lineage.data_digest
    if registered.approval.data.digest == digest:
        return generator
    snapshots = {file.stem: file for file in home.folder("snapshots").glob("*.parquet")}
    if digest not in snapshots:
        raise InputError(
            f"{home.path} has no snapshot of the data behind version {manifest.version}: give the "
            "--home that published it."
        )
    reading = load_snapshot(Ref(uri=str(snapshots[digest]), digest=digest))
    source = Source.model_validate(manifest.lineage.source)
    return on_history(generator, prepare_and_fill(reading, source).history)


def _compare(
    catalogue: Catalogue, manifest: PathsManifest, simulation: Simulation, prefix: str
) -> dict[str, str]:
    blocks = simulation.blocks()
    if describe_assets(simulation, first := next(blocks)) != manifest.assets:
        return {"assets": "are not the generator's, or open at other values"}

    def drawn() -> Iterator[dict[str, pa.Table]]:
        for block in chain([first], blocks):
            stored = as_stored(block, manifest.dtype)
            tables = Tables(simulation, manifest.assets).of(stored, manifest.layout)
            yield {prefix + name: table for name, table in tables.items()}
            progress.advance(block.index + 1, simulation.block_count)

    return compare_tables(catalogue, manifest, drawn())
