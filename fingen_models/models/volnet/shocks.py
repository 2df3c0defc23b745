"""Draws each asset's shock: normals, through the copula, into the margins' table.

The random bits are drawn for a stretch of bars at once.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fingen_models.data.arrays import Array
from fingen_models.models.volnet.copula import MAX_STRETCH, Copula
from fingen_models.models.volnet.margins import CELL_WIDTH, CELLS, Margins
from fingen_models.models.volnet.normals import CoarseNormals, draw_normals, random_bits
from fingen_models.models.volnet.products import Product
from fingen_models.models.volnet.tensors import column


class Noise(NamedTuple):
    """One bar's draws. All but `bits` have a value for each path."""

    first: Array  # the first component, drawn finely since it makes the market's tails
    bits: Array  # for the other normals
    precision: Tensor  # of a score in cells, given the mixing variable
    lift: Tensor


class Shocks:
    """Scores are kept in units of the table's cells, counted from its left edge."""

    def __init__(self, copula: Copula, margins: Margins, paths: int) -> None:
        assets, components = copula.root.shape
        self.paths, self.joint = paths, assets > 1
        self.places, self.scratch, self.shocks = torch.empty(3, assets, paths)
        self.normals = CoarseNormals(components + assets * (components < assets), paths)
        shared, self.own = self.normals.values.tensor_split([components])
        self.correlate = Product(copula.root_tensor, shared, self.shocks)
        self.first, self.own_spread = shared[0].numpy(), column(copula.own)
        self.shares, self.skew = column(copula.root[:, 0] ** 2), column(copula.skew / CELL_WIDTH)
        by_mixture = CELL_WIDTH**2 / copula.mixtures, copula.mixtures - 1
        self.by_mixture = np.array(by_mixture, np.float32)
        self.table, self.threshold = margins.offsets, column(margins.threshold)
        self.rows = torch.arange(0, 2 * CELLS * assets, 2 * CELLS, dtype=torch.int32)[:, None]
        self.centre, self.shortfall = torch.full((paths,), CELLS / 2), torch.empty(paths)
        self.cells = torch.empty(assets, paths, dtype=torch.int32)
        self.flat_cells, self.flat_shocks = self.cells.view(-1), self.shocks.view(-1)
        self.lone_places = self.places.numpy()

    def noise(
        self, bars: int, rng: np.random.Generator, mixture: Array | None = None
    ) -> Iterator[Noise]:
        """`mixture` (bars, paths) picks each bar's mixing variable, which is otherwise drawn."""
        first = draw_normals((bars, self.paths), rng)
        if not self.joint:
            return (Noise(row, row, self.centre, self.centre) for row in first / CELL_WIDTH)
        mixture = random_bits(first.shape, np.uint8, rng) if mixture is None else mixture
        precisions, lifts = torch.from_numpy(self.by_mixture.take(mixture, axis=1))
        bits = random_bits((bars, self.normals.pairs), np.uint16, rng)
        return map(Noise, first, bits, precisions, lifts)

    def scores(self, noise: Noise, log_stretch: Tensor) -> Tensor:
        """It leaves the square of the stretch in `log_stretch`."""
        if not self.joint:
            np.add(noise.first, CELLS / 2, out=self.lone_places)
            return self.places
        stretch = log_stretch.clamp_(-MAX_STRETCH, MAX_STRETCH).numpy()
        self.normals.fill(noise.bits)
        np.multiply(noise.first, np.exp(stretch, out=stretch), out=self.first)
        self.correlate()
        if self.own.numel():
            self.shocks.addcmul_(self.own_spread, self.own)
        # The precision times each stretched normal's variance, 1 - share (1 - stretch²).
        np.square(stretch, out=stretch)
        torch.addcmul(noise.precision, noise.precision, log_stretch, value=-1, out=self.shortfall)
        torch.addcmul(noise.precision, self.shares, self.shortfall, value=-1, out=self.scratch)
        torch.addcmul(self.centre, self.skew, noise.lift, out=self.places)
        return self.places.addcmul_(self.shocks, self.scratch.rsqrt_())

    def at(self, places: Tensor, scale: Tensor) -> Tensor:
        places.clamp_(0, CELLS - 0.5)
        stressed = torch.gt(scale, self.threshold, out=self.scratch)
        self.cells.copy_(torch.add(places, stressed, alpha=CELLS, out=stressed)).add_(self.rows)
        torch.index_select(self.table, 0, self.flat_cells, out=self.flat_shocks)
        return self.shocks.add_(places, alpha=CELL_WIDTH)
