"""A market's past: the one form in which data reaches codecs, models and checks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from fingen_models.data.arrays import Array
from fingen_models.data.calendar import Calendar
from fingen_models.data.kinds import Kind, increments
from fingen_models.errors import InputError, listed, when

FIELDS = ("open", "high", "low", "close", "volume")


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """Fields of shape (bars, assets), oldest first, in the source's units and NaN where unobserved.

    Every history has the field "close", which also holds levels and returns.
    """

    fields: Mapping[str, Array]
    assets: tuple[str, ...]
    kinds: tuple[Kind, ...]
    calendar: Calendar
    labels: Array | None = None  # (bars,): the user's own regimes as text, "" where unknown
    adjusted: tuple[str, ...] = ()  # the assets whose prices are known to include dividends

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return f"History({len(self)} bars of {len(self.assets)} assets)"

    @property
    def values(self) -> Array:
        return self.fields["close"]

    @property
    def times(self) -> pd.DatetimeIndex | None:
        """None where the source has no dates."""
        return self.calendar.times

    @cached_property
    def observed(self) -> Array:
        return ~np.isnan(self.values)

    def increments(self) -> Array:
        """Moves between neighbouring bars, shape (bars - 1, assets); NaN beside a gap."""
        return increments(self.values, self.kinds)

    @cached_property
    def carried(self) -> Array:
        """The values with each gap holding the last one seen."""
        return self.values if self.observed.all() else self.to_frame().ffill().to_numpy()

    @cached_property
    def slots(self) -> Array:
        """The time-of-day code of each increment."""
        if self.times is None:
            return np.zeros(len(self) - 1, dtype=np.intp)
        return self.calendar.slots(self.times[1:], self.times[0])

    def field(self, name: str) -> Array:
        """A field, all NaN where the source lacks it."""
        return self.fields.get(name, np.broadcast_to(np.nan, self.values.shape))

    def label(self, row: int) -> str:
        """A row's date or number, for a message."""
        if self.times is None:
            return f"row {row % len(self) + 1}"
        return when(self.times[row])

    def is_kind(self, *kinds: Kind) -> Array:
        """A mask over the assets."""
        return np.array([kind in kinds for kind in self.kinds])

    def rows(self, rows: slice | Array) -> History:
        times = None if self.times is None else self.times[rows]
        return replace(
            self,
            fields={name: field[rows] for name, field in self.fields.items()},
            calendar=replace(self.calendar, times=times),
            labels=None if self.labels is None else self.labels[rows],
        )

    def without_empty_rows(self) -> History:
        return self.rows(np.flatnonzero(self.observed.any(axis=1)))

    def select(self, assets: Sequence[str]) -> History:
        require(assets, self.assets)
        place = {asset: column for column, asset in enumerate(self.assets)}
        columns = [place[asset] for asset in assets]
        return replace(
            self,
            fields={name: field.take(columns, axis=1) for name, field in self.fields.items()},
            assets=tuple(assets),
            kinds=tuple(self.kinds[column] for column in columns),
            adjusted=tuple(asset for asset in self.adjusted if asset in assets),
        )

    def to_frame(self, field: str = "close") -> pd.DataFrame:
        return pd.DataFrame(self.fields[field], index=self.times, columns=list(self.assets))


def require(wanted: Sequence[str], present: Sequence[str]) -> None:
    known = set(present)
    if absent := [asset for asset in wanted if asset not in known]:
        raise InputError(f"The history lacks {listed(absent)}: give a column for each asset.")
