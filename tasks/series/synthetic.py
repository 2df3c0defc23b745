"""Reads anyone's synthetic paths, for `fingen evaluate`."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from fingen.tasks.ingest import read
from fingen.tasks.ingest.files import fetch_files
from fingen.tasks.ingest.formats import table_from_file
from fingen.tasks.ingest.numbers import parse_numbers
from fingen.tasks.ingest.table import Table
from fingen.tasks.job.source import Source
from fingen.tasks.publish.reader import is_dataset, read_manifest, read_paths
from fingen.tasks.publish.tables import RETURNS
from fingen_models.data.arrays import Array
from fingen_models.data.columns import KEYS, column_names
from fingen_models.errors import InputError
from fingen_models.sampling.paths import Paths

MAX_VALUES = 500_000_000
_PATH = re.compile(r"(path|scenario|sim|simulation|sample|trial|run|draw)[ _]?(id|no|number)?")
_MISSING = ("", "nan", "na", "null")


def read_synthetic(place: Path, assets: Sequence[str]) -> Paths | Array | pd.DataFrame:
    """`assets` are the real ones. A table without a path column is read as market data is."""
    if is_dataset(place):
        folder, found = read_manifest(place)
        manifest = found.of_paths()
        fields = sum(len(asset.fields) for asset in manifest.assets)
        _check_size(place, manifest.paths * manifest.horizon * fields)
        paths = read_paths(folder, manifest)
        return paths.to_frame() if np.isnan(paths.opening).any() else paths
    if place.suffix.lower() == ".npy":
        return _array(place)
    source = Source.model_validate({"location": place.absolute()})
    files = fetch_files(source)
    try:
        tables = [table_from_file(file.content, file.name, source) for file in files]
    except InputError as error:
        raise InputError(f"Cannot read {place}: {str(error)[0].lower()}{str(error)[1:]}") from error
    if all("path" in _keys(table) for table in tables):
        return pd.concat([_keyed_frame(table, assets) for table in tables])
    return read(source).frame["close"]


def _array(file: Path) -> Array:
    try:
        stored = np.load(file, mmap_mode="r", allow_pickle=False)
    except OSError as error:
        raise InputError(f"Cannot read {file} ({error.strerror}): check its path.") from error
    except (ValueError, EOFError):
        stored = None
    if not isinstance(stored, np.ndarray) or stored.dtype.kind not in "fiu":
        raise InputError(
            f"{file} is not a plain array of numbers, and pickles are never loaded: "
            "write it with numpy.save(file, values.astype(float))."
        )
    _check_size(file, stored.size)
    return np.array(stored, dtype=float)


def _keys(table: Table) -> dict[str, int]:
    """The place of each key's column. Where a name repeats, the first is the key."""
    header = [label.casefold() for label in table.heading[-1]] if table.heading else []
    if "path" not in header:
        header = ["path" if _PATH.fullmatch(label) else label for label in header]
    return {key: header.index(key) for key in (*KEYS, "date", "asset") if key in header}


def _keyed_frame(table: Table, assets: Sequence[str]) -> pd.DataFrame:
    """A column per asset, indexed by path and step, from a wide or a long table."""
    keys, header = _keys(table), table.heading[-1]
    cells = {
        label: column
        for place, (label, column) in enumerate(zip(header, table.columns, strict=True))
        if label and place not in keys.values()
    }
    frame = pd.DataFrame(parse_numbers(cells, _MISSING, None, table.usual_decimal))
    labels = {key: table.columns[place].to_pandas() for key, place in keys.items()}
    path = labels["path"]
    if "step" in labels:
        step = pd.to_numeric(labels["step"], errors="coerce")
    else:
        step = frame.groupby([path, labels.get("asset", path)]).cumcount() + 1
    frame.index = pd.MultiIndex.from_arrays([path, step], names=KEYS[:2])
    if "asset" in labels:
        return _widened(frame, labels["asset"], table.name)
    return frame.rename(columns=dict(zip(column_names(assets), assets, strict=True)))


def _widened(frame: pd.DataFrame, asset: pd.Series, name: str) -> pd.DataFrame:
    frame = frame.rename(columns=str.casefold)
    values = frame if frame.shape[1] == 1 else frame.filter(["close", RETURNS])
    values = values.set_index(pd.Index(asset), append=True)
    if values.empty or values.index.has_duplicates:
        raise InputError(
            f"{name} is not a long table of paths: give one close for each path, step and asset."
        )
    return values.bfill(axis=1).iloc[:, 0].unstack()


def _check_size(place: Path, values: int) -> None:
    if values > MAX_VALUES:
        raise InputError(
            f"{place} holds {values:,} values, and evaluate takes up to {MAX_VALUES:,}: "
            "give it some of the paths."
        )
