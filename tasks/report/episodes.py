"""History's worst episodes, beside the worst of synthetic histories of the same length."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from fingen.tasks.report import statistics
from fingen.tasks.report.series import BAND, BAND_HISTORIES, Series
from fingen_models.data.arrays import Array
from fingen_models.data.quantiles import quantiles

WINDOWS = (1, 5, 21)


@dataclass(frozen=True)
class Episode:
    series: Series
    window: int  # for a drawdown, the longest that it may take
    real: float
    first_row: int  # of the history
    last_row: int
    synthetic: Array  # the worst of each synthetic history
    is_drawdown: bool = False

    @property
    def band(self) -> Array:
        return quantiles(self.synthetic[None], BAND)[0]

    @property
    def as_bad(self) -> int:
        return int(np.sum(self.synthetic >= self.real))

    @property
    def reading(self) -> str:
        if len(self.synthetic) < BAND_HISTORIES:
            return "too few paths"
        low, _, high = self.band
        return "milder" if high < self.real else "harsher" if low > self.real else "in range"


def windows(series: Series) -> list[int]:
    """A window must be short beside a stretch, or synthetic histories would have fewer of them."""
    return [window for window in WINDOWS if window == 1 or 4 * window <= series.bars]


def severity(series: Series, moves: Array, window: int) -> Array:
    """The fall over each `window` bars. For a level, such as a yield, a rise counts as well."""
    sums = statistics.window_sums(moves, window)
    return np.abs(sums) if series.is_level else -sums


def episodes(series: Series) -> list[Episode]:
    found = [_worst_window(series, window) for window in windows(series)]
    return [*found, _deepest_drawdown(series)]


def _worst_window(series: Series, window: int) -> Episode:
    real = severity(series, series.real, window)
    synthetic = severity(series, series.histories, window).max(axis=(1, 2))
    first = int(real.argmax())
    return _episode(series, window, real[first], first, first + window - 1, synthetic)


def _deepest_drawdown(series: Series) -> Episode:
    """A short path has less room for a long decline, so then both sides get a limit in time."""
    reach = series.bars if series.stretches == 1 else max(series.bars // 2, 1)
    totals = statistics.course(series.real)
    depths = statistics.drawdown(totals, reach)
    synthetic = statistics.drawdown(statistics.course(series.histories), reach).max(axis=(1, 2))
    trough = max(int(depths.argmax()), 1)
    earliest = max(trough - reach, 0)
    peak = earliest + int(totals[earliest:trough].argmax())
    episode = _episode(series, reach, depths[trough], peak, trough - 1, synthetic)
    return replace(episode, is_drawdown=True)


def _episode(
    series: Series, window: int, fall: Array, first: int, last: int, synthetic: Array
) -> Episode:
    first_row, last_row = series.rows[[first, last]].tolist()
    real = float(series.loss(fall))
    return Episode(series, window, real, first_row, last_row, series.loss(synthetic))


def worst_courses(series: Series, moves: Array, window: int) -> Array:
    """Each history's running total through its worst `window` bars."""
    scores = severity(series, moves, window)
    stretches, firsts = np.divmod(scores.reshape(len(moves), -1).argmax(axis=1), scores.shape[-1])
    bars = firsts[:, None] + np.arange(window)
    return statistics.course(moves[np.arange(len(moves))[:, None], stretches[:, None], bars])
