"""The stylised facts of one series, real beside synthetic."""

from collections.abc import Callable

import numpy as np

from fingen.tasks.report import statistics
from fingen.tasks.report.series import Curve, Series
from fingen_models.data.arrays import Array
from fingen_models.data.quantiles import quantiles

TAIL_POINTS = 20  # a side: few enough that no series can be put together from them
PERCENTILES = np.linspace(0.02, 0.98, 25)


def distribution(series: Series) -> Curve:
    """Quantiles of the moves by their level, out to the rarest that the history can show."""
    count = min(len(series.real), series.histories[0].size)
    lower = np.geomspace(1 / (count + 1), 0.5, TAIL_POINTS)
    levels = np.concatenate([lower, 1 - lower[-2::-1]])
    # The k-th smallest of n moves has the chance k / (n + 1), so the ends are the very extremes.
    ranks = np.clip((levels * (count + 1) - 1) / max(count - 1, 1), 0, 1)
    return series.compare(levels, lambda moves: quantiles(moves, ranks))


def autocorrelation(series: Series) -> Curve:
    return _lagged(series, np.arange(1, 21), np.positive, np.positive)


def clustering(series: Series) -> Curve:
    return _lagged(series, np.unique(np.geomspace(1, 250, 24).round().astype(int)), np.abs, np.abs)


def leverage(series: Series) -> Curve:
    return _lagged(series, np.arange(1, 21), np.positive, np.abs)


def _lagged(
    series: Series, lags: Array, earlier: Callable[[Array], Array], later: Callable[[Array], Array]
) -> Curve:
    lags = lags[lags <= max(1, series.bars // 3)]
    return series.compare(
        lags, lambda moves: statistics.lagged_correlation(earlier(moves), later(moves), lags)
    )


def drawdowns(series: Series, window: int) -> Curve:
    def depths(moves: Array) -> Array:
        deepest = statistics.window_drawdowns(moves, window)
        return series.loss(quantiles(deepest, PERCENTILES))

    return series.compare(PERCENTILES, depths)


def time_of_day(series: Series, real_slots: Array, slots: Array) -> Curve:
    """The mean size of a move in each slot that both sides have."""
    shared = np.intersect1d(real_slots[series.rows - 1], slots)

    def sizes(moves: Array, codes: Array) -> Array:
        means = [statistics.mean(np.abs(moves[:, codes == code]), (0, 1)) for code in shared]
        return np.array([means])

    real = sizes(series.real[None], real_slots[series.rows - 1])
    return Curve.of(np.arange(1, len(shared) + 1), real, sizes(series.synthetic, slots))
