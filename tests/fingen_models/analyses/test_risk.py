"""Risk and forecasts, on paths whose answers are known."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import fingen_models as fm
from fingen_models.analyses import forecast as forecasting
from fingen_models.analyses.book import Market
from fingen_models.sampling.threads import one_core
from markets import as_frame

KINDS = tuple(map(fm.Kind, ("price", "price", "level", "percent_return")))


@pytest.fixture(scope="module")
def paths():
    """A and B are independent at 1% a bar, a yield moves by 5 bp, and R gains 1% on every bar."""
    walk = np.random.default_rng(0).standard_normal((40_000, 10, 4)).cumsum(1)
    opening = np.array([100, 50, 4, np.nan])
    values = opening * np.exp(0.01 * walk)
    values[..., 2], values[..., 3] = 4 + 0.05 * walk[..., 2], 1
    return fm.Paths({"close": values}, np.tile(opening, (40_000, 1)), ("A", "B", "10Y", "R"), KINDS)


def test_var_and_shortfall_match_the_closed_form(paths):
    found = fm.risk(paths, {"A": 1}, horizons=[10, 1], confidence=0.99).to_frame()
    for (horizon, _), row in found.iterrows():
        spread, z = 0.01 * horizon**0.5, norm.ppf(0.01)
        es = 1 - np.exp(spread**2 / 2) * norm.cdf(z - spread) / 0.01
        assert abs(row["var"] + np.expm1(spread * z)) < 3 * row["var_error"] < 0.03 * row["var"]
        assert abs(row["es"] - es) < 3 * row["es_error"] < 0.03 * es
    assert found["drawdown"].iloc[0] == pytest.approx(found["var"].iloc[0])
    assert found["drawdown"].iloc[1] > found["var"].iloc[1]


def test_each_part_of_a_book_gains_as_it_should(paths):
    book = fm.Book({"A": 0.5, "Cash": 0.5}, {"R": 200}, {"b": -3}, {"10Y": -7}, capital=1000)
    a, b, rate, _ = paths.values[:, -1].T
    gains = 5 * (a - 100) + 200 * (1.01**10 - 1) - 3 * (b - 50) - 7 * 100 * (rate - 4)
    found = fm.risk(paths, book, horizons=10)
    assert np.allclose(found.losses[10], -gains) and found.in_money
    shares = found.contributions[10]
    assert shares.sum() == pytest.approx(1) and shares["R"] < 0 and shares.idxmax() == "10Y"
    assert "basis point is taken as 0.01 in 10Y" in str(found)


@pytest.mark.parametrize(("unit", "scale"), [("percent", 1), ("fraction", 0.01), ("bp", 100)])
@pytest.mark.parametrize(("mean", "daily"), [(4, 0.06), (0.8, 0.02), (12, 0.2)])
def test_a_level_s_unit_is_inferred(unit, scale, mean, daily):
    rates = mean + daily * np.random.default_rng(0).standard_normal((300, 1)).cumsum(0)
    assert Market(["x"], [fm.Kind.LEVEL], scale * rates, 252).level_unit(0) == unit


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"book": {"AA": 1}}, "Unknown asset 'AA': did you mean 'A'"),
        ({"book": {"10Y": 1}}, "10Y is a level"),
        ({"book": fm.Book(sensitivities={"A": 1})}, "A is not a level"),
        ({"book": fm.Book(quantities={"R": 1})}, "no price"),
        ({"book": {"A": 60, "B": 40}}, "write 0.6 for 60%"),
        ({"book": {"A": np.nan}}, "give a number"),
        ({"book": {"A": 0}}, "nothing at risk"),
        ({"book": [0.5, 0.5]}, "no names"),
        ({"horizons": 11}, "have 10 bars"),
        ({"horizons": [0]}, "horizon is 0"),
        ({"confidence": 99}, "0.99 for 99%"),
        ({"confidence": 0.99999}, "too few"),
        ({"drift": 0.1}, "take no drift"),
    ],
)
def test_bad_requests(paths, settings, message):
    with pytest.raises(fm.InputError, match=message):
        fm.risk(paths, **{"horizons": 1} | settings)


def test_weights_beside_money_need_a_capital():
    with pytest.raises(fm.InputError, match="give the capital"):
        fm.Book({"A": 1}, sensitivities={"10Y": -500})


def test_a_generator_is_streamed_and_gives_the_risk_of_its_sample(volnet):
    whole = fm.risk(volnet.sample(20_000, 21, seed=1))
    streamed = fm.risk(volnet, paths=20_000, seed=1, compare=False)
    pd.testing.assert_frame_equal(streamed.to_frame(), whole.to_frame())
    tracemalloc.start()
    with one_core():  # each thread holds a block
        fm.risk(volnet, horizons=20, paths=400_000, seed=1, compare=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400_000 * 20 * 3 * 8 / 2


def test_a_scenario_reaches_the_book(volnet):
    stressed = fm.risk(volnet, {"S0": -1}, 10, paths=500, scenario=fm.Scenario({"S0": -0.2}))
    assert np.allclose(stressed.losses[10], -0.2, atol=1e-4)


def test_it_says_where_the_tails_are_milder_than_history(volnet, market):
    assert not fm.risk(volnet, seed=0).episodes["milder"].any()
    crashed = market.copy()
    crashed.iloc[1000:] *= 0.3
    found = fm.risk(replace(volnet, history=fm.to_history(crashed)), horizons=1, seed=0)
    worst, day = found.episodes.iloc[0], str(market.index[1000].date())
    assert (worst["last"], worst["milder"]) == (day, True)
    assert worst["loss"] == pytest.approx(-crashed.pct_change().iloc[1000].mean())
    assert f"milder than history's 1 bar to {day}" in str(found)


def test_episodes_start_when_every_held_asset_was_listed(volnet, market):
    young = market.copy()
    young.iloc[:2000, 0] = np.nan
    generator, since = replace(volnet, history=fm.to_history(young)), str(market.index[2000].date())
    found = fm.risk(generator, horizons=1, paths=2000, seed=0)
    assert found.episodes["first"].min() > since and f"since {since}, when S0" in found.notes[-1]
    assert not fm.risk(generator, {"S1": 1}, horizons=1, paths=2000, seed=0).notes


def test_forecasts_match_the_closed_form_in_one_batch_or_many(paths, monkeypatch):
    found = fm.forecast(paths, 4, [0.05, 0.5]).to_frame().droplevel("horizon")
    low = 2 * norm.ppf(0.05)
    assert list(found["5%"]) == pytest.approx(
        [100 * np.exp(0.01 * low), 50 * np.exp(0.01 * low), 4 + 0.05 * low, 4.060401], rel=1e-3
    )
    assert list(found["rise"]) == pytest.approx([0.5, 0.5, 0.5, 1], abs=0.01)
    monkeypatch.setattr(forecasting, "BATCH_VALUES", 0)
    monkeypatch.setattr("fingen_models.analyses.supply.BLOCK_VALUES", 50_000)
    batched = fm.forecast(paths, 4, [0.05, 0.5]).to_frame().droplevel("horizon")
    assert np.allclose(batched, found, rtol=3e-4) and not batched.equals(found)


def test_a_forecast_keeps_the_model_s_view_of_direction():
    returns = np.random.default_rng(0).normal(0.005, 0.01, (600, 1))
    generator = fm.fit(as_frame(returns), "garch")
    found = fm.forecast(generator, 1, seed=0).to_frame().iloc[0]
    assert found["rise"] == pytest.approx(norm.cdf(0.5), abs=0.04)
    assert found["date"] == generator.sample(1, 1).times[0]
    level = fm.forecast(generator, 1, seed=0, drift="zero").to_frame().iloc[0]
    assert level["rise"] == pytest.approx(0.5, abs=0.04)
