"""Gives each column of text the type that all of its cells have."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fingen.tasks.ingest.aliases import MISSING
from fingen.tasks.ingest.cells import Holds, holds
from fingen.tasks.ingest.days import UnreadableDateError
from fingen.tasks.ingest.delimited import usual_decimal
from fingen.tasks.ingest.numbers import parse_numbers, without_marks
from fingen.tasks.ingest.times import written_times
from fingen.tasks.job.source import Source
from fingen_models.data.arrays import Array
from fingen_models.errors import InputError

SAMPLE = 300
MOSTLY = 0.9
_TRUTHS = pa.array(["false", "true"])
# Among words, "none" or "closed" is a category, and only what no word could be is a gap.
_NO_WORD = {"na", "n/a", "nan", "null", "\\n", "<na>", "#n/a", "#na"}
_COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])$"
_CODE = r"^(0\d+|\+?\d{16,})$"  # as numbers, these would lose digits


def typed(cells: pa.Table, source: Source, delimiter: str, worded: Collection[str]) -> pd.DataFrame:
    """Columns in `worded` are declared to be no amounts, so a word among their numbers is right."""
    given = {mark.strip().lower() for mark in source.missing}
    marks = sorted(MISSING | given)
    texts = {name: cells[name].combine_chunks() for name in cells.column_names}
    found = {name: _holds(text, marks, name in worded) for name, text in texts.items()}
    amounts = {name: texts[name] for name in texts if found[name] is Holds.NUMBER}
    numbers = parse_numbers(amounts, marks, source.decimal, usual_decimal(delimiter))

    def column(name: str, text: pa.Array) -> pd.Series:
        if name in numbers and not (name in worded and np.isinf(numbers[name]).any()):
            return _amounts(name, numbers[name], text)
        if found[name] is Holds.TIME:
            return _dates(name, without_marks(text, marks), source)
        return _words(text, sorted(_NO_WORD | given))

    return pd.DataFrame({name: column(name, text) for name, text in texts.items()})


def _holds(text: pa.Array, marks: list[str], worded: bool) -> Holds:
    present = text.drop_null()
    spread = present.take(np.linspace(0, len(present) - 1, min(SAMPLE, len(present))).astype(int))
    sample = without_marks(spread, marks).drop_null()
    if not len(sample):
        return Holds.TEXT
    if not worded and not pc.match_substring_regex(sample, _COMPACT_DATE).false_count:
        return Holds.TIME
    kinds = [holds(cell) for cell in sample.to_pylist()]
    usual = max(Holds, key=kinds.count)
    vague = usual is Holds.TIME and (
        worded or not pc.match_substring_regex(sample, r"\d\d").true_count
    )
    vague |= usual is Holds.NUMBER and pc.match_substring_regex(present, _CODE).true_count > 0
    return usual if kinds.count(usual) >= MOSTLY * len(kinds) and not vague else Holds.TEXT


def _amounts(name: str, numbers: Array, text: pa.Array) -> pd.Series:
    if len(signs := [s for s in "$€£¥" if pc.match_substring(text, s).true_count]) > 1:
        raise InputError(f"{name} mixes {' and '.join(signs)}: give the currency its own column.")
    wild = np.flatnonzero(np.isinf(numbers))
    for row in wild[~pc.match_substring(text.take(wild), "inf", ignore_case=True).to_numpy(False)]:
        raise InputError(
            f"Row {row + 1:,} of {name} is no number, where most are: correct it, list it under "
            "missing in [source], or declare the column a category."
        )
    present = numbers[~np.isnan(numbers)]
    if len(wild) or (present % 1).any() or np.abs(present).max(initial=0) > 2**53:
        return pd.Series(numbers)
    return pd.Series(numbers).astype("int64" if len(present) == len(numbers) else "Int64")


def _dates(name: str, text: pa.Array, source: Source) -> pd.Series:
    encoded = pc.utf8_upper(text).dictionary_encode()
    try:
        distinct = written_times(encoded.dictionary, source, ordered=False).as_unit("us")
    except UnreadableDateError as error:
        row = pc.index(pc.match_substring(text, str(error)), True).as_py()
        raise InputError(
            f"Row {max(row, 0) + 1:,} of {name} is no date, where most are: correct it, or declare "
            "the column a category."
        ) from None
    places = encoded.indices.fill_null(-1).to_numpy()
    return pd.Series(distinct.take(places, allow_fill=True, fill_value=pd.NaT))


def _words(text: pa.Array, marks: list[str]) -> pd.Series:
    lower = without_marks(text, marks)
    truths = pc.index_in(lower, _TRUTHS)
    if truths.null_count == lower.null_count < len(text):
        return truths.to_pandas().astype("boolean" if truths.null_count else "bool")
    return pc.if_else(lower.is_null(), None, text).to_pandas().astype("str")


def in_one_spelling(words: pd.Series) -> pd.Series:
    """Each word in its commonest spelling, whatever its case or how its accents are encoded."""
    counts = words.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    spellings = counts.index.to_series()
    usual = spellings.groupby(spellings.str.normalize("NFKC").str.lower()).transform("first")
    return words if usual.equals(spellings) else words.map(usual).astype("str")
