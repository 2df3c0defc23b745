"""How a source is read and what is wrong with it, without fitting anything."""

import numpy as np
import pandas as pd
from pydantic import BaseModel

from fingen.tasks.ingest import Note, Reading, read
from fingen.tasks.job.source import Source
from fingen.tasks.validate.checking import sort_breaches, usable
from fingen.tasks.validate.examination import examine
from fingen_models.data.arrays import Array
from fingen_models.errors import InputError


class AssetSummary(BaseModel):
    """An asset as it was read. `kind` is price, level or return; a return's value is a fraction."""

    name: str
    kind: str
    in_percent: bool
    fields: list[str]
    observations: int
    first: str | None
    last: str | None
    last_value: float | None
    left_out: str | None


class Inspection(BaseModel):
    """`faults` would stop a run. `notes` is what a run would assume, repair or drop.

    `labels` counts the bars that a run would use by their regime, with "" for those that have none.
    """

    source: str
    digest: str
    rows: int
    frequency: str
    calendar: str
    adjusted: bool | None
    assets: list[AssetSummary]
    labels: dict[str, int] | None
    faults: list[Note]
    notes: list[Note]


def inspect_source(source: Source) -> Inspection:
    """Raises InputError only where the source cannot be read at all."""
    reading = read(source)
    examination = examine(reading, source)
    faults, notes = sort_breaches(reading, source, examination.breaches)
    try:
        history, left_out = usable(examination.repaired, source)
    except InputError as error:
        history, left_out = examination.repaired, {}
        faults.append(Note(kind="unusable", message=str(error)))
    return Inspection(
        source=source.describe(),
        digest=reading.digest,
        rows=reading.frame.index.nunique(),
        frequency=history.calendar.frequency,
        calendar=history.calendar.name,
        adjusted=reading.adjusted,
        assets=_summaries(reading, left_out),
        labels=None if history.labels is None else _counts(history.labels),
        faults=faults,
        notes=notes,
    )


def _summaries(reading: Reading, left_out: dict[str, str]) -> list[AssetSummary]:
    fields: dict[str, list[str]] = {asset: [] for asset in reading.kinds}
    for field, asset in reading.frame.columns:
        fields[asset].append(field)
    summaries = []
    for asset, closes in reading.frame["close"].items():
        kind, known = reading.kinds[asset], closes[np.isfinite(closes.to_numpy())]
        times = known.index if isinstance(known.index, pd.DatetimeIndex) else []
        summaries.append(
            AssetSummary(
                name=asset,
                kind="return" if kind.is_return else kind.value,
                in_percent=kind.unit > 1,
                fields=fields[asset],
                observations=known.index.nunique(),
                first=_iso(times[0]) if len(times) else None,
                last=_iso(times[-1]) if len(times) else None,
                last_value=float(f"{known.iloc[-1] / kind.unit:.15g}") if len(known) else None,
                left_out=left_out.get(asset),
            )
        )
    return summaries


def _counts(labels: Array) -> dict[str, int]:
    names, counts = np.unique(labels, return_counts=True)
    return dict(zip(names.tolist(), counts.tolist(), strict=True))


def _iso(time: pd.Timestamp) -> str:
    return time.isoformat().removesuffix("T00:00:00")
