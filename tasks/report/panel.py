"""Every asset at once: a few figures for each, and their correlations."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fingen.tasks.report import statistics
from fingen.tasks.report.series import tamed
from fingen.tasks.report.subject import Subject
from fingen_models.data.arrays import Array
from fingen_models.data.kinds import increments
from fingen_models.data.quantiles import quantiles

MOST_VALUES = 6_000_000
FEWEST_PATHS = 16  # one path has one fate, so a wide panel takes the start of several
MOST_CORRELATED = 500  # a chart shows no more, and their spectrum takes cubic time
TAIL = 0.01


@dataclass(frozen=True)
class Profile:
    """One side's figures, each with a value per asset."""

    volatility: Array  # a year
    tail: Array  # the fall that is exceeded on a share TAIL of bars
    clustering: Array  # the correlation between the sizes of neighbouring moves
    correlations: Array  # of every asset, or of an even spread of MOST_CORRELATED

    @classmethod
    def of(cls, moves: Array, bars_per_year: float) -> Profile:
        """From moves of shape (paths, bars, assets)."""
        by_asset = np.ascontiguousarray(moves.transpose(2, 0, 1))
        centred = by_asset - statistics.mean(by_asset, (1, 2))[:, None, None]
        sizes, some = np.abs(by_asset), by_asset[:: -(-len(by_asset) // MOST_CORRELATED)]
        return cls(
            volatility=np.sqrt(bars_per_year * statistics.mean(centred**2, (1, 2))),
            tail=-quantiles(by_asset, np.array([TAIL]))[:, 0],
            clustering=statistics.lagged_correlation(sizes, sizes, np.array([1]))[:, 0],
            correlations=statistics.correlations(some.reshape(len(some), -1).T),
        )

    @property
    def spectrum(self) -> Array:
        """Each principal component's share of the variance, largest first."""
        return np.linalg.eigvalsh(np.nan_to_num(self.correlations))[::-1] / len(self.correlations)


@dataclass(frozen=True)
class Panel:
    real: Profile
    synthetic: Profile

    @classmethod
    def of(cls, subject: Subject) -> Panel:
        history, sample = subject.history, subject.sample
        _, horizon, assets = sample.values.shape
        paths = min(len(sample), max(FEWEST_PATHS, MOST_VALUES // (horizon * assets)))
        bars = max(2, MOST_VALUES // (paths * assets))
        values = np.hstack([sample.opening[:paths, None], sample.values[:paths, :bars]])
        sides = (history.increments()[None], tamed(increments(values, sample.kinds)))
        return cls(*(Profile.of(moves, history.calendar.bars_per_year) for moves in sides))

    @property
    def sides(self) -> tuple[Profile, Profile]:
        return self.real, self.synthetic

    @property
    def mismatch(self) -> Array:
        """How far off each asset's volatility or tail is, as a log ratio."""
        ratios = (
            self.synthetic.volatility / self.real.volatility,
            self.synthetic.tail / self.real.tail,
        )
        return np.nan_to_num(np.fmax(*np.abs(np.log(ratios))), nan=np.inf)
