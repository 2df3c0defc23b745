"""Quantiles of many rows at once, with gaps."""

import numpy as np

from fingen_models.data.arrays import Array


def quantiles(values: Array, levels: Array) -> Array:
    """Shape (rows, levels). It skips NaN, many times faster than `np.nanquantile`."""
    ordered = np.sort(values.reshape(len(values), -1), axis=1)
    top = np.maximum((~np.isnan(ordered)).sum(axis=1, keepdims=True) - 1, 0)
    place = levels * top
    below = place.astype(np.intp)
    low = np.take_along_axis(ordered, below, axis=1)
    high = np.take_along_axis(ordered, np.minimum(below + 1, top), axis=1)
    return low + (place - below) * (high - low)
