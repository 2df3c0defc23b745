"""The small matrix products of the sampling loop, on buffers that stay where they are."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

UNTHREADED = 2**19 - 1  # multiplications: above it OpenBLAS starts threads, and ours fill the cores
NARROWEST = 256


class Product:
    """A call writes `left @ right` to `out`. On a small `left` NumPy is twice as quick."""

    def __init__(self, left: Tensor, right: Tensor, out: Tensor) -> None:
        width = UNTHREADED // max(left.shape[-2] * left.shape[-1], 1)
        self._calls: list[Callable[[], object]] = [partial(torch.matmul, left, right, out=out)]
        if width >= NARROWEST:
            slices = zip(right.split(width, -1), out.split(width, -1), strict=True)
            self._calls = [partial(np.matmul, *map(Tensor.numpy, (left, *part))) for part in slices]

    def __call__(self) -> None:
        for call in self._calls:
            call()
