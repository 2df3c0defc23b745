"""How each kind of plot is drawn. Real data is dark, and synthetic data is blue."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import FuncFormatter

from fingen.tasks.report.canvas import (
    MUTED,
    NUMBER,
    PERCENT,
    REAL,
    RULE,
    SYNTHETIC,
    logarithmic,
    round_ticks,
)
from fingen.tasks.report.series import Curve
from fingen_models.data.arrays import Array
from fingen_models.data.quantiles import quantiles

POINTS = 300  # along a path: about one for each dot of the plot's width
MOST_FIGURED = 6  # the widest matrix with room for a figure in each cell
FAN = np.array([0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99])
Line = tuple[Array, Array]


def unit(is_level: bool) -> FuncFormatter:
    return NUMBER if is_level else PERCENT


def thinned(count: int) -> Array:
    return np.unique(np.linspace(0, count - 1, POINTS).round().astype(int))


def curve(
    axes: Axes, data: Curve, x: FuncFormatter = NUMBER, y: FuncFormatter = NUMBER, log: bool = False
) -> None:
    _band(axes, data.x, data.low, data.high)
    axes.plot(data.x, data.median, color=SYNTHETIC)
    axes.plot(data.x, data.real, color=REAL, marker="o", markersize=2.2, linewidth=0.8)
    axes.xaxis.set_major_formatter(x)
    axes.yaxis.set_major_formatter(y)
    if data.x.dtype.kind == "i":
        axes.xaxis.set_major_locator(round_ticks(integer=True))
    if log:
        logarithmic(axes, "x")


def correlogram(axes: Axes, data: Curve, log: bool = False) -> None:
    axes.axhline(0, color=RULE, linewidth=0.8)
    curve(axes, data, log=log)


def tails(axes: Axes, data: Curve, unit: FuncFormatter) -> None:
    chance = np.minimum(data.x, 1 - data.x)
    axes.fill_betweenx(chance, data.low, data.high, color=SYNTHETIC, alpha=0.18, linewidth=0)
    axes.plot(data.median, chance, color=SYNTHETIC)
    axes.plot(data.real, chance, "o", color=REAL, markersize=2.4)
    axes.xaxis.set_major_formatter(unit)
    logarithmic(axes, "y", PERCENT)


def quantile_quantile(axes: Axes, data: Curve, unit: FuncFormatter) -> None:
    _band(axes, data.real, data.low, data.high)
    against(axes, data.real, data.median, unit)


def against(axes: Axes, real: Array, synthetic: Array, formatter: FuncFormatter = NUMBER) -> None:
    """Points that lie on the diagonal where synthetic equals real."""
    both = np.append(real, synthetic)
    ends = [np.fmin.reduce(both), np.fmax.reduce(both)]
    axes.plot(ends, ends, color=REAL, linewidth=0.8)
    size, alpha = (2, 0.4) if len(real) > 100 else (3.2, 0.9)
    axes.plot(
        real, synthetic, "o", color=SYNTHETIC, markersize=size, alpha=alpha, markeredgewidth=0
    )
    axes.xaxis.set_major_formatter(formatter)
    axes.yaxis.set_major_formatter(formatter)


def paths(
    axes: Axes, synthetic: Sequence[Line], real: Line | None, y: FuncFormatter | None = None
) -> None:
    """On a log scale, unless `y` says how to write a linear one."""
    lines = [np.column_stack(line) for line in synthetic]
    axes.add_collection(LineCollection(lines, colors=SYNTHETIC, linewidths=0.7, alpha=0.55))
    if real:
        axes.plot(*real, color=REAL, linewidth=1.1)
    axes.autoscale_view()
    if y:
        axes.yaxis.set_major_formatter(y)
    else:
        logarithmic(axes, "y")


def strips(axes: Axes, real: Array, synthetic: Array, per_unit: float) -> None:
    """Each bar's move, real above synthetic, on one scale."""
    firsts = thinned(len(real))
    reach = [
        (np.fmin.reduceat(moves, firsts).clip(max=0), np.fmax.reduceat(moves, firsts).clip(min=0))
        for moves in (real, synthetic)
    ]
    apart = 1.1 * np.nansum([np.fmax.reduce(reach[1][1]), -reach[0][0].min()])
    for (low, high), level, colour in zip(reach, (apart, 0), (REAL, SYNTHETIC), strict=True):
        x = firsts / per_unit
        axes.fill_between(x, level + low, level + high, step="post", color=colour, linewidth=0.2)
    axes.set_yticks([0, apart], ["Synthetic", "Real"])


def fan(axes: Axes, steps: Array, values: Array, real: Line | None) -> None:
    """From `values` (paths, steps)."""
    levels = quantiles(values.T, FAN).T
    for outer in range(len(FAN) // 2):
        _band(axes, steps, levels[outer], levels[-1 - outer])
    axes.plot(steps, levels[len(FAN) // 2], color=SYNTHETIC)
    if real:
        axes.plot(*real, color=REAL, linewidth=1.1)


def heatmap(axes: Axes, matrix: Array, labels: Sequence[str]) -> None:
    axes.imshow(
        matrix,
        cmap="RdBu_r",
        vmin=-1,
        vmax=1,
        interpolation="none" if len(matrix) < 150 else "auto",
    )
    figured = len(matrix) <= MOST_FIGURED
    axes.set_xticks(range(len(labels)), labels, fontsize=7, rotation=0 if figured else 90)
    axes.set_yticks(range(len(labels)), labels, fontsize=7)
    axes.grid(False)
    axes.set_anchor("W")
    if figured:
        for (row, column), value in np.ndenumerate(matrix):
            colour = "white" if abs(value) > 0.6 else MUTED
            axes.text(
                column, row, f"{value:z.2f}", ha="center", va="center", color=colour, size=7.5
            )


def _band(axes: Axes, x: Array, low: Array, high: Array) -> None:
    axes.fill_between(x, low, high, color=SYNTHETIC, alpha=0.18, linewidth=0)
