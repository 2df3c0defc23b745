"""The settings of `volnet`. One set of defaults serves all markets."""

from __future__ import annotations

from dataclasses import dataclass

from fingen_models.sampling.settings import check_positive, check_whole


@dataclass(frozen=True)
class VolNetOptions:
    hidden: int = 4
    steps: int = 300
    learning_rate: float = 0.02

    def __post_init__(self) -> None:
        check_whole("option hidden", self.hidden, 1, 256)
        check_whole("option steps", self.steps, 1, 100_000)
        check_positive("option learning_rate", self.learning_rate)
