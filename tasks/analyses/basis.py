"""What an analysis is made on: a generator, or the paths of a published version."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from fingen.tasks.job.schema import Job
from fingen_models.analyses.book import Market
from fingen_models.analyses.supply import Supply, market_of
from fingen_models.generator import Generator
from fingen_models.sampling.scenario import Scenario


@dataclass(frozen=True)
class Basis:
    name: str
    seed: int
    market: Market
    lineage: Mapping[str, str]
    notes: Sequence[str]
    # A fit waits for first use, so that a wrong book is refused before it.
    find_generator: Callable[[], Generator | None]
    device: str = "auto"
    scenarios: Mapping[str, Scenario] = field(default_factory=dict)
    regime: str | None = None
    published: Supply | None = None
    published_scenarios: Mapping[str, Supply] = field(default_factory=dict)

    @classmethod
    def of(
        cls, job: Job, generator: Generator, lineage: Mapping[str, str], notes: Sequence[str]
    ) -> Self:
        assert job.seed is not None
        market = market_of(generator.history, generator.left_out)
        return cls(
            job.name, job.seed, market, lineage, notes, lambda: generator, job.device, job.scenarios
        )

    @cached_property
    def generator(self) -> Generator | None:
        return self.find_generator()

    @property
    def source(self) -> Generator | Supply:
        found = self.published or self.generator
        assert found
        return found
