"""Principal components, at a cost that follows the shorter side of a panel."""

from __future__ import annotations

import numpy as np

from fingen_models.data.arrays import Array

Components = tuple[Array, Array]  # variances, largest first, and their vectors in rows


def principal_components(covariance: Array) -> Components:
    values, vectors = np.linalg.eigh(np.atleast_2d(covariance))
    return values[::-1], _upright(vectors.T[::-1])


def correlation_components(moves: Array) -> Components:
    """Of the correlations of `moves` (bars, assets). There are no more of them than bars."""
    rows = unit_columns(moves)
    if len(rows) >= rows.shape[1]:
        return principal_components(rows.T @ rows)
    values, mixes = principal_components(rows @ rows.T)
    return values, _upright(mixes @ rows / np.sqrt(np.maximum(values, 1e-12))[:, None])


def weighted_components(columns: Array, weights: Array) -> Components:
    """Of `columns @ diag(weights) @ columns.T`, which is never formed."""
    basis, triangle = np.linalg.qr(columns)
    values, mixes = principal_components((triangle * weights) @ triangle.T)
    return values, _upright(mixes @ basis.T)


def unit_columns(moves: Array) -> Array:
    """Centred and scaled, so that the products of the columns are their correlations."""
    centred = moves - moves.mean(0)
    return centred / np.linalg.norm(centred, axis=0)


def _upright(vectors: Array) -> Array:
    return vectors * np.where(vectors.sum(1, keepdims=True) < 0, -1, 1)
