"""GJR-GARCH(1,1) with filtered historical simulation (Barone-Adesi et al., 1999), fitted by `arch`.

Each simulated bar takes one past bar's standardised residuals, for all assets at once.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from fingen_models.data.arrays import Array
from fingen_models.data.filters import decayed_sums
from fingen_models.data.increments import Increments, Steps
from fingen_models.models.base import Controls, Model, Training, stretches
from fingen_models.models.limits import largest_moves
from fingen_models.models.martingale import Convexity

HEADROOM = 1.5  # how far variance may rise above a start that already exceeds the fitted cap


@dataclass(frozen=True)
class GarchOptions:
    pass


@dataclass(frozen=True)
class Garch(Model):
    Options = GarchOptions
    uses_device = False
    honours = ("volatility", "start", "measure")  # past bars' residuals cannot be steered

    parameters: Array  # (4, assets): omega, alpha, gamma, beta
    residuals: Array  # (assets, bars)
    cap: Array  # the highest fitted variance, since uncapped paths can explode
    largest: Array

    @classmethod
    def fit(cls, increments: Increments, training: Training, options: GarchOptions) -> Self:
        moves, fits = increments.values, []
        for column, observed in zip(moves.T, increments.observed.T, strict=True):
            fits.append(_fit_asset(column[observed]))
            training.report(len(fits), moves.shape[1])
        parameters, losses = (np.array(part) for part in zip(*fits, strict=True))
        training.losses["loss"] = [float(losses.mean())]
        variances = _variances(parameters.T, moves)
        residuals = moves / np.sqrt(variances[:-1])
        residuals = np.ascontiguousarray((residuals - residuals.mean(0)).T)
        return cls(parameters.T, residuals, variances.max(0), largest_moves(increments))

    def states(self, moves: Array) -> Array:
        return _variances(self.parameters, moves)

    def advance(
        self, states: Array, bars: int, rng: np.random.Generator, controls: Controls
    ) -> Iterator[Steps]:
        omega, alpha, gamma, beta = self.parameters[..., None]
        variance = np.ascontiguousarray(states.T)
        cap = np.where(variance > self.cap[:, None], HEADROOM * variance, self.cap[:, None])
        largest = self.largest[:, None] * np.sqrt(cap / self.cap[:, None])
        spread, first = self.residuals.var(1, keepdims=True), 0
        for length in stretches(bars, variance.size):
            moves, variances = np.empty((2, length, *variance.shape))
            for bar, days in enumerate(
                rng.integers(len(self.residuals.T), size=(length, len(states)))
            ):
                move = np.clip(np.sqrt(variance) * self.residuals[:, days], -largest, largest)
                moves[bar], variances[bar] = move, variance
                news = omega + (alpha + gamma * (move < 0)) * move**2
                variance = np.minimum(news + beta * variance, cap)
            if controls.units is None:
                yield Steps(moves, variances * spread if controls.unbiased else None)
                continue
            units = controls.units[first : (first := first + length), :, None]
            rows = np.arange(len(variance))[:, None]
            yield Steps(moves, self._convexity.variances(rows, np.sqrt(variances), largest, units))

    def volatility(self, states: Array) -> Array:
        return np.sqrt(states)

    def stressed(self, state: Array, multiple: float) -> Array:
        return state * multiple**2

    @cached_property
    def _convexity(self) -> Convexity:
        chances = np.full(self.residuals.shape, 1 / self.residuals.shape[1])
        return Convexity.of(np.sort(self.residuals), chances)


def _fit_asset(moves: Array) -> tuple[Array, float]:
    from arch import arch_model

    with warnings.catch_warnings():  # arch rewrites the global filters
        model = arch_model(moves, mean="zero", o=1, dist="t", rescale=False)
        fitted = model.fit(disp="off", show_warning=False)
    return fitted.params.to_numpy()[:4], -fitted.loglikelihood / len(moves)


def _variances(parameters: Array, moves: Array) -> Array:
    omega, alpha, gamma, beta = parameters
    news = omega + (alpha + gamma * (moves < 0)) * moves**2
    news = np.vstack([np.ones_like(omega), np.maximum(news, 1e-8)])
    return np.column_stack([decayed_sums(n, b) for b, n in zip(beta, news.T, strict=True)])
