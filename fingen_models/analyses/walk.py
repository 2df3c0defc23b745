"""Walking forward: each forecast comes from a fit and a state that saw nothing after its bar."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from fingen_models.analyses import terms
from fingen_models.analyses.marks import over, past_marks, since_opening
from fingen_models.codecs.codec import empty_values
from fingen_models.data.arrays import Array
from fingen_models.data.calendar import Calendar
from fingen_models.data.frames import Data, to_history
from fingen_models.data.history import History
from fingen_models.data.usable import fewest_bars, screen
from fingen_models.errors import InputError, counted, listed
from fingen_models.generator import Generator, fit, model_options
from fingen_models.models.base import Controls, Progress
from fingen_models.sampling.settings import check_seed, check_whole
from fingen_models.sampling.threads import in_order

LATER_SHARE = 0.3
USUAL_MOST_DAYS = 5000
YEAR = 250
MIN_FORECASTS = 20
RECENT = 500  # the bars that historical simulation draws on
STEP_VALUES, CALL_VALUES = 40_000, 4_000_000
HISTORICAL = "historical simulation"

Past: TypeAlias = Generator | Data
# From a forecast's place in the walk, the assets it covers, and their changes (draws, assets).
Reader: TypeAlias = Callable[[int, Array, Array], Any]


@dataclass(frozen=True)
class Recipe:
    """How to fit a model again."""

    model: str
    options: Mapping[str, Any]
    budget: float | None = None
    device: str = "auto"


def past_of(
    source: Past, model: str | None, options: Mapping[str, Any] | None, device: str
) -> tuple[History, Recipe]:
    """A generator gives its history and its settings. Its own fit has seen the future."""
    if not isinstance(source, Generator):
        history, recipe = to_history(source), Recipe(model or "volnet", options or {})
    elif model in (None, source.model_name):
        merged = {**source.options, **(options or {})}
        history, recipe = source.history, Recipe(source.model_name, merged, source.budget)
    else:
        history, recipe = source.history, Recipe(model, options or {})
    model_options(recipe.model, recipe.options)
    return history, replace(recipe, device=device)


@dataclass(frozen=True)
class Leg:
    """The forecasts that one fit makes. `places` index the walk's rows."""

    past: History  # up to the first forecast, of the assets that could be fitted then
    columns: Array
    places: Array


@dataclass(frozen=True)
class Walk:
    """Forecasts from each of `rows`, a horizon apart so that their outcomes do not overlap."""

    history: History
    horizon: int
    rows: Array
    legs: Sequence[Leg]
    notes: list[str]

    @classmethod
    def of(
        cls,
        history: History,
        horizon: int,
        days: int | None,
        refit: int | None,
        needed: Sequence[str] = (),
    ) -> Walk:
        """It skips the bars on which any asset in `needed` could not have been fitted."""
        check_whole("backtest's horizon", horizon, 1, fewest_bars(history) // 2)
        first, notes = _first_row(history, days, needed)
        if refit is None:
            year = min(YEAR, round(history.calendar.bars_per_year))
            refit = max(year, -(-(len(history) - 1 - first) // 20))
        check_whole("number of bars between fits", refit, 1, 10**9)
        wanted = np.arange(first, len(history) - horizon, horizon)
        kept: list[int] = []
        legs = []
        for _, rows in pd.Series(wanted).groupby((wanted - first) // refit):
            past, left_out = screen(history.rows(slice(rows.iloc[0] + 1)))
            if absent := [f"{asset} {left_out[asset]}" for asset in needed if asset in left_out]:
                day = history.label(rows.iloc[0])
                notes.append(f"{len(rows)} forecasts from {day} are left out: {listed(absent)}.")
                continue
            columns = np.flatnonzero(np.isin(history.assets, past.assets))
            legs.append(Leg(past, columns, len(kept) + np.arange(len(rows))))
            kept += list(rows)
        if len(kept) < MIN_FORECASTS:
            raise InputError(
                f"The backtest would have {len(kept)} forecasts, and needs {MIN_FORECASTS}: give "
                f"more history or days, or a shorter horizon. {' '.join(notes[:1])}".strip()
            )
        return cls(history, horizon, np.array(kept), legs, notes)

    @cached_property
    def known(self) -> Array:
        """Which assets each forecast covers: (forecasts, assets)."""
        known = np.zeros((len(self.rows), len(self.history.assets)), dtype=bool)
        for leg in self.legs:
            known[np.ix_(leg.places, leg.columns)] = True
        return known

    @cached_property
    def _changes(self) -> Array:
        return over(past_marks(self.history), self.horizon, self.history.kinds)

    @property
    def outcomes(self) -> Array:
        """What came of each forecast: (forecasts, assets)."""
        return self._changes[self.rows]

    @property
    def index(self) -> pd.Index:
        """The bar on which each outcome became known."""
        ends, times = self.rows + self.horizon, self.history.times
        return pd.Index(ends, name="bar") if times is None else times[ends].rename("date")

    @property
    def title(self) -> str:
        ends = (self.history.label(self.rows[end] + self.horizon) for end in (0, -1))
        fits = counted(len(self.legs), "fit")
        return f"{self.horizon}-bar forecasts from {' to '.join(ends)}, on {fits} of earlier data"

    def historical(self, read: Reader) -> list[Any]:
        """`read` of each forecast by historical simulation: the latest changes, as they were."""
        found = []
        for leg in self.legs:
            changes = self._changes[:, leg.columns]
            listed_from = int(np.isnan(changes).any(1).sum())
            for place in leg.places:
                end = self.rows[place] - self.horizon + 1
                found.append(
                    read(place, leg.columns, changes[max(listed_from, end - RECENT) : end])
                )
        return found

    def simulated(
        self,
        recipe: Recipe,
        read: Reader,
        draws: int,
        drift: str,
        seed: int,
        progress: Progress | None = None,
    ) -> list[Any]:
        """`read` of each forecast by a model."""
        check_seed(seed)
        terms.check_walk(draws, drift)
        found: list[Any] = []
        for leg in self.legs:
            generator = fit(
                leg.past, recipe.model, seed, recipe.device, budget=recipe.budget, **recipe.options
            )
            found += _Forecaster(self, leg, generator, draws, drift == "zero").each(read)
            if progress:
                progress(len(found), len(self.rows))
        return found


def _first_row(history: History, days: int | None, needed: Sequence[str]) -> tuple[int, list[str]]:
    enough = history.observed.cumsum(0) >= fewest_bars(history)
    earliest, last = int((~enough.any(1)).sum()), len(history) - 1
    if days is None:
        first = max(earliest, last - min(round(LATER_SHARE * len(history)), USUAL_MOST_DAYS))
    else:
        check_whole("number of days to backtest", days, 1, max(1, last - earliest))
        first = last - days
    ready = (~enough).sum(0)
    if late := [asset for asset in needed if ready[history.assets.index(asset)] > first]:
        first = int(max(ready[history.assets.index(asset)] for asset in late))
        return first, [f"The backtest waits until {listed(late)} had enough history to fit."]
    return first, []


class _Forecaster:
    """One fit, kept up to date with the bars that follow it."""

    def __init__(
        self, walk: Walk, leg: Leg, generator: Generator, draws: int, unbiased: bool
    ) -> None:
        self._leg, self._generator, self._draws, self._unbiased = leg, generator, draws, unbiased
        self._rows, self._horizon = walk.rows[leg.places], walk.horizon
        first, last = self._rows[[0, -1]]
        later = walk.history.select(generator.assets).rows(slice(last + walk.horizon + 1))
        self._slots = self._slots_after(later, first)
        self._opening = later.carried[self._rows]
        moves = np.vstack(
            [generator.codec.encode(generator.history).values, self._moves(later, first, last)]
        )
        self._states = generator.model.states(moves)[self._rows - last - 1]

    def _slots_after(self, later: History, first: int) -> Array:
        if later.times is None:
            return np.zeros(len(later) - first - 1, dtype=np.intp)
        return self._generator.history.calendar.slots(later.times[first + 1 :], later.times[first])

    def _moves(self, later: History, first: int, last: int) -> Array:
        """The codec would fill a gap from what came after it, so here it holds the last value."""
        codec, returns = self._generator.codec, [kind.is_return for kind in later.kinds]
        values = np.where(returns, np.nan_to_num(later.values), later.carried)[first : last + 1]
        undated = History({"close": values}, later.assets, later.kinds, Calendar(None))
        unseasoned = replace(codec, seasons=np.ones_like(codec.seasons[:1]))
        return unseasoned.encode(undated).values / codec.seasons[self._slots[: last - first]]

    def each(self, read: Reader) -> Iterator[Any]:
        def forecast(batch: Array) -> list[Any]:
            pairs = zip(self._leg.places[batch], self._changes(batch), strict=True)
            return [read(place, self._leg.columns, changes) for place, changes in pairs]

        # Bars of one day differ in their season, so each of their forecasts needs its own call.
        seasonal = len(self._generator.codec.seasons) > 1
        size = 1 if seasonal else max(1, STEP_VALUES // (self._draws * len(self._leg.columns)))
        batches = np.split(np.arange(len(self._rows)), range(size, len(self._rows), size))
        for found in in_order(forecast, batches):
            yield from found

    def _changes(self, batch: Array) -> Array:
        """Draws of the change over the horizon: (forecasts, draws, assets)."""
        generator, row = self._generator, self._rows[batch[0]]
        codec, kinds = generator.codec, generator.history.kinds
        rng = np.random.Generator(np.random.SFC64([generator.seed, row]))
        growth = codec.mean * (not self._unbiased)
        slots = self._slots[row - self._rows[0] :][: self._horizon]
        starts, found = batch.repeat(self._draws), []
        calls = -(-len(starts) * self._horizon * len(kinds) // CALL_VALUES)
        for some in np.array_split(starts, min(calls, len(starts))):
            controls, opening = Controls(unbiased=self._unbiased), self._opening[some]
            steps = generator.model.advance(self._states[some], self._horizon, rng, controls)
            values = empty_values(len(some), self._horizon, len(kinds))
            codec.decode(steps, kinds, opening, growth, slots, values)
            found.append(since_opening(values, opening, kinds)[:, -1])
        return np.vstack(found).reshape(len(batch), self._draws, len(kinds))
