"""Where each asset may go: its quantiles, and the probability of a rise."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fingen_models.analyses import terms
from fingen_models.analyses.marks import are_levels
from fingen_models.analyses.summary import Summarised, Table, fixed, level, scaled_to
from fingen_models.analyses.supply import Source, Supply, given, supply_of
from fingen_models.data.arrays import Array
from fingen_models.data.kinds import Kind
from fingen_models.errors import when
from fingen_models.sampling.paths import Paths
from fingen_models.sampling.request import Drift, Start

if TYPE_CHECKING:
    from fingen_models import Scenario

FAN_STEPS = 24
BATCH_VALUES, FEWEST_IN_BATCH = 10_000_000, 2000


@dataclass(frozen=True, eq=False, repr=False)
class Forecast(Summarised):
    """Values are in the input's units. For a series of returns, they are the return compounded."""

    fan: pd.DataFrame  # by asset and horizon, at enough horizons to draw
    horizons: tuple[int, ...]
    quantiles: tuple[float, ...]
    kinds: dict[str, Kind]
    paths: int
    source: str
    seed: int | None
    notes: list[str]

    def to_frame(self) -> pd.DataFrame:
        """By asset and horizon: date, last, mean, a column for each quantile, and rise."""
        return self.fan[self.fan.index.isin(self.horizons, level="horizon")]

    @property
    def headline(self) -> str:
        return f"Forecast from {self.paths:,} {self.source}."

    def tables(self) -> list[Table]:
        rows = self.to_frame().reset_index()
        names = [level(quantile) for quantile in self.quantiles]
        spread = (rows[names].sub(rows["last"], axis=0)).abs().max(axis=1)
        forms = spread.groupby(rows["asset"]).transform("min").map(scaled_to)
        columns = {"Asset": rows["asset"], "Bars": rows["horizon"].map(str)}
        if "date" in rows:
            columns["Date"] = [when(date)[:16] for date in rows["date"]]
        for name in ["last", *names]:
            cells = zip(forms, rows[name], strict=True)
            columns[name.capitalize()] = [form(value) for form, value in cells]
        caption = (
            "Rise is the probability of ending above the last value. Its Monte Carlo error is "
            f"about {0.5 / self.paths**0.5:.1%}."
        )
        return [Table("Quantiles", caption, columns | {"Rise": rows["rise"].map(fixed(1, True))})]


def forecast(
    source: Source,
    horizons: int | Iterable[int] = terms.FORECAST_HORIZONS,
    quantiles: float | Iterable[float] = terms.QUANTILES,
    paths: int = terms.PATHS,
    seed: int | None = None,
    *,
    start: Start | None = None,
    drift: Drift | None = None,
    scenario: Scenario | None = None,
    regime: str | None = None,
) -> Forecast:
    """`source` is a generator, a history to fit the default one on, or paths, which are all used.

    The settings from `paths` on are those of `Generator.sample`, except that the drift is
    "historical" by default: a drift of zero would remove the model's view of direction.
    """
    horizons, quantiles = terms.check_horizons(horizons), terms.check_quantiles(quantiles)
    sampling = given(start=start, drift=drift, scenario=scenario, regime=regime)
    if not isinstance(source, Paths | Supply):
        sampling.setdefault("drift", "historical")
    supply = supply_of(source, horizons[-1], paths, seed, sampling)
    steps = np.union1d(horizons, np.linspace(1, horizons[-1] ** 0.5, FAN_STEPS) ** 2 // 1)
    market = supply.market
    notes = list(supply.notes)
    if any(kind.is_return for kind in market.kinds):
        notes.append("For a series of returns, the forecast is the return over the whole horizon.")
    return Forecast(
        _fan(supply, steps.astype(int), quantiles),
        horizons,
        quantiles,
        dict(zip(market.assets, market.kinds, strict=True)),
        supply.count,
        supply.title,
        supply.seed,
        notes,
    )


def _fan(supply: Supply, steps: Array, quantiles: Sequence[float]) -> pd.DataFrame:
    """More paths than one batch holds give the mean of their batches' quantiles."""
    total = np.zeros((len(quantiles) + 2, len(supply.opening), len(steps)))
    for batch in _batches(supply, steps):
        batch.sort()  # several times quicker than the selection that `quantile` would make
        found = [(batch > 0).mean(-1), batch.mean(-1), *np.quantile(batch, quantiles, axis=-1)]
        total += np.stack(found) * batch.shape[-1]
    rise, *changes = total / supply.count
    kinds = supply.market.kinds
    returns = np.array([kind.is_return for kind in kinds])
    last = np.where(returns, 0, supply.opening)
    unit = np.where(returns | are_levels(kinds), [kind.unit for kind in kinds], last)
    names = ["mean", *map(level, quantiles)]
    columns = {"last": last.repeat(len(steps))}
    for name, change in zip(names, changes, strict=True):
        columns[name] = (last[:, None] + unit[:, None] * change).ravel()
    index = pd.MultiIndex.from_product([supply.market.assets, steps], names=["asset", "horizon"])
    fan = pd.DataFrame(columns | {"rise": rise.ravel()}, index)
    if supply.times is not None:
        fan.insert(0, "date", supply.times[np.tile(steps, len(kinds)) - 1])
    return fan


def _batches(supply: Supply, steps: Array) -> Iterator[Array]:
    """Changes (assets, steps, paths), in batches of about equal size."""
    assets = len(supply.opening)
    size = max(FEWEST_IN_BATCH, BATCH_VALUES // (assets * len(steps)))
    waiting, held, left = [], 0, supply.count
    for changes in supply.changes(np.arange(assets), steps[-1]):
        waiting.append(changes[:, steps - 1].T)
        held, left = held + len(changes), left - len(changes)
        if not left or min(held, 2 * left) >= size:
            yield np.concatenate(waiting, axis=-1, out=np.empty((assets, len(steps), held)))
            waiting, held = [], 0
