"""Traded volume: a forecast from its own past, plus a surprise that the bar model supplies."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fingen_models.codecs.seasons import slot_means
from fingen_models.data.arrays import Array
from fingen_models.data.filters import decay_of, observed_average
from fingen_models.data.history import History

HALF_LIVES = (0.1, 3.0, 30.0, 500.0)
HEADROOM = 10  # how far volume may go past the range seen, as a factor


@dataclass(frozen=True)
class Volume:
    """Log volume is a weighted mean of its own averages, so it stays near its recent level."""

    weights: Array  # (assets, half-lives), summing to 1
    seasons: Array  # (slots, assets), in logs
    offset: Array  # keeps the log of a zero volume finite
    limits: Array  # (2, assets): the least and the most, NaN for an asset without volume
    whole: Array  # whether the source counts in whole units

    @classmethod
    def fit(cls, history: History) -> Volume:
        volume = pd.DataFrame(history.field("volume"))
        offset = 0.05 * volume[volume > 0].median().fillna(1.0).to_numpy()
        logs = np.log(volume.to_numpy()[1:] + offset)
        seasons = slot_means(logs, history)
        logs -= seasons[history.slots]
        averages = _averages(logs)[:-1].swapaxes(0, 1)
        weights = np.array([_weights(*pair) for pair in zip(logs.T, averages, strict=True)])
        whole = (volume.fillna(0) % 1 == 0).all().to_numpy()
        limits = np.array([volume.min() / HEADROOM, volume.max() * HEADROOM])
        return cls(weights, seasons, offset, limits, whole)

    def _logs(self, history: History) -> Array:
        return np.log(history.field("volume")[1:] + self.offset) - self.seasons[history.slots]

    def states(self, history: History) -> Array:
        """The averages after each bar: (bars, assets, half-lives)."""
        return _averages(self._logs(history))

    def surprises(self, history: History) -> Array:
        return self._logs(history) - (self.states(history)[:-1] * self.weights).sum(-1)

    def run(self, surprises: Array, averages: Array, slots: Array) -> Array:
        """Volumes (paths, bars, assets) from surprises of that shape and the starting averages."""
        rates = 1 - decay_of(np.array(HALF_LIVES))
        logs = np.empty(surprises.shape)
        for bar in range(surprises.shape[1]):
            now = np.einsum("pak,ak->pa", averages, self.weights) + surprises[:, bar]
            averages = averages + rates * (now[..., None] - averages)
            logs[:, bar] = now
        volume = np.exp(logs + self.seasons[slots]) - self.offset
        volume = np.clip(volume, *self.limits)
        return np.where(self.whole, np.round(volume), volume)


def _averages(logs: Array) -> Array:
    return np.stack([observed_average(logs, half_life) for half_life in HALF_LIVES], axis=-1)


def _weights(logs: Array, averages: Array) -> Array:
    """Least squares, with no weight negative: the forecast is then a mean, and cannot explode."""
    from scipy.optimize import nnls  # late: sampling starts sooner without it

    seen = ~np.isnan(logs)
    slowest = averages[seen, -1]
    fast = np.zeros(len(HALF_LIVES) - 1)
    if seen.any():
        fast = nnls(averages[seen, :-1] - slowest[:, None], logs[seen] - slowest)[0]
    fast /= max(1.0, fast.sum() / 0.98)
    return np.append(fast, 1 - fast.sum())
