"""Compares tables that were drawn again with a version's stored ones, cell by cell."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from fingen.tasks.publish.manifest import Manifest
from fingen.tasks.publish.reader import part_names, row_groups
from fingen.tasks.software import software
from fingen.tasks.versions.catalogue import Catalogue


def compare_tables(
    catalogue: Catalogue, manifest: Manifest, drawn: Iterator[dict[str, pa.Table]]
) -> dict[str, str]:
    stored: dict[str, _Rows] = {}
    for tables in drawn:
        stored = stored or {name: _Rows(_groups(catalogue, manifest, name)) for name in tables}
        found = {name: _gap(table, stored[name].take(len(table))) for name, table in tables.items()}
        if any(found.values()):
            other = _other_software(manifest)
            return {f"{name}/": problem + other for name, problem in found.items() if problem}
    return {f"{name}/": "has more rows" for name, rows in stored.items() if rows.take(1)}


def _groups(catalogue: Catalogue, manifest: Manifest, table: str) -> Iterator[pa.Table]:
    for name in part_names(manifest, table):
        with catalogue.files.open(f"{catalogue.folder(manifest.version)}/{name}", "rb") as part:
            yield from row_groups(part)


class _Rows:
    """A stored table, handed out in the sizes that are asked for."""

    def __init__(self, groups: Iterator[pa.Table]) -> None:
        self._groups, self._waiting = groups, next(groups, pa.table({}))

    def take(self, count: int) -> pa.Table:
        while len(self._waiting) < count and (group := next(self._groups, None)) is not None:
            self._waiting = pa.concat_tables([self._waiting, group])
        taken, self._waiting = self._waiting.slice(0, count), self._waiting.slice(count)
        return taken


def _gap(drawn: pa.Table, stored: pa.Table) -> str | None:
    if (drawn.column_names, len(drawn)) != (stored.column_names, len(stored)):
        return "has other columns or fewer rows"
    for name in drawn.column_names:
        if drawn[name].equals(stored[name]):
            continue
        if not pa.types.is_floating(stored[name].type):
            return f"has another {name} column"
        ours, theirs = drawn[name].to_numpy(), stored[name].to_numpy()
        share = np.nanmax(np.abs(ours - theirs)) / np.nanmax(np.abs(theirs))
        return f"has other values: {name} differs by up to {share:.1e} of its largest"
    return None


def _other_software(manifest: Manifest) -> str:
    others = sorted(map(" ".join, manifest.lineage.software.items() - software().items()))
    return f" (it was made with {', '.join(others)})" if others else ""
