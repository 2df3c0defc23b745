"""What a series remembers: exponential sums of its moves' sizes, and of the moves themselves.

They are linear filters, so training needs no recurrence and a path can be of any length.
"""

from __future__ import annotations

import numpy as np

from fingen_models.data.arrays import Array
from fingen_models.data.filters import decay_of, running_average

SIZE_HALF_LIVES = (1.5, 5.0, 20.0, 80.0, 250.0)
TREND_HALF_LIVES = (0.2, 1.5, 5.0, 25.0)
SIZE_FLOOR = 0.03  # keeps the log of a flat spell finite
BACKCAST_BARS = 100
AGITATED_BARS = 20
RECENT_BARS, RECENT_SHARE = 2000, 1 / 3  # of a history: the longer is the half-life of its weight

DECAYS = decay_of(np.array(SIZE_HALF_LIVES + TREND_HALF_LIVES))
MEMORIES = len(DECAYS)
SIZES, TRENDS = slice(0, len(SIZE_HALF_LIVES)), slice(len(SIZE_HALF_LIVES), MEMORIES)
CORRECTIONS = slice(MEMORIES, None)  # a model's state is these sums, and then its recalibration
WEEK, MONTH, LAST_MOVE = 1, 2, TRENDS.start
# A trend's sum times its gain has about unit variance.
TREND_GAINS = np.sqrt(1 - DECAYS[TRENDS] ** 2)
USUAL_SIZE = 0.75  # the mean absolute move of a series of unit variance
USUAL_SUMS = USUAL_SIZE / (1 - DECAYS[SIZES])
# A float's bits, read as an integer, rise with its log to base 2, to within 0.06. That is all the
# network needs, and it takes a cast where a true log is the slowest step of sampling.
LOG_STEP, LOG_OFFSET = 2.0**-23, -126.943


def states(moves: Array) -> Array:
    """The sums before each of `moves` (bars, assets) and after the last: (bars + 1, assets, 9)."""
    sizes = np.abs(moves) + SIZE_FLOOR
    sources = [(sizes, life, sizes[:BACKCAST_BARS].mean(0)) for life in SIZE_HALF_LIVES]
    sources += [(moves, life, 0.0) for life in TREND_HALF_LIVES]
    sums = np.empty((len(moves) + 1, moves.shape[1], MEMORIES), np.float32)
    for memory, source in enumerate(sources):
        sums[..., memory] = running_average(*source) / (1 - DECAYS[memory])
    return sums


def recency(bars: int) -> Array:
    """Each bar's weight in a fit, (bars, 1). Markets change, so an old era says less of ours."""
    return 0.5 ** (np.arange(bars)[::-1, None] / max(RECENT_BARS, RECENT_SHARE * bars))


def mean_size(sums: Array, memory: int) -> Array:
    return sums[..., memory] * np.float32(1 - DECAYS[memory])


def agitated(state: Array, factors: Array) -> Array:
    """For each factor, the state (assets, ...) if its last weeks' moves were that much larger."""
    found = state[None].repeat(len(factors), axis=0)
    found[..., SIZES] *= 1 + (factors[:, None, None] - 1) * (1 - DECAYS[SIZES] ** AGITATED_BARS)
    return found


def features(sums: Array) -> Array:
    """Along axis 1, from the 9 sums to log sizes, trends over the month's size, and a 1."""
    out = np.ones((len(sums), MEMORIES + 1, sums.shape[2]), np.float32)
    out[:, SIZES] = sums[:, SIZES].astype(np.float32).view(np.int32) * LOG_STEP + LOG_OFFSET
    np.divide(sums[:, TRENDS], sums[:, MONTH, None], out=out[:, TRENDS])
    return out


def from_bits() -> Array:
    """The matrix that makes features of ones whose sizes are still bare bits."""
    matrix = np.eye(MEMORIES + 1)
    matrix[SIZES, SIZES] *= LOG_STEP
    matrix[SIZES, -1] = LOG_OFFSET
    return matrix


def standardiser() -> Array:
    """The matrix that centres and scales features. It is folded into the weights."""
    matrix = np.eye(MEMORIES + 1, dtype=np.float32)
    matrix[SIZES, SIZES] *= np.log(2)
    matrix[SIZES, -1] = -np.log(USUAL_SUMS)
    matrix[TRENDS, TRENDS] = np.diag(0.6 * TREND_GAINS / (1 - DECAYS[MONTH]))
    return matrix
