"""Finds where the table starts in rows of text, and parses it from there."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from io import StringIO
from itertools import chain, islice, zip_longest

import numpy as np
import pyarrow as pa

from fingen.tasks.ingest.aliases import ranked_role
from fingen.tasks.ingest.cells import VALUES, Holds, holds
from fingen.tasks.ingest.delimited import HEAD_ROWS, as_label, text_columns, usual_decimal
from fingen.tasks.ingest.limits import check_limit
from fingen.tasks.ingest.notes import Note
from fingen.tasks.ingest.remarks import LEADING_COLUMNS, data_rows
from fingen.tasks.ingest.table import Table
from fingen_models.errors import InputError, counted

Row = Sequence[str]


class NoTableError(InputError):
    def __init__(self, message: str = "") -> None:
        usual = "It holds no table of numbers: give one row per date, with its values."
        super().__init__(message or usual)


@dataclass(frozen=True)
class Outline:
    """The rows above the data, and the `anchor` column, whose values mark the rows of data."""

    above: Sequence[Row]
    anchor: int
    width: int


def outline(head: Sequence[Row]) -> Outline:
    weights = {Holds.TIME: 2, Holds.NUMBER: 1}
    scores = np.zeros(LEADING_COLUMNS)
    filled = [row for row in head if any(row)]
    for row in filled[:: 1 + len(filled) // 50]:
        scores[: len(row)] += [weights.get(holds(cell), 0) for cell in row[:LEADING_COLUMNS]]
    # The leftmost of the fullest, since numbers in the heading add a little to the others.
    anchor = int(np.argmax(scores >= 0.75 * scores.max()))
    starts = (n for n in range(len(head)) if _starts_data(head[n : n + 2], anchor))
    if (start := next(starts, None)) is None:
        raise NoTableError
    while start and _lacks_only_anchor(head[:start], anchor):
        start -= 1
    width = max(len(row) for row in head[start : start + 20])
    check_limit("columns", width)
    return Outline(head[:start], anchor, width)


def _starts_data(rows: Sequence[Row], anchor: int) -> bool:
    first = [cell.strip() for cell in rows[0]]
    if len(first) <= anchor or first == [str(place) for place in range(len(first))]:
        return False  # 0, 1, 2 are the labels that pandas gives to unnamed columns
    # A mistyped date starts the data too, to be reported and not taken for a title.
    if holds(first[anchor]) not in VALUES and not first[anchor][:2].isdecimal():
        return False
    if any(holds(cell) is Holds.NUMBER for cell in first[:anchor] + first[anchor + 1 :]):
        return True
    below = [holds(cell) for cell in rows[-1][anchor : anchor + 1]]
    return holds(first[anchor]) in VALUES and below == [holds(first[anchor])]


def _lacks_only_anchor(above: Sequence[Row], anchor: int) -> bool:
    """Whether the last of these rows is data after all: decimals, with no label, below a header."""
    *higher, row = above
    lead = row[anchor] if anchor < len(row) else ""
    others = [cell for place, cell in enumerate(row) if place != anchor]
    return (
        (holds(lead) is Holds.NOTHING or any(map(str.isdecimal, lead)))
        and all(holds(cell) is not Holds.TEXT for cell in others)
        and any(holds(cell) is Holds.NUMBER and not cell.strip().isdecimal() for cell in others)
        and (bool(lead.strip()) or any(_filled_length(header) > 1 for header in higher))
    )


def table_from_rows(rows: Iterable[Row], name: str, delimiter: str = ",") -> Table:
    """Evens out the rows' lengths, which is slower than `table_from_csv` but takes any rows."""
    rest = iter(rows)
    head = list(islice(rest, HEAD_ROWS))
    if (across := row_of_dates(head)) is not None:
        rest = _transposed(chain(head[across:], rest))
        head = list(islice(rest, HEAD_ROWS))
    found = outline(head)
    found = replace(found, width=max([found.width, *map(_filled_length, found.above[-1:])]))
    even, short = _evened(chain(head[len(found.above) :], rest), found, delimiter)
    table = table_from_csv(even, delimiter, found, name)
    if not short:
        return table
    message = (
        f"In {name}, the cells missing from the end of {counted(len(short), 'short row')}, "
        f"first on line {short[0]}, were taken as empty."
    )
    return replace(table, notes=(*table.notes, Note(kind="short_rows", message=message)))


def _evened(rows: Iterable[Row], found: Outline, delimiter: str) -> tuple[bytes, list[int]]:
    """The rows as CSV of one width, and the lines of data that were shorter than the heading."""
    even, short, width = StringIO(), [], found.width
    labelled = max(map(_filled_length, found.above[-1:]), default=width)
    writer = csv.writer(even, delimiter=delimiter, lineterminator="\n")
    for line, row in enumerate(rows, len(found.above) + 1):
        if len(row) != width and len(row) > found.anchor and holds(row[found.anchor]) in VALUES:
            if _filled_length(row) > width:
                raise InputError(
                    f"Line {line} has {_filled_length(row)} cells where the table has {width}: "
                    "remove the extra ones, or quote any value that holds the separator."
                )
            short += [line] * (len(row) < labelled)
        check_limit("rows", line)
        check_limit("values", line * width)
        writer.writerow([*row[:width], *[""] * (width - len(row))])
    return even.getvalue().encode(), short


def table_from_csv(body: bytes | memoryview, delimiter: str, found: Outline, name: str) -> Table:
    """`body` starts at the data. Raises ArrowInvalid unless all of its lines are equally wide."""
    cells = text_columns(body, delimiter, found.width)
    check_limit("rows", len(cells))
    heading = [_fitted(row, cells) for row in found.above if _filled_length(row)]
    lines = np.arange(len(cells)) + len(found.above) + 1
    keep, notes = data_rows(cells, found.anchor, heading, lines, name)
    if not keep.all():
        cells = cells.filter(keep)
    columns = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in cells.columns]
    return Table(name, heading, columns, lines[keep], usual_decimal(delimiter), notes)


def _fitted(row: Row, cells: pa.Table) -> list[str]:
    """A row of the heading, as wide as the data."""
    labels = list(map(as_label, row))
    width = cells.num_columns
    # R writes no label above its row names.
    one_short = len(labels) == width - 1 and cells[width - 1].null_count < len(cells)
    if one_short and labels[0] and width > 2 and ranked_role(labels[0])[0] != "time":
        labels.insert(0, "")
    return [*labels[:width], *[""] * (width - len(labels))]


def _filled_length(row: Row) -> int:
    return next((len(row) - n for n, cell in enumerate(reversed(row)) if cell.strip()), 0)


def row_of_dates(head: Sequence[Row]) -> int | None:
    """The header of a table that has a column for each date."""
    for place, row in enumerate(head[:20]):
        last = [holds(cell) for cell in row[: _filled_length(row)][-5:]]
        below = (holds(cell) for other in head[place + 1 : place + 9] for cell in other[:3])
        if last == [Holds.TIME] * 5 and Holds.TIME not in below:
            return place
    return None


def _transposed(rows: Iterable[Row]) -> Iterator[Row]:
    grid = [row for row in rows if _filled_length(row) > 1]
    check_limit("values", len(grid) * max(map(len, grid)))
    return zip_longest(*grid, fillvalue="")
