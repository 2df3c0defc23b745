"""The few series that the report follows, with real and synthetic moves cut to like lengths."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fingen.tasks.report import statistics
from fingen.tasks.report.subject import Subject
from fingen_models.data.arrays import Array
from fingen_models.data.history import History
from fingen_models.data.kinds import Kind, increments
from fingen_models.data.quantiles import quantiles
from fingen_models.sampling.paths import Paths

MOST_ASSETS = 3
MOST_HISTORIES = 200
MOST_VALUES = 2_000_000  # of one synthetic series, unless that is fewer than BAND_HISTORIES
BAND_HISTORIES = 10  # with fewer, their spread says too little
BAND = np.array([0.05, 0.5, 0.95])
LONGEST_HOLIDAY = 10  # in bars: a move across a longer gap is no one bar's move
QUORUM = 0.7  # the share of its assets that a portfolio needs on a bar
WILDEST = 1e30  # rejected data can hold anything, and its squares must stay finite


@dataclass(frozen=True)
class Curve:
    """A statistic along `x`: history's, and the median and 90% range of synthetic histories'."""

    x: Array
    real: Array
    low: Array
    median: Array
    high: Array

    @classmethod
    def of(cls, x: Array, real: Array, synthetic: Array) -> Curve:
        low, median, high = quantiles(synthetic.T, BAND).T
        if len(synthetic) < BAND_HISTORIES:
            low = high = median
        return cls(x, real[0], low, median, high)


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    role: str  # why it was chosen
    columns: Array  # of the history: one for an asset, several for a portfolio
    is_level: bool
    real: Array  # (bars,) moves
    rows: Array  # the history's row on which each real move ends
    synthetic: Array  # (paths, horizon) moves

    @cached_property
    def stretches(self) -> int:
        """How many synthetic paths it takes to make up the length of the history."""
        return -(-len(self.real) // self.synthetic.shape[1])

    @cached_property
    def bars(self) -> int:
        """The length of a stretch."""
        return -(-len(self.real) // self.stretches)

    @cached_property
    def real_history(self) -> Array:
        """Shape (1, stretches, bars)."""
        spare = self.stretches * self.bars - len(self.real)
        return np.pad(self.real, (0, spare), constant_values=np.nan).reshape(1, -1, self.bars)

    @cached_property
    def histories(self) -> Array:
        """Synthetic histories as long as the real one, or else one that is shorter."""
        usable = self.synthetic.shape[1] // self.bars * self.bars
        pieces = self.synthetic[:, :usable].reshape(-1, self.bars)
        each = min(self.stretches, len(pieces))
        count = min(len(pieces) // each, MOST_HISTORIES)
        return pieces[: count * each].reshape(count, each, self.bars)

    def compare(self, x: Array, statistic: Callable[[Array], Array]) -> Curve:
        return Curve.of(x, statistic(self.real_history), statistic(self.histories))

    def loss(self, fall: Array) -> Array:
        """A fall in the running total, as a share of value or in a level's own units."""
        return fall if self.is_level else -np.expm1(-fall)


def tamed(moves: Array) -> Array:
    return np.where(np.isfinite(moves), np.clip(moves, -WILDEST, WILDEST), np.nan)


def moves_of(paths: Paths, columns: Array, count: int | None = None) -> Array:
    """The moves (paths, horizon) of an asset or an equal-weight portfolio, in the first paths."""
    kinds = [paths.kinds[column] for column in columns]
    openings, values = paths.opening[:count], paths.values[:count]
    step = max(1, MOST_VALUES // (values.shape[1] * len(columns)))
    parts = []
    for first in range(0, len(values), step):
        some = slice(first, first + step)
        joined = np.hstack([openings[some, None, columns], values[some][..., columns]])
        parts.append(_pooled(increments(joined, kinds), kinds[0] is Kind.LEVEL))
    return tamed(np.concatenate(parts))


def _pooled(moves: Array, is_level: bool) -> Array:
    if is_level or moves.shape[-1] == 1:
        return statistics.mean(moves, -1)
    return np.log1p(statistics.mean(np.expm1(moves), -1))


def _real_moves(history: History, columns: Array) -> tuple[Array, Array]:
    kinds = [history.kinds[column] for column in columns]
    if len(columns) == 1:
        rows = np.flatnonzero(history.observed[:, columns[0]])
        moves = increments(history.values[:, columns][rows], kinds)[:, 0]
        rows, kept = rows[1:], np.diff(rows) <= LONGEST_HOLIDAY
    else:
        parts = increments(history.values[:, columns], kinds)
        moves, rows = _pooled(parts, kinds[0] is Kind.LEVEL), np.arange(1, len(history))
        present = (~np.isnan(parts)).sum(axis=1)
        kept = present >= QUORUM * present.max()
    kept &= np.isfinite(moves)
    return moves[kept], rows[kept]


def follow(subject: Subject, name: str, role: str, columns: Array) -> Series:
    real, rows = _real_moves(subject.history, columns)
    wanted = max(MOST_VALUES, BAND_HISTORIES * len(real))
    synthetic = moves_of(subject.sample, columns, -(-wanted // subject.sample.values.shape[1]))
    is_level = subject.history.kinds[columns[0]] is Kind.LEVEL
    return Series(name, role, columns, is_level, real, rows, synthetic)


def telling_series(subject: Subject, volatility: Array, mismatch: Array) -> list[Series]:
    """The equal-weight portfolio, and every asset or else the few that say most."""
    assets = subject.history.assets
    roles: dict[int, str] = {}
    if len(assets) <= MOST_ASSETS:
        roles = dict.fromkeys(range(len(assets)), "")
    for column, role in _candidates(subject, volatility, mismatch):
        if len(roles) < MOST_ASSETS:
            roles.setdefault(column, role)
    chosen = [follow(subject, assets[c], role, np.array([c])) for c, role in roles.items()]
    return [series for series in _portfolio(subject) + chosen if len(series.real) > 1]


def _portfolio(subject: Subject) -> list[Series]:
    levels = subject.history.is_kind(Kind.LEVEL)
    for members, name in ((~levels, "Equal-weight portfolio"), (levels, "Average level")):
        if members.sum() > 1:
            return [follow(subject, name, "", np.flatnonzero(members))]
    return []


def _candidates(subject: Subject, volatility: Array, mismatch: Array) -> Iterator[tuple[int, str]]:
    assets = subject.history.assets
    failed = sorted(subject.verdict.failed, key=lambda finding: -(finding.score or 0))
    blamed = [column for finding in failed for column in _named_in(finding.detail, assets)]
    yield from ((column, "named by a failed check") for column in list(dict.fromkeys(blamed))[:2])
    yield int(mismatch.argmax()), "the furthest from history"
    order = np.argsort(volatility).tolist()
    middle = len(order) // 2
    yield order[middle], "of median volatility"
    yield order[-1], "the most volatile"
    yield order[0], "the calmest"


def _named_in(detail: str, assets: tuple[str, ...]) -> list[int]:
    """A finding's detail opens with its worst asset, or its worst pair."""
    return [c for c, name in enumerate(assets) if detail.startswith((f"{name}: ", f"{name} with "))]
