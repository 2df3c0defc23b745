"""A book in a file, as a spreadsheet, a broker or a script saves it."""

import csv
import json
import re
import tomllib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, fields
from io import BytesIO, StringIO
from itertools import zip_longest
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from fingen.tasks.analyses import amounts
from fingen.tasks.ingest.formats import WORKBOOK
from fingen.tasks.ingest.numbers import is_number
from fingen.tasks.ingest.text import decode
from fingen_models.analyses.book import Book
from fingen_models.errors import InputError, listed, unknown

MAX_BYTES, MAX_CELLS = 5_000_000, 1_000_000
# Of the columns that a row fills, the first of these counts.
_HEADINGS = (
    ("sensitivities", r"sensitivit|per.?bp"),
    ("dv01", r"[dpc][vs]01|\bbpv\b"),
    ("positions", r"(market|mkt|position|current|net).?val|^value|exposure|notional|^mv\b"),
    ("weights", r"weight|alloc|^wgt|^%|^pct|^percent"),
    ("quantities", r"quantit|^qty|^shares|^units"),
    ("positions", r"^position|^amount"),
)
# Headings that start as an amount's do, such as "% change" and "Value date".
_NO_AMOUNT = re.compile(r"(value|%|pct|percent).*(change|chg|gain|loss|return|yield|p[&/n]l|date)")
_PERCENT = re.compile("%|pct|percent")
_SIDE = re.compile(r"side|direction|long.?short|l/s|buy.?sell")
_SIGNS = {"long": 1, "l": 1, "buy": 1, "b": 1, "short": -1, "s": -1, "sell": -1}
_TOTAL = re.compile(r"(grand |sub.?|account |portfolio )?(totals?|sum)\b.*|net|gross")
_BLANK = ("", "-", "--", "n/a", "na", "nan")
_LARGEST_SHARE = 5  # weights headed "%" that add up to less are a spreadsheet's fractions


@dataclass(frozen=True)
class _Grid:
    rows: list[list[str]]  # of equal length
    commas_group: bool = True

    def held(self, column: int, assets: Collection[str]) -> list[int]:
        """The rows with an asset in this column and a number in another."""
        return [
            place
            for place, row in enumerate(self.rows)
            if row[column].casefold() in assets
            and any(map(is_number, row[:column] + row[column + 1 :]))
        ]


def read_book(file: Path, assets: Collection[str]) -> tuple[dict[str, Any], list[str]]:
    """The arguments of a `Book`, and what was assumed. The names of assets locate the table."""
    try:
        with file.open("rb") as opened:
            content = opened.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the book {file} ({error.strerror}): check it.") from error
    try:
        if len(content) > MAX_BYTES:
            raise InputError(f"It is over {MAX_BYTES:,} bytes: give one row for each holding.")
        if file.suffix.lower() in (".json", ".toml"):
            return _structured(decode(content, None), file.suffix.lower()), []
        return _tabular(content, assets)
    except InputError as error:
        raise InputError(f"Cannot use the book {file.name}. {error}") from error


def _structured(text: str, suffix: str) -> dict[str, Any]:
    try:
        table = dict((json.loads if suffix == ".json" else tomllib.loads)(text))
    except (ValueError, TypeError) as error:
        raise InputError(f"It is not a valid table of amounts ({error}): correct it.") from error
    if not any(isinstance(value, dict) for value in table.values()):
        return {"weights": table}
    known = [field.name for field in fields(Book)]
    for key in table.keys() - known:
        raise unknown("part of a book", key, known)
    return table


def _tabular(content: bytes, assets: Collection[str]) -> tuple[dict[str, Any], list[str]]:
    names = {asset.casefold() for asset in assets}
    found = [
        (grid, column, held)
        for grid in _grids(content)
        for column in range(len(grid.rows[0]))
        if any(row[column].casefold() in names for row in grid.rows)
        and (held := grid.held(column, names))
    ]
    if not found:
        raise InputError(
            f"It has no amount for any of {listed(assets)}: give a column of these names, and one "
            "headed weight, position, quantity or sensitivity."
        )
    grid, column, held = max(found, key=lambda option: len(option[2]))
    return _Sheet(grid, column, held[0], names).parts()


def _grids(content: bytes) -> Iterator[_Grid]:
    """Each sheet, or the text under each separator, and each turned on its side."""
    for rows, commas_group in _tables(content):
        rows = [[cell.strip() for cell in row] for row in rows if any(map(str.strip, row))]
        _check_size(len(rows) * max(map(len, rows), default=0))
        if turned := [list(cells) for cells in zip_longest(*rows, fillvalue="")]:
            yield _Grid([list(cells) for cells in zip(*turned, strict=True)], commas_group)
            yield _Grid(turned, commas_group)


def _tables(content: bytes) -> Iterator[tuple[list[list[str]], bool]]:
    try:
        if content.startswith(WORKBOOK):
            workbook = CalamineWorkbook.from_filelike(BytesIO(content))
            for title in workbook.sheet_names:
                sheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
                _check_size(sheet.total_height * sheet.total_width)
                cells = sheet.to_python()
                yield [[str(cell).removesuffix(".0") for cell in row] for row in cells], True
            return
        text = decode(content, None)
        for mark in "\t;|,=: ":
            rows = csv.reader(StringIO(text, None), delimiter=mark, skipinitialspace=True)
            yield list(rows), mark != ";"
    except (CalamineError, csv.Error) as error:
        raise InputError("It is damaged or protected: save it again, as CSV.") from error


def _check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"It has over {MAX_CELLS:,} cells: give one row for each holding.")


def _plain_heading(cell: str) -> str:
    """Without what would pass it off as an amount, or as money: "% change", "Exposure %"."""
    if _NO_AMOUNT.match(cell := cell.casefold()):
        return ""
    money = any(re.search(pattern, cell) for part, pattern in _HEADINGS if part == "positions")
    return "weight" if money and _PERCENT.search(cell) else cell


class _Sheet:
    """The rows of holdings in a grid, whose `column` names them."""

    def __init__(self, grid: _Grid, column: int, first: int, assets: Collection[str]) -> None:
        self._grid, self._column, self._assets = grid, column, assets
        headed = [p for p in range(first) if self._amount_columns(grid.rows[p])]
        self._heading = [cell.casefold() for cell in grid.rows[headed[-1]]] if headed else []
        self._columns = self._amount_columns(self._heading) or self._only_column(grid.rows[first])
        rows = grid.rows[headed[-1] + 1 :] if headed else grid.rows
        self._rows = [row for row in rows if self._is_holding(row)]
        self._notes: list[str] = []

    def _amount_columns(self, heading: list[str]) -> list[tuple[str, int]]:
        if any(map(is_number, heading)):
            return []
        return [
            (part, place)
            for part, pattern in _HEADINGS
            for place, cell in enumerate(map(_plain_heading, heading))
            if place != self._column and re.search(pattern, cell)
        ]

    def _only_column(self, row: list[str]) -> list[tuple[str, int]]:
        places = [p for p, cell in enumerate(row) if p != self._column and is_number(cell)]
        if len(places) > 1:
            raise InputError(
                f"{row[self._column]} has several numbers: head one column weight, position, "
                "quantity or sensitivity."
            )
        return [("weights", places[0])]

    def _is_holding(self, row: list[str]) -> bool:
        """Titles, footnotes and totals are not. A misspelt asset is, so that it is refused."""
        name = row[self._column].casefold()
        if name in self._assets:
            return True
        has_amount = any(is_number(row[place]) for _, place in self._columns)
        return has_amount and bool(name) and not _TOTAL.fullmatch(name)

    def parts(self) -> tuple[dict[str, Any], list[str]]:
        chosen: dict[tuple[str, int], list[list[str]]] = {}
        for row in self._rows:
            chosen.setdefault(self._source(row), []).append(row)
        entries: dict[str, list[tuple[str, float]]] = {}
        for (part, place), rows in chosen.items():
            values = self._values(part, place, rows)
            entries.setdefault("sensitivities" if part == "dv01" else part, []).extend(values)
        if any(part == "dv01" for part, _ in chosen):
            self._notes.append("A DV01 is read as the loss from a rise of one basis point.")
        if not self._heading:
            self._notes.append(
                "No heading says what the book's numbers are: they are read as weights."
            )
        return {part: amounts.totals(found) for part, found in entries.items()}, self._notes

    def _source(self, row: list[str]) -> tuple[str, int]:
        filled = [key for key in self._columns if row[key[1]].casefold() not in _BLANK]
        if not filled:
            raise InputError(f"{row[self._column]} has no amount: give one, or remove its row.")
        return next((key for key in filled if row[key[1]].strip("0.,%")), filled[-1])

    def _values(self, part: str, place: int, rows: list[list[str]]) -> list[tuple[str, float]]:
        names, cells = ([row[at] for row in rows] for at in (self._column, place))
        values = amounts.numbers(cells, names, self._grid.commas_group)
        if part == "weights" and self._heading and _PERCENT.search(self._heading[place]):
            values = self._shares(cells, values)
        scale = -1.0 if part == "dv01" else 1.0
        signed = map(self._signed, rows, values)
        return [(name, scale * value) for name, value in zip(names, signed, strict=True)]

    def _shares(self, cells: list[str], values: list[float]) -> list[float]:
        """Weights under a heading of percent. One with a sign of its own is a share already."""
        pairs = list(zip(cells, values, strict=True))
        bare = sum(abs(value) for cell, value in pairs if "%" not in cell)
        if bare > _LARGEST_SHARE:
            return [value if "%" in cell else 0.01 * value for cell, value in pairs]
        if bare:
            self._notes.append(
                f"The weights are headed as percentages but add up to only {bare:.4g}, so 0.6 is "
                "read as 60%: if they are percentages, write each with a % sign."
            )
        return values

    def _signed(self, row: list[str], value: float) -> float:
        for heading, cell in zip(self._heading or [""] * len(row), row, strict=True):
            if _SIDE.fullmatch(heading) and cell and cell.casefold() not in _SIGNS:
                raise InputError(
                    f"The side of {row[self._column]} is {cell!r}: give long or short."
                )
            if cell.casefold() == "short" or (_SIDE.fullmatch(heading) and cell):
                return -abs(value) if _SIGNS[cell.casefold()] < 0 else value
        return value
