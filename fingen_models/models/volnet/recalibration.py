"""Corrects the next bars' volatility and correlation by the model's own recent errors.

A fit knows only the eras that it saw. Errors persist, so their running averages say how far this
era differs. They use only earlier bars, and one that chance could explain counts for nothing.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fingen_models.data.arrays import Array
from fingen_models.data.filters import decay_of, running_average
from fingen_models.models.volnet.copula import split_energy
from fingen_models.models.volnet.scale import FREEDOM

# The corrections, in logs. Three multiply an asset's moves, and one the copula's stretch.
BRIEF, LASTING, TAIL, STRETCH = range(4)
# The tail's fades soonest: out of sample it helps the next bar's VaR, and harms that of ten bars.
HALF_LIVES = np.array([15.0, 250.0, 2.0, 250.0])  # over which each fades along a path
TAIL_SHARE, MOST_TAIL = 0.01, 0.15
STEADY_DOUBT = 2.0
SQUASH = 3.0  # in standard deviations: one asset's jump says nothing about correlation


@dataclass(frozen=True)
class _Gauge:
    """A forecast of an error: weights on its running averages, by half-life."""

    weights: Mapping[float, float]
    doubt: float  # in standard errors: a smaller forecast is dropped, and a larger one shrunk

    def __call__(self, errors: Array, spread: Array) -> Array:
        total = sum(w * running_average(errors, life, 0.0) for life, w in self.weights.items())
        decays = decay_of(np.array(list(self.weights)))
        gains = np.array(list(self.weights.values())) * (1 - decays)
        noise = spread**2 * (np.outer(gains, gains) / (1 - np.outer(decays, decays))).sum()
        return total * np.maximum(0, 1 - self.doubt**2 * noise / (np.square(total) + 1e-12))


# The weights are rounded from regressions of later errors on earlier ones, out of sample.
_BRIEF, _SHARED, _OWN = _Gauge({7: 0.4}, 1.5), _Gauge({200: 0.8}, 2.0), _Gauge({80: 0.8}, 1.5)
_TAIL, _STRETCH = _Gauge({400: 0.12}, 1.0), _Gauge({7: 0.35, 90: 0.7}, 1.25)


@dataclass(frozen=True)
class Recalibration:
    """What the residuals were like in the fit."""

    spread: Array  # (assets,)
    lowest: Array  # (assets,): their quantile at TAIL_SHARE
    surprise: Array  # (assets,): their mean surprise
    loadings: Array  # (assets,): on the first component
    balance: Array  # (2,): their mean energy along that component, and across it
    lean: Array  # (1,): their mean lean towards it
    noise: Array  # (4,): the spreads of the shared, own, tail and stretch errors

    @classmethod
    def fit(
        cls, residuals: Array, log_stretch: Array, loadings: Array, steady: bool
    ) -> Recalibration:
        """A market whose volatility was `steady` needs stronger evidence that it has changed."""
        spread, lowest = residuals.std(0), np.quantile(residuals, TAIL_SHARE, axis=0)
        surprises = _surprises(residuals)
        sizes = surprises / surprises.mean(0) / 2
        energy = _energy(residuals / spread, log_stretch, loadings)
        leans = _leans(energy / energy.mean(0), len(spread))
        shared = sizes.mean(1, keepdims=True)
        errors = shared, sizes - shared, (residuals < lowest).mean(1) / TAIL_SHARE, leans
        noise = np.array([error.std() for error in errors]) * (STEADY_DOUBT if steady else 1)
        return cls(
            spread, lowest, surprises.mean(0), loadings, energy.mean(0), leans.mean()[None], noise
        )

    def corrections(self, residuals: Array, log_stretch: Array) -> Array:
        """Before each of `residuals` (bars, assets) and after the last: (bars + 1, assets, 4)."""
        found = np.zeros((len(residuals) + 1, len(self.spread), len(HALF_LIVES)), np.float32)
        sizes = (_surprises(residuals) / self.surprise - 1) / 2
        shared, noise = sizes.mean(1, keepdims=True), self.noise
        found[..., BRIEF] = _as_log(_BRIEF(shared, noise[0]))
        found[..., LASTING] = _as_log(_SHARED(shared, noise[0]) + _OWN(sizes - shared, noise[1]))
        corrected = residuals * np.exp(-found[:-1, :, BRIEF] - found[:-1, :, LASTING])
        breaches = (corrected < self.lowest).mean(1, keepdims=True) / TAIL_SHARE - 1
        found[..., TAIL] = np.minimum(_TAIL(breaches, noise[2]), MOST_TAIL)
        energy = _energy(residuals / self.spread, log_stretch, self.loadings)
        leans = _leans(energy / self.balance, len(self.spread)) - self.lean
        found[..., STRETCH] = _STRETCH(leans, noise[3])[:, None]
        return found


def _surprises(residuals: Array) -> Array:
    """Squares, damped as the Student-t likelihood damps them."""
    squares = residuals**2
    return squares / (FREEDOM - 2 + squares)


def _as_log(error: Array) -> Array:
    """The log of the scale that would explain the error. A flat spell at most halves it."""
    return np.log1p(np.maximum(error, -0.5))


def _energy(standard: Array, log_stretch: Array, loadings: Array) -> Array:
    """(bars, 2): along the first component, less the stretch that was expected, and across it."""
    along, across = split_energy(SQUASH * np.tanh(standard / SQUASH), loadings)
    return np.column_stack([along * np.exp(-2 * log_stretch), across])


def _leans(energy: Array, assets: int) -> Array:
    """Each bar's scoring step for the log stretch, from the likelihood of its direction."""
    if assets == 1:
        return np.zeros(len(energy))
    share = energy[:, 0] / (energy[:, 0] + (assets - 1) * energy[:, 1])
    return assets * share * (assets + 2) / (2 * (assets - 1))
