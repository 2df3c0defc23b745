"""What every model provides. A model is a frozen dataclass of arrays, which is how it is saved."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

import numpy as np

from fingen_models.data.arrays import Array
from fingen_models.data.increments import Increments, Steps, Target
from fingen_models.training.checkpoint import Checkpoint

Progress = Callable[[int, int], None]
Demand = Literal["moves", "volatility", "start", "measure"]  # a scenario's parts, and the measure
STRETCH_VALUES = 800_000  # few calls per value, yet a stretch stays in the processor's cache


@dataclass
class Training:
    """How a fit runs, and what it reports back."""

    seed: int
    device: str
    progress: Progress | None = None
    checkpoint: Checkpoint | None = None
    budget: float | None = None  # seconds
    losses: dict[str, list[float]] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)  # what the user should know of this fit
    began: float = field(default_factory=time.monotonic)

    @property
    def spent(self) -> float:
        """The share of the time budget that is gone."""
        return (time.monotonic() - self.began) / self.budget if self.budget else 0.0

    def report(self, done: int, total: int) -> None:
        if self.progress:
            self.progress(done, total)


@dataclass(frozen=True)
class Controls:
    """`unbiased` asks for moves whose expectation is zero from any state, and their variances."""

    unbiased: bool = False
    regime: str | None = None  # one of the model's `regimes`, to hold for the whole path
    # For "moves": paths from one state must reach this, and its bars are their first stretch.
    target: Target | None = None
    # For "measure": the log return (bars, assets) of a move of 1, or 0 for what is not traded.
    # Those moves must have no trend, and variances whose half makes each price a martingale.
    units: Array | None = None


class Model(ABC):
    Options: ClassVar[type[Any]]
    uses_device: ClassVar[bool] = True
    takes_labels: ClassVar[bool] = False
    honours: ClassVar[tuple[Demand, ...]] = ()  # a request for any other is refused

    @property
    def regimes(self) -> tuple[str, ...]:
        """The labels that paths can be conditioned on."""
        return ()

    @classmethod
    @abstractmethod
    def fit(cls, increments: Increments, training: Training, options: Any) -> Self: ...

    @abstractmethod
    def states(self, moves: Array) -> Array:
        """The state before each of `moves` (bars, assets) and after the last: (bars + 1, ...)."""

    @abstractmethod
    def advance(
        self, states: Array, bars: int, rng: np.random.Generator, controls: Controls
    ) -> Iterator[Steps]:
        """One path from each of `states`, in stretches that add up to `bars`."""

    def volatility(self, states: Array) -> Array:
        """For any part of a scenario: the next bar's scale (states, assets)."""
        raise NotImplementedError

    def stressed(self, state: Array, multiple: float) -> Array:
        """For "volatility": a state like this one, with `multiple` times the volatility."""
        raise NotImplementedError

    def chances(
        self,
        states: Array,
        target: Target,
        spreads: Array,
        rng: np.random.Generator,
        unbiased: bool,
    ) -> Array:
        """For "moves": from each state, an unbiased estimate of the chance of passing the target.

        `spreads` (named, 1) are the standard deviations of its sums on free paths.
        """
        raise NotImplementedError


def stretch_length(width: int) -> int:
    """The most bars of a stretch, for a step of `width` values."""
    return min(max(STRETCH_VALUES // width, 1), 256)


def stretches(bars: int, width: int) -> list[int]:
    """Lengths that add up to `bars`, for a step of `width` values."""
    length = stretch_length(width)
    return [min(length, bars - first) for first in range(0, bars, length)]
