"""Exponential averages along time."""

from __future__ import annotations

import numpy as np
from scipy.linalg.lapack import dtbtrs

from fingen_models.data.arrays import Array


def decay_of(half_life: float | Array) -> Array:
    return 0.5 ** (1 / np.asarray(half_life, dtype=float))


def decayed_sums(values: Array, decay: float) -> Array:
    """Each row plus `decay` times the sum before it.

    That is a two-banded triangular system. SciPy's `lfilter` would take half a second to import.
    """
    bands = np.full((2, len(values)), -decay, order="F")
    sums, _ = dtbtrs(bands, values.reshape(len(values), -1), uplo="L", diag="U")
    return sums.reshape(values.shape)


def running_average(values: Array, half_life: float, initial: Array | float) -> Array:
    """Row t averages `values[:t]`, so the result is one row longer and opens with `initial`."""
    decay = float(decay_of(half_life))
    first = np.broadcast_to(initial, (1, *values.shape[1:]))
    return decayed_sums(np.concatenate([first, (1 - decay) * values]), decay)


def observed_average(values: Array, half_life: float) -> Array:
    """Like `running_average`, skipping NaN. Where nothing is known yet it is the overall mean."""
    seen = ~np.isnan(values)
    known = np.where(seen, values, 0)
    overall = known.sum(0) / np.maximum(seen.sum(0), 1)
    prior = 0.02
    total = running_average(known, half_life, 0) + prior * overall
    return total / (running_average(seen.astype(float), half_life, 0) + prior)
