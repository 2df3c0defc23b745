"""Holds each asset to the rules, and keeps what they found and what they would leave."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from fingen.tasks.ingest import Note, Reading
from fingen.tasks.job.source import Source
from fingen.tasks.validate.repeats import standstills
from fingen.tasks.validate.rules import RULES, Rule
from fingen.tasks.validate.track import Timeline, Track
from fingen_models.data.arrays import Array
from fingen_models.data.calendar import Calendar
from fingen_models.data.history import History
from fingen_models.errors import counted, listed

_DATES_NAMED = 5


@dataclass(frozen=True)
class Breach:
    """The bars on which one asset broke one rule."""

    rule: Rule
    asset: str
    count: int
    first_dates: list[str]

    @property
    def finding(self) -> str:
        more = self.count - len(self.first_dates)
        dates = listed(self.first_dates) + (f" and {counted(more, 'more bar')}" if more else "")
        return f"{self.asset} {self.rule.fault} at {dates}"

    def note(self, ending: str) -> Note:
        message = f"{self.finding}: {ending}."
        return Note(
            kind=self.rule.name, message=message, asset=self.asset, date=self.first_dates[0]
        )


@dataclass(frozen=True)
class Examination:
    """`repaired` is the history with every breach repaired, whether or not that is allowed."""

    breaches: list[Breach]
    repaired: History


def examine(reading: Reading, source: Source) -> Examination:
    raw = _as_read(reading, source)
    timeline = _timeline(raw)
    repaired = {name: np.full(field.shape, np.nan, order="F") for name, field in raw.fields.items()}
    breaches = []
    for column, asset in enumerate(raw.assets):
        rows = np.flatnonzero(raw.observed[:, column])
        fields = {name: field[rows, column] for name, field in raw.fields.items()}
        genuine = _rows_on(raw.times, source.genuine.get(asset, []))
        track = Track(raw.kinds[column], rows, fields, timeline, genuine)
        for rule in RULES:
            if len(bars := rule.find(track)):
                dates = [raw.label(row) for row in track.rows[bars[:_DATES_NAMED]]]
                breaches.append(Breach(rule, asset, len(bars), dates))
                if rule.repair:
                    rule.repair(track, bars)
        for name, field in track.fields.items():
            repaired[name][track.rows, column] = field
    return Examination(breaches, _without_empty_rows(replace(raw, fields=repaired)))


def _as_read(reading: Reading, source: Source) -> History:
    assets = list(reading.kinds)
    fields = {
        name: reading.frame[name].reindex(columns=assets).to_numpy()
        for name in reading.frame.columns.unique(0)
    }
    calendar = Calendar(reading.times, source.calendar)
    kinds = tuple(reading.kinds.values())
    return History(fields, tuple(assets), kinds, calendar, reading.labels, reading.with_dividends)


def _timeline(raw: History) -> Timeline:
    standstill = standstills(raw)
    if raw.times is None:
        rows = np.arange(len(raw))
        return Timeline(rows, standstill, np.zeros(len(raw), bool), raw.calendar.bars_per_year)
    bars_per_year = replace(raw.calendar, times=raw.times.unique()).bars_per_year
    return Timeline(raw.times.asi8, standstill, raw.times.day_of_week >= 5, bars_per_year)


def _rows_on(times: pd.DatetimeIndex | None, days: Sequence[date]) -> Array:
    if times is None or not days:
        return np.empty(0, int)
    return np.flatnonzero(times.tz_localize(None).normalize().isin(pd.to_datetime(days)))


def _without_empty_rows(history: History) -> History:
    """Those at the end stay, to show how long ago the last values were."""
    quoted = history.observed.any(axis=1)
    trailing = np.arange(len(history)) > np.flatnonzero(quoted).max(initial=-1)
    repeated = np.zeros(len(history), bool) if history.times is None else history.times.duplicated()
    return history.rows(quoted | (trailing & ~repeated))
