"""`volnet`: a move is a linear trend plus a scale from the network times a shock."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from fingen_models.data.arrays import Array
from fingen_models.data.increments import Increments, Steps, Target
from fingen_models.errors import FitError
from fingen_models.models.base import Controls, Model, Training
from fingen_models.models.components import correlation_components
from fingen_models.models.limits import largest_moves
from fingen_models.models.martingale import Convexity
from fingen_models.models.volnet import routes, sampler, state
from fingen_models.models.volnet.copula import Copula
from fingen_models.models.volnet.margins import Margins, cell_edges
from fingen_models.models.volnet.options import VolNetOptions
from fingen_models.models.volnet.recalibration import BRIEF, STRETCH, Recalibration
from fingen_models.models.volnet.scale import Scale
from fingen_models.models.volnet.start import gain_share
from fingen_models.models.volnet.state import CORRECTIONS, agitated
from fingen_models.models.volnet.trend import Trend

PILOT_BARS = 252
PILOT_STEP_VALUES = 30_000
KEPT_PILOT_VALUES = 16_000_000
GAIN_RANGE = (0.8, 1.25)


@dataclass(frozen=True)
class VolNet(Model):
    Options = VolNetOptions
    honours = ("moves", "volatility", "start", "measure")

    trend: Trend
    scale: Scale
    copula: Copula
    margins: Margins
    recalibration: Recalibration
    largest: Array  # (assets,): the most that one bar may move
    variance_ratio: Array  # (assets,): what a bar adds to the variance of the sum, over scale²
    gain: Array  # (assets,): brings simulated volatility to history's

    @classmethod
    def fit(cls, increments: Increments, training: Training, options: VolNetOptions) -> Self:
        moves, observed = increments.values, increments.observed
        rng, states = np.random.default_rng(training.seed), state.states(moves)
        _, components = correlation_components(moves)
        trend = Trend.fit(increments, states, components)
        before = states[:-1]
        surprises = moves - trend.expected(before[..., state.TRENDS])
        scale = Scale.fit(surprises, observed, before, components[0], training, options)
        scales, market = scale.along(before)
        if not scales.min() > 1e-6:
            raise FitError("Training diverged to a volatility of zero: lower the learning rate.")
        residuals = surprises / scales
        steady = np.allclose(scales, scales[0])  # then its state says nothing of correlation either
        copula = Copula.fit(residuals, market * (not steady), rng)
        margins = Margins.fit(residuals, scales, observed, copula)
        variance = trend.long_run_variance(surprises)
        ratio = np.minimum(variance / np.mean(scales**2, axis=0, dtype=float), 100)
        log_stretch = copula.log_stretch(market)
        recalibration = Recalibration.fit(residuals, log_stretch, copula.root[:, 0], steady)
        largest, gain = largest_moves(increments), np.ones(len(ratio))
        model = cls(trend, scale, copula, margins, recalibration, largest, ratio, gain)
        return model._calibrated(moves, model.states(moves), rng)

    def _calibrated(self, moves: Array, states: Array, rng: np.random.Generator) -> Self:
        """Likelihood fits one bar ahead. A pilot run shows what a year of feedback adds."""
        assets = moves.shape[1]
        paths = int(np.clip(PILOT_STEP_VALUES // assets, 100, 3000))
        starts = states[np.linspace(0, len(moves), paths).astype(int)]
        sizes, squares, kept = np.zeros(assets), np.zeros(assets), []
        stride = -(-paths * PILOT_BARS * assets // KEPT_PILOT_VALUES)
        for turn, steps in enumerate(self.advance(starts, PILOT_BARS, rng, Controls())):
            sizes += np.abs(steps.moves).sum((0, 2))
            squares += np.square(steps.moves).sum((0, 2))
            some = steps.moves[..., turn % stride :: stride]
            kept.append(some.transpose(0, 2, 1).copy().reshape(-1, assets))
        count = paths * PILOT_BARS
        by_size, by_spread = np.abs(moves).mean(0) * count / sizes, moves.var(0) * count / squares
        gain = np.clip(np.sqrt(by_size * by_spread**0.5), *GAIN_RANGE)
        copula = self.copula.corrected(np.vstack(kept), moves) if assets > 1 else self.copula
        return replace(self, copula=copula, gain=gain ** (1 / gain_share(PILOT_BARS)))

    def states(self, moves: Array) -> Array:
        sums = state.states(moves)
        scales, market = self.scale.beyond(sums[:-1])
        residuals = (moves - self.trend.expected(sums[:-1, :, state.TRENDS])) / scales
        corrections = self.recalibration.corrections(residuals, self.copula.log_stretch(market))
        return np.concatenate([sums, corrections], axis=-1)

    def advance(
        self, states: Array, bars: int, rng: np.random.Generator, controls: Controls
    ) -> Iterator[Steps]:
        return sampler.advance(self, states, bars, rng, controls)

    def volatility(self, states: Array) -> Array:
        corrections = states[..., CORRECTIONS][..., :STRETCH].sum(-1)
        return self.scale.beyond(states)[0] * np.exp(corrections)

    def stressed(self, state: Array, multiple: float) -> Array:
        """As after wilder weeks, so the network sets the decay. A brief factor makes it exact."""
        candidates = agitated(state, np.geomspace(1, multiple**3, 60))
        misses = np.log(multiple * self.volatility(state[None]) / self.volatility(candidates))
        nearest = np.abs(misses.mean(1)).argmin()
        candidates[nearest, :, CORRECTIONS.start + BRIEF] += misses[nearest]
        return candidates[nearest]

    def chances(
        self,
        states: Array,
        target: Target,
        spreads: Array,
        rng: np.random.Generator,
        unbiased: bool,
    ) -> Array:
        return routes.chances(self, states, target, spreads, rng, unbiased)

    @cached_property
    def cell_chances(self) -> Array:
        """Of each cell of the margins' table: (assets, cells)."""
        return np.diff(cell_edges(self.copula))

    @cached_property
    def convexity(self) -> Convexity:
        """Its rows are each asset's calm and stressed shocks."""
        shocks = self.margins.table.reshape(2 * len(self.gain), -1)
        return Convexity.of(shocks, self.cell_chances.repeat(2, axis=0))
