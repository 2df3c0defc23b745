"""How the assets' shocks move together: a skewed Student-t copula (Demarta and McNeil, 2005).

A score is sqrt(W) Z + skew (W - 1), for correlated normals Z and one mixing variable W. Skew makes
joint falls likelier than joint rises. The first component of Z stretches with the market's state,
so correlation rises in a crisis.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special
from torch import Tensor

from fingen_models.data.arrays import Array
from fingen_models.models.components import (
    correlation_components,
    unit_columns,
    weighted_components,
)
from fingen_models.models.volnet.state import MEMORIES
from fingen_models.models.volnet.tensors import tensor

MIXTURES = 256  # W takes this many equally likely values, so a random byte draws one
FREEDOM_RANGE = (5.0, 50.0)
SKEWS = np.array([0.0, 0.3, 0.8, 1.5])
SKEW_STEP = 0.02  # assets share few distinct skews, and so the work on their margins
MAX_STRETCH = 1.5  # in logs
STRETCH_PENALTY = 100.0
PROBED_ASSETS = 24
CORRECTED_COMPONENTS, SLICE_VALUES = 12, 2_000_000
# With more assets than these allow, each has a shock of its own too. So no book is free of risk, as
# one would be under the sample's correlations if there were more assets than bars.
ROOT_VALUES, BARS_PER_COMPONENT = 500_000, 2


@dataclass(frozen=True)
class Copula:
    root: Array  # (assets, components), largest first: Z = root @ normals + own * other normals
    mixtures: Array  # (MIXTURES,)
    skew: Array  # (assets,)
    stretch: Array  # (features,): from the market's features to the log stretch

    @classmethod
    def fit(cls, residuals: Array, market: Array, rng: np.random.Generator) -> Copula:
        stretch = np.zeros(2 * (MEMORIES + 1), np.float32)  # for both of the network's pools
        if residuals.shape[1] == 1:
            return cls(np.ones((1, 1), np.float32), np.ones(MIXTURES), np.zeros(1), stretch)
        scores = _normal_scores(residuals)
        count = min(ROOT_VALUES // scores.shape[1], len(scores) // BARS_PER_COMPONENT)
        values, vectors = (part[:count] for part in correlation_components(scores))
        root = _root(values, vectors, np.maximum(1 - values @ vectors**2, 0))
        probed = np.sort(rng.permutation(len(root))[:PROBED_ASSETS])
        freedom = _freedom(scores[:, probed])
        mixtures, skew = np.ones(MIXTURES), np.zeros(len(root))
        if freedom < FREEDOM_RANGE[1]:  # else it is Gaussian, and a skew would only fit noise
            mixtures = freedom / special.chdtri(freedom, _levels(MIXTURES))
            skew = _skew(scores[:, probed], root[probed], mixtures, rng) * root[:, 0]
        stretch[: MEMORIES + 1] = _stretch(scores, root[:, 0], market[:, :MEMORIES])
        return cls(root, mixtures, np.round(skew / SKEW_STEP) * SKEW_STEP, stretch)

    @cached_property
    def own(self) -> Array:
        """(assets,): the spread of what the root's components leave of each asset's normal."""
        return np.sqrt(np.maximum(1 - np.square(self.root, dtype=float).sum(1), 0))

    @cached_property
    def root_tensor(self) -> Tensor:
        return tensor(self.root)

    def correlations(self, columns: Array) -> Array:
        """Of every asset's normal with those of `columns`: (assets, columns)."""
        found = self.root.astype(float) @ self.root[columns].T
        found[columns, np.arange(len(columns))] = 1
        return found

    def log_stretch(self, market: Array) -> Array:
        """From the market's features (bars, features)."""
        return np.clip(market @ self.stretch[: market.shape[1]], -MAX_STRETCH, MAX_STRETCH)

    def below(self, scores: Array) -> Array:
        """The chance that each asset's score is below each of `scores`: (assets, scores)."""
        skews, which = np.unique(self.skew, return_inverse=True)
        shifted = (scores[:, None] - skew * (self.mixtures - 1) for skew in skews)
        return np.array([special.ndtr(s / np.sqrt(self.mixtures)).mean(1) for s in shifted])[which]

    def corrected(self, simulated: Array, wanted: Array) -> Copula:
        """Makes up for the gap between the correlations of simulated moves and of history's.

        Only the gap's main components count, since the rest is the simulation's own noise.
        """
        assets, count = self.root.shape
        gap, sides = np.empty((assets, assets), np.float32), (wanted, simulated)
        past, made = (unit_columns(moves.astype(np.float32)) for moves in sides)
        for rows in np.array_split(np.arange(assets), -(-(assets**2) // SLICE_VALUES)):
            current = self.root[rows] @ self.root.T
            shift = _fisher(past[:, rows].T @ past) - _fisher(made[:, rows].T @ made)
            gap[rows] = np.tanh(_fisher(current) + shift) - current
        np.fill_diagonal(gap, 0)
        sizes, vectors = _main_components(gap)
        columns = np.hstack([self.root, vectors], dtype=float)
        values, directions = weighted_components(columns, np.append(np.ones(count), sizes))
        return replace(self, root=_root(values[:count], directions[:count], self.own**2))


def split_energy(scores: Array, loadings: Array) -> tuple[Array, Array]:
    """Each bar's sum of squares along the first component, and across it."""
    along = (scores @ loadings) ** 2 / (loadings @ loadings)
    return along, np.maximum((scores**2).sum(1) - along, 0) + 1e-6


def _root(values: Array, vectors: Array, own_variances: Array) -> Array:
    root = vectors.T * np.sqrt(np.maximum(values, 1e-6))
    spreads = np.sqrt(np.square(root).sum(1) + own_variances)
    return np.ascontiguousarray(root / spreads[:, None], np.float32)


def _main_components(gap: Array) -> tuple[Array, Array]:
    """The eigenvalues that are furthest from zero, and their vectors in columns."""
    from scipy.sparse.linalg import eigsh  # late: sampling starts sooner without it

    if len(gap) <= CORRECTED_COMPONENTS:
        return np.linalg.eigh(gap)
    # It restarts from random vectors where the gap has few components, as among twin assets.
    return eigsh(gap, CORRECTED_COMPONENTS, v0=np.ones(len(gap), gap.dtype), tol=1e-3, rng=0)


def _fisher(correlation: Array) -> Array:
    return np.arctanh(np.clip(correlation, -0.999999, 0.999999))


def _levels(count: int) -> Array:
    return (np.arange(count) + 0.5) / count


def _normal_scores(values: Array) -> Array:
    scores = np.empty(values.shape)
    quantiles = special.ndtri(_levels(len(values)))[:, None]
    np.put_along_axis(scores, values.argsort(0), quantiles, axis=0)
    return scores


def _freedom(scores: Array) -> float:
    """From how much more the scores' sizes move together than correlated normals' would."""
    pairs = np.triu_indices(scores.shape[1], 1)
    rho = np.clip(np.corrcoef(scores.T)[pairs], -1, 1)
    gaussian = (np.sqrt(1 - rho**2) + rho * np.arcsin(rho) - 1) / (np.pi / 2 - 1)
    excess = (np.corrcoef(np.abs(scores).T)[pairs] - gaussian).sum() / ((1 - gaussian).sum() + 1e-9)
    # A t copula's excess is close to 0.8 over its freedom.
    return float(np.clip(0.8 / max(excess, 1e-3), *FREEDOM_RANGE))


def _skew(scores: Array, root: Array, mixtures: Array, rng: np.random.Generator) -> float:
    """The skew at which the copula's first component is as lopsided as the residuals' own."""
    loadings = root[:, 0]

    def lopsidedness(normal_scores: Array) -> float:
        component = normal_scores @ loadings
        return float(np.mean(component**3) / np.mean(component**2) ** 1.5)

    among = root @ root.T
    np.fill_diagonal(among, 1)
    normals = rng.multivariate_normal(0 * loadings, among, 8 * MIXTURES, check_valid="ignore")
    mixing = np.tile(mixtures, 16)[:, None]
    symmetric = np.vstack([normals, -normals]) * np.sqrt(mixing)
    reached = [lopsidedness(_normal_scores(symmetric + s * loadings * (mixing - 1))) for s in SKEWS]
    wanted = lopsidedness(scores)
    return float(np.sign(wanted) * np.interp(abs(wanted), np.maximum.accumulate(reached), SKEWS))


def _stretch(scores: Array, loadings: Array, market: Array) -> Array:
    """Weights and an intercept, by the likelihood of each bar's direction, which W leaves alone."""
    from scipy.optimize import minimize  # late: sampling starts sooner without it

    assets = scores.shape[1]
    along, across = split_energy(scores, loadings)
    ratio = along / along.mean() / (across / across.mean()) / (assets - 1)
    centre, spread = market.mean(0, dtype=float), market.std(0, dtype=float) + 1e-6
    design = np.column_stack([(market - centre) / spread, np.ones(len(market))])

    def loss(weights: Array) -> tuple[float, Array]:
        logs = design @ weights
        shrunk = ratio * np.exp(-2 * logs)
        value = (logs + assets / 2 * np.log1p(shrunk)).sum()
        slope = design.T @ (1 - assets * shrunk / (1 + shrunk))
        penalty = STRETCH_PENALTY * weights
        return (value + penalty @ weights / 2) / len(logs), (slope + penalty) / len(logs)

    weights = minimize(loss, np.zeros(design.shape[1]), jac=True, method="BFGS").x[:-1] / spread
    return np.append(weights, -weights @ centre)
