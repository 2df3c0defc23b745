"""Every public function of `fingen_models`, small and large, beside its fastest peer.

Usage: python benchmarks/functions.py
"""

import inspect
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory

import inputs
import numpy as np
from autoencoders import isolation_forest, moves, rolling_z, truncated
from clocks import Timing, Work, print_table, seconds
from inputs import HORIZON, Inputs
from peers import NumpyFhs, arch_backtest, arch_paths
from records import gaussian_copula, numeric
from skfolio.distribution import VineCopula
from sklearn.decomposition import FactorAnalysis
from sklearn.ensemble import IsolationForest

import fingen_models as fm

BACKTEST_DAYS, VINE_ROWS, RISK_BARS = 1000, 5000, 21


def timed(name: str, ours: Work, peer: str = "", theirs: Work | None = None) -> Timing:
    return Timing(name, seconds(ours), peer, theirs and seconds(theirs))


def models(given: Inputs, generator: fm.Generator, fhs: NumpyFhs) -> Iterator[Timing]:
    """`arch` is timed on one asset and the vine on a few days, and both are scaled up."""
    prices, paths, vine = given.prices, given.paths, VineCopula(random_state=0)
    yield timed("`to_history`", partial(fm.to_history, prices))
    fitting = seconds(partial(fm.fit, prices))
    yield Timing("`fit`", fitting, "`arch`", seconds(partial(NumpyFhs, prices)))
    by_vine = seconds(partial(vine.fit, prices.pct_change().dropna()))
    yield Timing("`fit`", fitting, "skfolio's vine", by_vine)
    sample = partial(generator.sample, paths, HORIZON, seed=0)
    by_arch = prices.shape[1] * seconds(arch_paths(prices.iloc[:, 0], paths, HORIZON))
    by_vine = seconds(partial(vine.sample, VINE_ROWS)) * paths * HORIZON / VINE_ROWS
    by_numpy, ours = seconds(partial(fhs.sample, paths, HORIZON)), seconds(sample)
    peers = {"NumPy FHS": by_numpy, "`arch`": by_arch, "skfolio's vine": by_vine}
    for peer, theirs in peers.items():
        yield Timing("`sample`", ours, peer, theirs)
    crash = fm.Scenario({prices.columns[0]: -0.2}, within=10)
    others = {
        "with a scenario": partial(sample, scenario=crash),
        "risk-neutral": partial(sample, measure=fm.RiskNeutral(0.03)),
        "of `garch`": partial(fm.fit(prices, "garch").sample, paths, HORIZON, seed=0),
    }
    for kind, work in others.items():
        yield Timing(f"`sample`, {kind}", seconds(work), "NumPy FHS", by_numpy)
    with TemporaryDirectory() as folder:
        yield timed("`save` and `load`", lambda: (generator.save(folder), fm.load(folder)))


def checks(given: Inputs, generator: fm.Generator) -> Iterator[Timing]:
    paths = generator.sample(given.paths, HORIZON, seed=0, start="history")
    yield timed("`to_frame`", paths.to_frame)
    yield timed("`assess`", partial(fm.assess, generator))
    yield timed("`evaluate`", partial(fm.evaluate, given.prices, paths))
    yield timed("`general_scores`", partial(fm.general_scores, given.prices, paths))


def analyses(given: Inputs, generator: fm.Generator, fhs: NumpyFhs) -> Iterator[Timing]:
    paths, drawn = 10 * given.paths, partial(fhs.sample, 10 * given.paths, RISK_BARS)

    def risk() -> object:
        return np.quantile((drawn() / fhs.last).mean(2), 0.01, axis=0)

    def forecast() -> object:
        return np.quantile(drawn()[:, [0, 4, -1]], [0.05, 0.25, 0.5, 0.75, 0.95], axis=0)

    yield timed("`risk`", partial(fm.risk, generator, paths=paths), "NumPy FHS", risk)
    yield timed("`forecast`", partial(fm.forecast, generator, paths=paths), "NumPy FHS", forecast)
    by_arch = seconds(partial(arch_backtest, given.prices, BACKTEST_DAYS))
    for backtest in (fm.backtest_risk, fm.backtest_forecast):
        ours = seconds(partial(backtest, given.prices, days=BACKTEST_DAYS))
        yield Timing(f"`{backtest.__name__}`", ours, "`arch`, on one series", by_arch)


def autoencoders(given: Inputs) -> Iterator[Timing]:
    prices, changes = given.gappy, moves(given.prices).fillna(0).to_numpy()
    count = min(3, changes.shape[1] - 1)
    finding = seconds(partial(fm.anomalies, prices))
    for name, peer in {"Isolation forest": isolation_forest, "Rolling z-score": rolling_z}.items():
        yield Timing("`anomalies`", finding, name, seconds(partial(peer, prices)))
    yield timed("`impute`", partial(fm.impute, prices), "Interpolation", prices.interpolate)
    analysis = partial(FactorAnalysis(count).fit_transform, changes)
    yield timed("`denoise`", partial(fm.denoise, prices), "Factor analysis", analysis)
    factors = partial(fm.factors, prices, count=count)
    yield timed("`factors`", factors, "PCA", partial(truncated, changes, count))


def records(given: Inputs) -> Iterator[Timing]:
    table, fit = given.table, partial(fm.fit_records, given.table, label=given.label)
    by_copula = partial(gaussian_copula, table, 0)
    yield timed("`fit_records` and `sample`", lambda: fit().sample(), "Gaussian copula", by_copula)
    generator = fit(model="sa-vae-cgan")
    forest = IsolationForest(random_state=0).fit(amounts := numeric(table, table))
    by_forest = partial(forest.score_samples, amounts)
    yield timed("`score`", partial(generator.score, table), "Isolation forest", by_forest)
    evaluate = partial(fm.evaluate_records, table, generator.sample(), label=given.label)
    yield timed("`evaluate_records`", evaluate)


def everything(given: Inputs) -> Iterator[Timing]:
    generator, fhs = fm.fit(given.prices), NumpyFhs(given.prices)
    untimed = {name for name in fm.__all__ if inspect.isfunction(getattr(fm, name))}
    parts = models(given, generator, fhs), checks(given, generator), analyses(given, generator, fhs)
    for part in (*parts, autoencoders(given), records(given)):
        for timing in part:
            untimed -= set(timing.name.split("`"))
            yield timing
    assert not untimed, untimed


if __name__ == "__main__":
    print_table(everything(inputs.small()), everything(inputs.large()))
