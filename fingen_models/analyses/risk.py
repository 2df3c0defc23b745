"""VaR, expected shortfall and drawdowns of a book."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fingen_models.analyses import tails, terms
from fingen_models.analyses.book import BookLike, Holding, as_book
from fingen_models.analyses.episodes import COLUMNS, HISTORIES, episodes, shortened
from fingen_models.analyses.summary import (
    Format,
    Summarised,
    Table,
    fixed,
    level,
    scaled_to,
    with_error,
)
from fingen_models.analyses.supply import Source, Supply, given, supply_of
from fingen_models.data.arrays import Array
from fingen_models.errors import InputError, counted, listed
from fingen_models.sampling.request import Drift, Start

if TYPE_CHECKING:
    from fingen_models import RiskNeutral, Scenario

MAX_LOSSES = 100_000_000
ATTRIBUTED_PATHS = 100_000
FEW_IN_TAIL = 20
SHOWN_ASSETS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Risk(Summarised):
    """A loss is positive. It is in money if `in_money`, and otherwise a share of capital."""

    measures: pd.DataFrame  # by horizon and confidence
    losses: pd.DataFrame  # paths by horizons
    drawdowns: pd.DataFrame  # paths by horizons
    contributions: pd.DataFrame  # assets by horizons: shares of the first shortfall
    episodes: pd.DataFrame  # history's worst; empty if there is no history to compare with
    book: str
    source: str
    in_money: bool
    seed: int | None
    notes: list[str]

    def to_frame(self) -> pd.DataFrame:
        return self.measures

    @property
    def headline(self) -> str:
        unit = "money" if self.in_money else "shares of capital"
        return f"Risk of {self.book}, on {len(self.losses):,} {self.source}. Losses are in {unit}."

    @property
    def _amount(self) -> Format:
        return scaled_to(self.measures["es"].abs().min(), percent=not self.in_money)

    def tables(self) -> list[Table]:
        tables = [self._measures_table()]
        if len(self.contributions) > 1:
            tables.append(self._contributions_table())
        return [*tables, self._episodes_table()] if len(self.episodes) else tables

    def _measures_table(self) -> Table:
        rows = self.measures.reset_index()
        names = {"var": "VaR", "es": "Expected shortfall", "drawdown": "Drawdown"}
        return Table(
            "Value at risk",
            "± is one standard error of the Monte Carlo. The drawdown is the deepest fall from a "
            "peak within the horizon, at the same confidence.",
            {"Bars": rows["horizon"].map(str), "Confidence": rows["confidence"].map(level)}
            | {"Mean loss": rows["mean"].map(self._amount)}
            | {
                name: with_error(rows[key], rows[f"{key}_error"], self._amount)
                for key, name in names.items()
            }
            | {"Median drawdown": rows["median_drawdown"].map(self._amount)},
        )

    def _contributions_table(self) -> Table:
        largest = self.contributions.abs().max(axis=1).nlargest(SHOWN_ASSETS).index
        shares, confidence = self.contributions.loc[largest], self.measures.index[0][1]
        return Table(
            "Where the shortfall comes from",
            f"The largest shares of the {level(confidence)} expected shortfall. A hedge's is "
            "negative.",
            {"Asset": list(largest)}
            | {counted(horizon, "bar"): shares[horizon].map(fixed(0, True)) for horizon in shares},
        )

    def _episodes_table(self) -> Table:
        rows = self.episodes
        return Table(
            "History's worst episodes",
            f"What this book would have lost, beside {HISTORIES} synthetic histories of the same "
            "length: their median worst loss, and the share of them with a loss as large. Paths "
            "is the share of the paths above that lose as much.",
            {
                "Bars": rows["horizon"].map(str),
                "From": rows["first"],
                "To": rows["last"],
                "Loss": rows["loss"].map(self._amount),
                "Synthetic worst": rows["synthetic_worst"].map(self._amount),
                "As bad": rows["as_bad"].map(fixed(0, True)),
                "Paths": rows["paths_as_bad"].map(fixed(2, True)),
                "Synthetic is": ["milder" if milder else "in range" for milder in rows["milder"]],
            },
        )


def risk(
    source: Source,
    book: BookLike = None,
    horizons: int | Iterable[int] = terms.RISK_HORIZONS,
    confidence: float | Iterable[float] = terms.CONFIDENCE,
    paths: int = terms.PATHS,
    seed: int | None = None,
    *,
    start: Start | None = None,
    drift: Drift | None = None,
    scenario: Scenario | None = None,
    measure: RiskNeutral | None = None,
    regime: str | None = None,
    compare: bool = True,
) -> Risk:
    """The risk of a `Book`, or of weights by asset. By default, that of equal weights.

    `source` is a generator, a history to fit the default one on, or paths, which are all used.
    The settings from `paths` to `regime` are those of `Generator.sample`. Only each path's losses
    are kept. `compare` sets a generator's tails beside the worst episodes of its history.
    """
    horizons, levels = terms.check_horizons(horizons), terms.check_confidence(confidence)
    book = as_book(book)
    sampling = given(start=start, drift=drift, scenario=scenario, measure=measure, regime=regime)
    supply = supply_of(source, horizons[-1], paths, seed, sampling)
    check_paths(supply.count, horizons, levels)
    holding = book.on(supply.market)
    losses, drawdowns, contributions = _run(supply, holding, horizons, levels[0])
    past, notes = pd.DataFrame(columns=COLUMNS), [*holding.notes, *_thin_tail(supply.count, levels)]
    if compare and supply.generator:
        exposure = holding.exposure(supply.opening)
        past = episodes(supply.generator, exposure, horizons)
        notes += shortened(supply.generator, exposure)
    past["paths_as_bad"] = [(losses[row.horizon] >= row.loss).mean() for row in past.itertuples()]
    return Risk(
        _measures(losses, drawdowns, levels),
        losses,
        drawdowns,
        contributions,
        past,
        holding.title,
        supply.title,
        holding.in_money,
        supply.seed,
        [*supply.notes, *_milder(past), *notes],
    )


def check_paths(paths: int, horizons: Sequence[int], levels: Sequence[float]) -> None:
    terms.check_tail("paths", paths, levels)
    if paths * len(horizons) > MAX_LOSSES:
        raise InputError(
            f"Paths times horizons is {paths * len(horizons):,}, and the limit is {MAX_LOSSES:,}: "
            "ask for fewer."
        )


def _run(
    supply: Supply, holding: Holding, horizons: Sequence[int], confidence: float
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Each path's losses and drawdowns, and each asset's share of the worst losses."""
    columns, bars = holding.columns, np.array(horizons) - 1
    exposure = holding.exposure(supply.opening)[columns]
    losses, drawdowns = np.empty((2, supply.count, len(bars)))
    attributed = min(supply.count, ATTRIBUTED_PATHS)
    worst, done = np.empty((0, len(bars), len(columns))), 0
    for changes in supply.changes(columns, horizons[-1]):
        if done < attributed:
            by_asset = np.vstack([worst, -changes[: attributed - done, bars] * exposure])
            worst = _largest(by_asset, tails.tail_count(attributed, confidence))
        gains, span = changes @ exposure, slice(done, done := done + len(changes))
        losses[span] = -gains[:, bars]
        drawdowns[span] = tails.drawdowns(gains, not holding.in_money)[:, bars]
    index = pd.Index(horizons, name="horizon")
    assets = pd.Index([supply.market.assets[column] for column in columns], name="asset")
    by_asset = pd.DataFrame(worst.sum(0).T, assets, index)
    return (
        pd.DataFrame(losses, columns=index, copy=False),
        pd.DataFrame(drawdowns, columns=index, copy=False),
        by_asset / by_asset.sum(),
    )


def _largest(by_asset: Array, count: int) -> Array:
    """Of losses (paths, horizons, assets), those with the largest totals at each horizon."""
    order = np.argsort(by_asset.sum(2), axis=0)[-count:]
    return np.take_along_axis(by_asset, order[..., None], axis=0)


def _measures(losses: pd.DataFrame, falls: pd.DataFrame, levels: Sequence[float]) -> pd.DataFrame:
    def measure(loss: Array, drawdown: Array, confidence: float) -> dict[str, Array]:
        return {
            "mean": loss.mean(),
            "var": tails.value_at_risk(loss, confidence),
            "var_error": tails.quantile_error(loss, confidence),
            "es": tails.shortfall(loss, confidence),
            "es_error": tails.shortfall_error(loss, confidence),
            "drawdown": tails.value_at_risk(drawdown, confidence),
            "drawdown_error": tails.quantile_error(drawdown, confidence),
            "median_drawdown": np.median(drawdown),
        }

    index = pd.MultiIndex.from_product([losses.columns, levels], names=["horizon", "confidence"])
    rows = [measure(losses[h].to_numpy(), falls[h].to_numpy(), level) for h, level in index]
    return pd.DataFrame(rows, index)


def _milder(past: pd.DataFrame) -> list[str]:
    milder = (row for row in past.itertuples() if row.milder)
    found = [f"{counted(row.horizon, 'bar')} to {row.last}" for row in milder]
    if not found:
        return []
    return [f"The synthetic tails are milder than history's {listed(found)}: stress these too."]


def _thin_tail(paths: int, levels: Sequence[float]) -> list[str]:
    count = tails.tail_count(paths, max(levels))
    if count >= FEW_IN_TAIL:
        return []
    return [f"The {level(max(levels))} tail rests on {count} of the paths, so it is rough."]
