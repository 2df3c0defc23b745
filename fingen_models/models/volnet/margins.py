"""Each asset's shocks: its residuals' own quantiles, with generalised Pareto tails past them.

Calm and stressed bars have margins of their own. A jump of ten scales comes out of a calm market,
and drawing one in a stressed market would make paths run away.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from torch import Tensor

from fingen_models.data.arrays import Array
from fingen_models.models.volnet.copula import Copula
from fingen_models.models.volnet.tensors import tensor

CELLS = 2048
REACH = 20.0  # the table covers copula scores from -REACH to REACH
CELL_WIDTH = 2 * REACH / CELLS
CALM_SHARE = 0.75
MIN_BARS_FOR_REGIMES = 500
TAIL_SHARE, MIN_TAIL = 0.02, 15
USUAL_SHAPE, PRIOR_EXCESSES = 0.1, 30


@dataclass(frozen=True)
class Margins:
    table: Array  # (assets, 2, CELLS): the shock at each cell's centre, when calm and stressed
    threshold: Array  # (assets,): the scale above which a bar is stressed

    @classmethod
    def fit(cls, residuals: Array, scales: Array, observed: Array, copula: Copula) -> Margins:
        edges = cell_edges(copula)
        table, thresholds = np.empty((len(edges), 2, CELLS), np.float32), []
        for asset, seen in enumerate(observed.T):
            own, scale = residuals[seen, asset].astype(float), scales[seen, asset]
            thresholds.append(np.quantile(scale, CALM_SHARE))
            stressed = scale > thresholds[-1]
            split = len(own) >= MIN_BARS_FOR_REGIMES and stressed.sum() > 4 * MIN_TAIL
            levels = (edges[asset, 1:] + edges[asset, :-1]) / 2
            for regime, sample in enumerate(
                (own[~stressed], own[stressed]) if split else (own, own)
            ):
                shocks = quantiles(sample, levels)
                table[asset, regime] = shocks - shocks @ np.diff(edges[asset])
        return cls(table, np.array(thresholds, np.float32))

    @cached_property
    def offsets(self) -> Tensor:
        """The table, flat and less each cell's place. The exact place is added to a shock."""
        return tensor(self.table - np.float32(CELL_WIDTH * (np.arange(CELLS) + 0.5))).view(-1)


def cell_edges(copula: Copula) -> Array:
    """The chance of a score below each edge of the table's cells: (assets, CELLS + 1)."""
    edges = copula.below(np.linspace(-REACH, REACH, CELLS + 1))
    edges[:, 0], edges[:, -1] = 0, 1
    return edges


def quantiles(sample: Array, levels: Array) -> Array:
    ordered, count = np.sort(sample), len(sample)
    tail = max(MIN_TAIL, int(TAIL_SHARE * count))
    values = np.interp(levels, (np.arange(count) + 0.5) / count, ordered)
    upper, lower = 1 - levels < tail / count, levels < tail / count
    values[upper] = _pareto(ordered[-tail - 1 :], (1 - levels[upper]) * count / tail)
    values[lower] = -_pareto(-ordered[tail::-1], levels[lower] * count / tail)
    return values


def _pareto(largest: Array, survival: Array) -> Array:
    """Fitted by probability-weighted moments (Hosking and Wallis, 1987) above `largest[0]`."""
    excess, count = largest[1:] - largest[0], len(largest) - 1
    mean = excess.mean() + 1e-9
    weighted = np.mean(excess * (1 - (np.arange(count) + 0.65) / count))
    shape = 2 - mean / (mean - 2 * weighted)
    shape = (shape * count + USUAL_SHAPE * PRIOR_EXCESSES) / (count + PRIOR_EXCESSES)
    shape = np.clip(shape, 0.01, 0.4)
    beyond = mean * (1 - shape) / shape * (np.maximum(survival, 1e-12) ** -shape - 1)
    # Well past the largest residual, yet bounded: an unbounded one gives prices no mean.
    return np.minimum(largest[0] + beyond, 1.5 * largest[-1] + 2)
