"""The charts of summary statistics, which both pages show."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from fingen.tasks.report import curves, plots, statistics
from fingen.tasks.report.bars import USUAL_BARS, bar_curves
from fingen.tasks.report.canvas import NUMBER, PERCENT, Plot
from fingen.tasks.report.exhibit import Exhibit, bar_name
from fingen.tasks.report.panel import Panel
from fingen.tasks.report.series import Curve, Series
from fingen.tasks.report.subject import Subject
from fingen_models.data.history import History
from fingen_models.data.kinds import Kind
from fingen_models.errors import counted

SHORT_NAME = re.compile(r"[ -~]{1,7}")  # fits beside a matrix, and in Matplotlib's fonts
MOST_LABELS = 20
MOST_PAIRS = 1500
MOST_COMPONENTS = 10
FEWEST_TO_SCATTER = 4
MOST_BAR_ASSETS = 2
LAGGED = {
    "autocorrelation": (
        curves.autocorrelation,
        "Autocorrelation of moves",
        "Whether a move's direction says anything about later ones. Near zero in a liquid market.",
    ),
    "clustering": (
        curves.clustering,
        "Autocorrelation of absolute moves",
        "Volatility clusters: large moves follow large moves, and the memory fades slowly. "
        "Data without clustering would lie flat on zero.",
    ),
    "leverage": (
        curves.leverage,
        "Leverage",
        "The correlation of a move with the size of later ones. It is negative where falls stir "
        "up more volatility than rises do, as in shares.",
    ),
}


def distribution_exhibits(history: History, followed: Sequence[Series]) -> Iterator[Exhibit]:
    tails, quantiles = [], []
    for series in followed:
        data, unit = curves.distribution(series), plots.unit(series.is_level)
        move = f"{'change' if series.is_level else 'log return'} in a {bar_name(history)}"
        tails.append(Plot(series.name, partial(plots.tails, data=data, unit=unit), move, "chance"))
        draw = partial(plots.quantile_quantile, data=data, unit=unit)
        quantiles.append(Plot(series.name, draw, "real", "synthetic"))
    yield Exhibit(
        "tails",
        "Tails",
        "The chance of a move at least this far out, with falls on the left. Dots outside the "
        "band's outer edge are real extremes that the synthetic data seldom reaches.",
        tails,
    )
    yield Exhibit(
        "qq",
        "Quantile against quantile",
        "Equal distributions lie on the diagonal. Ends that bend towards the horizontal mean that "
        "synthetic tails are milder than real ones, and steeper ends that they are wilder.",
        quantiles,
    )


def time_exhibits(subject: Subject, followed: Sequence[Series]) -> Iterator[Exhibit]:
    history, times = subject.history, subject.sample.times
    lag = f"lag in {bar_name(history)}s"
    for key, (compute, title, caption) in LAGGED.items():
        draw = partial(plots.correlogram, log=key == "clustering")
        drawn = [Plot(s.name, partial(draw, data=compute(s)), lag) for s in followed]
        yield Exhibit(key, title, caption, drawn)
    if history.calendar.frequency == "intraday" and history.times is not None and times is not None:
        slots = np.append(-1, history.calendar.slots(times[1:], times[0]))
        yield Exhibit(
            "time-of-day",
            "Volatility by time of day",
            "The mean size of a move through the session. Where the market closes, the last points "
            "are the first bar after a night and after a weekend.",
            [_sized(s, curves.time_of_day(s, history.slots, slots), "slot") for s in followed],
        )


def _sized(series: Series, data: Curve, xlabel: str) -> Plot:
    x = PERCENT if xlabel == "percentile" else NUMBER
    draw = partial(plots.curve, data=data, x=x, y=plots.unit(series.is_level))
    return Plot(series.name, draw, xlabel)


def drawdown_exhibit(history: History, followed: Sequence[Series]) -> Exhibit:
    year = min(round(history.calendar.bars_per_year), 365)
    window = max(1, min(max(year, 4), *(min(s.bars, len(s.real) // 5) for s in followed)))
    return Exhibit(
        "drawdowns",
        "Drawdowns",
        f"The deepest fall from a peak within {counted(window, bar_name(history))}, from the "
        "calmest such windows on the left to the worst on the right.",
        [_sized(series, curves.drawdowns(series, window), "percentile") for series in followed],
    )


def panel_exhibits(history: History, panel: Panel) -> Iterator[Exhibit]:
    if len(history.assets) > 1:
        yield _matrices(history, panel)
    if len(history.assets) >= FEWEST_TO_SCATTER:
        yield _dependence(panel)
        yield _every_asset(history, panel)


def _matrices(history: History, panel: Panel) -> Exhibit:
    order = np.arange(len(panel.real.correlations))
    if len(order) > plots.MOST_FIGURED:  # by the second component, which gathers each sector
        order = np.argsort(np.linalg.eigh(np.nan_to_num(panel.real.correlations))[1][:, -2])
    real, synthetic = (side.correlations[np.ix_(order, order)] for side in panel.sides)
    errors = np.abs(synthetic - real)[np.triu_indices(len(real), 1)]
    error = float(statistics.mean(errors, 0))
    caption = (
        "From blue at \N{MINUS SIGN}1 through white to red at 1. The difference should be white"
    )
    caption += f", and averages {error:.2f} a pair." if np.isfinite(error) else "."
    if len(order) < len(history.assets):
        caption += f" It shows {len(order):,} of the {len(history.assets):,} assets."
    labels = [history.assets[column] for column in order] if len(order) <= MOST_LABELS else []
    if not all(SHORT_NAME.fullmatch(label) for label in labels):
        labels = [str(column + 1) for column in order]
        caption += " Assets are numbered as in the table."
    matrices = {"Real": real, "Synthetic": synthetic, "Synthetic less real": synthetic - real}
    drawn = [Plot(t, partial(plots.heatmap, matrix=m, labels=labels)) for t, m in matrices.items()]
    return Exhibit("correlations", "Correlations", caption, drawn, height=240)


def _dependence(panel: Panel) -> Exhibit:
    rows, columns = np.triu_indices(len(panel.real.correlations), 1)
    some = np.random.default_rng(0).permutation(len(rows))[:MOST_PAIRS]
    real, synthetic = (side.correlations[rows[some], columns[some]] for side in panel.sides)
    shares = [side.spectrum[None, :MOST_COMPONENTS] for side in panel.sides]
    spectrum = Curve.of(np.arange(1, shares[0].size + 1), *shares)
    pairs = "Every pair" if len(some) == len(rows) else f"{MOST_PAIRS:,} random pairs"
    return Exhibit(
        "dependence",
        "Pairs and factors",
        "Each pair's correlation should lie on the diagonal. The share of variance in each "
        "principal component shows whether diversification works as it does in the real market.",
        [
            Plot(
                pairs, partial(plots.against, real=real, synthetic=synthetic), "real", "synthetic"
            ),
            Plot("Share of variance", partial(plots.curve, data=spectrum, y=PERCENT), "component"),
        ],
    )


def _every_asset(history: History, panel: Panel) -> Exhibit:
    unit = plots.unit(Kind.LEVEL in history.kinds)
    figures = {
        "Volatility a year": ("volatility", unit),
        f"Fall on the worst {bar_name(history)} in 100": ("tail", unit),
        "Clustering at lag 1": ("clustering", NUMBER),
    }
    drawn = []
    for title, (name, formatter) in figures.items():
        real, synthetic = (getattr(side, name) for side in panel.sides)
        draw = partial(plots.against, real=real, synthetic=synthetic, formatter=formatter)
        drawn.append(Plot(title, draw, "real", "synthetic"))
    caption = "A dot for each asset, so that one simulated badly cannot hide in an average."
    return Exhibit("assets", "Every asset", caption, drawn)


def bar_exhibits(subject: Subject, followed: Sequence[Series]) -> Iterator[Exhibit]:
    history = subject.history
    extra = [name for name in history.fields if name != "close" and name in subject.sample.fields]
    if not extra:
        return
    has_bars = np.any([np.isfinite(history.fields[name]).any(axis=0) for name in extra], axis=0)
    preferred = [int(s.columns[0]) for s in followed if len(s.columns) == 1]
    columns = [c for c in dict.fromkeys([*preferred, *range(len(has_bars))]) if has_bars[c]]
    for place, column in enumerate(columns[:MOST_BAR_ASSETS], start=1):
        unit = plots.unit(history.kinds[column] is Kind.LEVEL)
        styles = {
            "range": ("High less low", "percentile", PERCENT, unit),
            "gap": ("Open less previous close", "percentile", PERCENT, unit),
            "volume": ("Relative volume", "percentile", PERCENT, NUMBER),
            "volume by move": ("Volume by size of move", "tenth, by size of move", NUMBER, NUMBER),
        }
        drawn = []
        for measure, data in bar_curves(subject, column).items():
            title, xlabel, x, y = styles[measure]
            drawn.append(Plot(title, partial(plots.curve, data=data, x=x, y=y), xlabel))
        caption = (
            f"The lines should coincide. Volume is over its mean in the {USUAL_BARS} bars before, "
            "and in most markets it rises with the size of the move."
        )
        if drawn:
            yield Exhibit(f"bars-{place}", history.assets[column], caption, drawn)
