"""Catches mistyped dates, which sorting would turn into wild moves.

Rows may come in any order. A date is wrong only where the values show that its row belongs where it
stands in the file, and not where its date would put it.
"""

import numpy as np

from fingen.tasks.ingest.series import Series
from fingen_models.data.arrays import Array
from fingen_models.errors import InputError, when

_FAR = 10  # usual waits between bars
_ROUGHER = 1.3


def check_sequence(series: Series) -> None:
    times = series.times
    if times is None or times.is_monotonic_increasing or times.is_monotonic_decreasing:
        return
    kept = np.isfinite(series.fields["close"]) & ~times.duplicated()
    times, values = times[kept], series.fields["close"][kept]
    if len(values) > 2 * _FAR and (row := _stray_row(times.asi8, values)) is not None:
        stray, before = when(times[row]), when(times[row - 1])
        raise InputError(
            f"{series.asset} has {stray} straight after {before}, yet its values run on as if "
            "the rows were in order: correct the dates (a spreadsheet may have swapped days and "
            "months), or sort the file by date if they are right."
        )


def _stray_row(stamps: Array, values: Array) -> int | None:
    order, waits = np.argsort(stamps), np.diff(stamps)
    far = np.abs(waits) > _FAR * np.median(np.diff(stamps[order]))
    as_filed, as_dated = np.abs(np.diff(values)), np.abs(np.diff(values[order]))
    if far.any() and as_dated.sum() > _ROUGHER * as_filed.sum():
        return int(far.argmax()) + 1
    # One row that leaps away and back, among rows that are otherwise in order.
    leaps = np.flatnonzero(far[:-1] & far[1:] & (np.sign(waits[:-1]) != np.sign(waits[1:]))) + 1
    if far.mean() > 0.1:
        return None
    place = np.argsort(order)
    for row in leaps:
        beside_date = as_dated[max(place[row] - 1, 0) : place[row] + 1].min()
        if beside_date > 2 * as_filed[row - 1 : row + 1].max():
            return int(row)
    return None
