"""Checks that hold for every single value, counted a block at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from fingen_models.checks.finding import Finding
from fingen_models.data.arrays import Array
from fingen_models.data.history import History
from fingen_models.data.kinds import Kind, increments

GROUP = "Integrity"
LEVEL_SPANS = 4  # how many of history's ranges a level may go beyond it
EXPLOSION = 30  # times history's largest move
LARGEST_LOG_RETURN = 2.0  # a factor of 7.4 in one bar, unless history came near that
SLICE_VALUES = 250_000

_FAULTS = {
    "finite_values": ("are NaN or infinite", "Fit the generator again; its output is broken."),
    "values_in_range": (
        "are out of range",
        "Give paths in the history's own units: prices stay positive, and levels near their range.",
    ),
    "no_explosion": (
        "move far more in one bar than history ever did",
        "Cap the model's variance, or look for a bad print in the history.",
    ),
    "scenario_met": (
        "miss the scenario's move",
        "Give the scenario more bars or a smaller move.",
    ),
    "consistent_bars": (
        "break low ≤ open, close ≤ high, or have a negative volume",
        "Build highs and lows around the opens and closes.",
    ),
}


class Integrity:
    def __init__(self, history: History, wildness: float = 1.0) -> None:
        """`wildness` is how many times larger than usual a scenario asked the moves to be."""
        self._kinds, levels = history.kinds, history.is_kind(Kind.LEVEL)
        low, high = np.nanmin(history.values, axis=0), np.nanmax(history.values, axis=0)
        floors, reach = [kind.floor for kind in history.kinds], LEVEL_SPANS * (high - low)
        self._floor = np.where(levels, low - reach, floors)
        self._ceiling = np.where(levels, high + reach, np.inf)
        seen = np.nanmax(np.abs(history.increments()), axis=0)
        absolute = np.where(levels, np.inf, np.maximum(LARGEST_LOG_RETURN, 3 * seen))
        self._largest = np.minimum(EXPLOSION * seen, absolute) * max(1, wildness)
        self.faults: Counter[str] = Counter()
        self.checked = 0

    def add(self, fields: Mapping[str, Array], opening: Array) -> None:
        close = fields["close"]
        paths = np.arange(len(close)) if len(fields) > 1 else self._suspects(close, opening)
        for rows in np.array_split(paths, 1 + len(paths) * close[0].size // SLICE_VALUES):
            faults = self._faults({name: f[rows] for name, f in fields.items()}, opening[rows])
            self.faults.update({name: int(np.count_nonzero(f)) for name, f in faults.items()})
        self.checked += close.size

    def _suspects(self, close: Array, opening: Array) -> Array:
        """A path is sound if it would be even on leaping between its lowest and highest values."""
        known = np.where(np.isnan(opening), close[:, 0], opening)
        low, high = np.minimum(close.min(1), known), np.maximum(close.max(1), known)
        faults = self._faults({"close": np.stack([high, low], axis=1)}, low)
        return np.flatnonzero(np.any(list(faults.values()), axis=(0, 2, 3)))

    def _faults(self, fields: Mapping[str, Array], opening: Array) -> dict[str, Array]:
        close = fields["close"]
        moves = increments(np.concatenate([opening[:, None], close], axis=1), self._kinds)
        faults = {
            "finite_values": ~np.isfinite(close),
            "values_in_range": (close <= self._floor) | (close > self._ceiling),
            "no_explosion": np.abs(moves) > self._largest,
        }
        if len(fields) > 1:
            faults["consistent_bars"] = _broken_bars(fields)
        for field in fields.keys() - {"close"}:  # all NaN is an asset that lacks the field
            lacking = np.isnan(fields[field]).all((0, 1))
            faults["finite_values"] |= ~np.isfinite(fields[field]) & ~lacking
        return faults

    def findings(self) -> list[Finding]:
        """One fault is one too many, so a score is 0, or 1 more than the number of faults."""
        return [
            Finding(
                name,
                GROUP,
                f"{self.faults[name]:,} of {self.checked:,} values {fault}.",
                float(self.faults[name] and 1 + self.faults[name]),
                advice=advice,
            )
            for name, (fault, advice) in _FAULTS.items()
            if name in self.faults
        ]


def _broken_bars(fields: Mapping[str, Array]) -> Array:
    close = fields["close"]
    opens = fields.get("open", close)
    broken = fields.get("high", np.inf) < np.fmax(opens, close)
    return (
        broken
        | (fields.get("low", -np.inf) > np.fmin(opens, close))
        | (fields.get("volume", 0) < 0)
    )


def right_dates(history: History, times: pd.DatetimeIndex, as_of: pd.Timestamp | None) -> Finding:
    """`as_of` is the bar that the paths go on from, where that is known."""
    fault = None
    if times.hasnans or not (times.is_monotonic_increasing and times.is_unique):
        fault = "do not rise from bar to bar"
    elif as_of is not None and times[0] <= as_of:
        fault = f"do not begin after {as_of}"
    elif _on_new_weekdays(history, times):
        fault = "fall on days of the week when this market never traded"
    first, last = (str(time).removesuffix(" 00:00:00") for time in times[[0, -1]])
    detail = f"The timestamps {fault or f'run in order from {first} to {last}'}."
    advice = "Name the market's calendar in the job."
    return Finding("right_dates", GROUP, detail, 2.0 if fault else 0.0, advice=advice)


def _on_new_weekdays(history: History, times: pd.DatetimeIndex) -> bool:
    if history.times is None or history.calendar.frequency != "daily" or history.calendar.named:
        return False
    return not times.day_of_week.isin(history.times.day_of_week).all()
