"""What every reader of delimited text shares, whether it looks for series or for records."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.csv

from fingen_models.errors import InputError

DELIMITERS = ("\t", ";", "|", ",")  # of those that fit equally, the first wins
HEAD_ROWS = 200
_BLOCK_BYTES = 64 * 2**20


@contextmanager
def as_csv(text: str) -> Iterator[None]:
    """Refuses text that is no CSV, by its look or when the block fails to split it."""
    if re.match(r"\s*(<!doctype|<html|<\?xml|[\[{]\s*[\"{\[])", text, re.I):
        raise InputError("It is HTML, XML or JSON, not a table: export the data as CSV.")
    try:
        yield
    except csv.Error as error:
        raise InputError(f"It is not readable as CSV ({error}): check its quotes.") from error


def text_columns(
    body: bytes | memoryview,
    delimiter: str,
    width: int,
    on_uneven: Callable[[pyarrow.csv.InvalidRow], str] | None = None,
) -> pa.Table:
    """Null where a cell is empty. A row of another width raises ArrowInvalid unless skipped."""
    names = [str(place) for place in range(width)]
    return pyarrow.csv.read_csv(
        pa.py_buffer(body),
        pyarrow.csv.ReadOptions(
            column_names=names,
            block_size=_BLOCK_BYTES,
            use_threads=on_uneven is None,  # threads do not know a row's number
        ),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            ignore_empty_lines=False,
            newlines_in_values=True,
            invalid_row_handler=on_uneven,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )


def has_spaced_quotes(text: str, delimiter: str) -> bool:
    """Arrow takes no space before a quote."""
    return '"' in text and f'{delimiter} "' in text


def as_label(cell: str) -> str:
    return " ".join(cell.replace("\ufeff", "").split())


def usual_decimal(delimiter: str) -> str | None:
    """Semicolons come from places where a dot may group thousands."""
    return None if delimiter == ";" else "."
