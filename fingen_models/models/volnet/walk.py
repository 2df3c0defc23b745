"""One bar of the sampling loop, on arrays of shape (assets, features, paths).

Threads take turns at the interpreter between calls, so every view and buffer is made beforehand.
The tests hold this to the plain network and filters.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from fingen_models.models.volnet import state
from fingen_models.models.volnet.products import Product
from fingen_models.models.volnet.shocks import Noise, Shocks
from fingen_models.models.volnet.start import STRETCH_DECAY, Start
from fingen_models.models.volnet.tensors import column, tensor

if TYPE_CHECKING:
    from fingen_models.models.volnet.model import VolNet


def _planes(assets: int, features: int, paths: int) -> Tensor:
    """Each feature lies whole in memory, so that loops are long even where paths are few."""
    return torch.empty(features, assets, paths).swapaxes(0, 1)


class Scales:
    """The network and its cap, reading `features` in place. It works out the own trends too."""

    def __init__(self, model: VolNet, features: Tensor) -> None:
        weights, (assets, width, paths) = model.scale.weights, features.shape
        hidden, bits = weights.own.shape[1] - 1, 1 / np.log(2)
        # relu(own + context) = max(own, -context) + context, and the last term is linear.
        inner = weights.context[:hidden]
        linear = bits * (weights.context[hidden:] + weights.output[:, 0, :hidden] @ inner)
        readers = np.vstack([-inner, linear, model.copula.stretch])
        readers = (readers.reshape(-1, width) @ state.from_bits()).reshape(len(readers), -1)
        own = np.pad(weights.own @ state.from_bits(), ((0, 0), (0, 1), (0, 0)))
        own[:, -1, state.TRENDS] = model.trend.own
        layer, pooled = _planes(assets, hidden + 2, paths), torch.empty(2, width, paths)
        context, batched = torch.zeros(len(readers), paths), torch.empty(assets, 1, paths)
        self.products = [Product(tensor(own), features, layer)]
        if assets > 1:
            by_feature = features.swapaxes(0, 1), pooled.swapaxes(0, 1)
            self.products.append(Product(tensor(weights.pools), *by_feature))
            self.products.append(Product(tensor(readers), pooled.view(-1, paths), context))
        self.output = Product(tensor(bits * weights.output), layer[:, :-1], batched)
        self.hidden, self.trend_over_month = layer[:, :hidden], layer[:, -1]
        self.least, self.linear = context[:hidden], context[hidden:-1]
        self.scale, self.log_stretch = batched[:, 0], context[-1]
        self.ceiling = column(np.log2(model.scale.cap))

    def __call__(self) -> None:
        for product in self.products:
            product()
        self.hidden.clamp_min_(self.least)
        self.output()
        self.scale.add_(self.linear).clamp_max_(self.ceiling).exp2_()


class Walk:
    """A block of paths on its way."""

    def __init__(self, model: VolNet, start: Start) -> None:
        paths, assets, trend = start.paths, len(model.gain), model.trend
        self.sums = _planes(assets, state.MEMORIES, paths)
        self.sums.copy_(tensor(start.sums).permute(1, 2, 0))
        self.lean, self.fading = tensor(start.log_stretch), 1.0
        features = _planes(assets, state.MEMORIES + 1, paths).fill_(1)
        self.scales = Scales(model, features)
        self.shocks = Shocks(model.copula, model.margins, paths)
        self.sizes, self.trends = self.sums[:, state.SIZES], self.sums[:, state.TRENDS]
        self.bits, self.logs = self.sizes.view(torch.int32), features[:, state.SIZES]
        self.months, self.ratios = self.sums[:, state.MONTH, None], features[:, state.TRENDS]
        self.size_decays, self.trend_decays = column(state.DECAYS).split(state.SIZES.stop)
        self.smallest, self.largest = column(-model.largest), column(model.largest)
        self.batched, leads = torch.empty(assets, 1, paths), torch.empty(len(trend.leaders), paths)
        self.move, self.month = self.batched[:, 0], self.months[:, 0]
        self.values = self.move.numpy()
        self.lead = Product(tensor(trend.leaders), self.sums[:, state.LAST_MOVE], leads)
        self.follow = Product(tensor(trend.cross), leads, self.move)

    def step(self, noise: Noise, gain: Tensor, move: Tensor) -> Tensor:
        """Writes the bar's move times `gain`, and gives its scale."""
        scale = self.foresee()
        scores = self.shocks.scores(noise, self.scales.log_stretch)
        self.move.addcmul_(scale, self.shocks.at(scores, scale))
        torch.mul(self.move.clamp_min_(self.smallest).clamp_max_(self.largest), gain, out=move)
        self.remember()
        return scale

    def foresee(self) -> Tensor:
        """Gives the bar's scale, and leaves its trend in `self.move`."""
        self.logs.copy_(self.bits)
        torch.div(self.trends, self.months, out=self.ratios)
        self.scales()
        if self.shocks.joint:
            self.lead()
            self.follow()
            self.move.addcmul_(self.scales.trend_over_month, self.month)
            self.fading *= STRETCH_DECAY
            self.scales.log_stretch.add_(self.lean, alpha=self.fading)
        else:
            torch.mul(self.scales.trend_over_month, self.month, out=self.move)
        return self.scales.scale

    def remember(self) -> None:
        """Takes `self.move` into the state, and uses it up."""
        torch.addcmul(self.batched, self.trend_decays, self.trends, out=self.trends)
        np.abs(self.values, out=self.values)
        self.values += state.SIZE_FLOOR
        torch.addcmul(self.batched, self.size_decays, self.sizes, out=self.sizes)
