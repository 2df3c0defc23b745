"""The copula's normals, given those of the named assets (Matheron's rule).

On one bar their covariance is W D (C + e l l') D, for the correlations C, the first component's
loadings l, its extra variance e, and the D that keeps each variance at W. Only e differs between
paths, so one inverse serves them all (Sherman and Morrison).
"""

from __future__ import annotations

import numpy as np

from fingen_models.data.arrays import Array
from fingen_models.models.volnet.copula import Copula


class Conditional:
    """Normals have shape (named, paths). `stretch` sets the bar that the other methods are for."""

    def __init__(self, copula: Copula, columns: Array) -> None:
        self._columns, self._across = columns, copula.correlations(columns)
        self._loadings = copula.root[:, :1].astype(float)
        among = self._across[columns] + 1e-6 * np.eye(len(columns))
        self._precision, self._log_det = np.linalg.inv(among), np.linalg.slogdet(among)[1]
        self._leaning = self._precision @ self._loadings[columns]
        self._overlap = float(self._loadings[columns, 0] @ self._leaning[:, 0])
        self.stretch(np.ones(1))

    def stretch(self, variance: Array) -> None:
        """`variance` (paths,) is the first component's, over its usual one."""
        self._extra = variance - 1
        self._spreads = np.sqrt(1 + self._extra * self._loadings**2)

    def others(self, normals: Array) -> Array:
        """Every asset's expected normal: (assets, paths)."""
        solved = self._solved(normals * self._spreads[self._columns])
        shared = self._extra * (self._loadings[self._columns].T @ solved)
        return (self._across @ solved + self._loadings * shared) / self._spreads

    def log_density(self, normals: Array, mixing: Array) -> Array:
        spreads = self._spreads[self._columns]
        plain = normals * spreads
        distance = (plain * self._solved(plain)).sum(0) / mixing
        log_det = self._log_det + np.log1p(self._extra * self._overlap)
        log_det += len(normals) * np.log(2 * np.pi * mixing)
        return np.log(spreads).sum(0) - (distance + log_det) / 2

    def _solved(self, plain: Array) -> Array:
        weight = self._extra / (1 + self._extra * self._overlap)
        return self._precision @ plain - self._leaning * (weight * (self._leaning.T @ plain))
