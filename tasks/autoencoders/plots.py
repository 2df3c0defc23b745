"""The charts of anomalies, filled gaps, denoised series and factors."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from fingen.tasks.analyses.plots import BREACH, OTHERS, time_axis
from fingen.tasks.report.canvas import PERCENT, REAL, SYNTHETIC, Plot, logarithmic
from fingen.tasks.report.exhibit import Exhibit

HEIGHT = 230
MOST_SHOWN = 3
CLOSE_UP = 80  # bars
MOST_POINTS = 3000


def anomaly_exhibit(found: pd.DataFrame) -> Exhibit:
    scores = found["score"].fillna(0).to_numpy()
    near = found.iloc[_around(int(scores.argmax()), len(found))]
    plots = [
        Plot(title, partial(_scores, found=part, threshold=found.attrs["threshold"]))
        for title, part in {"Every bar's score": found, "Around the highest": near}.items()
    ]
    caption = (
        "The dashed line is the threshold. Red dots have an asset out of line, and orange ones "
        "only a turbulent market."
    )
    return Exhibit("anomalies", "Scores", caption, plots, height=HEIGHT)


def _scores(axes: Axes, found: pd.DataFrame, threshold: float) -> None:
    stride = len(found) // MOST_POINTS + 1
    highest = found["score"].fillna(0).groupby(np.arange(len(found)) // stride).idxmax()
    shown = found.loc[highest]
    times, scores = time_axis(axes, shown.index), shown["score"].to_numpy()
    axes.plot(times, scores, color=SYNTHETIC, linewidth=0.4 if len(shown) > 300 else 1.1)
    axes.axhline(threshold, color=REAL, linewidth=0.8, linestyle="--")
    blamed = shown["assets"].map(len).to_numpy() > 0
    for rows, colour in ((shown["flagged"].to_numpy() & ~blamed, OTHERS[0]), (blamed, BREACH)):
        axes.plot(times[rows], scores[rows], "o", color=colour, markersize=2.5)
    if np.nanmax(scores, initial=0) > 6 * threshold:
        logarithmic(axes, "y")


def imputation_exhibit(tables: Sequence[pd.DataFrame], marks: pd.DataFrame) -> Exhibit:
    assets = marks.sum().nlargest(MOST_SHOWN).index
    plots = [
        Plot(asset, partial(_filled, series=[t[asset] for t in tables[:10]], marks=marks[asset]))
        for asset in assets
    ]
    caption = "The assets with most gaps, each where it has most. Filled values are blue."
    return Exhibit("impute", "Filled gaps", caption, plots, height=HEIGHT)


def _filled(axes: Axes, series: Sequence[pd.Series], marks: pd.Series) -> None:
    density = marks.rolling(CLOSE_UP // 2, min_periods=1, center=True).sum().to_numpy()
    rows = _around(int(density.argmax()), len(marks))
    times, filled = time_axis(axes, marks.index[rows]), marks.to_numpy()[rows]
    for drawn in series:
        values = drawn.to_numpy()[rows]
        axes.plot(times, values, color=SYNTHETIC, linewidth=0.7)
        axes.plot(times[filled], values[filled], "o", color=SYNTHETIC, markersize=2.5)
    axes.plot(times, np.where(filled, np.nan, values), ".-", color=REAL, markersize=2)


def denoising_exhibit(given: pd.DataFrame, cleaned: pd.DataFrame) -> Exhibit:
    assets = pd.Series(cleaned.attrs["removed"]).nlargest(MOST_SHOWN).index
    plots = [
        Plot(asset, partial(_cleaned, given=given[asset].dropna(), cleaned=cleaned[asset].dropna()))
        for asset in assets
    ]
    caption = "The last bars of the assets that changed most: as given in black, denoised in blue."
    return Exhibit("denoise", "Before and after", caption, plots, height=HEIGHT)


def _cleaned(axes: Axes, given: pd.Series, cleaned: pd.Series) -> None:
    times = time_axis(axes, given.index[-CLOSE_UP:])
    axes.plot(times, given.tail(CLOSE_UP), color=REAL, linewidth=0.7)
    axes.plot(times, cleaned.tail(CLOSE_UP), color=SYNTHETIC)


def factor_exhibit(codes: pd.DataFrame) -> Exhibit:
    plots = [
        Plot("The first codes, summed over time", partial(_codes, codes=codes)),
        Plot("Variance explained", partial(_explained, explained=codes.attrs["explained"])),
    ]
    caption = "Held-out bars are the fifth that neither method learnt from."
    return Exhibit("factors", "Codes", caption, plots, height=HEIGHT)


def _codes(axes: Axes, codes: pd.DataFrame) -> None:
    sums = codes.fillna(0).cumsum().iloc[:: len(codes) // MOST_POINTS + 1]
    times = time_axis(axes, sums.index)
    for name, colour in zip(sums, (REAL, SYNTHETIC, *OTHERS), strict=False):
        axes.plot(times, sums[name], color=colour, linewidth=0.8, label=name)
    axes.legend(frameon=False, loc="upper left", ncols=4, handlelength=1, columnspacing=1)
    axes.set_ymargin(0.15)


def _explained(axes: Axes, explained: dict[str, dict[str, float]]) -> None:
    for method, shift, colour in (("autoencoder", -0.17, SYNTHETIC), ("pca", 0.17, OTHERS[1])):
        shares = list(explained[method].values())
        label = "PCA" if method == "pca" else "Autoencoder"
        bars = axes.bar(np.arange(2) + shift, shares, 0.32, color=colour, label=label)
        axes.bar_label(bars, [f"{share:.1%}" for share in shares])
    axes.set_xticks([0, 1], ["In sample", "Held out"])
    axes.set(ylim=(0, 1.22), yticks=np.linspace(0, 1, 5))
    axes.yaxis.set_major_formatter(PERCENT)
    axes.legend(frameon=False, loc="upper left", ncols=2)


def _around(row: int, bars: int) -> slice:
    first = max(min(row - CLOSE_UP // 2, bars - CLOSE_UP), 0)
    return slice(first, first + CLOSE_UP)
