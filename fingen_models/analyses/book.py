"""What is held, and so how much each asset's change gains or loses."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import TypeAlias

import numpy as np
import pandas as pd

from fingen_models.analyses.marks import are_levels
from fingen_models.analyses.terms import BASIS_POINTS
from fingen_models.data.arrays import Array
from fingen_models.data.kinds import Kind
from fingen_models.errors import InputError, listed, unknown
from fingen_models.sampling.settings import check_positive

PARTS = ("weights", "positions", "quantities", "sensitivities")
MAX_GEARING = 20  # beyond it, weights were surely typed as percentages or as money
CASH = "cash"


@dataclass(frozen=True)
class Book:
    """Signed holdings by asset, bought at the start and held.

    `weights` are shares of capital, `positions` are amounts of money, and `quantities` are numbers
    of units. `sensitivities` are for levels: the money gained on a rise of one basis point, which
    is negative for a bond. Weights alone give results as shares of capital, and all else gives
    money. `level_unit` is "percent", "fraction" or "bp", and is inferred if it is not given.
    An empty book holds the prices in equal weights.
    """

    weights: Mapping[str, float] = field(default_factory=dict)
    positions: Mapping[str, float] = field(default_factory=dict)
    quantities: Mapping[str, float] = field(default_factory=dict)
    sensitivities: Mapping[str, float] = field(default_factory=dict)
    capital: float | None = None
    level_unit: str | None = None

    def __post_init__(self) -> None:
        for part in PARTS:
            object.__setattr__(self, part, _amounts(part, getattr(self, part)))
        if self.capital is not None:
            check_positive("capital", self.capital)
        if self.level_unit not in (None, *BASIS_POINTS):
            raise unknown("level unit", self.level_unit, BASIS_POINTS)
        if self.weights and self.in_money and self.capital is None:
            raise InputError(
                "The book mixes weights with amounts of money: give the capital that the weights "
                "are shares of."
            )
        if (gearing := sum(map(abs, self.weights.values()))) > MAX_GEARING:
            raise InputError(
                f"The weights add up to {gearing:,.10g} times the capital: write 0.6 for 60%, "
                "or give amounts of money as positions."
            )

    @property
    def in_money(self) -> bool:
        return bool(self.capital or self.positions or self.quantities or self.sensitivities)

    @property
    def is_empty(self) -> bool:
        return not any(getattr(self, part) for part in PARTS)

    def on(self, market: Market) -> Holding:
        """The book among a market's assets, which must include all that it names."""
        book = self._equal(market) if self.is_empty else self
        amounts = {part: market.spread(part, getattr(book, part)) for part in PARTS}
        units = {
            column: self.level_unit or market.level_unit(column)
            for column in np.flatnonzero(amounts["sensitivities"]).tolist()
        }
        fixed = amounts["weights"] * (self.capital or 1) + amounts["positions"]
        for column, unit in units.items():
            fixed[column] = amounts["sensitivities"][column] / BASIS_POINTS[unit]
        if not (fixed.any() or amounts["quantities"].any()):
            raise InputError("The book holds nothing at risk: give an amount that is not zero.")
        notes = [] if self.level_unit else _unit_notes(units, market.assets)
        title = _describe(book, self.is_empty)
        return Holding(fixed, amounts["quantities"], book.in_money, self.is_empty, title, notes)

    def _equal(self, market: Market) -> Book:
        if prices := np.compress(~are_levels(market.kinds), market.assets).tolist():
            return replace(self, weights=dict.fromkeys(prices, 1 / len(prices)))
        return replace(self, sensitivities=dict.fromkeys(market.assets, -1 / len(market.assets)))


BookLike: TypeAlias = Book | Mapping[str, float] | pd.Series | None


def as_book(book: BookLike) -> Book:
    """A plain table is taken for weights."""
    return book if isinstance(book, Book) else Book({} if book is None else book)


@dataclass(frozen=True)
class Holding:
    """A book as arrays over a market's assets."""

    fixed: Array  # the gain from a change of 1: a doubled price, or a level that is 1 higher
    quantities: Array
    in_money: bool
    is_default: bool
    title: str
    notes: list[str]

    @property
    def columns(self) -> Array:
        return np.flatnonzero((self.fixed != 0) | (self.quantities != 0))

    def exposure(self, prices: Array) -> Array:
        """What each asset's change is multiplied by, from a start at `prices` (..., assets)."""
        return self.fixed + np.where(self.quantities != 0, self.quantities * prices, 0)


@dataclass(frozen=True)
class Market:
    """What a book needs to know of the assets. `quotes` are some values (..., bars, assets)."""

    assets: Sequence[str]
    kinds: Sequence[Kind]
    quotes: Array
    bars_per_year: float
    left_out: Mapping[str, str] = field(default_factory=dict)

    def spread(self, part: str, amounts: Mapping[str, float]) -> Array:
        columns = {asset.casefold(): column for column, asset in enumerate(self.assets)}
        columns |= {asset: column for column, asset in enumerate(self.assets)}
        spread = np.zeros(len(self.assets))
        for name, amount in amounts.items():
            column = columns.get(name, columns.get(name.casefold()))
            if column is not None:
                _check_kind(part, name, self.kinds[column])
                spread[column] += amount
            elif name in self.left_out:
                raise InputError(f"{name} {self.left_out[name]}: take it out of the book.")
            elif name.casefold() != CASH:
                raise unknown("asset", name, self.assets)
        return spread

    def level_unit(self, column: int) -> str:
        """A rate moves by 10 to 400 basis points a year, which tells the units apart."""
        quotes = self.quotes[..., column]
        top, yearly = (
            np.nanmax(np.abs(quotes)),
            np.nanstd(np.diff(quotes)) * self.bars_per_year**0.5,
        )
        if top < 0.3 and yearly < 0.05:
            return "fraction"
        return "bp" if top > 40 and yearly > 7 else "percent"


def _amounts(part: str, given: object) -> dict[str, float]:
    if not isinstance(given, Mapping | pd.Series):
        raise InputError(f'The {part} have no names: give them by asset, like {{"AAPL": 0.6}}.')
    amounts: dict[str, float] = {}
    for asset, amount in given.items():
        if isinstance(amount, bool) or not (isinstance(amount, Real) and math.isfinite(amount)):
            raise InputError(f"In the {part}, {asset} has {amount!r}: give a number.")
        amounts[str(asset)] = amounts.get(str(asset), 0.0) + float(amount)
    return amounts


def _check_kind(part: str, asset: str, kind: Kind) -> None:
    if kind is Kind.LEVEL and part != "sensitivities":
        raise InputError(
            f"{asset} is a level, which has no return: give its sensitivity, the gain from a rise "
            "of one basis point."
        )
    if kind is not Kind.LEVEL and part == "sensitivities":
        raise InputError(f"{asset} is not a level, so it has no basis points: give its position.")
    if kind.is_return and part == "quantities":
        raise InputError(f"{asset} is a series of returns, with no price: give its position.")


def _unit_notes(units: Mapping[int, str], assets: Sequence[str]) -> list[str]:
    return [
        f"A basis point is taken as {size:g} in {listed(names)}: if it is not, give the level unit."
        for unit, size in BASIS_POINTS.items()
        if (names := [assets[column] for column in units if units[column] == unit])
    ]


def _describe(book: Book, is_default: bool) -> str:
    if is_default:
        return "equal weights" if book.weights else "a loss of 1 per basis point of the mean level"
    forms = {
        "weights": "{:.4g}",
        "quantities": "{:,.12g} units",
        "sensitivities": "{:,.12g} per bp",
    }
    return listed(
        f"{asset}={forms.get(part, '{:,.12g}').format(amount)}"
        for part in PARTS
        for asset, amount in getattr(book, part).items()
    )
