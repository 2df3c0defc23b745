"""The paths that an analysis reads, a block at a time: a generator's, or some that exist."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from fingen_models.analyses.book import Market
from fingen_models.analyses.marks import since_opening
from fingen_models.data.arrays import Array
from fingen_models.data.frames import Data
from fingen_models.data.history import History
from fingen_models.errors import InputError, when
from fingen_models.sampling.paths import Block, Paths
from fingen_models.sampling.scenario import Scenario

if TYPE_CHECKING:
    from fingen_models.generator import Generator
    from fingen_models.sampling.simulation import Simulation

Source: TypeAlias = "Generator | Paths | Supply | Data"
BLOCK_VALUES = 2_000_000
QUOTED_PATHS = 100
MAX_VALUES = 100_000_000_000


@dataclass(frozen=True)
class Supply:
    market: Market
    opening: Array  # (assets,)
    count: int
    horizon: int
    blocks: Callable[[], Iterable[Block | Paths]]
    times: pd.DatetimeIndex | None
    seed: int | None
    title: str
    generator: Generator | None = None  # the one behind the paths, with the real history
    notes: Sequence[str] = ()

    def changes(self, columns: Array, bars: int) -> Iterator[Array]:
        """Each path's change since its opening, in blocks of shape (paths, bars, columns)."""
        kinds = [self.market.kinds[column] for column in columns]
        chosen = slice(None) if len(columns) == len(self.opening) else columns
        for block in self.blocks():
            width = max(1, BLOCK_VALUES // (bars * len(columns)))
            for first in range(0, len(block), width):
                paths = slice(first, first + width)
                values, opening = block.values[paths, :bars], block.opening[paths]
                yield _finite(since_opening(values[..., chosen], opening[:, chosen], kinds))


def supply_of(
    source: Source, horizon: int, paths: int, seed: int | None, sampling: Mapping[str, Any]
) -> Supply:
    """`sampling` holds the settings of `Generator.sample` that were given."""
    if not isinstance(source, Paths | Supply):
        return _simulated(source, horizon, paths, seed, sampling)
    if sampling:
        raise InputError(
            f"These paths are drawn already, so they take no {next(iter(sampling))}: "
            "leave it out, or give their generator."
        )
    supply = source if isinstance(source, Supply) else existing(source, "given paths")
    if horizon > supply.horizon:
        raise InputError(
            f"The paths have {supply.horizon:,} bars: give horizons up to that, or their generator."
        )
    return supply


def existing(paths: Paths, title: str) -> Supply:
    some = paths.select(slice(QUOTED_PATHS))
    quotes = np.hstack([some.opening[:, None], some.values])
    market = Market(paths.assets, paths.kinds, quotes, _bars_per_year(paths.times))
    count, horizon, _ = paths.values.shape
    opening = np.median(paths.opening, axis=0)
    about = paths.times, paths.seed, title, None, _notes(paths)
    return Supply(market, opening, count, horizon, lambda: [paths], *about)


def market_of(history: History, left_out: Mapping[str, str]) -> Market:
    per_year = history.calendar.bars_per_year
    return Market(history.assets, history.kinds, history.values, per_year, left_out)


def _simulated(
    source: Generator | Data,
    horizon: int,
    paths: int,
    seed: int | None,
    sampling: Mapping[str, Any],
) -> Supply:
    from fingen_models.generator import Generator, fit  # late: existing paths need no PyTorch

    generator = source if isinstance(source, Generator) else fit(source)
    if isinstance(scenario := sampling.get("scenario"), Scenario):
        horizon = max(horizon, scenario.within)
    simulation = generator.simulate(paths, horizon, seed, **sampling)
    if (values := paths * horizon * len(generator.assets)) > MAX_VALUES:
        raise InputError(
            f"The paths would hold {values:,} values, and the limit is {MAX_VALUES:,}: "
            "ask for fewer paths or a shorter horizon."
        )
    as_of = "" if simulation.as_of is None else f" from {when(simulation.as_of)}"
    start = " from random past days" if simulation.request.from_history else as_of
    drift = simulation.drift if isinstance(simulation.drift, str) else "given"
    drift = "risk-neutral" if sampling.get("measure") else drift
    held = f", held to the regime {regime}" if (regime := sampling.get("regime")) else ""
    return Supply(
        market_of(simulation.history, generator.left_out),
        simulation.opening,
        paths,
        horizon,
        simulation.blocks,
        simulation.times,
        simulation.seed,
        f"paths of {generator.model_name}{start}, with {drift} drift{held}",
        generator,
        _notes(simulation),
    )


def _notes(paths: Paths | Simulation) -> list[str]:
    return [str(note) for note in (paths.likelihood, *paths.remarks) if note]


def given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _bars_per_year(times: pd.DatetimeIndex | None) -> float:
    if times is None or len(times) < 2:
        return 252.0
    return (len(times) - 1) * (pd.Timedelta(days=365.25) / (times[-1] - times[0]))


def _finite(changes: Array) -> Array:
    if not np.isfinite(changes).all():
        raise InputError(
            "The paths have missing values, or no opening values: give their generator instead."
        )
    return changes
