"""A block of paths as Arrow tables, in the wide or the long layout."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from fingen.tasks.handoff import Asset
from fingen.tasks.job.schema import Layout
from fingen_models.data.columns import column_names
from fingen_models.data.history import FIELDS
from fingen_models.sampling.paths import Block

if TYPE_CHECKING:  # readers use this file's names, and need no PyTorch
    from fingen_models.sampling.simulation import Simulation

RETURNS = "returns"
LONG = "long"
RECORDS = "records"


def scenario_prefix(scenario: str | None) -> str:
    """Where a scenario's tables are, within a version. The plain paths' are at its top."""
    return "" if scenario is None else f"scenarios/{scenario}/"


def describe_assets(simulation: Simulation, block: Block) -> list[Asset]:
    """Each asset's column and fields. A field that an asset lacks is NaN in every block."""
    present = {
        name: ~np.isnan(block.fields[name][0]).all(axis=0)
        for name in FIELDS
        if name in block.fields
    }
    columns = column_names(simulation.assets)
    return [
        Asset(
            name=name,
            column=columns[place],
            kind=kind,
            fields=[RETURNS] if kind.is_return else [f for f in present if present[f][place]],
            opening=simulation.opening[place] if simulation.request.rebase else None,
        )
        for place, (name, kind) in enumerate(zip(simulation.assets, simulation.kinds, strict=True))
    ]


class Tables:
    """Turns a simulation's blocks into a table for each of the dataset's folders."""

    def __init__(self, simulation: Simulation, assets: Sequence[Asset]) -> None:
        self._simulation, self._assets = simulation, assets

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        """For each published field, which assets have it."""
        places = {
            field: [place for place, asset in enumerate(self._assets) if field in asset.fields]
            for field in (*FIELDS, RETURNS)
        }
        return {field: found for field, found in places.items() if found}

    def of(self, block: Block, layout: Layout) -> Mapping[str, pa.Table]:
        return self._wide(block) if layout == "wide" else self._long(block)

    def _wide(self, block: Block) -> Mapping[str, pa.Table]:
        keys = self._keys(block, rows_per_bar=1)
        tables = {}
        for field, places in self._places.items():
            by_asset = block.columns(_source(field))
            columns = {self._assets[place].column: pa.array(by_asset[place]) for place in places}
            tables[field] = _table(keys | columns)
        return tables

    def _long(self, block: Block) -> Mapping[str, pa.Table]:
        count = len(self._assets)
        place = np.tile(np.arange(count, dtype=np.int32), block.values.size // count)
        names = pa.DictionaryArray.from_arrays(place, [asset.name for asset in self._assets])
        columns = self._keys(block, rows_per_bar=count) | {"asset": names}
        for field, places in self._places.items():
            lacking = None if len(places) == count else ~np.isin(np.arange(count), places)[place]
            columns[field] = pa.array(block.fields[_source(field)].ravel(), mask=lacking)
        return {LONG: _table(columns)}

    def _keys(self, block: Block, rows_per_bar: int) -> dict[str, pa.Array]:
        paths, horizon, _ = block.values.shape
        path = np.arange(block.first_path, block.first_path + paths, dtype=np.int32)
        bar = np.tile(np.repeat(np.arange(horizon, dtype=np.int32), rows_per_bar), paths)
        keys = {
            "path": pa.array(np.repeat(path, horizon * rows_per_bar)),
            "step": pa.array(bar + 1),
        }
        times = self._simulation.times
        if times is not None:
            keys["timestamp"] = pa.array(times.as_unit("us")).take(bar)
        return keys


def _table(columns: Mapping[str, pa.Array]) -> pa.Table:
    """Parquet is written a fifth quicker where it is told that no value is missing."""
    fields = [(name, column.type, column.null_count > 0) for name, column in columns.items()]
    return pa.table(columns, pa.schema(pa.field(*field) for field in fields))


def _source(field: str) -> str:
    return "close" if field == RETURNS else field
