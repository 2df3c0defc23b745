"""Finds the header and the rows of a table of records in delimited text."""

import csv
import re
from collections import Counter
from functools import reduce
from io import StringIO
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fingen.tasks.ingest.cells import VALUES, Holds, holds
from fingen.tasks.ingest.delimited import (
    DELIMITERS,
    HEAD_ROWS,
    as_csv,
    as_label,
    has_spaced_quotes,
    text_columns,
)
from fingen.tasks.ingest.grid import NoTableError
from fingen.tasks.ingest.notes import Note
from fingen_models.errors import InputError, counted

_FOOTER_LINES = 20
_TOTAL = re.compile(r"(grand |sub-?)?(totals?|totale|sum|summe|gesamt|average|mean)\b", re.I)


def cells_of(text: str, notes: list[Note]) -> tuple[pa.Table, str]:
    """Text under the columns' names, with null for what is blank, and the separator."""
    text = re.sub(r"\r+\n?", "\n", text) if "\r" in text else text
    with as_csv(text):
        heads = {delimiter: _head(text, delimiter) for delimiter in DELIMITERS}
        delimiter = max(heads, key=lambda mark: _evenness(heads[mark])[0])
        names, start = _header(heads[delimiter])
        cells = _body(text[start:], delimiter, len(names), text.count("\n", 0, start), notes)
    return _without_footer(_named(cells, names), notes), delimiter


def _head(text: str, delimiter: str) -> list[tuple[list[str], int]]:
    """The first rows that are not blank, each with the place where it ends."""
    lines = StringIO(text[: 2**22])
    rows = csv.reader(iter(lines.readline, ""), delimiter=delimiter, skipinitialspace=True)
    return list(islice(((row, lines.tell()) for row in rows if _filled(row)), HEAD_ROWS))


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _evenness(head: list[tuple[list[str], int]]) -> tuple[int, int]:
    """How many rows share a width, and that width. A decimal comma splits no header."""
    widths = Counter(len(row) for row, _ in head if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _header(head: list[tuple[list[str], int]]) -> tuple[list[str], int]:
    """Titles above it fill few of the table's columns, or stop short of a fuller row of words."""
    if (width := _evenness(head)[1]) < 2:
        raise NoTableError("It holds no table: give a header of two columns or more, and rows.")
    rows = [list(map(as_label, row)) for row, _ in head]
    most = max(_filled(row) for row in rows if len(row) == width)
    place = next(n for n, row in enumerate(rows) if 2 * _filled(row) > most)
    while place + 2 < len(rows) and _is_title(rows[place], rows[place + 1]):
        place += 1
    names = [""] * (len(rows[place]) == width - 1) + rows[place]  # R gives row names no label
    names = (names + [""] * width)[:width]
    below = [row for row in rows[place:] if row != rows[place]]
    signs = (
        _signs_of_data(name, n, [r[n] for r in below if r[n:]]) for n, name in enumerate(names)
    )
    if sum(signs) >= 2:
        raise InputError(
            "Its first row looks like data: add a header that names the columns in words."
        )
    return names, head[place][1]


def _is_title(row: list[str], following: list[str]) -> bool:
    stops_short = not any(row[len(following) - 1 :]) and _filled(row) < _filled(following)
    return stops_short and all(holds(cell) is Holds.TEXT for cell in following if cell)


def _signs_of_data(name: str, place: int, cells: list[str]) -> int:
    """Names get published, so a person's row must not pass for them. Yet fraud may hold "fraud"."""
    if re.fullmatch(r"(19|20)\d\d", name) or name in ("", *map(str, (place - 1, place, place + 1))):
        return 0
    alike = holds(name) in VALUES and holds(name) in map(holds, cells[:20])
    return 2 if alike or re.search(r"\w@\w+\.\w", name) else name in cells


def _body(text: str, delimiter: str, width: int, above: int, notes: list[Note]) -> pa.Table:
    lines, footer = text.count("\n"), list[int]()
    faults: list[str] = []

    def on_uneven(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.strip(f" \t{delimiter}"):
            return "skip"
        if 2 * row.actual_columns <= width and row.number > lines - _FOOTER_LINES:
            footer.append(row.number)
            return "skip"
        faults.append(f"Line {row.number + above} has {counted(row.actual_columns, 'cell')}")
        return "error"

    if has_spaced_quotes(text, delimiter):
        text = _requoted(text, delimiter)
    try:
        cells = text_columns((text or "\n").encode(), delimiter, width, on_uneven)
    except pa.ArrowInvalid as error:
        cause = (
            f"{faults[0]} where the table has {width}" if faults else "Its quotes do not pair up"
        )
        raise InputError(f"{cause}: mend it, or quote values that hold the separator.") from error
    if footer:
        message = f"{counted(len(footer), 'short line')} at the end were taken for a footer."
        notes.append(Note(kind="footer", message=message))
    return cells


def _requoted(text: str, delimiter: str) -> str:
    even = StringIO()
    rows = csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True)
    csv.writer(even, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return even.getvalue()


def _named(cells: pa.Table, names: list[str]) -> pa.Table:
    """Without blank rows and repeats of the header."""
    trimmed = [pc.utf8_trim_whitespace(its.fill_null("")).combine_chunks() for its in cells.columns]
    blanks = [pc.equal(column, "") for column in trimmed]
    headers = [pc.equal(column, name) for column, name in zip(trimmed, names, strict=True)]
    idle = pc.or_(reduce(pc.and_, blanks), reduce(pc.and_, headers))
    columns = [pc.if_else(blank, None, its) for blank, its in zip(blanks, trimmed, strict=True)]
    table = pa.table(columns, names=names)
    return table.filter(pc.invert(idle)) if idle.true_count else table


def _without_footer(cells: pa.Table, notes: list[Note]) -> pa.Table:
    """Last rows of totals, or with only a remark, whose words no row above has."""
    end = len(cells)
    while end > max(len(cells) - _FOOTER_LINES, 1):
        row = [column[end - 1].as_py() for column in cells.columns]
        first = next(place for place, cell in enumerate(row) if cell)
        remark = len(row) > 2 and not any(row[first + 1 :]) and holds(row[first]) is Holds.TEXT
        usual = pc.any(pc.equal(cells[first][: end - 1], row[first])).as_py()
        if usual or not (remark or _TOTAL.fullmatch(row[first].rstrip(":"))):
            break
        end -= 1
    if end < len(cells):
        message = f"The last {counted(len(cells) - end, 'row')} held totals or remarks: left out."
        notes.append(Note(kind="footer", message=message))
    return cells[:end]
