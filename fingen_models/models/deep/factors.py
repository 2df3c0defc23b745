"""Whitens light-tailed shocks into a few principal components, for a network to learn."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fingen_models.data.arrays import Array
from fingen_models.models.components import principal_components
from fingen_models.models.deep.noise import Noise, uniform

NEGLIGIBLE = 1e-6  # a component's share of variance, as where one asset repeats another


@dataclass(frozen=True)
class Factors:
    mean: Array  # (assets,)
    weights: Array  # (assets, factors)
    loadings: Array  # (assets, factors)
    remainders: Array | None  # (bars, assets): what the factors leave of each past bar

    @classmethod
    def fit(cls, shocks: Array, most: int) -> Factors:
        mean = shocks.mean(0)
        variances, vectors = principal_components(np.cov(shocks.T))
        rank = int((variances > NEGLIGIBLE * variances[0]).sum())
        spreads, vectors = np.sqrt(variances[: min(most, rank)]), vectors[: min(most, rank)].T
        remainders = shocks - mean - (shocks - mean) @ vectors @ vectors.T
        parts = mean, vectors / spreads, vectors * spreads, remainders
        mean, weights, loadings, remainders = (part.astype(np.float32) for part in parts)
        return cls(mean, weights, loadings, remainders if rank > most else None)

    @property
    def count(self) -> int:
        return self.weights.shape[1]

    def extract(self, shocks: Array) -> Array:
        return (shocks - self.mean) @ self.weights

    def expand(self, factors: Array, noise: Noise) -> Array:
        """From (bars, factors, paths) to (bars, assets, paths).

        Each bar borrows the remainders of a random past bar, with a random sign.
        """
        shocks = self.loadings @ factors + self.mean[:, None]
        if self.remainders is not None:
            draws = noise(factors.shape[2], len(factors)).T
            rows = (uniform(draws).numpy() * len(self.remainders)).astype(int)
            shocks += self.remainders[rows].swapaxes(1, 2) * draws.sign().numpy()[:, None]
        return shocks
