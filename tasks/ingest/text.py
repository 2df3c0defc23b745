"""Reads delimited text, whatever its encoding, separator and line ends."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import pyarrow as pa
from bs4 import UnicodeDammit

from fingen.tasks.ingest.cells import Holds, holds
from fingen.tasks.ingest.delimited import DELIMITERS, HEAD_ROWS, as_csv, has_spaced_quotes
from fingen.tasks.ingest.grid import outline, row_of_dates, table_from_csv, table_from_rows
from fingen.tasks.ingest.table import Table
from fingen_models.errors import InputError

_SPACES = (re.compile(r" {2,}"), re.compile(r" +"))  # as separators, they are turned into tabs
_LINE = re.compile(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+")
_HANDICAP = 0.35  # spaces also pad, so they separate only where nothing else does
_SAMPLE_LINES = 30
_SAMPLE_WIDTH = 300


def decode(content: bytes, encoding: str | None) -> str:
    # By its byte order mark, or else the first of these that fits.
    encodings = [encoding] if encoding else ["utf-8", "cp1252"]
    text = UnicodeDammit(content, user_encodings=encodings).unicode_markup or ""
    if "\0" in text[:4096]:
        raise InputError(
            "It is not CSV, Excel or Parquet, or its encoding is another: "
            'save it as UTF-8 CSV, or name the encoding, as in encoding = "cp1251".'
        )
    return text


def table_from_text(text: str, name: str) -> Table:
    with as_csv(text):
        return _table(*_with_delimiter(text), name)


def _table(text: str, delimiter: str, name: str) -> Table:
    reader = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True)
    head = list(islice(reader, HEAD_ROWS))
    if _is_quoted_whole(head) and '"' in text[:4096]:
        # A spreadsheet that opened the file as one column has put each line in quotes.
        inner = csv.reader(_lines(text), delimiter=delimiter)
        return table_from_text("\n".join("".join(row) for row in inner), name)
    if row_of_dates(head) is None and reader.line_num == len(head):
        found = outline(head)
        start = sum(len(line.encode()) for line in islice(_lines(text), len(found.above)))
        # Arrow is many times faster, but takes only even rows.
        if not has_spaced_quotes(text, delimiter) and "\r\r\n" not in text[:65536]:
            with suppress(pa.ArrowInvalid):
                return table_from_csv(memoryview(text.encode())[start:], delimiter, found, name)
    rows = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True)
    return table_from_rows(rows, name, delimiter)


def _is_quoted_whole(head: list[list[str]]) -> bool:
    cells = [row[0] for row in head if row]
    return all(len(row) < 2 for row in head) and all(
        holds(cell) is Holds.TEXT and re.search(r"\d.*[,;\t].*\d", cell)
        for cell in cells[len(cells) // 2 :][:3]
    )


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in _LINE.finditer(text))


def _with_delimiter(text: str) -> tuple[str, str]:
    """The separator under which most cells are dates and numbers, and the text to go with it."""
    filled = list(islice((line for line in _lines(text) if line.strip()), HEAD_ROWS))
    sample = [line[:_SAMPLE_WIDTH].strip("\r\n") for line in filled[-_SAMPLE_LINES:]]
    if not sample:
        raise InputError("It is empty: give one row per date, with its values.")
    header = filled[0][:_SAMPLE_WIDTH]
    fits = [_fit(sample, header, delimiter) for delimiter in DELIMITERS]
    fits += [
        _fit([_tabbed(line, gap) for line in sample], _tabbed(header, gap), "\t") - _HANDICAP
        for gap in _SPACES
    ]
    best = fits.index(max(fits))
    if best < len(DELIMITERS):
        return text, DELIMITERS[best]
    gap = _SPACES[best - len(DELIMITERS)]
    return "\n".join(_tabbed(line, gap) for line in _lines(text)), "\t"


def _tabbed(line: str, gap: re.Pattern[str]) -> str:
    return gap.sub("\t", line.strip())


def _fit(sample: list[str], header: str, delimiter: str) -> float:
    """The share of the text that lies in values, with a little for each sign of structure."""
    first, *rows = (
        next(csv.reader([line.strip("\r\n")], delimiter=delimiter, skipinitialspace=True), [])
        for line in (header, *sample)
    )
    cells = [cell for row in rows for cell in row]
    worth = {Holds.TIME: 1.2, Holds.NUMBER: 1.0}
    share = sum(worth.get(holds(cell), 0) * len(cell) for cell in cells) / sum(map(len, sample))
    width = len(rows[len(rows) // 2])
    # 1,5 is one number under a header with no comma, and 100,200 is two under a header with one.
    return share + 0.3 * (len(first) == width) * (share > 0) + 0.02 * (width > 1)
