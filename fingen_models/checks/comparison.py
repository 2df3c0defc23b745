"""Decides whether a fact's gap is more than chance, and more than matters.

A gap may be as large as `hypot(z * standard error, tolerance)`. It is tested on the mean over
assets, where a small shared fault shows, and on each asset, so that one bad asset cannot hide.
"""

from __future__ import annotations

from dataclasses import astuple, dataclass

import numpy as np

from fingen_models.checks.facts import Fact
from fingen_models.checks.finding import Finding
from fingen_models.checks.views import Scope, Series
from fingen_models.data.arrays import Array
from fingen_models.data.quantiles import quantiles

Z = 4.0  # set so that the whole verdict's false alarms stay under 5%
Z_PER_LOG_COUNT = 0.45
SINGLE_TOLERANCE, SINGLE_BOUND = 2.0, 1.1  # one series among many may be this much further off
BOUND_Z = 3.0  # a fact's bound gives way only where history is too short to measure it
WIDEST = 3.0  # a wild generator may widen the band to this multiple of history's own error
SHORT_HISTORY = 100
UNMEASURABLE = 99.0  # the score of a statistic that history has and the paths lack


@dataclass(frozen=True)
class Measured:
    """A statistic on both sides, each (1 + resamples, parts, series)."""

    real: Array
    synthetic: Array
    series: Series

    @classmethod
    def joined(cls, pieces: list[Measured]) -> Measured:
        series = zip(*(astuple(piece.series) for piece in pieces), strict=True)
        return cls(
            np.concatenate([piece.real for piece in pieces], axis=-1),
            np.concatenate([piece.synthetic for piece in pieces], axis=-1),
            Series(*map(np.concatenate, series)),
        )


def judge(fact: Fact, measured: Measured, history_bars: int, synthetic_bars: int) -> Finding:
    real, synthetic = _finite(fact.steady(measured.real)), _finite(fact.steady(measured.synthetic))
    known = ~np.isnan(real[0]).any(0) & (np.isnan(real).any(1).mean(0) < 0.5)
    if not known.any():
        return Finding(fact.name, fact.group, "Too little history.")
    real, synthetic, series = real[..., known], synthetic[..., known], measured.series[known]
    # The paths have noise of their own, and a short history understates its own error.
    widen = np.sqrt(1 + history_bars / synthetic_bars) * (1 + SHORT_HISTORY / history_bars)
    single = _scores(fact, real, synthetic, series.coverage, widen)
    pooled = _scores(fact, _pool(real), _pool(synthetic), series.coverage.mean(), widen)
    shown = np.stack([measured.real[0], measured.synthetic[0]])[..., known]
    shown = shown * series.units if fact.in_units else shown
    if known.sum() > 1 and pooled.max() >= single.max():
        where, score, values = "On average", pooled.max(), shown[:, pooled.argmax()].mean(-1)
    else:
        part, worst = np.unravel_index(single.argmax(), single.shape)
        where, score, values = series.labels[worst], single.max(), shown[:, part, worst]
    first, second = (float(value) if np.isfinite(value) else None for value in values)
    detail = f"{where}: {fact.quantity} is {values[1]:.3g}, against {values[0]:.3g} in history."
    return Finding(fact.name, fact.group, detail, float(score), first, second, fact.advice)


def _finite(values: Array) -> Array:
    return np.where(np.isfinite(values), values, np.nan)


def _pool(values: Array) -> Array:
    """The mean over series. A resample that missed a young asset takes its overall estimate."""
    return np.where(np.isnan(values), values[:1], values).mean(-1, keepdims=True)


def _spread(resamples: Array) -> Array:
    return np.nan_to_num(np.nanstd(resamples[1:], axis=0))


def _scores(fact: Fact, real: Array, synthetic: Array, coverage: Array, widen: float) -> Array:
    """The share of its allowance that each gap uses."""
    count, own = real.shape[-1], _spread(real)
    # Correlations are bounded, and a pair that never crashed together has no error of its own.
    widest = np.inf if fact.scope is Scope.PAIR else WIDEST * own
    error = widen * np.clip(_spread(synthetic) / np.sqrt(coverage), own, widest)
    z = Z + Z_PER_LOG_COUNT * np.log(count)
    tolerance = fact.tolerance * (SINGLE_TOLERANCE if count > 1 else 1)
    bound = np.maximum(fact.bound * (SINGLE_BOUND if count > 1 else 1), BOUND_Z * error)
    # The typical history-length sample: a longer one holds extremes that history had no time for.
    typical = quantiles(synthetic[1:].reshape(len(synthetic) - 1, -1).T, np.array([0.5]))
    gap = np.abs(typical.reshape(real[0].shape) - real[0])
    return np.nan_to_num(gap / np.minimum(np.hypot(z * error, tolerance), bound), nan=UNMEASURABLE)
