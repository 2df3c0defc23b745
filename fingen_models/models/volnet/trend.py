"""The expected next move: linear in past moves, so that drift stays under exact control."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from fingen_models.data.arrays import Array
from fingen_models.data.increments import Increments
from fingen_models.models.volnet import state
from fingen_models.models.volnet.state import DECAYS, LAST_MOVE, TREND_GAINS, TRENDS
from fingen_models.models.volnet.tensors import column, tensor

MAX_LEADERS = 8
OWN_PRIOR, CROSS_PRIOR = 0.025, 0.04  # the usual size of such correlations
MAX_GAIN = 0.97
BARS_BETWEEN_LOOKS = 16
_GAINS = 1 / (1 - DECAYS[TRENDS])  # each sum's response to a lasting unit move


@dataclass(frozen=True)
class Trend:
    """Each asset follows its own trends, and the last move of the market's main components.

    The second part is for markets that close at different hours.
    """

    own: Array  # (assets, 4)
    leaders: Array  # (leaders, assets)
    cross: Array  # (assets, leaders)

    @classmethod
    def fit(cls, increments: Increments, states: Array, components: Array) -> Trend:
        assets = states.shape[1]
        leaders = components[: MAX_LEADERS if assets > 1 else 0]
        leads = states[:-1, :, LAST_MOVE] @ leaders.T
        prior = np.repeat([OWN_PRIOR**2, CROSS_PRIOR**2 / assets], [len(_GAINS), len(leaders)])
        # Halfway between plain least squares, which crises dominate, and equal say for calm bars.
        weights = increments.observed / np.sqrt(state.mean_size(states[:-1], state.WEEK))
        weights *= state.recency(len(weights))
        fitted = np.empty((assets, len(prior)), np.float32)
        for asset in range(assets):
            design = np.hstack([states[:-1, asset, TRENDS] * TREND_GAINS, leads])
            fitted[asset] = _shrunk(design, increments.values[:, asset], weights[:, asset], prior)
        own = fitted[:, : len(_GAINS)] * TREND_GAINS
        own /= np.maximum(1, own @ _GAINS / MAX_GAIN)[:, None]
        return cls(own.astype(np.float32), leaders.astype(np.float32), fitted[:, len(_GAINS) :])

    def expected(self, trends: Array) -> Array:
        """Next moves (..., assets) from the trend sums (..., assets, 4)."""
        return (trends * self.own).sum(-1) + trends[..., 0] @ self.leaders.T @ self.cross.T

    def forecasts(self, trends: Array) -> Iterator[Tensor]:
        """From sums (paths, assets, 4), the expected moves (assets, paths), until they die out."""
        sums, decays = tensor(trends.transpose(1, 2, 0)), column(DECAYS[TRENDS])
        own, leaders, cross = tensor(self.own[:, None]), tensor(self.leaders), tensor(self.cross)
        last_move = sums[:, 0]
        while sums.abs().max() > 1e-2:
            for _ in range(BARS_BETWEEN_LOOKS):
                batched = torch.bmm(own, sums)
                move = batched[:, 0].addmm_(cross, leaders @ last_move)
                torch.addcmul(batched, decays, sums, out=sums)
                yield move

    def long_run_variance(self, shocks: Array) -> Array:
        """What `shocks` (bars, assets) add, in the end, to the variance of each asset's sum.

        The feedback is diagonal but for the few leaders, so Woodbury's identity inverts it.
        """
        echo = 1 / (1 - self.own @ _GAINS)
        cross, direct = _GAINS[0] * self.cross * echo[:, None], shocks * echo
        loop = np.eye(len(self.leaders)) - self.leaders @ cross
        led = cross @ np.linalg.solve(loop, self.leaders @ direct.T)
        return np.square(direct + led.T).mean(0)


def _shrunk(design: Array, target: Array, weights: Array, prior: Array) -> Array:
    """Ridge regression whose prior widens for a coefficient that the data insist on."""
    weighted = design * weights[:, None]
    gram, moment = weighted.T @ design, weighted.T @ target
    noise = ((weighted * target[:, None]) ** 2).sum() / np.trace(gram)
    coefficients = np.zeros(len(prior))
    for _ in range(4):
        coefficients = np.linalg.solve(gram + np.diag(noise / (prior + coefficients**2)), moment)
    return coefficients
