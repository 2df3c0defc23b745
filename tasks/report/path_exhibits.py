"""The charts that draw paths. The real ones appear on the full page only."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from fingen.tasks.report import episodes, plots, statistics
from fingen.tasks.report.canvas import NUMBER, Plot
from fingen.tasks.report.exhibit import Exhibit, Page, bar_name
from fingen.tasks.report.plots import Line, thinned
from fingen.tasks.report.series import Series, moves_of
from fingen.tasks.report.subject import Subject
from fingen_models.data.arrays import Array
from fingen_models.data.history import History
from fingen_models.errors import counted
from fingen_models.sampling.paths import Paths

SHOWN_PATHS = 6
SHOWN_EPISODES = 20
FAN_PATHS = 2000
STEEPEST = 60  # the largest log change that is drawn, so that an exploded path stays finite


def path_exhibits(subject: Subject, followed: Sequence[Series]) -> Iterator[Exhibit]:
    history, outlook = subject.history, subject.outlook
    for page, real in ((Page.FULL, True), (Page.PUBLIC, False)):
        yield Exhibit(
            "paths",
            "Sample paths",
            f"The first synthetic paths{', and the latest real history' if real else ''}. "
            "Each should look as if it could have happened. They are the paths that the checks "
            "measured, so their drift may differ from a published dataset's.",
            [_sample_paths(subject, series, real) for series in followed],
            page,
        )
    yield Exhibit(
        "moves",
        f"Moves, {bar_name(history)} by {bar_name(history)}",
        "Real history above the first synthetic one, on one scale. Look for the same texture: "
        "long calm spells, and storms that arrive at once and fade slowly.",
        [_strips(history, series) for series in followed],
        Page.FULL,
    )
    if outlook is not None:
        fans = [(series, moves_of(outlook, series.columns, FAN_PATHS)) for series in followed]
        for page in (Page.FULL, Page.PUBLIC):
            row = _opening_row(history, outlook) if page is Page.FULL else None
            drawn = [_fan(history, outlook, series, moves, row) for series, moves in fans]
            yield Exhibit("fan", "Fan chart", _fan_caption(outlook), drawn, page)


def worst_exhibit(history: History, followed: Sequence[Series]) -> Exhibit:
    window = min(episodes.windows(series)[-1] for series in followed)
    return Exhibit(
        "worst",
        f"The worst {counted(window, bar_name(history))}",
        "History's worst stretch, among the worst of each of the first synthetic histories. "
        "If the dark line ends beyond all of the blue ones, the synthetic crises are too mild.",
        [_worst(history, series, window) for series in followed],
        Page.FULL,
    )


def _time_axis(history: History, bars: int) -> tuple[float, str]:
    """The bars in a unit of the axis, and its label."""
    per_year = history.calendar.bars_per_year
    if history.times is not None and bars > 3 * per_year:
        return per_year, "years"
    return (1000, "thousand bars") if bars > 10_000 else (1, f"{bar_name(history)}s")


def _valued(series: Series, totals: Array, opening: float) -> Array:
    if series.is_level:
        return opening + totals
    return opening * np.exp(totals.clip(-STEEPEST, STEEPEST))


def _sample_paths(subject: Subject, series: Series, with_real: bool) -> Plot:
    """Prices start at 100. Levels keep their own values, since their range is what to look at."""
    bars = min(len(series.real), series.synthetic.shape[1])
    per_unit, xlabel = _time_axis(subject.history, bars)
    steps = thinned(bars + 1)

    def line(moves: Array, level: float) -> Line:
        totals = statistics.course(moves)[steps]
        return steps / per_unit, _valued(series, totals, level if series.is_level else 100)

    openings = subject.sample.opening[:SHOWN_PATHS, series.columns].mean(axis=1)
    synthetic = list(map(line, series.synthetic[:, :bars], openings))
    real = None
    if with_real:
        moves = series.real[-bars:]
        real = line(moves, subject.history.carried[-1, series.columns].mean() - moves.sum())
    y, ylabel = (NUMBER, "") if series.is_level else (None, "start = 100")
    draw = partial(plots.paths, synthetic=synthetic, real=real, y=y)
    return Plot(series.name, draw, xlabel, ylabel)


def _strips(history: History, series: Series) -> Plot:
    synthetic = series.histories[0].ravel()[: len(series.real)]
    per_unit, xlabel = _time_axis(history, len(synthetic))
    real = series.real[-len(synthetic) :]
    draw = partial(plots.strips, real=real, synthetic=synthetic, per_unit=per_unit)
    return Plot(series.name, draw, xlabel)


def _opening_row(history: History, outlook: Paths) -> int | None:
    """The history's row from which the paths go on, if there is one."""
    row = len(history) - 1
    if history.times is not None and outlook.times is not None:
        row = int(history.times.searchsorted(outlook.times[0])) - 1
    valued = [not kind.is_return for kind in history.kinds]
    same = np.allclose(outlook.opening[:, valued], history.carried[row, valued], equal_nan=True)
    return row if same else None


def _fan(history: History, outlook: Paths, series: Series, moves: Array, row: int | None) -> Plot:
    horizon = moves.shape[1]
    opening, ylabel = 100.0, "start = 100"
    if series.is_level or (
        len(series.columns) == 1 and not outlook.kinds[series.columns[0]].is_return
    ):
        opening, ylabel = float(np.median(outlook.opening[:, series.columns].mean(axis=1))), ""
    per_unit, unit = _time_axis(history, horizon)
    steps = thinned(horizon + 1)
    values = _valued(series, statistics.course(moves)[:, steps], opening)
    real = None
    if row is not None:
        ahead = np.append(series.rows[0] - 1, series.rows) - row
        totals = statistics.course(series.real)
        totals -= totals[np.count_nonzero(ahead[1:] <= 0)]
        near = np.flatnonzero((ahead >= -max(horizon // 2, 10)) & (ahead <= horizon))
        near = near[thinned(len(near))] if len(near) else near
        real = ahead[near] / per_unit, _valued(series, totals[near], opening)
    draw = partial(plots.fan, steps=steps / per_unit, values=values, real=real)
    return Plot(series.name, draw, f"{unit} ahead", ylabel)


def _fan_caption(outlook: Paths) -> str:
    span = "" if outlook.times is None else f", to {outlook.times[-1].date()}"
    return (
        f"Where the dataset's first {counted(min(len(outlook), FAN_PATHS), 'path')} go{span}: "
        "the median, and the middle 50%, 90% and 98%. It shows the spread of outcomes under the "
        "chosen drift, and is no forecast of direction."
    )


def _worst(history: History, series: Series, window: int) -> Plot:
    def lines(moves: Array) -> list[Line]:
        courses = -series.loss(-episodes.worst_courses(series, moves, window))
        return [(np.arange(window + 1), course) for course in courses]

    synthetic, (real,) = lines(series.histories[:SHOWN_EPISODES]), lines(series.real[None, None])
    draw = partial(plots.paths, synthetic=synthetic, real=real, y=plots.unit(series.is_level))
    return Plot(series.name, draw, f"{bar_name(history)}s", "change")
