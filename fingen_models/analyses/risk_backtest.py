"""A walk-forward backtest of VaR and expected shortfall, beside two challengers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fingen_models.analyses import coverage, tails, terms
from fingen_models.analyses.book import BookLike, Holding, as_book
from fingen_models.analyses.summary import Summarised, Table, fixed, level, p_value, scaled_to
from fingen_models.analyses.supply import market_of
from fingen_models.analyses.walk import HISTORICAL, Past, Recipe, Walk, past_of
from fingen_models.data.arrays import Array
from fingen_models.errors import InputError
from fingen_models.models.base import Progress

CHALLENGER = "garch"
SIGNIFICANCE = 0.05


class _Tail(NamedTuple):
    var: float
    beyond: Array


@dataclass(frozen=True, eq=False, repr=False)
class RiskBacktest(Summarised):
    tests: pd.DataFrame  # by method and confidence
    losses: pd.Series  # what the book lost, by the date on which the horizon ended
    var: pd.DataFrame  # what was forecast for each loss, by method and confidence
    es: pd.DataFrame
    book: str
    walk: str
    in_money: bool
    notes: list[str]

    def to_frame(self) -> pd.DataFrame:
        return self.tests

    @property
    def breaches(self) -> pd.DataFrame:
        return self.var.lt(self.losses, axis=0)

    @property
    def headline(self) -> str:
        (model, confidence), first = next(self.tests.iterrows())
        return (
            f"Backtest of {self.book}: {len(self.losses):,} {self.walk}. The {level(confidence)} "
            f"VaR of {model} was breached on {first['breaches']} where {first['expected']:.1f} "
            f"were expected, and {'passes' if first['kupiec_p'] >= SIGNIFICANCE else 'fails'} "
            f"Kupiec's test at {level(SIGNIFICANCE)}."
        )

    def tables(self) -> list[Table]:
        rows = self.tests.reset_index()
        keys = {"Method": rows["method"], "Confidence": rows["confidence"].map(level)}
        amount = scaled_to(rows["mean_var"].abs().min(), percent=not self.in_money)
        tests = {"Kupiec": "kupiec", "Independence": "independence"}
        tests |= {"Christoffersen": "christoffersen", "Z2": "shortfall"}
        return [
            Table(
                "Breaches",
                f"The Basel light is for the last {coverage.BASEL_BARS} forecasts, and for the "
                "worst such run, with their breaches.",
                keys
                | {
                    "Mean VaR": rows["mean_var"].map(amount),
                    "Breaches": rows["breaches"].map(str),
                    "Expected": rows["expected"].map(fixed(1)),
                    "Basel light": rows["light"] + rows["recent_breaches"].map(" ({})".format),
                    "At worst": rows["worst_light"] + rows["most_breaches"].map(" ({})".format),
                },
            ),
            Table(
                "Tests",
                f"p-values: one under {SIGNIFICANCE} rejects. Kupiec tests the rate of breaches, "
                "Christoffersen their rate and independence together, and Acerbi and Székely's "
                "Z2 whether the expected shortfall is too small.",
                keys
                | {name: rows[f"{key}_p"].map(p_value) for name, key in tests.items()}
                | {"Z2's statistic": rows["shortfall"].map(fixed(2))},
            ),
        ]


def backtest_risk(
    source: Past,
    book: BookLike = None,
    horizon: int = 1,
    confidence: float | Iterable[float] = terms.CONFIDENCE,
    *,
    model: str | None = None,
    options: Mapping[str, Any] | None = None,
    days: int | None = None,
    refit: int | None = None,
    draws: int = terms.DRAWS,
    drift: str = "zero",
    seed: int = 0,
    device: str = "auto",
    progress: Progress | None = None,
) -> RiskBacktest:
    """Walks over the last `days` bars, by default 30%, fitting again every `refit` bars.

    `source` is a history, or a generator whose history, model and options are taken. Historical
    simulation and `garch` make the same forecasts. The book is restored at each of them.
    """
    levels, book = terms.check_confidence(confidence), as_book(book)
    terms.check_tail("draws", draws, levels)
    history, recipe = past_of(source, model, options, device)
    holding = book.on(market_of(history, getattr(source, "left_out", {})))
    needed = [] if holding.is_default else [history.assets[column] for column in holding.columns]
    walk = Walk.of(history, horizon, days, refit, needed)
    exposure = _exposure(walk, holding)

    def read(place: int, columns: Array, changes: Array) -> list[_Tail]:
        losses = -changes @ exposure[place, columns]
        # This quantile is exceeded at the right rate however few the draws are.
        var = np.quantile(losses, levels, method="weibull")
        return [_Tail(v, tails.worst(losses, c).copy()) for v, c in zip(var, levels, strict=True)]

    found = {recipe.model: walk.simulated(recipe, read, draws, drift, seed, progress)}
    if CHALLENGER not in found:
        found[CHALLENGER] = walk.simulated(Recipe(CHALLENGER, {}), read, draws, drift, seed)
    found[HISTORICAL] = walk.historical(read)
    return _judged(walk, holding, exposure, levels, found)


def _exposure(walk: Walk, holding: Holding) -> Array:
    """At each forecast. The default book spreads itself over the assets that could be fitted."""
    whole = holding.exposure(walk.history.carried[walk.rows])
    if not holding.is_default:
        return whole
    held = walk.known & (whole != 0)
    return whole * held * len(holding.columns) / np.maximum(held.sum(1, keepdims=True), 1)


def _judged(
    walk: Walk,
    holding: Holding,
    exposure: Array,
    levels: Sequence[float],
    found: Mapping[str, list[list[_Tail]]],
) -> RiskBacktest:
    # While all that the book holds is shut it can lose nothing, which says nothing of a model.
    quotes = walk.history.observed.cumsum(0)
    traded = ((quotes[walk.rows + walk.horizon] > quotes[walk.rows]) & (exposure != 0)).any(1)
    if not traded.any():
        raise InputError("The book has no prices in the backtest's period: give more days.")
    losses = -np.nansum(walk.outcomes * exposure, axis=1)[traded]
    var, es, tests = {}, {}, []
    for method, forecasts in found.items():
        for confidence, each in zip(levels, zip(*forecasts, strict=True), strict=True):
            kept, key = list(compress(each, traded)), (method, confidence)
            var[key] = np.array([tail.var for tail in kept])
            es[key] = np.array([tail.beyond.mean() for tail in kept])
            beyond = np.hstack([tail.beyond / (tail.beyond.mean() or 1) for tail in kept])
            tests.append(_tests(losses, var[key], es[key], 1 - confidence, beyond))
    dates, keys = walk.index[traded], pd.MultiIndex.from_tuples(var, names=["method", "confidence"])
    return RiskBacktest(
        pd.DataFrame(tests, keys),
        pd.Series(losses, dates, name="loss"),
        pd.DataFrame(var, dates, keys),
        pd.DataFrame(es, dates, keys),
        holding.title,
        walk.title,
        holding.in_money,
        [*holding.notes, *walk.notes],
    )


def _tests(losses: Array, var: Array, es: Array, rate: float, beyond: Array) -> dict[str, Any]:
    breached = losses > var
    yearly, bars = coverage.yearly_breaches(breached), min(coverage.BASEL_BARS, len(losses))
    statistics = {
        "kupiec": coverage.kupiec(breached, rate),
        "independence": coverage.independence(breached),
        "christoffersen": coverage.christoffersen(breached, rate),
        "shortfall": coverage.shortfall_test(losses, var, es, rate, beyond),
    }
    row = {
        "forecasts": len(losses),
        "breaches": breached.sum(),
        "expected": rate * len(losses),
        "mean_var": var.mean(),
        "recent_breaches": yearly[-1],
        "light": coverage.traffic_light(yearly[-1], bars, rate),
        "most_breaches": yearly.max(),
        "worst_light": coverage.traffic_light(yearly.max(), bars, rate),
    }
    for name, statistic in statistics.items():
        row |= {name: statistic.value, f"{name}_p": statistic.p}
    return row
