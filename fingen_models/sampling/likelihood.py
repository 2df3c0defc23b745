"""How unlikely a model finds a scenario: by counting paths, or where few get there, by steering."""

from __future__ import annotations

from functools import reduce
from itertools import chain

import numpy as np

from fingen_models.data.arrays import Array
from fingen_models.data.increments import Target
from fingen_models.errors import counted
from fingen_models.models.base import Controls, Model
from fingen_models.sampling.scenario import Likelihood, Scenario
from fingen_models.sampling.threads import in_order

VALUES, STEP_VALUES = 8_000_000, 25_000
PATHS = (1000, 40_000)
ENOUGH_HITS = 25
RAREST = 1e-6  # a fit to thousands of bars says nothing firm about rarer things
ROUGH = 0.3  # the relative error above which only the order of magnitude is given


def chance(
    model: Model, state: Array, target: Target, unbiased: bool, seed: int
) -> tuple[float, float]:
    """That every sum goes at least as far as its total, and the standard error of that."""
    assets = target.weights.shape[-1]
    paths = int(np.clip(VALUES // (assets * len(target)), *PATHS))
    blocks = range(-(-paths * assets // STEP_VALUES))
    states = state[None].repeat(-(-paths // len(blocks)), axis=0)

    def free_sums(block: int) -> Array:
        rng = np.random.default_rng([seed, block, 1])
        stretches = model.advance(states, len(target), rng, Controls(unbiased))
        bars = chain.from_iterable(
            zip(s.moves, s.moves if s.variances is None else s.variances, strict=True)
            for s in stretches
        )
        return reduce(np.add, (target.gained(bar, *steps) for bar, steps in enumerate(bars)))

    def steered(block: int) -> Array:
        rng = np.random.default_rng([seed, block, 2])
        return model.chances(states, target, sums.std(1, keepdims=True), rng, unbiased)

    sums = np.hstack(list(in_order(free_sums, blocks)))
    estimates = ((sums - target.totals) * target.signs >= 0).all(0).astype(float)
    if estimates.sum() < ENOUGH_HITS:
        estimates = np.hstack(list(in_order(steered, blocks)))
    return float(estimates.mean()), float(estimates.std() / np.sqrt(len(estimates)))


def wilder_share(model: Model, state: Array, past_states: Array) -> float:
    now, past = (np.log(model.volatility(s)).mean(1) for s in (state[None], past_states))
    return float(np.mean(past > now + 1e-6))


def described(scenario: Scenario, odds: tuple[float, float] | None, wilder: float) -> Likelihood:
    share = "none" if wilder == 0 else "under 0.1%" if wilder < 0.001 else f"{wilder:.1%}"
    words = f"Of history's bars, {share} were more volatile than the state that the paths start in."
    if odds is None:
        return Likelihood(None, None, wilder, words)
    moves = "a move" if len(scenario.moves) == 1 else "moves"
    bars = counted(scenario.within, "bar")
    words += f" From there the model gives {moves} at least this large over {bars} {_odds(*odds)}."
    return Likelihood(*odds, wilder, words)


def _odds(probability: float, error: float) -> str:
    if probability < RAREST:
        return f"a chance below 1 in {1 / RAREST:,.0f}, which is beyond what its history can tell"
    if probability > 0.1:
        return f"a chance of {probability:.0%}"
    if error > ROUGH * probability:
        return f"a chance of the order of 1 in {10 ** round(-np.log10(probability)):,}"
    return f"a chance of about 1 in {float(f'{1 / probability:.2g}'):,.0f}"
