"""The general scores, where the paths allow them. No verdict depends on them."""

import numpy as np

from fingen_models.checks.scores import Scores, general_scores
from fingen_models.checks.stylised import enough_bars
from fingen_models.data.history import History
from fingen_models.errors import FingenError
from fingen_models.sampling.paths import Paths


def scores_of(history: History, paths: Paths, seed: int = 0) -> Scores | str:
    """The scores, or a sentence on why there are none."""
    count = -(-enough_bars(history) // paths.values.shape[1])
    some = paths.select(np.random.default_rng(seed).permutation(len(paths))[:count])
    if not np.isfinite(some.increments()).all():
        return "There are no general scores, since the paths have impossible values."
    try:
        return general_scores(history, some, seed)
    except FingenError as error:
        return f"There are no general scores. {error}"
