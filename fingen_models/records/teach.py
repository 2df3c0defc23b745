"""Trains a method on a table's rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from fingen_models.models.base import Training
from fingen_models.models.deep.noise import from_torch
from fingen_models.models.deep.teach import WEIGHT_DECAY, objectives
from fingen_models.models.deep.windows import Batch
from fingen_models.records.codec import Codec
from fingen_models.records.methods.base import Method
from fingen_models.records.table import Table
from fingen_models.training.optimise import optimise
from fingen_models.training.selection import Selection

REVIEW_SHARE = 0.12
REVIEW_ROWS = 4000
RARE_SHARE = 0.6  # of an even share of each batch, so that one row in a thousand still gets learnt
MOST_REPEATS = 20
BLUR_ROWS, MOST_BLUR, DECAY_ROWS = 120, 0.3, 500  # a smaller table is held in more firmly


@dataclass(frozen=True)
class Batches:
    """Encoded rows, from which each step draws the same batch whenever it is asked."""

    slots: Tensor
    classes: Tensor
    cumulative: Tensor
    seed: int

    @classmethod
    def of(cls, table: Table, codec: Codec, training: Training) -> Batches:
        slots = codec.encode(table.values, np.random.default_rng(training.seed))
        classes = table.classes
        shares = np.bincount(classes)[classes] / len(classes)
        weights = (RARE_SHARE / (classes.max() + 1) / shares).clip(1, MOST_REPEATS).cumsum()
        parts = (np.ascontiguousarray(slots), classes, weights / weights[-1])
        rows, kinds, cumulative = (torch.from_numpy(p).to(training.device) for p in parts)
        return cls(rows, kinds, cumulative, training.seed)

    def batch(self, method: Method, step: int) -> Batch:
        source = self._source(step + 1)
        draws = torch.rand(method.options.batch, generator=source, device=source.device)
        return self._at(method, draws, source)

    def spread(self, method: Method) -> Batch:
        count = min(len(self.slots), REVIEW_ROWS)
        draws = (torch.arange(count, device=self.slots.device) + 0.5) / count
        return self._at(method, draws, self._source(0))

    def _at(self, method: Method, draws: Tensor, source: torch.Generator) -> Batch:
        rows = torch.searchsorted(self.cumulative, draws.double())
        return method.batch(self.slots[rows], self.classes[rows], from_torch(source))

    def _source(self, key: int) -> torch.Generator:
        seed = np.random.SeedSequence([self.seed, key]).generate_state(1)[0]
        return torch.Generator(self.slots.device).manual_seed(int(seed))


def teach(method: Method, codec: Codec, taught: Table, held: Table, training: Training) -> Method:
    """The averaged weights that scored best on the rows that were held back, on the CPU."""
    batches, review = (Batches.of(table, codec, training) for table in (taught, held))
    method.to(training.device).blur = min(BLUR_ROWS / len(taught), MOST_BLUR)
    selection = Selection(method, method.SCORES, lambda mean: mean.scores(review.spread(mean)))
    rate, decay = method.options.learning_rate, max(WEIGHT_DECAY, DECAY_ROWS / len(taught))
    goals = objectives(method.lessons(), partial(batches.batch, method), rate, decay)
    optimise(goals, method.steps(len(taught)), training, selection)
    training.losses |= selection.curves
    return selection.best.eval().cpu()
