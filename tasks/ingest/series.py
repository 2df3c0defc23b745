"""Takes each asset's values out of a table, wide or long."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from fingen.tasks.ingest.aliases import BAR, CLOSING, INDEX_LABELS, MISSING, words
from fingen.tasks.ingest.cells import Holds
from fingen.tasks.ingest.columns import Column, describe_columns
from fingen.tasks.ingest.grid import NoTableError
from fingen.tasks.ingest.layout import Layout, lay_out, lay_out_unlabelled
from fingen.tasks.ingest.limits import check_limit
from fingen.tasks.ingest.naming import asset_codes, asset_column
from fingen.tasks.ingest.notes import Note
from fingen.tasks.ingest.numbers import is_text, parse_numbers, sentinels
from fingen.tasks.ingest.regimes import Regimes
from fingen.tasks.ingest.table import Table
from fingen.tasks.ingest.timing import read_times, time_columns
from fingen.tasks.job.source import Source
from fingen_models.data.adjustment import adjusted, holds_dividends
from fingen_models.data.arrays import Array
from fingen_models.errors import InputError, counted, listed

_ALL = slice(None)


@dataclass(frozen=True)
class Series:
    """An asset's rows in the source's order. `hint` is the text that may tell its kind."""

    asset: str
    times: pd.DatetimeIndex | None
    fields: dict[str, Array]
    hint: str
    adjusted: bool = False

    def rows(self, rows: Array) -> "Series":
        times = None if self.times is None else self.times[rows]
        return replace(self, times=times, fields={n: v[rows] for n, v in self.fields.items()})

    def dated(self) -> "Series":
        """Without the rows that have no time."""
        undated = self.times is not None and self.times.hasnans
        return self.rows(pd.notna(self.times)) if undated else self


def series_in(table: Table, source: Source, notes: list[Note], regimes: Regimes) -> list[Series]:
    """The table's series. What was skipped or assumed goes to `notes`, and labels to `regimes`."""
    notes += table.notes
    marks = MISSING | {mark.strip().lower() for mark in source.missing}
    columns = describe_columns(table, source.columns, marks)
    if len(starts := _block_starts(columns)) > 1:
        blocks = (table.part(*span) for span in pairwise([*starts, len(columns)]))
        return [series for block in blocks for series in series_in(block, source, notes, regimes)]
    table, labels = regimes.take(table)
    if labels is not None:
        columns = describe_columns(table, source.columns, marks)
    return list(_Extraction(table, columns, marks, source, notes, regimes, labels).series())


def _block_starts(columns: list[Column]) -> list[int]:
    """Terminals export each asset beside its own column of dates, all under one label."""
    dates = [column for column in columns if column.contents is Holds.TIME]
    starts = [column.place for column in dates if words(column.label) == words(dates[0].label)]
    return (
        starts if all(right - left > 1 for left, right in pairwise([*starts, len(columns)])) else []
    )


@dataclass
class _Extraction:
    table: Table
    columns: list[Column]
    marks: frozenset[str]
    source: Source
    notes: list[Note]
    regimes: Regimes
    labels: pd.Categorical | None

    def series(self) -> Iterator[Series]:
        timing = time_columns(self.columns)
        rest = [column for column in self.columns if column not in timing]
        has_numbers = any(column.contents is Holds.NUMBER for column in rest)
        if not has_numbers and (self.labels is None or not timing):
            raise NoTableError
        times = read_times(timing, self.table.lines, self.marks, self.source) if timing else None
        if not has_numbers:  # a file of dates and labels, beside those of values
            self._keep_labels(times, [])
            return
        values = [column for column in rest if _holds_values(column)]
        naming = asset_column(rest, values, times)
        values = [column for column in values if column is not naming]
        layout, numbers = self._lay_out(values, is_long=naming is not None)
        self._note_unused(layout, [*timing, naming])
        if not naming:
            self._keep_labels(times, list(layout))
        for asset, roles in layout.items():
            series = self._series(asset, roles, numbers, times)
            self._check_dated(series)
            yield from map(Series.dated, self._split(series, naming) if naming else [series])

    def _keep_labels(
        self, times: pd.DatetimeIndex | None, assets: list[str], rows: Array | slice = _ALL
    ) -> None:
        if self.labels is not None:
            self.regimes.add(self.labels[rows], times, assets)

    def _lay_out(self, values: list[Column], is_long: bool) -> tuple[Layout, dict[Column, Array]]:
        if not values:
            raise NoTableError
        if any(column.label or column.role for column in values):
            layout = lay_out(self.table, values, is_long)
            return layout, self._parse([c for roles in layout.values() for c in roles.values()])
        numbers = self._parse(values)
        return lay_out_unlabelled(self.table.name, numbers, is_long), numbers

    def _parse(self, columns: list[Column]) -> dict[Column, Array]:
        cells = {column: column.cells for column in columns}
        return parse_numbers(cells, self.marks, self.source.decimal, self.table.usual_decimal)

    def _series(
        self,
        asset: str,
        roles: Mapping[str, Column],
        numbers: Mapping[Column, Array],
        times: pd.DatetimeIndex | None,
    ) -> Series:
        fields = {
            role: self._screened(asset, column, numbers[column]) for role, column in roles.items()
        }
        main = next(roles[role] for role in CLOSING if role in roles)
        # Some vendors head every close Price, even a bond's yield.
        above = [row[main.place] for row in self.table.heading if words(row[main.place]) != "price"]
        unit = "%" if any("%" in cell for cell in main.sample) else ""
        return Series(asset, times, _bar(fields), " ".join([*above, unit]), _is_adjusted(fields))

    def _screened(self, asset: str, column: Column, values: Array) -> Array:
        if is_text(column.cells) and (unreadable := np.isinf(values)).any():
            row = unreadable.argmax()
            message = (
                f"Line {self.table.lines[row]} of {self.table.name} has "
                f"{column.cells[row].as_py().strip()[:30]!r} in {column}."
            )
            self.notes.append(Note(kind="unreadable", message=message, asset=asset))
        if (marked := sentinels(values)) is None:
            return values
        message = (
            f"In {column}, {values[marked][0]:g} was taken as a mark for no value "
            f"({counted(marked.sum(), 'cell')})."
        )
        self.notes.append(Note(kind="missing_mark", message=message, asset=asset))
        return np.where(marked, np.nan, values)

    def _check_dated(self, series: Series) -> None:
        if series.times is None or not series.times.hasnans:
            return
        if (lost := series.times.isna() & np.isfinite(series.fields["close"])).any():
            raise InputError(
                f"Line {self.table.lines[lost.argmax()]} has values but no date: "
                "give it one, or remove it."
            )

    def _split(self, series: Series, naming: Column) -> Iterator[Series]:
        codes, assets = asset_codes(naming)
        if (lost := (codes < 0) & np.isfinite(series.fields["close"])).any():
            raise InputError(
                f"Line {self.table.lines[lost.argmax()]} has values but names no asset: "
                "give it one, or remove it."
            )
        check_limit("assets", len(assets))
        order = np.argsort(codes, kind="stable")
        groups = np.split(order, np.searchsorted(codes[order], np.arange(len(assets))))[1:]
        for asset, rows in zip(assets, groups, strict=True):
            own = replace(series.rows(rows), asset=asset)
            self._keep_labels(own.times, [asset], rows)
            yield own

    def _note_unused(self, layout: Layout, keys: list[Column | None]) -> None:
        used = {*keys, *(column for roles in layout.values() for column in roles.values())}
        for kind, ending, empty in (
            ("unused", "went unused", False),
            ("empty", "held no values", True),
        ):
            left = [
                c for c in self.columns if c not in used and (c.contents is Holds.NOTHING) is empty
            ]
            if names := dict.fromkeys(c.label or str(c) for c in left if c.label or not empty):
                message = f"{counted(len(names), 'column')} {ending}: {listed(names, most=40)}."
                self.notes.append(Note(kind=f"{kind}_columns", message=message))


def _holds_values(column: Column) -> bool:
    """Whether a column has numbers that are neither row numbers nor parts of a time."""
    if column.contents is not Holds.NUMBER or (column.role == "ignore" and column.rank < 0):
        return False
    if not all(cell.strip().removesuffix(".0").isdecimal() for cell in column.sample):
        return True
    if column.role in (*CLOSING, *BAR):
        return True
    first, last = float(column.sample[0]), float(column.sample[-1])
    counts_rows = abs(last - first) == len(column.cells) - 1 and min(first, last) <= 1
    is_index = column.place == 0 and (counts_rows or words(column.label) in INDEX_LABELS)
    return not (is_index or column.role == "time" or (counts_rows and column.role is not None))


def _bar(roles: dict[str, Array]) -> dict[str, Array]:
    """The fields of a bar, with the adjusted close, and the other prices in proportion to it."""
    stated = {**roles, "signed": np.abs(roles["signed"])} if "signed" in roles else roles
    quoted = next(
        stated[role] for role in ("close", "signed", "adjusted", "return") if role in stated
    )
    close = stated.get("adjusted", quoted)
    fields = {role: stated[role] for role in BAR if role in stated}
    with np.errstate(divide="ignore", invalid="ignore"):
        if "divisor" in stated and "adjusted" not in stated:
            close = quoted / np.where(stated["divisor"] > 0, stated["divisor"], np.nan)
    return {"close": close, **fields} if close is quoted else adjusted(fields, quoted, close)


def _is_adjusted(roles: dict[str, Array]) -> bool:
    restated, quoted = roles.get("adjusted"), roles.get("close")
    if restated is None or quoted is None:
        return restated is not None
    return holds_dividends(restated, quoted)
