"""The numbers behind the plots, against known answers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from reports import garch_subject, prices_of, subject_of
from scipy import signal, stats

from fingen.tasks.report import curves, statistics
from fingen.tasks.report.bars import bar_curves
from fingen.tasks.report.episodes import episodes, worst_courses
from fingen.tasks.report.panel import Panel
from fingen.tasks.report.series import follow, telling_series
from fingen_models.checks.finding import Finding, Verdict
from fingen_models.data.kinds import Kind
from fingen_models.data.quantiles import quantiles
from markets import garch_returns


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def series_of(real, synthetic):
    """From log returns (bars,) and (paths, bars)."""
    subject = subject_of(prices_of(real[:, None]), prices_of(synthetic[..., None]))
    return follow(subject, "S0", "", np.array([0]))


def test_quantiles_and_correlations_skip_gaps_as_numpy_and_pandas_do(rng):
    values = rng.standard_normal((300, 4)) @ rng.standard_normal((4, 4)) + 5
    values[:150, 0] = values[rng.random(values.shape) < 0.1] = np.nan
    levels = np.array([0, 0.013, 0.5, 1])
    assert pytest.approx(np.nanquantile(values, levels, 0)) == quantiles(values.T, levels).T
    expected = pd.DataFrame(values).corr().to_numpy()
    assert statistics.correlations(values) == pytest.approx(expected, abs=1e-5)


def test_autocorrelation_of_an_autoregression_survives_being_cut_into_short_paths(rng):
    moves = signal.lfilter([0.01], [1, -0.5], rng.standard_normal(220_000))
    curve = curves.autocorrelation(series_of(moves[:20_000], moves[20_000:].reshape(-1, 20)))
    assert curve.real == pytest.approx(0.5**curve.x, abs=0.03)
    assert curve.median == pytest.approx(0.5**curve.x, abs=0.015)


def test_clustering_and_leverage_tell_garch_from_shuffled_days(rng):
    real = garch_returns(rng, 1, 20_000)[0, :, 0]
    series = series_of(real, np.stack([rng.permutation(real) for _ in range(20)]))
    clustering, leverage = curves.clustering(series), curves.leverage(series)
    assert clustering.real[0] == pytest.approx(pd.Series(np.abs(real)).autocorr(1), abs=1e-3)
    assert leverage.real[2] == pytest.approx(np.corrcoef(real[:-3], abs(real[3:]))[0, 1], abs=1e-3)
    assert clustering.real[0] > 5 * clustering.high[0]
    assert leverage.real.mean() < leverage.low.mean()


def test_tails_give_a_normal_and_a_student_t_their_own_quantiles(rng):
    series = series_of(0.01 * rng.standard_t(3, 20_000), 0.01 * rng.standard_normal((20, 20_000)))
    curve = curves.distribution(series)
    assert curve.real[[0, -1]] == pytest.approx([series.real.min(), series.real.max()])
    measured = (curve.x > 0.005) & (curve.x < 0.4)
    assert curve.real[measured] == pytest.approx(0.01 * stats.t(3).ppf(curve.x[measured]), rel=0.1)
    assert curve.median[measured] == pytest.approx(
        0.01 * stats.norm.ppf(curve.x[measured]), rel=0.03
    )


@pytest.mark.parametrize(("paths", "horizon"), [(100, 1000), (1000, 100), (5, 20_000), (140, 700)])
def test_the_true_process_is_in_range_whatever_the_length_of_its_paths(rng, paths, horizon):
    typical = rng.permutation(0.01 * stats.norm.ppf(np.linspace(0.0005, 0.9995, 1000)))
    series = series_of(typical, rng.normal(0, 0.01, (paths, horizon)))
    worst_bar = episodes(series)[0]
    median_of_worst_in_1000 = -np.expm1(0.01 * stats.norm.ppf(1 - 0.5 ** (1 / 1000)))
    assert worst_bar.band[1] == pytest.approx(median_of_worst_in_1000, rel=0.04)
    assert worst_bar.reading == "in range"


def test_a_crash_is_found_dated_and_called_beyond_mild_paths(rng):
    real = np.tile([0.001, -0.001], 250)
    real[300:305] = np.log([0.9, 0.8, 0.9, 0.9, 0.9])
    series = series_of(real, rng.normal(0, 0.001, (40, 500)))
    bar, week, _, drawdown = episodes(series)
    assert (bar.real, bar.first_row, bar.last_row) == (pytest.approx(0.2), 302, 302)
    assert (week.real, week.first_row, week.last_row) == (pytest.approx(1 - 0.8 * 0.9**4), 301, 305)
    assert drawdown.real == pytest.approx(week.real, abs=0.002)
    assert {episode.reading for episode in episodes(series)} == {"milder"}
    assert np.diff(worst_courses(series, series.real_history, 5))[0] == pytest.approx(real[300:305])


@pytest.mark.parametrize("horizon", [40, 42])
def test_beside_short_paths_a_drawdown_is_limited_in_time_on_both_sides(horizon):
    bars = 10 * horizon
    drawdown = episodes(series_of(np.full(bars, -0.01), np.full((50, horizon), -0.02)))[-1]
    assert drawdown.window == drawdown.last_row - drawdown.first_row + 1 == horizon // 2
    assert drawdown.real == pytest.approx(1 - np.exp(-0.01 * drawdown.window))
    assert drawdown.synthetic == pytest.approx(1 - np.exp(-0.02 * drawdown.window))


def test_too_few_paths_are_not_judged(rng):
    series = series_of(rng.normal(0, 0.01, 1000), rng.normal(0, 0.01, (3, 100)))
    assert {episode.reading for episode in episodes(series)} == {"too few paths"}


def test_drawdowns_of_a_steady_decline():
    curve = curves.drawdowns(series_of(np.full(500, -0.01), np.full((5, 500), 0.01)), window=10)
    assert curve.real == pytest.approx(1 - np.exp(-0.1))
    assert curve.median == pytest.approx(0)


def test_a_level_is_measured_in_its_own_units_and_both_ways():
    level = np.where(np.arange(200) < 100, -0.5, 0.25)[:, None]
    subject = subject_of(level, np.zeros((5, 200, 1)), Kind.LEVEL)
    assert episodes(follow(subject, "", "", np.array([0])))[0].real == pytest.approx(0.75)


def test_returns_in_percent_give_the_figures_of_their_prices(rng):
    moves = garch_returns(rng, 6, 400, 2)
    percent = 100 * np.expm1(np.insert(moves, 0, 0, axis=1))
    as_returns = Panel.of(subject_of(percent[0], percent[1:], Kind.PERCENT_RETURN))
    as_prices = Panel.of(subject_of(prices_of(moves[0]), prices_of(moves[1:])))
    assert as_prices.real.volatility == pytest.approx(moves[0].std(axis=0) * np.sqrt(252))
    assert as_returns.synthetic.tail == pytest.approx(as_prices.synthetic.tail)


def test_the_portfolio_averages_simple_returns_while_most_assets_are_listed():
    real = np.array([[100, np.nan], [100, 100], [110, 70], [110, 70]])
    portfolio = follow(subject_of(real, np.ones((1, 4, 2))), "", "", np.array([0, 1]))
    assert np.expm1(portfolio.real) == pytest.approx([-0.1, 0])
    assert portfolio.rows.tolist() == [2, 3]


def test_a_move_across_a_holiday_counts_and_one_across_a_suspension_does_not():
    real = np.array([100, np.nan, 90, *[np.nan] * 30, 10, 11])[:, None]
    series = follow(subject_of(real, np.ones((1, 4, 1))), "", "", np.array([0]))
    assert np.exp(series.real) == pytest.approx([0.9, 1.1])


def test_a_wide_panel_shows_the_asset_that_failed_and_the_one_furthest_from_history():
    failure = Finding("leverage", "time", "S12: leverage is 0.3.", score=2)
    subject = garch_subject(assets=40, verdict=Verdict((failure,)))
    subject.sample.values[..., 7] = 100 * (subject.sample.values[..., 7] / 100) ** 4
    panel = Panel.of(subject)
    chosen = telling_series(subject, panel.real.volatility, panel.mismatch)
    assert [series.name for series in chosen[:3]] == ["Equal-weight portfolio", "S12", "S7"]
    assert panel.synthetic.spectrum[0] == pytest.approx(0.45, abs=0.05)


def test_ranges_gaps_and_volume():
    def with_bars(close, spread):
        opens = np.roll(close, 1, axis=-2) * np.exp(spread / 2)
        size = np.abs(np.log(close / np.roll(close, 1, axis=-2)))
        extremes = {"high": close * np.exp(spread), "low": close * np.exp(-spread)}
        return {
            "close": close,
            "open": opens,
            "volume": 1 + (spread < 0.02) * 100 * size,
        } | extremes

    subject = garch_subject(assets=1)
    history = replace(subject.history, fields=with_bars(subject.history.values, 0.01))
    sample = replace(subject.sample, fields=with_bars(subject.sample.values, 0.02))
    found = bar_curves(replace(subject, history=history, sample=sample), 0)
    assert (found["range"].real, found["range"].median) == (
        pytest.approx(0.02),
        pytest.approx(0.04),
    )
    assert (found["gap"].real, found["gap"].median) == (pytest.approx(0.005), pytest.approx(0.01))
    assert (np.diff(found["volume by move"].real) > 0).all()
    assert found["volume by move"].median == pytest.approx(1)


def test_holidays_do_not_count_as_days_without_volume():
    subject = garch_subject(assets=1, paths=1)
    volume = np.where(np.arange(601) % 4, 5.0, np.nan)[:, None]
    history = replace(subject.history, fields={**subject.history.fields, "volume": volume})
    sample = replace(subject.sample, fields={**subject.sample.fields, "volume": volume[None, 1:]})
    found = bar_curves(replace(subject, history=history, sample=sample), 0)
    assert found["volume"].real == pytest.approx(1)


def test_volatility_by_time_of_day():
    moves = np.tile([0.03, -0.01, 0.02], 50)
    slots = np.tile([2, 0, 1], 50)
    curve = curves.time_of_day(series_of(moves, 2 * moves[None]), slots, slots)
    assert curve.real == pytest.approx([0.01, 0.02, 0.03])
    assert curve.median == pytest.approx([0.02, 0.04, 0.06])
