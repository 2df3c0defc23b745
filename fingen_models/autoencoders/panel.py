"""A user's table as moves, and the way back to a table of the same form and units."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from fingen_models.data.arrays import Array
from fingen_models.data.frames import Data, time_order, to_history
from fingen_models.data.history import History
from fingen_models.data.kinds import Kind, coordinates
from fingen_models.errors import InputError

Kinds = Mapping[str, Kind | str]
FEWEST_MOVES = 40
MOST_ASSETS, MOST_VALUES = 3_000, 30_000_000


@dataclass(frozen=True, eq=False)
class Panel:
    """Closes, oldest first, with their empty rows. `places` is where each row stood as given."""

    history: History
    index: pd.Index
    columns: pd.Index
    places: Array

    @classmethod
    def of(cls, data: Data, kinds: Kinds | None = None) -> Panel:
        history = to_history(data, kinds)
        _check_size(len(history if isinstance(data, History) else data), len(history.assets))
        if isinstance(data, History):
            frame = data.to_frame()
            return cls(data, frame.index, frame.columns, np.arange(len(data)))
        frame = pd.DataFrame(data)
        stamps = frame.select_dtypes(["datetime", "datetimetz"])
        places = time_order(frame)
        whole = _with_empty_rows(history, places.index, frame)
        names = frame.columns.drop(stamps.columns)
        if tuple(map(str, names)) != history.assets:  # bars, of which only the closes are used
            names = pd.Index(history.assets)
        index = frame.index if stamps.empty else pd.DatetimeIndex(stamps.iloc[:, 0])
        return cls(whole, index, names, places.to_numpy())

    @cached_property
    def is_return(self) -> Array:
        return np.array([kind.is_return for kind in self.history.kinds])

    @cached_property
    def coordinates(self) -> Array:
        """Log prices, levels and log returns: (bars, assets)."""
        return coordinates(self.history.values, self.history.kinds)

    @cached_property
    def moves(self) -> Array:
        """The move into each bar, NaN where either end is missing."""
        return self.moves_of(self.coordinates)

    def moves_of(self, coordinates: Array) -> Array:
        return np.where(self.is_return, coordinates, np.diff(coordinates, axis=0, prepend=np.nan))

    def values_of(self, coordinates: Array) -> Array:
        values, prices = coordinates.copy(), self.history.is_kind(Kind.PRICE)
        units = np.array([kind.unit for kind in self.history.kinds])[self.is_return]
        values[:, prices] = np.exp(coordinates[:, prices])
        values[:, self.is_return] = np.expm1(coordinates[:, self.is_return]) * units
        return values

    def joined(self, moves: Array, variances: Array) -> Array:
        """Coordinates that follow `moves` through each gap, and yet meet both of its ends.

        What the moves miss is shared by their variances, as in a Brownian bridge.
        """
        path = np.where(self.is_return, moves, moves.cumsum(0))
        for column, rows, offsets, clock in self._anchors(path, variances):
            path[:, column] += np.interp(clock, clock[rows], offsets)
        return np.where(self.history.observed, self.coordinates, path)

    def misses(self, moves: Array, variances: Array) -> tuple[Array, Array]:
        """How far each value lies from the last one plus `moves`, and that distance's scale."""
        distances, scales = self.moves - moves, np.sqrt(variances)
        for column, rows, offsets, clock in self._anchors(moves.cumsum(0), variances):
            distances[rows[1:], column] = np.diff(offsets)
            scales[rows[1:], column] = np.sqrt(np.diff(clock[rows]))
        return distances, scales

    def _anchors(self, path: Array, variances: Array) -> Iterator[tuple[int, Array, Array, Array]]:
        """For each price and level: its observed rows, their offsets, and time as variance."""
        for column in np.flatnonzero(~self.is_return & self.history.observed.any(0)):
            rows = np.flatnonzero(self.history.observed[:, column])
            offsets = self.coordinates[rows, column] - path[rows, column]
            yield int(column), rows, offsets, variances[:, column].cumsum()

    def require_enough(self) -> None:
        if (count := int((~np.isnan(self.moves)).sum(0).max())) < FEWEST_MOVES:
            raise InputError(
                f"No asset has more than {count} moves between neighbouring bars, too few to "
                f"learn from: supply at least {FEWEST_MOVES}."
            )
        if not (np.fmax.reduce(self.moves) - np.fmin.reduce(self.moves) > 1e-10).any():
            raise InputError("No asset's moves ever vary, so there is nothing to learn from.")

    def frame(self, values: Array) -> pd.DataFrame:
        return self.by_bar(pd.DataFrame(values, columns=self.columns))

    def by_bar(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table with a row for each bar, in the order and under the index that were given."""
        return table.iloc[np.argsort(self.places)].set_axis(self.index)


def _check_size(bars: int, assets: int) -> None:
    if assets > MOST_ASSETS or bars * assets > MOST_VALUES:
        raise InputError(
            f"The table has {bars:,} bars of {assets:,} assets, and the limits are "
            f"{MOST_ASSETS:,} assets and {MOST_VALUES:,} values: select fewer assets or dates."
        )


def _with_empty_rows(history: History, index: pd.Index, frame: pd.DataFrame) -> History:
    if history.times is not None:
        kept, calendar = index.isin(history.times), replace(history.calendar, times=index)
    else:
        kept, calendar = frame.notna().any(axis=1).to_numpy(), history.calendar
    if kept.sum() != len(history):
        raise InputError("Some bars have no close, and no dates to place them: pass the closes.")
    values = np.full((len(index), len(history.assets)), np.nan)
    values[kept] = history.values
    return replace(history, fields={"close": values}, calendar=calendar)
