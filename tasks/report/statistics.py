"""The statistics that are plotted.

Each takes moves of shape (histories, stretches, bars), NaN where there are none, and gives a row
per history. A history's stretches are pooled, and no lag or window reaches from one to the next.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter1d

from fingen_models.data.arrays import Array


def mean(values: Array, axis: int | tuple[int, ...]) -> Array:
    """Skips NaN, and is NaN without a warning where nothing else is left."""
    seen = ~np.isnan(values)
    return np.where(seen, values, 0).sum(axis) / seen.sum(axis)


def lagged_correlation(earlier: Array, later: Array, lags: Array) -> Array:
    first, second = _standardised(earlier), _standardised(later)
    bars = first.shape[-1]
    sums = [np.einsum("hsb,hsb->h", first[..., :-lag], second[..., lag:]) for lag in lags]
    return np.stack(sums, axis=1) * bars / (bars - lags)


def _standardised(moves: Array) -> Array:
    """Centred, with squares that sum to one."""
    centred = moves - mean(moves, (1, 2))[:, None, None]
    centred[np.isnan(centred)] = 0
    return centred / np.sqrt(np.einsum("hsb,hsb->h", centred, centred))[:, None, None]


def course(moves: Array) -> Array:
    """The running total from zero, one bar longer than `moves`. It stays level over NaN."""
    return np.cumulative_sum(np.where(np.isnan(moves), 0, moves), axis=-1, include_initial=True)


def drawdown(totals: Array, reach: int) -> Array:
    """How far a running total lies below its peak of the last `reach` bars."""
    return maximum_filter1d(totals, reach + 1, mode="nearest", origin=reach // 2) - totals


def window_drawdowns(moves: Array, window: int) -> Array:
    """The deepest drawdown in each `window` bars, from starts half a window apart."""
    windows = sliding_window_view(course(moves), window + 1, axis=-1)[..., :: -(-window // 2), :]
    return drawdown(windows, window).max(axis=-1)


def window_sums(moves: Array, window: int) -> Array:
    totals = course(moves)
    return totals[..., window:] - totals[..., :-window]


def correlations(moves: Array) -> Array:
    """Of columns (bars, assets), each pair over the bars on which both were observed."""
    seen = (~np.isnan(moves)).astype(np.float32)
    centred = moves - mean(moves, 0)
    scaled = np.nan_to_num((centred / np.sqrt(mean(centred**2, 0))).astype(np.float32), copy=False)
    if seen.all():
        return np.where(
            np.outer(scaled.any(0), scaled.any(0)), scaled.T @ scaled / len(seen), np.nan
        )
    count, sums = seen.T @ seen, scaled.T @ seen
    spread = (scaled**2).T @ seen - sums**2 / count
    return (scaled.T @ scaled - sums * sums.T / count) / np.sqrt(spread * spread.T)
