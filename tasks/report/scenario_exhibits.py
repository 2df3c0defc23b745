"""A scenario's paths beside those without it. They show nothing of the real data."""

from __future__ import annotations

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from fingen.tasks.handoff import Stress
from fingen.tasks.report import plots, statistics
from fingen.tasks.report.canvas import MUTED, RULE, SYNTHETIC, Plot
from fingen.tasks.report.exhibit import Exhibit, bar_name
from fingen.tasks.report.series import moves_of
from fingen_models.data.arrays import Array
from fingen_models.data.history import History
from fingen_models.data.kinds import Kind
from fingen_models.data.quantiles import quantiles
from fingen_models.sampling.paths import Paths

AFTERMATH_BARS = 63
SHOWN_ASSETS, SHOWN_NAMED, SHOWN_ROUTES = 3, 2, 5
LEGEND = (
    "Blue is the scenario: its median, its middle 50%, 90% and 98%, and a few single routes. "
    "Dashes mark the median and the middle 90% without it. After the named assets come those "
    "that respond most. The last chart is the mean size of a move, over that without the scenario."
)


@np.errstate(all="ignore")  # rejected paths may hold anything
def scenario_exhibit(
    name: str, stress: Stress, history: History, stressed: Paths, plain: Paths
) -> Exhibit:
    scenario, unit = stress.scenario, f"{bar_name(history)}s ahead"
    within = min(scenario.within, plain.values.shape[1])
    columns = _telling(stressed, plain, list(scenario.moves), within)
    drawn, sizes = list[Plot](), list[Array]()
    for column in columns:
        ours, theirs = (
            moves_of(paths, np.array([column]))[:, : within + AFTERMATH_BARS]
            for paths in (stressed, plain)
        )
        is_level, met = plain.kinds[column] is Kind.LEVEL, within if scenario.moves else None
        draw = partial(_fan, ours=ours, theirs=theirs, is_level=is_level, met=met)
        drawn.append(Plot(plain.assets[column], draw, unit, "" if drawn else "change"))
        sizes.append(np.abs(ours).mean(0) / np.abs(theirs).mean(0))
    drawn.append(Plot("Their volatility", partial(_ratio, ratio=np.mean(sizes, 0)), unit, "times"))
    return Exhibit(f"scenario-{name}", name, stress.in_words, drawn)


def _telling(stressed: Paths, plain: Paths, named: list[str], within: int) -> list[int]:
    """The named assets, and then those whose change differs most from its usual spread."""
    ours, theirs = (_change(paths, within) for paths in (stressed, plain))
    low, high = (np.quantile(ours, q, 0) - np.quantile(theirs, q, 0) for q in (0.1, 0.9))
    response = np.nan_to_num((np.abs(low) + np.abs(high)) / theirs.std(0))
    first = [plain.assets.index(asset) for asset in named[:SHOWN_NAMED]]
    return list(dict.fromkeys([*first, *np.argsort(-response).tolist()]))[:SHOWN_ASSETS]


def _change(paths: Paths, bars: int) -> Array:
    early = Paths({"close": paths.values[:, :bars]}, paths.opening, paths.assets, paths.kinds)
    return early.increments().sum(1)


def _fan(axes: Axes, ours: Array, theirs: Array, is_level: bool, met: int | None) -> None:
    ours, theirs = (statistics.course(moves) for moves in (ours, theirs))
    if not is_level:
        ours, theirs = np.expm1(ours), np.expm1(theirs)
    steps = np.arange(ours.shape[1])
    if met:
        axes.axvline(met, color=RULE, linewidth=0.8)
    plots.fan(axes, steps, ours, None)
    axes.plot(steps, ours[:SHOWN_ROUTES].T, color=SYNTHETIC, linewidth=0.5, alpha=0.6)
    usual = quantiles(theirs.T, np.array([0.05, 0.5, 0.95]))
    axes.plot(steps, usual, color=MUTED, linewidth=0.8, linestyle="--")
    axes.yaxis.set_major_formatter(plots.unit(is_level))


def _ratio(axes: Axes, ratio: Array) -> None:
    axes.axhline(1, color=MUTED, linewidth=0.8, linestyle="--")
    axes.plot(np.arange(1, len(ratio) + 1), ratio, color=SYNTHETIC)
    axes.set_ylim(bottom=0)
