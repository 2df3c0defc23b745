"""One hidden layer that all assets share, with a linear term round it, giving a log scale."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Generic, TypeVar

import torch
from torch import Tensor

from fingen_models.data.arrays import Array

Data = TypeVar("Data", Tensor, Array)
SHARED_PENALTY, OWN_PENALTY = 25.0, 150.0


@dataclass(frozen=True)
class Weights(Generic[Data]):
    """The layer's last row is the linear term. The last feature is a constant 1."""

    own: Data  # (assets, hidden + 1, features)
    pools: Data  # (2, assets): the plain mean over assets, and the first component
    context: Data  # (hidden + assets, 2 * features)
    output: Data  # (assets, 1, hidden + 1)


def log_scale(weights: Weights[Tensor], features: Tensor) -> tuple[Tensor, Tensor]:
    """From (assets, features, batch) to log scales (assets, batch) and the market's features."""
    assets, _, batch = features.shape
    layer = torch.bmm(weights.own, features)
    hidden, market = layer[:, :-1], features[0]
    if assets > 1:
        market = (weights.pools @ features.view(assets, -1)).view(-1, batch)
        context = weights.context @ market
        hidden.add_(context[:-assets])
        layer[:, -1].add_(context[-assets:])
    hidden.relu_()
    return torch.bmm(weights.output, layer)[:, 0], market


class Network:
    """The trainable form: shared weights, plus a small penalised part for each asset."""

    def __init__(
        self,
        pools: Tensor,
        standardiser: Tensor,
        prior: Tensor,
        anchors: Tensor,
        generator: torch.Generator,
    ) -> None:
        """`standardiser` gives features a common scale, on which `prior` is a linear guess.

        Each hidden unit's weights shrink towards its row of `anchors`, and not to nothing.
        """
        self.pools, self.standardiser = pools, standardiser
        self.prior, self.anchors = prior, anchors
        assets, (hidden, features) = pools.shape[1], anchors.shape

        def new(*shape: int, spread: float = 0.0) -> Tensor:
            drawn = spread * torch.randn(shape, generator=generator)
            return drawn.to(pools.device).requires_grad_()

        self.inner = new(hidden, features, spread=0.05)
        self.inner_context = new(hidden, 2 * features, spread=0.1)
        self.output = new(hidden, spread=0.02)
        self.linear, self.linear_context = new(features), new(2 * features)
        self.own_linear, self.own_context = new(assets, features), new(assets, 2 * features)
        self.embedding = new(assets, hidden)

    def parameters(self) -> list[Tensor]:
        return [value for value in vars(self).values() if value.requires_grad]

    def weights(self) -> Weights[Tensor]:
        assets, constant = len(self.embedding), self.standardiser[-1]
        inner = self.anchors + self.inner + self.embedding[..., None] * constant
        linear = self.prior + self.linear + self.own_linear
        context = torch.cat([self.inner_context, self.linear_context + self.own_context])
        output = torch.cat([self.output, self.output.new_ones(1)])
        return Weights(
            own=torch.cat([inner, linear[:, None]], dim=1) @ self.standardiser,
            pools=self.pools,
            context=(context.view(-1, len(constant)) @ self.standardiser).view(context.shape),
            output=output.expand(assets, 1, -1),
        )

    def penalty(self) -> Tensor:
        """Divided by the number of bars, it weighs less as history grows."""
        assets = len(self.embedding)
        shared = _energy(self.inner[:, :-1], self.inner_context, self.output, self.linear_context)
        own = OWN_PENALTY * _energy(self.own_linear[:, :-1], self.own_context)
        own += SHARED_PENALTY * _energy(self.embedding)
        return SHARED_PENALTY * shared / assets**0.5 + own / assets


def _energy(*tensors: Tensor) -> Tensor:
    return torch.cat([tensor.flatten() for tensor in tensors]).square().sum()
