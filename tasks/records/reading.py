"""From a source to a table of records, whatever its format."""

import csv
from contextlib import suppress
from io import StringIO

import pandas as pd
import pyarrow as pa

from fingen.tasks.ingest.files import fetch_files
from fingen.tasks.ingest.formats import (
    PARQUET,
    WORKBOOK,
    Rows,
    from_workbook,
    parquet_frame,
    pasted_text,
)
from fingen.tasks.ingest.notes import Note
from fingen.tasks.ingest.origins import reading_of, served_frame
from fingen.tasks.ingest.text import decode
from fingen.tasks.job.records import RecordSettings
from fingen.tasks.job.schema import Job
from fingen.tasks.job.source import Source
from fingen.tasks.records.cells import cells_of
from fingen.tasks.records.columns import in_one_spelling, typed
from fingen_models.errors import InputError, listed
from fingen_models.records.table import check_shape, tidy

_AMOUNTS = (None, "number", "integer", "date")


def read_rows(job: Job, location: str | None = None) -> tuple[pd.DataFrame, list[Note]]:
    """The job's table, or another at `location` that has its columns."""
    other = {"location": location, "missing": job.source.missing}
    source = job.source if location is None else Source.model_validate(other)
    notes: list[Note] = []
    frame = served_frame(source)
    frame = _from_files(source, job.records, notes) if frame is None else _plain(tidy(frame))
    return tidy(frame).reset_index(drop=True), notes


def _from_files(source: Source, settings: RecordSettings, notes: list[Note]) -> pd.DataFrame:
    """Several files are parts of one table. Text is joined first, so that types agree."""
    files, frames, texts = fetch_files(source), [], []
    for file in files:
        with reading_of(file):
            if file.content.startswith(PARQUET):
                frames.append(_plain(tidy(parquet_frame(file.content))))
            else:
                cells, delimiter = _cells(file.content, source, notes)
                texts.append(_labelled(cells, notes))
    names = [set(frame.columns) for frame in frames] + [set(t.column_names) for t in texts]
    if odd := set.union(*names) - set.intersection(*names):
        raise InputError(f"Only some of the files have {listed(sorted(odd))}: give one table.")
    if texts:
        joined = pa.concat_tables(text.select(texts[0].column_names) for text in texts)
        check_shape(*joined.shape)
        frames.append(_typed(joined, source, delimiter, settings, notes))
    return pd.concat(frames)


def _typed(
    cells: pa.Table, source: Source, delimiter: str, settings: RecordSettings, notes: list[Note]
) -> pd.DataFrame:
    worded = [n for n, said in settings.roles.declared.items() if said.kind not in _AMOUNTS]
    frame = typed(cells, source, delimiter, worded)
    if settings.privacy:  # one row must not decide how the others are read
        fixed = {"decimal": source.decimal or ".", "date_order": source.date_order or "ymd"}
        with suppress(InputError):
            if frame.equals(typed(cells, source.model_copy(update=fixed), delimiter, worded)):
                return frame
        raise InputError(
            "Under privacy the spelling of numbers and dates is not inferred from the rows: set "
            'decimal = "," or date_order = "dmy" or "mdy" in [source], as they need.'
        )
    for name in frame.select_dtypes("str").columns.difference(worded):
        if (folded := in_one_spelling(words := frame[name])) is not words:
            frame[name] = folded
            message = f"In {name}, words that differ only in case or encoding were taken as one."
            notes.append(Note(kind="case", message=message))
    return frame


def _cells(content: bytes, source: Source, notes: list[Note]) -> tuple[pa.Table, str]:
    def on_sheet(rows: Rows) -> tuple[tuple[pa.Table, str], int]:
        text = StringIO()
        csv.writer(text, delimiter="\t").writerows(rows)
        found = cells_of(pasted_text(rows) or text.getvalue(), notes)
        return found, len(found[0])

    if content.startswith(WORKBOOK):
        return from_workbook(content, source.sheet, on_sheet)
    return cells_of(decode(content, source.encoding), notes)


def _labelled(cells: pa.Table, notes: list[Note]) -> pa.Table:
    """A column without a name is an index, or comes of a separator at the end of each line."""
    names = cells.column_names
    for place, name in enumerate(names):
        if not name and cells[place].null_count < len(cells):
            message = f"Column {place + 1} has no name, and is left out."
            notes.append(Note(kind="unnamed", message=message))
    if twice := {name for name in names if name and names.count(name) > 1}:
        raise InputError(f"Several columns are named {listed(sorted(twice))}: rename them.")
    return cells.select([place for place, name in enumerate(names) if name])


def _plain(frame: pd.DataFrame) -> pd.DataFrame:
    """Python's own objects, such as dates and decimals, as the types that Parquet keeps."""

    def plain(cells: pd.Series) -> pd.Series:
        found = pd.api.types.infer_dtype(cells)
        if found in ("date", "datetime"):
            return pd.to_datetime(cells, utc=found == "datetime")
        numeric = found in ("decimal", "floating", "integer", "mixed-integer-float")
        return cells.astype("float64" if numeric else "boolean" if found == "boolean" else "str")

    return pd.DataFrame(
        {n: plain(c) if c.dtype.kind in "Om" and _loose(c) else c for n, c in frame.items()}
    )


def _loose(cells: pd.Series) -> bool:
    return not isinstance(cells.dtype, pd.CategoricalDtype | pd.StringDtype)
