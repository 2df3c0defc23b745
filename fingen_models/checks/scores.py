"""Two general scores, which know nothing of markets (Yoon et al., 2019; Esteban et al., 2017).

They stand beside the stylised facts, and are no part of the gate.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor, nn
from torch.nn.functional import mse_loss, softplus

from fingen_models.data.arrays import Array
from fingen_models.data.frames import Data, to_history
from fingen_models.data.kinds import increments
from fingen_models.data.usable import screen
from fingen_models.errors import InputError
from fingen_models.models.base import Training
from fingen_models.networks.layers import seeded
from fingen_models.networks.sequences import Recurrent
from fingen_models.sampling.reshape import Synthetic, as_paths
from fingen_models.sampling.threads import one_core
from fingen_models.training.optimise import minimise

WINDOW, MAX_ASSETS, MAX_WINDOWS = 24, 6, 10_000
HELD_OUT_BLOCKS = (1, 4, 7, 11, 14, 17)  # of 20, spread through the history
HIDDEN, STEPS, BATCH, RATE = 8, 300, 64, 0.02


@dataclass(frozen=True)
class Scores:
    discriminative: float  # a classifier's accuracy less a half: 0 is best, and 0.5 worst
    predictive: float  # error on real data if trained on synthetic, over that if trained on real


def general_scores(real: Data, synthetic: Synthetic, seed: int = 0) -> Scores:
    """Both use windows of moves. The forecaster predicts the size of each next move."""
    history = to_history(real)
    paths, moves = as_paths(history, synthetic), screen(history)[0].increments()
    assets = np.argsort(np.isnan(moves).sum(0), kind="stable")[:MAX_ASSETS]
    values = np.hstack([paths.opening[:, None, assets], paths.values[..., assets]])
    moves, made = moves[:, assets], increments(values, [paths.kinds[asset] for asset in assets])
    centre, unit = np.nanmean(moves, 0), _unit(moves)
    moves, made = (np.arcsinh((part - centre) / unit) for part in (moves, made))
    bars = min(WINDOW, made.shape[1], len(moves) // 40)
    if bars < 2 or made[..., 0].size < 200 * bars:
        raise InputError("The paths are too short or too few to score: give 200 paths of 24 bars.")
    rng = np.random.default_rng(seed)
    # A real move beside a gap is unknown, and no synthetic one is, so those bars are left out.
    real_parts = _split(moves[~np.isnan(moves).any(1)], bars, rng)
    made_parts = _split(made.reshape(-1, len(assets)), bars, rng, made.shape[1])
    with one_core():
        errors = [_error(parts[0], real_parts[1], seed) for parts in (made_parts, real_parts)]
        return Scores(_discriminative(real_parts, made_parts, seed), errors[0] / errors[1])


def _unit(moves: Array) -> Array:
    return np.nanmean(np.abs(moves), axis=0)


def _split(moves: Array, bars: int, rng: np.random.Generator, path: int = 0) -> list[Tensor]:
    """Windows to train and to test on. None lies across the two, or across paths of that length."""
    starts = np.arange(max(len(moves) - bars + 1, 0))
    if path:
        starts = starts[starts % path <= path - bars]
    first, last = (
        np.isin(row * 20 // len(moves), HELD_OUT_BLOCKS) for row in (starts, starts + bars - 1)
    )
    sides = [rng.permutation(starts[side])[:MAX_WINDOWS] for side in (~first & ~last, first & last)]
    if not all(map(len, sides)):
        raise InputError("The assets share too few bars to score: leave out the youngest.")
    windows = sliding_window_view(moves, bars, axis=0).swapaxes(1, 2)
    return [torch.tensor(windows[side], dtype=torch.float32) for side in sides]


def _discriminative(real: list[Tensor], made: list[Tensor], seed: int) -> float:
    def loss(network: nn.Module, ours: Tensor, theirs: Tensor) -> Tensor:
        logits = _read(network, torch.cat([ours, theirs])).mean((1, 2)).chunk(2)
        return (softplus(-logits[0]) + softplus(logits[1])).mean()

    network = _trained(loss, [real[0], made[0]], seed)
    called_real = [(_read(network, side[1]).mean((1, 2)) > 0).float() for side in (real, made)]
    return abs(float(called_real[0].mean() - called_real[1].mean())) / 2


def _error(training: Tensor, test: Tensor, seed: int) -> float:
    def loss(network: nn.Module, windows: Tensor) -> Tensor:
        return mse_loss(_read(network, windows[:, :-1]), windows[:, 1:].abs())

    return float(loss(_trained(loss, [training], seed), test))


def _read(network: nn.Module, windows: Tensor) -> Tensor:
    return network(torch.cat([windows, windows.abs()], -1))


def _trained(loss: Callable[..., Tensor], sets: list[Tensor], seed: int) -> nn.Module:
    assets = sets[0].shape[2]
    with seeded(seed):
        network = nn.Sequential(Recurrent(2 * assets, HIDDEN), nn.Linear(HIDDEN, assets))
        draws = [torch.randint(len(windows), (STEPS, BATCH)) for windows in sets]

    def loss_at(step: int) -> Tensor:
        return loss(network, *(part[rows[step]] for part, rows in zip(sets, draws, strict=True)))

    minimise(loss_at, list(network.parameters()), STEPS, RATE, Training(seed, "cpu"))
    return network.requires_grad_(False)
