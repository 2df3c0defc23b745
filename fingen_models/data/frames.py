"""Turns a DataFrame into a History, refusing what no generator could learn from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import TypeAlias

import numpy as np
import pandas as pd

from fingen_models.data.adjustment import adjusted, holds_dividends
from fingen_models.data.arrays import Array
from fingen_models.data.calendar import Calendar
from fingen_models.data.history import FIELDS, History, require
from fingen_models.data.inference import infer_kinds
from fingen_models.data.kinds import Kind
from fingen_models.data.labels import Labels, split_labels
from fingen_models.errors import InputError, listed, unknown

Data: TypeAlias = History | pd.DataFrame | pd.Series | np.ndarray
ADJUSTED = "adj close"
YYYYMMDD = (1700_01_01, 2200_12_31)
LONE_ASSET = "price"  # the name for bars that come without one


def to_history(
    data: Data,
    kinds: Mapping[str, Kind | str] | None = None,
    calendar: str | None = None,
    only: Sequence[str] | None = None,
    labels: Labels | None = None,
) -> History:
    """A history from a frame whose columns are assets, a bar's fields, or both on two levels.

    A frame with a plain index has no dates. Kinds that are not given are inferred.
    `only` selects assets. `labels` gives each bar's regime: a column's name, or a Series.
    """
    if isinstance(data, History):
        if labels is not None:
            raise InputError("A History carries its own labels: give them to to_history.")
        return data
    if not isinstance(data, pd.DataFrame | pd.Series | np.ndarray) or data.ndim not in (1, 2):
        raise InputError("Expected a table of history: pass a DataFrame of dates by assets.")
    frame = pd.DataFrame(data)
    if frame.empty:
        raise InputError("The history is empty: pass a table with a row per date.")
    texts = None
    if labels is not None:
        frame, texts = split_labels(frame, labels)
        texts = texts[time_order(frame).to_numpy()]
    frame = _in_time_order(frame)
    tables = _tables(frame)
    assets = tuple(tables["close" if "close" in tables else ADJUSTED].columns)
    if only is not None:
        require(only, assets)
        assets = tuple(only)
    fields = _fields(tables, assets)
    times = frame.index if isinstance(frame.index, pd.DatetimeIndex) else None
    schedule = Calendar(times, calendar)
    settled = _kinds(fields["close"], assets, kinds or {}, schedule)
    history = History(fields, assets, settled, schedule, texts, _with_dividends(tables, assets))
    _check_range(history)
    return history.without_empty_rows()


def time_order(frame: pd.DataFrame) -> pd.Series:
    """Each row's place in `frame`, oldest first, indexed by time where there are dates."""
    stamps = frame.select_dtypes(["datetime", "datetimetz"])
    rows = stamps.set_axis(range(stamps.shape[1]), axis=1).assign(place=range(len(frame)))
    return _in_time_order(rows)["place"]


def _in_time_order(frame: pd.DataFrame) -> pd.DataFrame:
    stamps = frame.select_dtypes(["datetime", "datetimetz"]).columns
    if len(stamps) == 1 and not isinstance(frame.index, pd.DatetimeIndex):
        frame = frame.set_index(stamps[0])
    if pd.api.types.is_numeric_dtype(frame.index):
        if (
            frame.index.dtype.kind not in "iu"
            or not frame.index.to_series().between(*YYYYMMDD).all()
        ):
            return frame
        frame = frame.set_axis(frame.index.astype(str))
    frame = frame.set_axis(_times(frame.index))
    if frame.index.hasnans:
        raise InputError("Some rows have no date: give each a date, or remove them.")
    if frame.index.has_duplicates:
        first = frame.index[frame.index.duplicated()][0]
        raise InputError(f"The date {first} appears more than once: keep one row for each date.")
    return frame.sort_index()


def _times(index: pd.Index) -> pd.DatetimeIndex:
    if isinstance(index, pd.PeriodIndex):
        return index.to_timestamp()
    try:
        return pd.DatetimeIndex(pd.to_datetime(index, format="ISO8601"), freq=None)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The index holds {index[0]!r}, which is not an ISO date: "
            "convert it with pandas.to_datetime."
        ) from error


def _tables(frame: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A table of times by assets for each field."""
    for level in range(frame.columns.nlevels):
        labels = frame.columns.get_level_values(level).astype(str).str.lower()
        labels = labels.str.replace(r"^adj\w*?[\W_]*close$", ADJUSTED, regex=True)
        if labels.isin(["close", ADJUSTED]).any() and (
            len(labels) > 1 or frame.columns.nlevels > 1
        ):
            return _by_field(frame, level, labels)
    if frame.columns.nlevels > 1:
        raise InputError(
            "Columns with several levels must be (field, asset), with the field close."
        )
    return {"close": _named(frame)}


def _by_field(frame: pd.DataFrame, level: int, labels: pd.Index) -> dict[str, pd.DataFrame]:
    known = (*FIELDS, ADJUSTED)
    if frame.columns.nlevels > 2 or not labels.isin(known).all():
        raise InputError(
            f"The table looks like bars, but has columns beyond {listed(known)}: "
            "select those, by asset if there are several."
        )
    single = frame.columns.nlevels == 1
    assets = [LONE_ASSET] * len(labels) if single else frame.columns.get_level_values(1 - level)
    named = frame.set_axis(assets, axis=1)
    return {field: _named(named.loc[:, labels == field]) for field in known if field in labels}


def _fields(tables: Mapping[str, pd.DataFrame], assets: tuple[str, ...]) -> dict[str, Array]:
    fields = {name: _numbers(table.reindex(columns=assets)) for name, table in tables.items()}
    if (close := fields.pop(ADJUSTED, None)) is None:
        return fields
    quoted = fields.get("close", close)
    return adjusted(fields, quoted, np.where(np.isnan(close).all(0), quoted, close))


def _with_dividends(tables: Mapping[str, pd.DataFrame], assets: tuple[str, ...]) -> tuple[str, ...]:
    if ADJUSTED not in tables:
        return ()
    restated = tables[ADJUSTED]
    both = (restated, tables.get("close", restated.iloc[:, :0]))
    columns = (_numbers(table.reindex(columns=assets)).T for table in both)
    return tuple(compress(assets, map(holds_dividends, *columns)))


def _named(table: pd.DataFrame) -> pd.DataFrame:
    names = [str(name) for name in table.columns]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"More than one column is named {listed(repeated)}: rename or drop one.")
    return table.set_axis(names, axis=1)


def _numbers(table: pd.DataFrame) -> Array:
    if text := [name for name, dtype in table.dtypes.items() if dtype.kind not in "fiu"]:
        raise InputError(
            f"The column {listed(text)} is not numeric: convert it, drop it, "
            "or make it the index if it holds the dates."
        )
    return np.array(table.to_numpy(dtype=float, na_value=np.nan), order="C")


def _kinds(
    values: Array, assets: tuple[str, ...], given: Mapping[str, Kind | str], calendar: Calendar
) -> tuple[Kind, ...]:
    for asset, kind in given.items():
        if asset not in assets:
            raise unknown("asset", asset, assets)
        if kind not in tuple(Kind):
            raise unknown("kind", kind, Kind)
    if len(given) == len(assets):
        return tuple(Kind(given[asset]) for asset in assets)
    inferred = infer_kinds(
        values, assets, None if calendar.times is None else calendar.bars_per_year
    )
    return tuple(Kind(given.get(a, kind)) for a, kind in zip(assets, inferred, strict=True))


def _check_range(history: History) -> None:
    floors = np.array([kind.floor for kind in history.kinds])
    bad = np.isinf(history.values) | (history.values <= floors)
    if bad.any():
        row, column = np.argwhere(bad)[0]
        raise InputError(
            f"{history.assets[column]} is {history.values[row, column]:g} at "
            f"{history.label(row)}, which no {history.kinds[column]} can be: "
            "correct the value, or declare another kind for the asset."
        )
