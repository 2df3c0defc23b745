"""The sampling loop: a walk, a stretch of bars at a time."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, zip_longest
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from fingen_models.data.arrays import Array
from fingen_models.data.increments import Steps
from fingen_models.models.base import Controls, stretch_length, stretches
from fingen_models.models.volnet import state
from fingen_models.models.volnet.recalibration import TAIL
from fingen_models.models.volnet.routes import chosen_routes
from fingen_models.models.volnet.start import Start
from fingen_models.models.volnet.tensors import column, tensor
from fingen_models.models.volnet.walk import Walk

if TYPE_CHECKING:
    from fingen_models.models.volnet.model import VolNet


@torch.inference_mode()
def advance(
    model: VolNet, states: Array, bars: int, rng: np.random.Generator, controls: Controls
) -> Iterator[Steps]:
    if controls.units is not None:
        yield from _martingales(model, states, bars, rng, controls.units)
        return
    start = Start.of(model, states)
    if controls.target is not None:
        routes = chosen_routes(model, start, controls.target, rng, controls.unbiased)
        yield Steps(routes.moves, routes.variances if controls.unbiased else None)
        start, bars = start.after(model, len(routes.moves), routes.sums), bars - len(routes.moves)
    variance_ratio = column(model.variance_ratio)
    for moves, variances, gains in _stretches(model, start, bars, rng, controls.unbiased):
        spread = variances.mul_(gains**2 * variance_ratio).numpy() if controls.unbiased else None
        yield Steps(moves.numpy(), spread)


def _stretches(
    model: VolNet, start: Start, bars: int, rng: np.random.Generator, unbiased: bool
) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Moves, their squared scales if `unbiased`, and the gains that the moves alone have had."""
    walk, assets, first = Walk(model, start), len(model.gain), 0
    longest = stretch_length(assets * start.paths)
    forecasts = model.trend.forecasts(start.sums[..., state.TRENDS]) if unbiased else iter(())
    moves, variances = torch.empty(2, min(longest, bars), assets, start.paths)
    outs = list(zip(moves, variances, strict=True))
    # Paths that share a start share what follows from it, which is then worked out far ahead.
    for span in stretches(bars, assets * len(start.sums)):
        gains = start.gains(first, first := first + span)
        expected = torch.stack(found) if (found := list(islice(forecasts, span))) else gains[:0]
        trends = expected.mul_(gains[: len(expected)]).split(longest)
        for factors, trend in zip_longest(gains.split(longest), trends):
            noises = walk.shocks.noise(len(factors), rng)
            for noise, gain, (move, variance) in zip(noises, factors, outs, strict=False):
                scale = walk.step(noise, gain, move)
                if unbiased:
                    torch.mul(scale, scale, out=variance)
            if trend is not None:
                moves[: len(trend)].sub_(trend)
            yield moves[: len(factors)], variances[: len(factors)], factors


def _martingales(
    model: VolNet, states: Array, bars: int, rng: np.random.Generator, units: Array
) -> Iterator[Steps]:
    """Prices lose their trend, and the margin that was added for the sake of VaR."""
    states, untraded = states.copy(), tensor(units[0] == 0).numpy()[:, None]
    states[..., state.CORRECTIONS][..., TAIL] = 0
    trend = replace(model.trend, own=model.trend.own * untraded, cross=model.trend.cross * untraded)
    calm_rows, first = 2 * np.arange(len(untraded))[:, None], 0
    start, largest = Start.of(model, states), model.largest[:, None]
    for moves, variances, gain in _stretches(replace(model, trend=trend), start, bars, rng, True):
        scales, factors = variances.sqrt_().numpy(), gain.numpy()
        rows = calm_rows + (scales > model.margins.threshold[:, None])
        sizes = units[first : (first := first + len(moves)), :, None] * factors
        exact = model.convexity.variances(rows, scales, largest, sizes)
        yield Steps(moves.numpy(), exact * factors**2)
