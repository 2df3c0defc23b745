"""The yearly rate at which each asset is expected to grow, from a drift or from a measure."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from fingen_models.data.history import History
from fingen_models.data.kinds import Kind
from fingen_models.errors import InputError, listed, unknown
from fingen_models.sampling.measure import RiskNeutral
from fingen_models.sampling.request import Request


def drift_of(request: Request, history: History) -> str | dict[str, float]:
    """A named drift, or rates by asset, compounded once a year."""
    if (measure := request.measure) is None:
        drift = request.settled_drift
        return drift if isinstance(drift, str) else _by_asset(drift, history, "drift")
    if history.is_kind(Kind.LEVEL).all():
        raise InputError(
            "Every asset is a level, and only prices are martingales: give no measure."
        )
    rates = _by_asset(measure.rate, history, "drift")
    paid = _by_asset(measure.dividends, history, "dividends")
    paid |= dict.fromkeys(_adjusted(measure, history), 0.0)
    return {asset: float(np.expm1(rate - paid.get(asset, 0))) for asset, rate in rates.items()}


def measure_remarks(measure: RiskNeutral | None, history: History) -> list[str]:
    """Where paths under a measure may not be what their reader expects."""
    if measure is None:
        return []
    remarks, dividends = [], _by_asset(measure.dividends, history, "dividends")
    if held := [asset for asset in _adjusted(measure, history) if dividends.get(asset)]:
        remarks.append(
            f"The prices of {listed(held)} include dividends, so they grow at the whole rate. "
            "For quoted prices, which pay them out, set adjusted to false: in a job file's "
            "[risk_neutral], or in RiskNeutral."
        )
    if levels := np.compress(history.is_kind(Kind.LEVEL), history.assets).tolist():
        remarks.append(f"Levels are not traded, and keep their real-world paths: {listed(levels)}.")
    return remarks


def _adjusted(measure: RiskNeutral, history: History) -> tuple[str, ...]:
    return {None: history.adjusted, True: history.assets, False: ()}[measure.adjusted]


def _by_asset(given: float | Mapping[str, float], history: History, what: str) -> dict[str, float]:
    growing = np.compress(~history.is_kind(Kind.LEVEL), history.assets).tolist()
    if not growing and given:
        raise InputError(f"Every asset is a level, which reverts and has no {what}: give no rate.")
    rates = dict(given) if isinstance(given, Mapping) else dict.fromkeys(growing, given)
    for asset in rates:
        if asset not in history.assets:
            raise unknown("asset", asset, history.assets)
        if asset not in growing:
            raise InputError(f"{asset} is a level, which reverts and has no {what}: leave it out.")
    return {asset: float(rate) for asset, rate in rates.items()}
