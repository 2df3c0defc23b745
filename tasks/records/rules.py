"""What a table of records is expected to be, and what is done where it is not."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fingen.tasks.ingest.notes import Note
from fingen.tasks.job.schema import Job
from fingen_models.errors import counted
from fingen_models.records.columns import as_numbers, as_words
from fingen_models.records.mix import class_shares
from fingen_models.records.table import Roles, Table, require_rows, to_table


@dataclass(frozen=True)
class Rule:
    name: str
    expects: str
    outcome: str  # follows "3 values of X"
    count: Callable[[pd.Series, Roles], int]


def _infinite(cells: pd.Series, _: Roles) -> int:
    return np.isinf(cells).sum() if cells.dtype.kind == "f" else 0


def _out_of_bounds(cells: pd.Series, roles: Roles) -> int:
    bounds = roles.about(cells.name).bounds
    if bounds is None or cells.dtype.kind not in "iufM":
        return 0
    numbers = as_numbers(cells)
    return int(((numbers < bounds[0]) | (numbers > bounds[1])).sum())


def _undeclared(cells: pd.Series, roles: Roles) -> int:
    known = roles.about(cells.name).categories
    return 0 if known is None else (~as_words(cells).dropna().isin(known)).sum()


def _unlabelled(cells: pd.Series, roles: Roles) -> int:
    return cells.isna().sum() if cells.name == roles.label else 0


RULES = (
    Rule("infinite", "Numbers are finite", "infinite, and taken as missing", _infinite),
    Rule(
        "out_of_bounds",
        "Values keep to declared bounds",
        "beyond its bounds, and clipped",
        _out_of_bounds,
    ),
    Rule(
        "undeclared",
        "Declared categories are complete",
        "in no declared category, and pooled",
        _undeclared,
    ),
    Rule("unlabelled", "Every row has a label", "missing, and those rows dropped", _unlabelled),
)


def breaches(frame: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """For each column, how many of its values break each rule."""
    counts = {r.name: [int(r.count(cells, roles)) for _, cells in frame.items()] for r in RULES}
    return pd.DataFrame(counts, frame.columns)


def notes_on(counts: pd.DataFrame) -> list[Note]:
    return [
        Note(kind=rule.name, message=f"{name} has {counted(count, 'value')} {rule.outcome}.")
        for rule in RULES
        if rule.name in counts
        for name, count in counts[rule.name].items()
        if count
    ]


def admissible(frame: pd.DataFrame, job: Job) -> Table | None:
    """The table, unless privacy forbids a look at it. Raises where the job cannot be done on it."""
    roles = job.records.roles
    roles.check(frame)
    require_rows(len(frame))
    if job.records.privacy:
        if roles.label is None:
            class_shares(job.records.mix, (), [1.0])
        return None
    table = to_table(frame, roles)
    class_shares(job.records.mix, table.schema.class_names, np.bincount(table.classes) / len(table))
    return table
