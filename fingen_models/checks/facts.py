"""The table of stylised facts: what each measures, how near is near enough, and what to try."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from fingen_models.checks import statistics
from fingen_models.checks.sample import Sample
from fingen_models.checks.views import Scope
from fingen_models.data.arrays import Array
from fingen_models.errors import counted

MARGINS, TIME, ACROSS = "Margins", "Time", "Across assets"


def _plain(values: Array) -> Array:
    return values


def _fisher(correlations: Array) -> Array:
    return np.arctanh(0.98 * np.clip(correlations, -1, 1))


def _steadied(autocorrelations: Array) -> Array:
    """Stronger clustering is less certain in proportion, so it is compared nearly as a ratio."""
    return np.log(np.maximum(1 + 10 * autocorrelations, 0.1))


@dataclass(frozen=True)
class Fact:
    """`tolerance` is a gap too small to matter, and `bound` one too large to excuse.

    Both are on the scale of `steady`, where sampling error does not depend on the value.
    """

    name: str
    group: str
    quantity: str
    measure: Callable[[Sample, Sample], Array]
    tolerance: float
    advice: str
    steady: Callable[[Array], Array] = _plain
    bound: float = np.inf
    scope: Scope = Scope.ASSET
    span: int = 1  # the bars that one observation covers
    in_units: bool = False  # the value is a move, so it is shown in the asset's own units


def _own(statistic: Callable[..., Array], *settings: int) -> Callable[[Sample, Sample], Array]:
    return lambda sample, history: statistic(sample, *settings)


_SCALE = (
    "Check that the paths are in the history's units, and leave out eras unlike today's. "
    "Paths from another tool that all start on one day must be evaluated as conditional."
)
_TAILS = "Look for bad prints in the history, or use a model with heavy-tailed shocks."
_MEMORY = "Leave out eras unlike today's, or use a model with volatility memory, like volnet."
_SIGNS = "Leave out eras unlike today's, or use a model with a leverage effect, like volnet."
_JOINT = "Use a model that links volatilities and shocks, like volnet, or take fewer assets."
_LOG = partial(Fact, steady=np.log)


def _distribution(bars: int, tolerance: float) -> Fact:
    return Fact(
        f"distribution_{counted(bars, 'bar')}".replace(" ", "_"),
        MARGINS,
        f"share of {bars}-bar moves below a quantile of history's",
        partial(statistics.shares_below, bars=bars),
        tolerance,
        _SCALE,
        span=bars,
    )


def _shortfall(name: str, extreme: str, side: int) -> Fact:
    quantity = f"mean of the {extreme} 2.5% of moves"
    return _LOG(
        name, MARGINS, quantity, _own(statistics.shortfall, side), 0.2, _TAILS, in_units=True
    )


def _clustering(name: str, first: int, last: int, tolerance: float) -> Fact:
    quantity = f"autocorrelation of move sizes at lags {first} to {last}"
    measure = _own(statistics.clustering, first, last)
    # Short paths are measured at the lags that they have, so that noise cannot pass by being short.
    span = last if first > 1 else 2
    return Fact(name, TIME, quantity, measure, tolerance, _MEMORY, _steadied, span=span)


def _pairs(name: str, quantity: str, statistic: Callable[..., Array], tolerance: float) -> Fact:
    return Fact(
        name, ACROSS, quantity, _own(statistic), tolerance, _JOINT, _fisher, scope=Scope.PAIR
    )


FACTS = (
    _LOG(
        "volatility",
        MARGINS,
        "mean absolute move",
        _own(statistics.volatility),
        0.15,
        _SCALE,
        bound=np.log(1.8),
        in_units=True,
    ),
    _distribution(1, 0.03),
    _distribution(5, 0.04),
    _distribution(21, 0.05),
    _LOG("tail_index", MARGINS, "tail index", _own(statistics.tail_index), 0.2, _TAILS),
    _shortfall("loss_tail", "worst", -1),
    _shortfall("gain_tail", "best", 1),
    _LOG(
        "kurtosis_decay",
        MARGINS,
        "kurtosis over 1 bar against 21",
        _own(statistics.kurtosis_ratio),
        0.35,
        _TAILS,
        span=21,
    ),
    _LOG(
        "gain_loss_asymmetry",
        MARGINS,
        "worst 5-bar falls against best rises",
        _own(statistics.loss_to_gain),
        0.15,
        _SIGNS,
        span=5,
    ),
    _LOG(
        "drawdowns",
        MARGINS,
        "mean drawdown over 63 bars",
        _own(statistics.drawdown),
        0.2,
        _SCALE,
        span=statistics.DRAWDOWN_BARS,
        in_units=True,
    ),
    Fact(
        "autocorrelation",
        TIME,
        "autocorrelation of moves",
        _own(statistics.autocorrelation),
        0.06,
        "Look for stale, smoothed or periodic values. garch models no short trends.",
        span=5,
    ),
    _clustering("volatility_clustering", 1, 10, 0.25),
    _clustering("long_memory", 21, 63, 0.45),
    Fact(
        "leverage",
        TIME,
        "correlation of a move with the size of the next 10",
        _own(statistics.leverage),
        0.03,
        _SIGNS,
        span=10,
    ),
    Fact(
        "zumbach", TIME, "coarse-fine asymmetry", _own(statistics.zumbach), 0.06, _MEMORY, span=10
    ),
    Fact(
        "volume_and_volatility",
        TIME,
        "correlation of volume with move size",
        _own(statistics.volume_with_size),
        0.12,
        "Check the history's volume for gaps or changes of unit.",
        scope=Scope.VOLUME,
        span=21,
    ),
    _pairs("correlation", "correlation", statistics.correlations, 0.1),
    Fact(
        "correlation_spectrum",
        ACROSS,
        "variance share of a leading component",
        _own(statistics.spectrum),
        0.07,
        _JOINT,
        scope=Scope.PANEL,
    ),
    _pairs("joint_volatility", "correlation of move sizes", statistics.size_correlations, 0.12),
    _pairs("joint_crashes", "correlation of worst days", statistics.crash_correlations, 0.15),
    _LOG(
        "portfolio_tails",
        ACROSS,
        "mean of the worst 2.5% of moves, in standard deviations",
        _own(statistics.shortfall, -1),
        0.2,
        _JOINT,
        scope=Scope.PORTFOLIO,
    ),
)
