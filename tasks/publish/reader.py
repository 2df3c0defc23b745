"""Reads a published version back, from a folder or an object store.

Datasets get passed on, so no name that one holds is trusted to stay inside its folder.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from fsspec import AbstractFileSystem
from fsspec.implementations.local import LocalFileSystem

from fingen.tasks.formats import refuse_newer
from fingen.tasks.handoff import Asset
from fingen.tasks.publish.destination import LATEST
from fingen.tasks.publish.manifest import MANIFEST, Manifest, PathsManifest, parse_manifest
from fingen.tasks.publish.tables import LONG, RECORDS, RETURNS, scenario_prefix
from fingen_models.data.arrays import Array
from fingen_models.errors import InputError, unknown
from fingen_models.sampling.paths import Paths

VERSION = re.compile(r"[0-9]{8}T[0-9]{12}Z")
_FILE = re.compile(r"(\w[\w.-]*/)*\w[\w.-]*")
_LOCAL = LocalFileSystem()


class Damaged(InputError):
    def __init__(self, folder: str | Path) -> None:
        super().__init__(f"The dataset in {folder} is incomplete or damaged: copy it again.")


def is_dataset(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() or (folder / LATEST).is_file()


def read_manifest(folder: Path) -> tuple[Path, Manifest]:
    """A version's folder and its manifest. A dataset's own folder means its latest version."""
    folder /= live_version(_LOCAL, str(folder)) or ""
    return folder, load_manifest(_LOCAL, str(folder))


def live_version(files: AbstractFileSystem, dataset: str) -> str | None:
    """The version that the latest.json in a dataset's folder names, if it has that file."""
    try:
        version = _versioned(files, dataset, LATEST).get("version")
    except FileNotFoundError:
        return None
    if not VERSION.fullmatch(str(version)):
        raise Damaged(dataset)
    return version


def load_manifest(files: AbstractFileSystem, folder: str) -> Manifest:
    try:
        manifest = parse_manifest(_versioned(files, folder, MANIFEST))
    except InputError:
        raise
    except (FileNotFoundError, NotADirectoryError, ValueError) as error:
        raise Damaged(folder) from error
    if not all(map(_FILE.fullmatch, manifest.files)):
        raise Damaged(folder)
    return manifest


def _versioned(files: AbstractFileSystem, folder: str, name: str) -> dict[str, Any]:
    try:
        stored = dict(json.loads(files.cat_file(f"{folder}/{name}")))
    except (ValueError, TypeError) as error:
        raise Damaged(folder) from error
    refuse_newer(stored, Manifest, f"{folder}/{name}")
    return stored


def of_scenario(
    folder: str | Path, manifest: PathsManifest, name: str | None
) -> tuple[str, PathsManifest]:
    """A scenario's folder, and a manifest of its files, to be read as a version's own are."""
    if name is None:
        return str(folder), manifest
    if not manifest.scenarios:
        raise InputError(f"Version {manifest.version} has no scenarios: ask for none.")
    if name not in manifest.scenarios:
        raise unknown("scenario", name, manifest.scenarios)
    prefix = scenario_prefix(name)
    own = {f.removeprefix(prefix): p for f, p in manifest.files.items() if f.startswith(prefix)}
    if not own:
        raise Damaged(folder)
    return f"{folder}/{prefix.rstrip('/')}", manifest.model_copy(update={"files": own})


def closes_only(manifest: PathsManifest) -> PathsManifest:
    """So that the rest of each bar is not read."""
    assets = [
        asset.model_copy(update={"fields": ["close"]}) if "close" in asset.fields else asset
        for asset in manifest.assets
    ]
    return manifest.model_copy(update={"assets": assets})


def read_paths(
    folder: str | Path,
    manifest: PathsManifest,
    files: AbstractFileSystem = _LOCAL,
    count: int | None = None,
    names: Sequence[str] | None = None,
) -> Paths:
    """A version's first `count` paths, of the assets in `names`, in memory. By default, all."""
    assets = choose_assets(manifest, names)
    count = min(count or manifest.paths, manifest.paths)
    stored = _Stored(files, str(folder), manifest, assets, count)
    try:
        stored.read()
    except (FileNotFoundError, KeyError, pa.ArrowException) as error:
        raise Damaged(folder) from error
    times = stored.times
    return Paths(
        fields=stored.fields,
        opening=np.tile(np.array([asset.opening for asset in assets], dtype=float), (count, 1)),
        assets=tuple(asset.name for asset in assets),
        kinds=tuple(asset.kind for asset in assets),
        seed=manifest.seed,
        conditional=manifest.start != "history",
        find_times=None if times is None else times.copy,  # no lambda, so that they can be pickled
    )


def choose_assets(manifest: PathsManifest, names: Sequence[str] | None) -> list[Asset]:
    known = {asset.name: asset for asset in manifest.assets}
    for name in names or ():
        if name not in known:
            raise unknown("asset", name, known)
    return [known[name] for name in dict.fromkeys(names or known)]


def part_names(manifest: Manifest, table: str) -> list[str]:
    """The manifest lists a table's parts in the order of their paths."""
    return [name for name in manifest.files if name.startswith(f"{table}/")]


def checked_part(files: AbstractFileSystem, folder: str, manifest: Manifest, name: str) -> bytes:
    """Parquet itself would give a flipped bit back as another value."""
    try:
        content = files.cat_file(f"{folder}/{name}")
    except FileNotFoundError as error:
        raise Damaged(folder) from error
    if hashlib.sha256(content).hexdigest() != manifest.files[name].sha256:
        raise Damaged(folder)
    return content


def read_records(
    folder: str | Path, manifest: Manifest, files: AbstractFileSystem = _LOCAL
) -> pd.DataFrame:
    if not (names := part_names(manifest, RECORDS)):
        raise InputError(f"{manifest.name} holds no records: give a dataset that does.")
    parts = (checked_part(files, str(folder), manifest, name) for name in names)
    return pa.concat_tables(pq.read_table(pa.BufferReader(part)) for part in parts).to_pandas()


def row_groups(part: Any, columns: list[str] | None = None) -> Iterator[pa.Table]:
    """A part in the pieces that it was written in, so that it need not fit in memory."""
    parquet = pq.ParquetFile(part)
    return (parquet.read_row_group(group, columns) for group in range(parquet.num_row_groups))


class _Stored:
    """Copies a version's tables into arrays of shape (paths, horizon, assets)."""

    def __init__(
        self,
        files: AbstractFileSystem,
        folder: str,
        manifest: PathsManifest,
        assets: list[Asset],
        count: int,
    ) -> None:
        self._files, self._folder, self._manifest, self._assets = files, folder, manifest, assets
        self._stored = list(dict.fromkeys(field for asset in assets for field in asset.fields))
        self._bars = count * manifest.horizon
        shape = (count, manifest.horizon, len(assets))
        self.fields = {_in_memory(field): np.full(shape, np.nan) for field in self._stored}
        self.times: pd.DatetimeIndex | None = None

    def read(self) -> None:
        if self._manifest.layout == "long":
            self._scan(LONG, self._stored, len(self._manifest.assets), self._copy_long)
            return
        for field in self._stored:
            self._read_wide(field)

    def _read_wide(self, field: str) -> None:
        places, target = self._places(field), self._by_bar(field)

        def copy(first: int, rows: pa.Table) -> None:
            by_asset = np.stack([column.to_numpy() for column in rows.columns])
            whole = len(places) == len(self._assets)  # a slice is several times quicker
            target[first : first + len(rows), slice(None) if whole else places] = by_asset.T

        self._scan(field, [self._assets[place].column for place in places], 1, copy)

    def _copy_long(self, first: int, rows: pa.Table) -> None:
        published = {asset.name: place for place, asset in enumerate(self._manifest.assets)}
        for field in self._stored:
            places = self._places(field)
            values = rows[field].to_numpy().reshape(-1, len(published))
            chosen = values[:, [published[self._assets[place].name] for place in places]]
            self._by_bar(field)[first : first + len(values), places] = chosen

    def _scan(
        self,
        table: str,
        columns: list[str],
        rows_per_bar: int,
        copy: Callable[[int, pa.Table], None],
    ) -> None:
        """Gives `copy` the wanted rows in whole bars, each time with the number of the first."""
        done, waiting = 0, list[pa.Table]()
        for name in part_names(self._manifest, table):
            for group in row_groups(self._checked(name, rows_per_bar), columns):
                rows = pa.concat_tables([*waiting, group])
                bars = min(len(rows) // rows_per_bar, self._bars - done)
                copy(done, rows.slice(0, bars * rows_per_bar))
                done, waiting = done + bars, [rows.slice(bars * rows_per_bar)]
                if done == self._bars:
                    return
        raise Damaged(self._folder)

    def _checked(self, name: str, rows_per_bar: int) -> pa.BufferReader:
        content = checked_part(self._files, self._folder, self._manifest, name)
        if self.times is None and self._manifest.as_of is not None:
            self.times = _first_times(content, self._manifest.horizon * rows_per_bar)
        return pa.BufferReader(content)

    def _places(self, field: str) -> list[int]:
        return [place for place, asset in enumerate(self._assets) if field in asset.fields]

    def _by_bar(self, field: str) -> Array:
        return self.fields[_in_memory(field)].reshape(self._bars, -1)


def _in_memory(field: str) -> str:
    return "close" if field == RETURNS else field


def _first_times(part: bytes, rows_per_path: int) -> pd.DatetimeIndex:
    batches = pq.ParquetFile(pa.BufferReader(part)).iter_batches(
        rows_per_path, columns=["timestamp"]
    )
    return pd.DatetimeIndex(next(batches)["timestamp"].unique().to_pandas())
