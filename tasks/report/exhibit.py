"""A chart with its caption, and the words for a history's bars."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Flag, auto
from functools import cached_property

from fingen.tasks.report import canvas
from fingen.tasks.report.canvas import Plot
from fingen_models.data.history import History

BAR_NAMES = {
    "daily": "day",
    "weekly": "week",
    "monthly": "month",
    "quarterly": "quarter",
    "yearly": "year",
}


class Page(Flag):
    FULL = auto()
    PUBLIC = auto()
    BOTH = FULL | PUBLIC


@dataclass(frozen=True)
class Exhibit:
    key: str  # names its file
    title: str
    caption: str
    plots: Sequence[Plot]
    pages: Page = Page.BOTH
    height: int = canvas.HEIGHT

    @cached_property
    def svg(self) -> bytes:
        return canvas.svg(self.plots, self.height)

    @property
    def uri(self) -> str:
        return "data:image/svg+xml;base64," + b64encode(self.svg).decode()


def bar_name(history: History) -> str:
    return BAR_NAMES.get(history.calendar.frequency, "bar")
