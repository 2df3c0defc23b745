"""What an analysis may be asked for. It is light, so that a job file is checked at once."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Real

from fingen_models.errors import InputError
from fingen_models.sampling.request import MAX_PATHS, NAMED_DRIFTS
from fingen_models.sampling.settings import check_whole

PATHS = 10_000
DRAWS = 1999  # with the outcome they make 2,000, so the usual quantiles fall on a draw
RISK_HORIZONS = (1, 10, 21)
FORECAST_HORIZONS = (1, 5, 21)
CONFIDENCE = (0.99, 0.975)
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
BASIS_POINTS = {"percent": 0.01, "fraction": 0.0001, "bp": 1.0}  # one, in each unit of a level

MAX_HORIZON = 100_000
MIN_DRAWS, MAX_DRAWS = 9, 100_000
MOST_ITEMS = 100


def check_horizons(horizons: int | Iterable[int]) -> tuple[int, ...]:
    """In rising order."""
    given = _several("horizons", horizons)
    for horizon in given:
        check_whole("horizon", horizon, 1, MAX_HORIZON)
    return tuple(sorted({int(horizon) for horizon in given}))


def check_confidence(levels: float | Iterable[float]) -> tuple[float, ...]:
    return _shares("confidence", levels, 0.5, "0.99 for 99%")


def check_quantiles(levels: float | Iterable[float]) -> tuple[float, ...]:
    return tuple(sorted(_shares("quantile", levels, 0, "0.05 for 5%")))


def check_tail(what: str, count: int, levels: Iterable[float]) -> None:
    """At least one of `count` paths must lie beyond the VaR."""
    highest = max(levels)
    check_whole(f"number of {what}", count, 1, MAX_PATHS)
    if (count + 1) * (1 - highest) < 1 - 1e-9:
        raise InputError(
            f"{count:,} {what} are too few for a confidence of {highest}: give at least "
            f"{round(1 / (1 - highest)):,}, or a lower confidence."
        )


def check_walk(draws: int, drift: object) -> None:
    check_whole("number of draws", draws, MIN_DRAWS, MAX_DRAWS)
    if drift not in NAMED_DRIFTS:
        raise InputError(f'The backtest drift is {drift!r}: give "zero" or "historical".')


def _shares(what: str, levels: object, least: float, example: str) -> tuple[float, ...]:
    given = _several(f"{what} levels", levels)
    for level in given:
        if not (isinstance(level, Real) and least < float(level) < 1):
            raise InputError(
                f"The {what} is {level!r}: give a share between {least} and 1, such as {example}."
            )
    return tuple(dict.fromkeys(map(float, given)))


def _several(what: str, values: object) -> list:
    given = (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )
    if not 0 < len(given) <= MOST_ITEMS:
        raise InputError(f"There are {len(given)} {what}: give from 1 to {MOST_ITEMS}.")
    return given
