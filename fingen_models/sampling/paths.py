"""Simulated paths, whole or in blocks."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from fingen_models.data.arrays import Array
from fingen_models.data.kinds import Kind, increments
from fingen_models.errors import unknown
from fingen_models.sampling.scenario import Likelihood


@dataclass(eq=False, repr=False)
class _Values:
    fields: Mapping[str, Array]  # each (paths, horizon, assets), in the input's units
    opening: Array  # (paths, assets): the values on the bar before the first

    @property
    def values(self) -> Array:
        return self.fields["close"]

    @values.setter
    def values(self, values: Array) -> None:  # `paths.values /= 2` assigns after it divides
        self.fields["close"][...] = values

    def __len__(self) -> int:
        return len(self.values)

    def columns(self, field: str) -> Array:
        """A copy of the field, as (assets, paths * horizon)."""
        by_asset = self.fields[field].transpose(2, 0, 1).copy()
        return by_asset.reshape(len(by_asset), -1)


@dataclass(eq=False, repr=False)
class Block(_Values):
    """Some of a simulation's paths, from randomness keyed by its seed and `index`."""

    index: int
    first_path: int


@dataclass(eq=False, repr=False)
class Paths(_Values):
    assets: tuple[str, ...]
    kinds: tuple[Kind, ...]
    seed: int | None = None
    conditional: bool = False  # all from one market state, so they show that state
    # Working out the trading days is slower than a small simulation, so it waits for first use.
    find_times: Callable[[], pd.DatetimeIndex | None] | None = None
    likelihood: Likelihood | None = None  # of the scenario that they follow
    remarks: Sequence[str] = ()

    def __repr__(self) -> str:
        paths, bars, assets = self.values.shape
        notes = "".join(f"\n  {note}" for note in (self.likelihood, *self.remarks) if note)
        return f"Paths({paths} paths of {bars} bars, {assets} assets){notes}"

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype=dtype, copy=copy)

    @cached_property
    def times(self) -> pd.DatetimeIndex | None:
        return self.find_times() if self.find_times else None

    def select(self, paths: int | slice | Array) -> Paths:
        paths = paths if isinstance(paths, slice) else np.atleast_1d(paths)
        fields = {name: field[paths] for name, field in self.fields.items()}
        return replace(self, fields=fields, opening=self.opening[paths])

    def increments(self) -> Array:
        """Each bar's log return, or its change for a level: (paths, horizon, assets)."""
        return increments(np.hstack([self.opening[:, None], self.values]), self.kinds)

    def to_frame(self, field: str = "close") -> pd.DataFrame:
        """A column per asset, indexed by path, step (from 1) and, with dates, timestamp."""
        if field not in self.fields:
            raise unknown("field", field, self.fields)
        paths, bars, _ = self.values.shape
        path, bar = np.repeat(np.arange(paths), bars), np.tile(np.arange(bars), paths)
        levels = {"path": np.arange(paths), "step": np.arange(1, bars + 1)}
        if self.times is not None:
            levels["timestamp"] = self.times
        codes = [path, bar, bar][: len(levels)]
        index = pd.MultiIndex(list(levels.values()), codes, names=list(levels))
        return pd.DataFrame(self.columns(field).T, index, list(self.assets), copy=False)
