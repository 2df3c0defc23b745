"""What a vendor has restated. Histories are compared in returns, so rescaling is no change."""

import numpy as np

from fingen.tasks.handoff import Revision
from fingen_models.data.arrays import Array
from fingen_models.data.history import History
from fingen_models.data.kinds import Kind, increments
from fingen_models.errors import when

NEGLIGIBLE = 0.01  # of a usual move
MOST_DATES = 20
MOST_DECIMALS = 8


def revisions(old: History, new: History) -> list[Revision]:
    """Each shared asset's changes, over the span that both histories cover. The largest first."""
    before, after = old.to_frame(), new.to_frame()
    first, last = max(before.index[0], after.index[0]), min(before.index[-1], after.index[-1])
    before, after = before.loc[first:last].align(after.loc[first:last], axis=0)
    found = []
    for asset, kind in zip(new.assets, new.kinds, strict=True):
        if asset in before:
            rows, size = _compare(before[asset].to_numpy(), after[asset].to_numpy(), kind)
            if len(rows):
                dates = [_label(bar) for bar in after.index[rows[-MOST_DATES:]]]
                found.append(Revision(asset=asset, bars=len(rows), dates=dates, size=size))
    return sorted(found, key=lambda revision: -revision.size)


def _compare(before: Array, after: Array, kind: Kind) -> tuple[Array, float]:
    """The revised rows, and the revisions' root mean square over that of the returns."""
    shared = np.flatnonzero(~np.isnan(before + after))
    lone = np.flatnonzero(np.isnan(before) != np.isnan(after))
    if len(shared) < 3:
        return lone, 1.0
    old, new = (increments(values[shared, None], [kind])[:, 0] for values in (before, after))
    usual = max(old.std(), new.std()) or 1.0
    rounding = _rounding(before[shared]) + _rounding(after[shared]) if kind is Kind.PRICE else 0
    revised = np.abs(new - old) > np.clip(rounding, NEGLIGIBLE * usual, usual)
    # A bar that came or went weighs as much as a usual move.
    weight = np.sum(((new - old)[revised] / usual) ** 2) + len(lone)
    return np.union1d(shared[1:][revised], lone), float(np.sqrt(weight / len(old)))


def _rounding(prices: Array) -> Array:
    """The most that each return can owe to the prices' last decimal, which rescaling redraws."""
    decimals = next(
        (d for d in range(MOST_DECIMALS) if np.allclose(prices.round(d), prices, 1e-12, 0)),
        MOST_DECIMALS,
    )
    error = 0.5 * 10.0**-decimals / prices
    return error[1:] + error[:-1]


def _label(bar: object) -> str:
    if isinstance(bar, int | np.integer):
        return f"row {bar + 1}"
    return when(bar)
