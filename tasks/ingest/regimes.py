"""The user's own column of regime labels, which is kept apart from the assets."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from fingen.tasks.ingest.aliases import MISSING, folded
from fingen.tasks.ingest.table import Table
from fingen_models.data.arrays import Array
from fingen_models.data.labels import MAX_LABELS
from fingen_models.errors import InputError, listed, unknown, when

# Words that stand for no price, but may well name a regime.
_UNKNOWN = MISSING - {"none", "closed", "holiday", "bank holiday"}
_WHOLE = re.compile(r"^(-?\d+)[.,]0+$")  # a column of integers with gaps is saved as floats


class Regimes:
    """Gathers the labels from each of a source's tables that has the column."""

    def __init__(self, column: str | None) -> None:
        self._column = column
        self._headings: dict[str, None] = {}
        self._parts: list[tuple[Collection[str], pd.Series]] = []

    def take(self, table: Table) -> tuple[Table, pd.Categorical | None]:
        """The table with that column blank, so that the others keep their numbers, and its text."""
        if self._column is None or (place := self._place(table, self._column)) is None:
            return table, None
        heading = [[*row[:place], "", *row[place + 1 :]] for row in table.heading]
        columns = list(table.columns)
        cells, columns[place] = columns[place], pa.nulls(len(table.lines), pa.string())
        return replace(table, heading=heading, columns=columns), _texts(cells)

    def _place(self, table: Table, column: str) -> int | None:
        """By its name in any row of the heading or, failing that, by its number from 1."""
        for row in reversed(table.heading):
            self._headings |= dict.fromkeys(filter(None, row))
            places = [place for place, cell in enumerate(row) if folded(cell) == folded(column)]
            if len(places) > 1:
                raise InputError(f"More than one column is named {column}: rename or drop one.")
            if places:
                return places[0]
        numbers = map(str, range(1, len(table.columns) + 1))
        return int(column) - 1 if column in numbers else None

    def add(
        self, texts: pd.Categorical, times: pd.DatetimeIndex | None, assets: Collection[str]
    ) -> None:
        """`assets` are those whose rows these labels stood on."""
        self._parts.append((assets, pd.Series(texts, times).dropna()))

    def on(self, index: pd.Index, assets: Collection[str]) -> Array | None:
        """Each row's label, or "". These assets' own count if they have any, and else anyone's."""
        if self._column is None:
            return None
        if not self._parts:
            raise self._absent(self._column)
        chosen = set(assets)
        own = [part for its, part in self._parts if len(part) and not chosen.isdisjoint(its)]
        labels = _within(own or [part for _, part in self._parts], index)
        if labels.empty:
            raise InputError(
                f"The column {self._column} has no label on any row in use: fill it in, at the "
                "same times as the values, or leave out labels."
            )
        labels = self._one_for_each_time(_one_spelling(labels))
        return labels.reindex(index).fillna("").to_numpy(str)

    def _absent(self, column: str) -> InputError:
        if self._headings:
            return unknown("column of labels", column, self._headings)
        return InputError(
            f"The source has no header to find {column!r} in: give the column's number, "
            'as in labels = "3".'
        )

    def _one_for_each_time(self, labels: pd.Series) -> pd.Series:
        if (count := labels.nunique()) > MAX_LABELS:
            raise InputError(
                f"The column {self._column} has {count:,} different labels: group them into up "
                f"to {MAX_LABELS}, or name another column."
            )
        if labels.index.has_duplicates:
            first = labels.index[labels.index.duplicated()].min()
            raise InputError(
                f"The column {self._column} has several labels at {when(first)} "
                f"({listed(sorted(labels[first]))}), and a regime is the whole market's: "
                "give each time one, or select assets that agree."
            )
        return labels


def _texts(cells: pa.Array) -> pd.Categorical:
    encoded = cells.cast(pa.string()).fill_null("").dictionary_encode()
    spellings = (" ".join(cell.split()) for cell in encoded.dictionary.to_pylist())
    texts = [None if text.lower() in _UNKNOWN else _WHOLE.sub(r"\1", text) for text in spellings]
    return pd.Categorical(texts).take(encoded.indices.to_numpy())


def _within(parts: Iterable[pd.Series], index: pd.Index) -> pd.Series:
    """The different labels at each of these times, in whichever zone they were written."""
    times, found = index.unique(), [pd.DataFrame({"row": np.empty(0, int), "label": ""})]
    for part in parts:
        rows = times.get_indexer(part.index)
        pairs = pd.DataFrame({"row": rows, "label": part.array})[rows >= 0]
        found.append(pairs.drop_duplicates().astype({"label": "str"}))
    pairs = pd.concat(found).drop_duplicates()
    return pairs["label"].set_axis(times[pairs["row"].to_numpy()])


def _one_spelling(labels: pd.Series) -> pd.Series:
    """Bull and bull are one label, in whichever spelling is commoner."""
    spellings = labels.value_counts().sort_index().sort_values(kind="stable").index
    usual = {folded(spelling): spelling for spelling in spellings}
    respelt = labels.map({spelling: usual[folded(spelling)] for spelling in spellings})
    return respelt[~pd.MultiIndex.from_arrays([respelt.index, respelt]).duplicated()]
