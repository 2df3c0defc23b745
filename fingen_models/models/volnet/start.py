"""Where a block's paths begin, and the corrections that fade along them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from fingen_models.data.arrays import Array
from fingen_models.data.filters import decay_of
from fingen_models.models.volnet import state
from fingen_models.models.volnet.recalibration import HALF_LIVES, STRETCH
from fingen_models.models.volnet.tensors import tensor

if TYPE_CHECKING:
    from fingen_models.models.volnet.model import VolNet

EXCESS_HALF_LIFE = 60  # a start beyond the fitted range fades as a crisis does
STRETCH_DECAY = float(decay_of(HALF_LIVES[STRETCH]))
# Of the factors on a move: the recalibration's, the excess, and the model's gain, which stays.
# The gain makes up for feedback that builds along a path, so it comes in as the excess fades.
_DECAYS = decay_of(np.array([*HALF_LIVES[:STRETCH], EXCESS_HALF_LIFE, np.inf]))
_EXCESS = -2


def gain_share(bars: int) -> float:
    """How much of the gain's log a path of this length has, on average."""
    return float(1 - np.mean(_DECAYS[_EXCESS] ** np.arange(bars)))


@dataclass(frozen=True)
class Start:
    """Paths that all begin in one state share one row of each array."""

    paths: int
    sums: Array  # (starts, assets, 9), within the fitted range
    log_stretch: Array  # (starts,)
    log_factors: Tensor  # (factors, assets, starts)

    @classmethod
    def of(cls, model: VolNet, states: Array) -> Start:
        distinct = states[: 1 if (states == states[0]).all() else None]
        sums, excess = model.scale.tamed(distinct)
        corrections = distinct[..., state.CORRECTIONS].T
        gain = np.broadcast_to(np.log(model.gain)[:, None], excess.T.shape)
        fading = np.log(excess.T) - gain
        factors = np.stack([*corrections[:STRETCH], fading, gain], dtype=np.float32)
        return cls(len(states), sums, corrections[STRETCH, 0], tensor(factors))

    def after(self, model: VolNet, bars: int, sums: Array) -> Start:
        """Where paths go on from, once `bars` have brought them to `sums` (assets, 9, paths)."""
        tamed, excess = model.scale.tamed(sums.transpose(2, 0, 1))
        factors = (self.log_factors * tensor(_DECAYS**bars)[:, None, None]).repeat(1, 1, self.paths)
        factors[_EXCESS] += tensor(np.log(excess.T))
        return Start(self.paths, tamed, self.log_stretch * STRETCH_DECAY**bars, factors)

    def gains(self, first: int, end: int) -> Tensor:
        """The factor on each move from bar `first` to `end`: (bars, assets, starts)."""
        remaining = tensor(_DECAYS ** np.arange(first, end)[:, None] / np.log(2))
        return torch.tensordot(remaining, self.log_factors, 1).exp2_()
