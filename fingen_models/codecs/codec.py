"""From a history to standardised increments, and from increments back to values."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch

from fingen_models.codecs import gaps
from fingen_models.codecs.bars import BarModel
from fingen_models.codecs.reversion import Reversion
from fingen_models.codecs.seasons import volatility_seasons
from fingen_models.data.arrays import Array
from fingen_models.data.history import History
from fingen_models.data.increments import Increments, Steps
from fingen_models.data.kinds import Kind, coordinates

BUFFER_VALUES = 1024  # NumPy copies any row that is shorter than its buffer through it


@dataclass(frozen=True)
class Codec:
    mean: Array  # (assets,): history's mean move
    scale: Array  # (assets,): the standard deviation of moves, time of day aside
    seasons: Array  # (slots, assets)
    reversion: Reversion
    bars: BarModel | None

    @classmethod
    def fit(cls, history: History) -> Codec:
        reversion = Reversion.fit(history.values[:, history.is_kind(Kind.LEVEL)])
        seasons = volatility_seasons(history)
        moves = _unpulled_moves(history, reversion)
        mean = np.nanmean(moves, axis=0)
        scale = np.nanstd((moves - mean) / seasons[history.slots], axis=0)
        bars = BarModel.fit(history, seasons) if len(history.fields) > 1 else None
        return cls(mean, scale, seasons, reversion, bars)

    def encode(self, history: History) -> Increments:
        scale = self.units(history.slots)
        moves = (_unpulled_moves(history, self.reversion) - self.mean) / scale
        observed = ~np.isnan(moves)
        if not observed.all():
            moves = gaps.fill(moves, _gap_totals(history) / scale)
        return Increments(moves, observed, None if history.labels is None else history.labels[1:])

    def decode(
        self,
        stretches: Iterable[Steps],
        kinds: tuple[Kind, ...],
        opening: Array,
        growth: Array,
        slots: Array,
        out: Array,
    ) -> None:
        """Fills `out` (paths, bars, assets) with values that go on from `opening` (paths, assets).

        `growth` is each asset's mean move. Where the steps carry variances, it is the log of the
        expected gross return instead, and half the variance is taken off to make it so.
        It is quickest on an `out` from `empty_values`.
        """
        levels = np.array([kind is Kind.LEVEL for kind in kinds])
        returns = np.array([kind.is_return for kind in kinds])
        units = np.array([kind.unit for kind in kinds])[returns, None]
        level, price, first = opening[:, levels], np.ascontiguousarray(opening.T), 0
        for steps in stretches:
            bars = slice(first, first := first + len(steps.moves))
            moves = self._moves(steps, growth, ~levels, slots[bars])
            values, others = out[:, bars].transpose(1, 2, 0), []
            if returns.any():
                others.append((returns, np.expm1(moves[:, returns], dtype=float) * units))
            if levels.any():
                walk = self.reversion.integrate(level, moves[:, levels].swapaxes(1, 2))
                others.append((levels, walk.swapaxes(1, 2)))
                level = walk[-1]
            for assets, _ in others:
                moves[:, assets] = 0
            price = _compound(price, moves, values)
            for assets, own in others:
                values[:, assets] = own

    def units(self, slots: Array) -> Array:
        """What a standardised move of 1 is on bars of these slots: (bars, assets)."""
        return self.scale * self.seasons[slots]

    def _moves(self, steps: Steps, growth: Array, compounding: Array, slots: Array) -> Array:
        """It uses the steps up. PyTorch, since NumPy has no fused product and sum."""
        moves = torch.from_numpy(steps.moves)
        scale = self.units(slots)[..., None].astype(steps.moves.dtype)
        if steps.variances is not None:
            drag = torch.from_numpy(scale * compounding[:, None] / -2)
            moves.addcmul_(torch.from_numpy(steps.variances), drag)
        moves.mul_(torch.from_numpy(scale))
        if growth.any():
            moves += torch.from_numpy((growth * compounding)[:, None]).to(moves.dtype)
        return steps.moves


def empty_values(paths: int, bars: int, assets: int) -> Array:
    """(paths, bars, assets), lying in memory bar by bar as models make them: none is then moved."""
    return np.empty((bars, assets, paths)).transpose(2, 0, 1)


def _compound(price: Array, moves: Array, out: Array) -> Array:
    """Writes the prices that log returns lead to, using those up, and gives the last."""
    for earlier, later in pairwise(moves):  # several times quicker than cumsum on the first axis
        later += earlier
    with np.errstate():  # on leaving, it puts the size back
        np.setbufsize(BUFFER_VALUES)
        np.multiply(np.exp(moves, out=moves), price, out=out)
    return out[-1].copy()


def _unpulled_moves(history: History, reversion: Reversion) -> Array:
    moves, levels = history.increments(), history.is_kind(Kind.LEVEL)
    if levels.any():
        moves[:, levels] -= np.nan_to_num(reversion.pull(history.carried[:-1, levels]))
    return moves


def _gap_totals(history: History) -> Array:
    """The move across each gap, on the bar that ends it."""
    totals = np.diff(coordinates(history.carried, history.kinds), axis=0)
    ends = history.observed[1:] & ~history.observed[:-1] & history.is_kind(Kind.PRICE, Kind.LEVEL)
    return np.where(ends, totals, np.nan)
