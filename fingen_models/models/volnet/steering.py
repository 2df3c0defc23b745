"""Paths steered to a target through their shocks, each with its importance weight.

On each bar the named assets' scores lean towards what is left of the move, as a Brownian bridge
would, and the other assets' follow through the copula. The volatility state sees these moves like
any others. The last bar's shock is the one that is left. A route's weight is the model's density
over that of the steering, so its mean is the model's density of the target (Durham and Gallant,
2002).
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from fingen_models.data.arrays import Array
from fingen_models.data.increments import Target
from fingen_models.models.volnet import state
from fingen_models.models.volnet.copula import MIXTURES, Copula
from fingen_models.models.volnet.start import Start
from fingen_models.models.volnet.tilt import Tilt
from fingen_models.models.volnet.walk import Walk

if TYPE_CHECKING:
    from fingen_models.models.volnet.model import VolNet

NARROWING = 0.8  # less than a Gaussian bridge's 1, since later bars' volatility is uncertain too


@dataclass(frozen=True)
class Routes:
    moves: Array  # (bars, assets, paths)
    variances: Array  # (bars, assets, paths)
    sums: Array  # (assets, 9, paths): the state that they end in
    log_weights: Array  # (paths,)


class Steering:
    """Draws routes from one state. Arrays of the named assets have shape (named, paths)."""

    def __init__(self, model: VolNet, start: Start, target: Target, unbiased: bool) -> None:
        self._model, self._start, self._target = model, start, target
        self._tilt, self._gains = Tilt(model, target.columns), start.gains(0, len(target)).numpy()
        self._variance_gains = self._gains**2 * model.variance_ratio[:, None].astype(np.float32)
        self._forecasts = np.zeros_like(self._gains)
        trends = model.trend.forecasts(start.sums[..., state.TRENDS])
        for bar, forecast in enumerate(islice(trends, len(target) if unbiased else 0)):
            self._forecasts[bar] = forecast.numpy()
        self._reach = _reach(target, model.copula) * self._gains[:, target.columns]
        self._drags_left = _from_here_on(target.drags)

    def draw(self, rng: np.random.Generator) -> Routes:
        target, paths, walk = self._target, self._start.paths, Walk(self._model, self._start)
        picks = rng.integers(MIXTURES, size=(len(target), paths))
        mixing = self._model.copula.mixtures[picks]
        shares, offsets = self._plan(mixing)
        moves, variances = np.empty((2, len(target), len(self._model.gain), paths), np.float32)
        left, log_weights = target.totals + np.zeros(paths), np.zeros(paths)
        for bar, noise in enumerate(walk.shocks.noise(len(target), rng, picks)):
            variances[bar] = walk.foresee().numpy() ** 2 * self._variance_gains[bar]
            wanted = offsets[bar] + shares[bar] * self._needed(walk, bar, left, variances[bar])
            if bar < len(target) - 1:
                slack = np.sqrt(1 - NARROWING * shares[bar])
                log_weights += self._tilt.near(walk, noise, mixing[bar], wanted, slack)
            else:
                log_weights += self._tilt.exactly(walk, noise, mixing[bar], wanted)
            moves[bar] = (walk.move.numpy() - self._forecasts[bar]) * self._gains[bar]
            left -= target.gained(bar, moves[bar], variances[bar])
            walk.remember()
        log_weights -= np.log(self._reach[-1]).sum()
        return Routes(moves, variances, walk.sums.numpy(), log_weights)

    def _plan(self, mixing: Array) -> tuple[Array, Array]:
        """Each bar's share of what is left, and what the skew adds to its shock beyond that share.

        A bar with a larger mixing variable takes more of the move.
        """
        copula, columns = self._model.copula, self._target.columns
        room = mixing[:, None] * self._reach**2
        shares = room / _from_here_on(room)
        slopes = self._model.recalibration.spread / np.sqrt(copula.mixtures.mean())
        lifts = (copula.skew * slopes)[columns, None] * (mixing[:, None] - 1)
        return shares, lifts - shares * _from_here_on(lifts * self._reach) / self._reach

    def _needed(self, walk: Walk, bar: int, left: Array, variances: Array) -> Array:
        """The shocks that would make all that is left of the move on this bar."""
        columns = self._target.columns
        moves = (left + self._drags_left[bar] * variances[columns]) / self._reach[bar]
        trends = walk.move.numpy()[columns] - self._forecasts[bar, columns]
        return (moves - trends) / walk.scales.scale.numpy()[columns]


def _reach(target: Target, copula: Copula) -> Array:
    """What a named asset's move adds to its sum, with those that it brings: (bars, named, 1)."""
    reach = (target.weights * copula.correlations(target.columns).T).sum(-1, keepdims=True)
    return np.maximum(reach, 1e-3 * reach[-1])


def _from_here_on(values: Array) -> Array:
    """Each row's sum with the rows after it."""
    return values[::-1].cumsum(0)[::-1]
