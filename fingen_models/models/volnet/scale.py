"""The size of the next move: the network's output under a cap, fitted by likelihood."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from fingen_models.data.arrays import Array
from fingen_models.models.base import Training
from fingen_models.models.volnet import state
from fingen_models.models.volnet.options import VolNetOptions
from fingen_models.networks.volatility import Network, Weights, log_scale
from fingen_models.sampling.threads import one_core
from fingen_models.training.optimise import minimise

HEADROOM = 1.35  # the cap, over the mean move of the wildest week known
FREEDOM = 10  # of the Student-t likelihood: robust to jumps, yet still moved by crises
STEADY, NOISE_PARAMETERS = 0.1, 25  # a real market's log scale has a spread of 0.2 or more
BATCH_VALUES = 16_000
SLICE_VALUES = 2_000_000


@dataclass(frozen=True)
class Scale:
    weights: Weights[Array]
    cap: Array  # (assets,)

    @classmethod
    def fit(
        cls,
        surprises: Array,
        observed: Array,
        states: Array,
        component: Array,
        training: Training,
        options: VolNetOptions,
    ) -> Scale:
        """`surprises` (bars, assets) are the moves less their trend. `states` come before them."""
        bars, assets = surprises.shape
        week = state.mean_size(states, state.WEEK)
        cap = HEADROOM * week.max(0)
        # Stressed bars are few, and they are where a scale matters most.
        emphasis = observed * np.sqrt(week) * state.recency(bars)

        def placed(array: Array) -> Tensor:
            return torch.tensor(array, dtype=torch.float32, device=training.device)

        generator = torch.Generator().manual_seed(training.seed)
        pools = np.stack([np.full(assets, 1 / assets), component / np.sqrt(assets)])
        prior = np.zeros(state.MEMORIES + 1)
        prior[state.SIZES] = 0.9 / state.SIZES.stop
        anchors = placed(_anchors(options.hidden))
        network = Network(
            placed(pools), placed(state.standardiser()), placed(prior), anchors, generator
        )
        features = placed(state.features(states.swapaxes(1, 2)))
        squares, ceiling = placed(surprises**2), placed(np.log(cap)[:, None])
        weight = placed(emphasis / emphasis.mean())
        batch = int(np.clip(BATCH_VALUES // assets, 32, 1024))
        draws = torch.randint(bars, (options.steps, batch), generator=generator).to(training.device)

        def loss_at(step: int) -> Tensor:
            rows = draws[step]
            raw, _ = log_scale(network.weights(), features[rows].permute(2, 1, 0).contiguous())
            logs = raw.minimum(ceiling)
            misfit = torch.log1p(squares[rows].T * (-2 * logs).exp() / (FREEDOM - 2))
            loss = (logs + (FREEDOM + 1) / 2 * misfit) * weight[rows].T
            return loss.mean() + network.penalty() / bars

        minimise(loss_at, network.parameters(), options.steps, options.learning_rate, training)
        fitted = (w.detach().cpu().numpy().copy() for w in vars(network.weights()).values())
        return cls(Weights(*fitted), cap)._without_noise(states)

    def _without_noise(self, states: Array) -> Scale:
        """Holds a scale constant where it varies no more than a fit to white noise would."""
        scales, _ = self.along(states)
        steady = np.log(scales).var(0) < min(STEADY**2, NOISE_PARAMETERS / len(states))
        if not steady.any():
            return self
        own, context = self.weights.own.copy(), self.weights.context.copy()
        output = self.weights.output.copy()
        own[steady, -1] = output[steady, 0, :-1] = context[-len(steady) :][steady] = 0
        own[steady, -1, -1] = np.log(scales[:, steady]).mean(0)
        return Scale(Weights(own, self.weights.pools, context, output), self.cap)

    def along(self, states: Array) -> tuple[Array, Array]:
        """The scales (bars, assets) and the market's features (bars, features) at past states."""
        weights = Weights(*map(torch.tensor, vars(self.weights).values()))
        pieces = np.array_split(states.transpose(1, 2, 0), 1 + states.size // SLICE_VALUES, axis=2)
        features = (torch.from_numpy(state.features(piece)) for piece in pieces)
        raw, market = zip(*(log_scale(weights, piece) for piece in features), strict=True)
        logs = torch.cat(raw, 1).minimum(torch.tensor(np.log(self.cap)[:, None]))
        return logs.exp().T.numpy(), torch.cat(market, 1).T.numpy()

    def beyond(self, states: Array) -> tuple[Array, Array]:
        """Like `along`, for states that may be wilder than any that was fitted."""
        tamed, excess = self.tamed(states)
        with one_core():  # the last digit must not depend on the number of threads
            scales, market = self.along(tamed)
        return scales * excess, market

    def tamed(self, states: Array) -> tuple[Array, Array]:
        """States brought within the fitted range, and the factors (paths, assets) taken out.

        The network knows nothing of a market wilder than its history, and would mute it. So such a
        start runs as the wildest one known, magnified, and the cap rises by the same factor.
        """
        excess = np.maximum(1, HEADROOM * state.mean_size(states, state.WEEK) / self.cap)
        tamed = states[..., : state.MEMORIES] / excess[..., None]
        # Slow memories that the crisis has not reached yet stay as they were.
        kept = np.minimum(states[..., state.SIZES], state.USUAL_SUMS)
        tamed[..., state.SIZES] = np.maximum(tamed[..., state.SIZES], kept)
        return tamed, excess


def _anchors(hidden: int) -> Array:
    """Units begin as a fall or a rise over one span, since trends of either sign stir a market."""
    last, days, week, month = np.eye(state.MEMORIES + 1)[state.TRENDS]
    turns = np.array([-days, -week, month, last])
    return np.resize(np.vstack([turns, -turns]), (hidden, len(last)))
