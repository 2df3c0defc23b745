"""Where a command's table, marks, plot and report go. None of them may replace the source."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatch
from glob import glob
from pathlib import Path

import pandas as pd

from fingen.tasks.home import require_writable
from fingen.tasks.job.source import Source
from fingen_models.errors import InputError

SUFFIXES = (".parquet", ".csv")
_LOCAL = re.compile(r"^(file|local)://")
_FORMULA = re.compile(r"^(?=[=+\-@\t\r])")


@dataclass(frozen=True)
class Outputs:
    table: Path

    @property
    def marks(self) -> Path:
        return self.table.with_stem(f"{self.table.stem}-filled")

    @property
    def plot(self) -> Path:
        return self.table.with_suffix(".svg")

    def check(self, source: Source, marked: bool) -> None:
        if self.table.suffix.lower() not in SUFFIXES:
            raise InputError(
                f"The table would be {self.table}: give an --out that ends in .parquet or .csv."
            )
        require_writable(self.table.parent, "--out")
        for file in (self.table, self.plot, *[self.marks] * marked):
            if file.is_dir():
                raise InputError(f"{file} is a folder: give another --out.")
            if is_read_by(source, file):
                raise InputError(
                    f"{file} is the source, or would be read as a part of it: give another --out."
                )


def check_report_file(report: Path) -> None:
    """The suffix keeps a slip of the arguments from overwriting data."""
    if report.suffix.lower() != ".html":
        raise InputError(f"The report would be {report}: give a --report that ends in .html.")
    require_writable(report.absolute().parent, "--report")


def is_read_by(source: Source, file: Path) -> bool:
    """By any name or link, and also where the file would only join the source's folder or glob."""
    location = _LOCAL.sub("", os.path.expandvars(source.location))
    if "://" in location:
        return False
    place, target = Path(location).resolve(), file.resolve()
    if target.is_relative_to(place) or fnmatch(str(target), str(place)):
        return True
    matches = [place, *map(Path, glob(location, recursive=True))]  # noqa: PTH207
    parts = [*matches, *place.rglob("*")] if place.is_dir() else matches
    return file.exists() and any(part.exists() and part.samefile(file) for part in parts)


def write_table(table: pd.DataFrame, file: Path) -> None:
    if file.suffix.lower() == ".csv":
        write_whole(file, lambda partial: _as_text(table).to_csv(partial))
    else:
        write_whole(file, lambda partial: table.to_parquet(partial, use_dictionary=False))


def write_whole(file: Path, write: Callable[[Path], object]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f".fingen-{os.getpid()}")
    try:
        write(partial)
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    texts = table.copy(deep=False)
    for name, cells in table.items():
        if cells.dtype.kind == "O":
            words = cells.map("; ".join) if cells.dtype == object else cells.astype("str")
            texts[name] = words.map(_inert, na_action="ignore")
    return texts.rename(columns=_inert)


def _inert(text: str) -> str:
    return _FORMULA.sub("'", text)
