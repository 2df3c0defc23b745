"""Streams blocks into Parquet parts, so that memory does not depend on the number of paths."""

import hashlib
import io
import json
from collections.abc import Mapping
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq
from fsspec import AbstractFileSystem

from fingen.tasks.handoff import Asset, Part
from fingen.tasks.job.schema import Job
from fingen.tasks.publish.tables import Tables, describe_assets, scenario_prefix
from fingen_models.sampling.paths import Block
from fingen_models.sampling.simulation import Simulation

PART_BYTES = 256 * 2**20


class TableWriter:
    """A part is closed by the block that takes it past `PART_BYTES`, so it holds whole paths.

    Writers that share a folder are each given the number of the one `part` that is theirs.
    """

    def __init__(
        self,
        filesystem: AbstractFileSystem,
        folder: str,
        about: Mapping[str, object],
        part: int | None = None,
    ) -> None:
        self._filesystem, self._folder, self._part = filesystem, folder, part
        self._mark = {"synthetic": "true", "fingen": json.dumps(about)}
        self._open: dict[str, _PartWriter] = {}
        self.files: dict[str, Part] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for name in list(self._open):
            self._close(name)

    def add(self, name: str, rows: pa.Table) -> None:
        if name not in self._open:
            self._open[name] = self._begin(name, rows.schema)
        self._open[name].write(rows)
        if self._part is None and self._open[name].size >= PART_BYTES:
            self._close(name)

    def _begin(self, table: str, schema: pa.Schema) -> "_PartWriter":
        number = self._part or sum(name.startswith(f"{table}/") for name in self.files)
        name = f"{table}/part-{number:05d}.parquet"
        self._filesystem.makedirs(f"{self._folder}/{table}", exist_ok=True)
        file = self._filesystem.open(f"{self._folder}/{name}", "wb")
        return _PartWriter(name, file, schema.with_metadata((schema.metadata or {}) | self._mark))

    def _close(self, name: str) -> None:
        part = self._open.pop(name)
        self.files[part.name] = part.close()


class DatasetWriter(TableWriter):
    """Writes blocks of paths, a table for each field."""

    def __init__(
        self,
        simulation: Simulation,
        job: Job,
        filesystem: AbstractFileSystem,
        folder: str,
        part: int | None = None,
        scenario: str | None = None,
    ) -> None:
        about = {"name": job.name, "seed": job.seed, "measure": job.measure, "scenario": scenario}
        super().__init__(filesystem, folder, about, part)
        self._simulation, self._layout = simulation, job.layout
        self._prefix = scenario_prefix(scenario)
        self.assets: list[Asset] = []

    def write(self, block: Block) -> None:
        self.assets = self.assets or describe_assets(self._simulation, block)
        tables = Tables(self._simulation, self.assets)
        for field, table in tables.of(block, self._layout).items():
            self.add(self._prefix + field, table)


class _PartWriter:
    def __init__(self, name: str, file: io.IOBase, schema: pa.Schema) -> None:
        self.name, self._sink, self._rows = name, _HashingSink(file), 0
        # Most of a double's bytes are noise, on which zstd takes a third longer to save 3%.
        codecs = {f.name: "snappy" if f.type == pa.float64() else "zstd" for f in schema}
        # Numbers gain nothing from a dictionary here, nor random ones from statistics.
        self._writer = pq.ParquetWriter(
            self._sink,
            schema,
            use_dictionary=[
                field.name for field in schema if not pa.types.is_primitive(field.type)
            ],
            use_byte_stream_split=[
                field.name for field in schema if pa.types.is_floating(field.type)
            ],
            write_statistics=["path"],
            compression=codecs,
            compression_level={name: 1 for name in codecs if codecs[name] == "zstd"},
            max_rows_per_page=2**17,
            write_batch_size=2**14,
        )

    @property
    def size(self) -> int:
        return self._sink.size

    def write(self, table: pa.Table) -> None:
        self._writer.write_table(table)
        self._rows += len(table)

    def close(self) -> Part:
        with self._sink.file:
            self._writer.close()
        return Part(sha256=self._sink.digest.hexdigest(), bytes=self.size, rows=self._rows)


class _HashingSink(io.RawIOBase):
    """Takes the checksum on the way out, so that no file is read back."""

    def __init__(self, file: io.IOBase) -> None:
        self.file, self.digest, self.size = file, hashlib.sha256(), 0

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        self.digest.update(content)
        self.file.write(content)
        self.size += len(content)
        return len(content)
