"""Standard normals from raw random bits, several times as quick as the usual methods."""

from __future__ import annotations

import math
from functools import cache

import numpy as np
import torch
from scipy import special
from torch import Tensor

from fingen_models.data.arrays import Array
from fingen_models.models.volnet.tensors import tensor

LEVELS, GOLDEN = 2**16, 40_503


def random_bits(shape: tuple[int, ...], dtype: type[np.integer], rng: np.random.Generator) -> Array:
    count = math.prod(shape)
    words = rng.bit_generator.random_raw(-(-count * np.dtype(dtype).itemsize // 8))
    return words.view(dtype)[:count].reshape(shape)


def draw_normals(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """By inversion, from 32 bits each."""
    levels = torch.from_numpy(random_bits(shape, np.int32, rng)).float().mul_((1 - 2**-24) / 2**31)
    return levels.erfinv_().mul_(2**0.5).numpy()


@cache
def _coarse_pairs() -> Tensor:
    """Points of a golden lattice, whose two sides each take every level and are uncorrelated."""
    levels = special.ndtri((np.arange(LEVELS) + 0.5) / LEVELS)
    pairs = np.column_stack([levels, levels[(np.arange(LEVELS) * GOLDEN + LEVELS // 2) % LEVELS]])
    return tensor(pairs / levels.std()).view(torch.int64).view(-1)


class CoarseNormals:
    """Two from each look-up in a table: fine enough for the terms of a sum."""

    def __init__(self, rows: int, columns: int) -> None:
        self.pairs = (rows * columns + 1) // 2
        self._places = torch.empty(self.pairs, dtype=torch.int32)
        self._found, self._asked = torch.empty(self.pairs, dtype=torch.int64), self._places.numpy()
        self.values = self._found.view(torch.float32)[: rows * columns].view(rows, columns)

    def fill(self, bits: Array) -> None:
        """New `values`, from 16 random `bits` for each of the `pairs`."""
        self._asked[:] = bits
        torch.index_select(_coarse_pairs(), 0, self._places, out=self._found)
