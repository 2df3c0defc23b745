"""Tells rows of data from the blank rows, remarks, totals and further tables among them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fingen.tasks.ingest.cells import VALUES, Holds, holds
from fingen.tasks.ingest.notes import Note
from fingen_models.data.arrays import Array
from fingen_models.errors import counted

# What a row is shows in its first few cells.
LEADING_COLUMNS = 12


def data_rows(
    cells: pa.Table, anchor: int, heading: list[list[str]], lines: Array, name: str
) -> tuple[Array, tuple[Note, ...]]:
    """Which rows to keep, and notes on the rest."""
    anchors = cells[anchor].combine_chunks().dictionary_encode(null_encoding="encode")
    odd = np.flatnonzero(~_is_value(anchors.dictionary)[anchors.indices.to_numpy()])
    keep = np.ones(len(cells), bool)
    keep[odd] = False
    last = np.flatnonzero(keep).max(initial=0)
    known = [[label.lower() for label in row[:LEADING_COLUMNS]] for row in heading]
    remarks: list[int] = []
    notes = []
    for place, row in _filled(cells, odd):
        contents = [holds(cell) for cell in row]
        if Holds.NUMBER in contents and (place < last or not _is_label(row[anchor])):
            keep[place] = True  # whatever its date, so that a bad one is reported
        elif Holds.TEXT not in contents:
            keep[place] = True
        elif place < last and _starts_table(row, anchor, known, place, remarks):
            keep[place:] = False
            message = (
                f"Only the first table in {name} was read: another starts on line {lines[place]}."
            )
            notes.append(Note(kind="further_table", message=message))
            break
        elif row not in known:
            remarks.append(place)
    if remarks:
        message = (
            f"In {name}, {counted(len(remarks), 'row')} of text or totals, "
            f"first on line {lines[remarks[0]]}, went unread."
        )
        notes.insert(0, Note(kind="skipped_rows", message=message))
    return keep, tuple(notes)


def _is_value(cells: pa.Array) -> Array:
    """Cells with words are judged one for each pattern, as dates with months' names are many."""
    values = pc.match_substring_regex(cells, r"\d").fill_null(False).to_numpy(zero_copy_only=False)
    wordy = np.flatnonzero(
        values
        & pc.match_substring_regex(cells, r"\pL\pL").fill_null(False).to_numpy(zero_copy_only=False)
    )
    patterns = pc.replace_substring_regex(cells.take(wordy), r"\d+", "0").dictionary_encode()
    _, firsts, which = np.unique(patterns.indices, return_index=True, return_inverse=True)
    verdicts = [holds(cell) in VALUES for cell in cells.take(wordy[firsts]).to_pylist()]
    values[wordy] = np.array(verdicts, bool)[which]
    return values


def _filled(cells: pa.Table, places: Array) -> list[tuple[int, list[str]]]:
    """The leading cells of each of these rows that is not empty."""
    if len(places) == 0:
        return []
    rows = cells.take(places)
    filled = np.any([column.is_valid().to_numpy() for column in rows.columns], axis=0)
    leading = [column.filter(filled).fill_null("") for column in rows.columns[:LEADING_COLUMNS]]
    texts = zip(*(column.to_pylist() for column in leading), strict=True)
    return [
        (place, [" ".join(cell.lower().split()) for cell in row])
        for place, row in zip(places[filled], texts, strict=True)
    ]


def _is_label(cell: str) -> bool:
    return holds(cell) is Holds.TEXT and not cell[:2].isdecimal()


def _starts_table(
    row: list[str], anchor: int, known: list[list[str]], place: int, remarks: list[int]
) -> bool:
    """A header starts a table if it is new, or if a new title stands just above it."""
    labels = [
        cell for column, cell in enumerate(row) if column != anchor and holds(cell) is Holds.TEXT
    ]
    is_header = len(set(labels)) >= max(1, 0.75 * (len(row) - 1)) and not row[0].startswith("#")
    titled = bool(remarks) and place - remarks[-1] <= 2
    return is_header and (titled or row not in known)
