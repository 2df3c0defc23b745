"""Puts series from any number of tables side by side, on one axis of time."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from fingen.tasks.ingest.limits import check_limit
from fingen.tasks.ingest.notes import Note
from fingen.tasks.ingest.sequence import check_sequence
from fingen.tasks.ingest.series import Series
from fingen_models.data.arrays import Array
from fingen_models.data.history import FIELDS
from fingen_models.errors import InputError, counted, when


def one_per_asset(found: list[Series]) -> list[Series]:
    """Joins the parts of an asset that came in several files, and drops fields with no values."""
    parts = defaultdict(list)
    for series in _on_one_clock(found):
        check_sequence(series)
        parts[series.asset].append(series)
    check_limit("assets", len(parts))
    return [_without_empty_fields(_joined(group)) for group in parts.values()]


def _on_one_clock(found: list[Series]) -> list[Series]:
    clocks = {None if s.times is None else s.times.tz is not None: s.asset for s in found}
    if len(clocks) > 1:
        first, second, *_ = clocks.values()
        raise InputError(
            f"{first} and {second} cannot be lined up, as only one has dates or a time zone: "
            "give both, or set timezone."
        )
    if len({str(series.times.tz) for series in found if series.times is not None}) < 2:
        return found
    return [replace(s, times=s.times.tz_convert("UTC")) for s in found if s.times is not None]


def _joined(parts: list[Series]) -> Series:
    if len(parts) == 1:
        return parts[0]
    if parts[0].times is None:
        raise InputError(f"{parts[0].asset} comes twice and has no dates to join on: keep one.")
    frame = pd.concat([pd.DataFrame(part.fields, index=part.times) for part in parts])
    fields = {name: frame[name].to_numpy() for name in frame}
    return replace(parts[0], times=frame.index, fields=fields)


def _without_empty_fields(series: Series) -> Series:
    """Vendors write zeros for a field that they lack, such as the volume of a currency."""
    kept = {n: v for n, v in series.fields.items() if n == "close" or np.nan_to_num(v).any()}
    return replace(series, fields=kept)


def side_by_side(found: list[Series], notes: list[Note]) -> pd.DataFrame:
    """A frame of (field, asset) columns. A row that contradicts another follows it at its time."""
    # The columns of a wide table share one index, whose rows are looked up once.
    indexes = {id(series.times): series.times for series in found if series.times is not None}
    axis = _axis(found, list(indexes.values()))
    keys = [(field, series.asset) for field in FIELDS for series in found if field in series.fields]
    check_limit("values", len(axis) * len(keys))
    places = {key: axis.get_indexer(times) for key, times in indexes.items()}
    values = np.full((len(keys), len(axis)), np.nan)
    columns = dict(zip(keys, values, strict=True))
    conflicts = []
    for series in found:
        rows = places.get(id(series.times), slice(len(series.fields["close"])))
        if series.times is not None and series.times.has_duplicates:
            first, contrary = _sort_out_repeats(series, rows, notes)
            conflicts += [_frame(series.rows(contrary))] * bool(len(contrary))
            rows, series = rows[first], series.rows(first)
        for name, field in series.fields.items():
            columns[name, series.asset][rows] = field
    frame = pd.DataFrame(values.T, axis, pd.MultiIndex.from_tuples(keys), copy=False)
    if not conflicts:
        return frame
    return pd.concat([frame, pd.concat(conflicts, axis=1, sort=True)]).sort_index(kind="stable")


def _frame(series: Series) -> pd.DataFrame:
    columns = {(name, series.asset): field for name, field in series.fields.items()}
    return pd.DataFrame(columns, series.times)


def _axis(found: list[Series], dated: list[pd.DatetimeIndex]) -> pd.Index:
    if not dated:
        return pd.RangeIndex(max(len(series.fields["close"]) for series in found))
    return dated[0].append(dated[1:]).unique().sort_values().rename(None)


def _sort_out_repeats(series: Series, rows: Array, notes: list[Note]) -> tuple[Array, Array]:
    """The first row at each time, and one more where some row disagrees. Copies are dropped."""
    bars = pd.DataFrame({"row": rows, **series.fields}).dropna(subset="close")
    copies = bars.duplicated()
    if copies.any() and series.times is not None:
        first = when(series.times[copies.idxmax()])
        count = counted(copies.sum(), "repeated row")
        message = f"{series.asset} has {count}, first at {first}: dropped."
        notes.append(Note(kind="duplicate", message=message, asset=series.asset, date=first))
    turn = bars[~copies].groupby("row").cumcount()
    return turn.index[turn == 0].to_numpy(), turn.index[turn == 1].to_numpy()
