import json
from dataclasses import asdict, replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import fingen_models as fm
from fingen_models.checks.audit import Audit
from fingen_models.models.base import Model
from fingen_models.sampling.request import Request
from fingen_models.sampling.simulation import check_model, check_request
from markets import as_frame

FALL = fm.Scenario({"S0": -0.2}, within=10)
CORRELATION = np.array([[1, 0.8, 0, 0.3], [0.8, 1, 0, 0.5], [0, 0, 1, 0], [0.3, 0.5, 0, 1]])


@pytest.fixture(scope="module")
def gaussian():
    moves = np.random.default_rng(0).multivariate_normal(np.zeros(4), CORRELATION, 5000)
    return fm.fit(as_frame(0.01 * moves))


@pytest.fixture(scope="module")
def mixed():
    """Two yields that move together, a price, and returns in percent."""
    rng = np.random.default_rng(0)
    common, own = rng.standard_normal((1500, 1)), rng.standard_normal((1500, 4))
    yields = 4 + signal.lfilter([1], [1, -0.99], 0.05 * common + 0.02 * own[:, :2], axis=0)
    frame = as_frame(0.01 * own[:, 2:3]).assign(short=yields[:, 0], long=yields[:, 1], r=own[:, 3])
    kinds = {"short": "level", "long": "level", "r": "percent_return"}
    return fm.fit(fm.to_history(frame, kinds))


@pytest.fixture(scope="module")
def fallen(volnet):
    return volnet.sample(1000, 250, seed=0, scenario=FALL)


def test_every_path_meets_the_move_by_a_route_of_its_own(fallen):
    assert fallen.values[:, 9, 0] / fallen.opening[:, 0] == pytest.approx(0.8, rel=1e-12)
    window = fallen.increments()[:, :10, 0]
    assert np.bincount(window.argmin(1), minlength=10).min() > 20  # any bar can be the worst
    assert (window > 0).any(1).mean() > 0.7
    assert np.abs(window[:, -1]).mean() < 2 * np.abs(window).mean()


def test_volatility_stays_high_after_a_fall_and_then_decays(fallen, volnet):
    stressed, usual = (p.increments()[..., 0] for p in (fallen, volnet.sample(1000, 250, seed=0)))
    month, quarter, late = (
        np.abs(stressed[:, bars]).mean() / np.abs(usual[:, bars]).mean()
        for bars in (slice(10, 31), slice(60, 81), slice(229, 250))
    )
    assert month > 1.8 and month > quarter > late and late < 1.3


def test_steered_routes_are_like_free_paths_that_happened_to_get_there(volnet):
    free = volnet.sample(150_000, 5, seed=0).increments()
    change = np.expm1(free[..., 0].sum(1))
    edge = np.quantile(change, 0.01)
    steered = volnet.sample(3000, 5, seed=0, scenario=fm.Scenario({"S0": edge}, within=5))

    def facts(moves):
        others = moves[..., 1].sum(1)
        return others.mean(), others.std(), np.median(moves[..., 0].min(1)), moves[:, -1, 0].std()

    near = np.abs(change / edge - 1) < 0.12
    assert facts(steered.increments()) == pytest.approx(facts(free[near]), rel=0.12)
    assert steered.likelihood.probability == pytest.approx(0.01, rel=0.2)


@pytest.mark.parametrize(
    ("moves", "within"), [({0: -0.1}, 10), ({0: -0.08, 3: 0.05}, 10), ({0: -0.035}, 1)]
)
def test_on_a_gaussian_market_the_others_respond_as_in_closed_form(gaussian, moves, within):
    scenario = fm.Scenario({f"S{column}": move for column, move in moves.items()}, within)
    paths = gaussian.sample(2000, within, seed=0, scenario=scenario)
    past, named = gaussian.history.increments(), list(moves)
    covariance = within * np.cov(past.T)
    mean = -np.diag(covariance) / 2
    slopes = covariance[:, named] @ np.linalg.inv(covariance[np.ix_(named, named)])
    expected = mean + slopes @ (np.log1p(list(moves.values())) - mean[named])
    spread = np.sqrt(np.abs(np.diag(covariance - slopes @ covariance[named])))
    totals = paths.increments().sum(1)
    assert totals.mean(0) == pytest.approx(expected, abs=0.006)
    assert totals.std(0) == pytest.approx(spread, rel=0.2, abs=1e-6)


def test_a_chance_too_small_to_count_is_near_the_closed_form(gaussian):
    spread = gaussian.sample(20_000, 20, seed=0).increments()[..., 0].sum(1).std()
    scenario = fm.Scenario({"S0": np.expm1(-4 * spread - spread**2 / 2)}, within=20)
    likelihood = gaussian.simulate(10, 20, seed=0, scenario=scenario).likelihood
    assert 0.7 < likelihood.probability / stats.norm.cdf(-4) < 1.7
    assert likelihood.error < 0.05 * likelihood.probability
    assert "a chance of about 1 in " in likelihood.words
    absurd = gaussian.simulate(10, 20, scenario=fm.Scenario({"S0": -0.5})).likelihood
    assert "below 1 in 1,000,000" in str(absurd)


@pytest.mark.parametrize(("rise", "within"), [(1.5, 10), (-0.5, 120), (3.5, 20)])
def test_a_level_moves_in_its_own_units_and_takes_the_curve_along(mixed, rise, within):
    scenario = fm.Scenario({"long": rise}, within)
    paths = mixed.sample(300, within + 1, seed=0, scenario=scenario)
    short, long = (paths.values[:, within - 1] - paths.opening)[:, 1:3].T
    assert long == pytest.approx(rise, abs=1e-12)
    assert 0.6 < np.median(short) / rise < 1.3
    sizes = np.abs(paths.increments()[..., 2]).mean(0)
    assert sizes[-2:].max() < 2 * sizes[:-2].mean()  # no jump to the target, and none back


def test_returns_compound_to_the_move_without_a_jump(mixed):
    scenario = fm.Scenario({"r": -0.1, "S0": 0.05})
    paths = mixed.sample(300, 12, seed=0, drift={"S0": 0.9}, scenario=scenario)
    assert (1 + paths.values[:, :10, 3] / 100).prod(1) == pytest.approx(0.9, rel=1e-12)
    means = paths.increments()[:, :10, [0, 3]].mean(0)
    assert means == pytest.approx(np.log([[1.05, 0.9]] * 10) / 10, abs=0.003)


@pytest.fixture(scope="module", params=["volnet", "garch"])
def either(request, volnet, market):
    return volnet if request.param == "volnet" else fm.fit(market, "garch")


@pytest.mark.parametrize("multiple", [0.5, 2.0])
def test_volatility_starts_at_its_multiple_and_fades(either, multiple):
    changed, usual = (
        either.sample(2000, 200, seed=0, scenario=scenario)
        for scenario in (fm.Scenario(volatility=multiple), None)
    )
    ratio = np.abs(changed.increments()).mean((0, 2)) / np.abs(usual.increments()).mean((0, 2))
    left = np.log(ratio) / np.log(multiple)
    assert left[0] == pytest.approx(1, abs=0.12)
    assert left[5] > 0.5 and left[-20:].mean() < 0.4
    assert changed.likelihood.probability is None and usual.likelihood is None
    assert (changed.likelihood.wilder_share < 0.3) == (multiple > 1)


def test_a_past_state_is_taken_at_today_s_prices_and_dates(either, market):
    day = np.log(market).diff().abs().mean(axis=1).rolling(5).mean().idxmax()
    paths = either.sample(200, 5, seed=0, scenario=fm.Scenario(start=day.date()))
    then = either.sample(200, 5, seed=0, start=day)
    assert paths.increments() == pytest.approx(then.increments())
    assert paths.opening[0] == pytest.approx(market.iloc[-1].to_numpy())
    assert paths.times[0] > market.index[-1] and paths.likelihood.wilder_share < 0.01


def audited(simulation, spoil=lambda values: None):
    audit = Audit(simulation)
    for block in simulation.blocks():
        spoil(block.values)
        audit.add(block)
    return [finding.name for finding in audit.verdict().failed]


def test_the_audit_passes_a_shared_crash_and_fails_a_missed_or_a_shared_route(volnet):
    crash = fm.Scenario(dict.fromkeys(volnet.assets, -0.3), within=1)
    assert audited(volnet.simulate(300, 12, seed=0, scenario=crash)) == []
    simulation = volnet.simulate(300, 20, seed=0, scenario=FALL)
    assert audited(simulation) == []
    assert audited(simulation, lambda v: v[7].__imul__(1.01)) == ["published_scenario_met"]
    assert "published_paths_differ" in audited(simulation, lambda v: np.copyto(v, v[0]))


def test_a_scenario_is_seeded_and_survives_json(volnet):
    scenario = fm.Scenario(pd.Series({"S1": -0.1}), np.int64(3), 2, date(2015, 3, 2))
    again = fm.Scenario(**json.loads(json.dumps(asdict(scenario))))
    first, second = (volnet.sample(50, 5, seed=1, scenario=s) for s in (scenario, again))
    assert again == scenario and np.array_equal(first.values, second.values)
    assert first.likelihood == second.likelihood


@pytest.mark.parametrize(
    ("scenario", "request_", "message"),
    [
        ({}, {}, "is empty"),
        ({"moves": {"S00": -0.1}}, {}, "did you mean 'S0'"),
        ({"moves": {"S0": -1}}, {}, "nothing falls by 100%"),
        ({"moves": {"r": -20}}, {}, "such as -0.2"),
        ({"moves": {"S0": "-20%"}}, {}, "give a number"),
        ({"moves": {"S0": np.nan}}, {}, "give a number"),
        ({"moves": -0.2}, {}, "by asset"),
        ({"moves": {"long": 150}}, {}, "own units"),
        ({"moves": {"S0": -0.9}, "within": 2}, {}, r"allow \d+ bars"),
        ({"moves": {"S0": -0.1}, "within": 0}, {}, "whole number"),
        ({"moves": {"S0": -0.1}}, {"horizon": 5}, "lengthen the horizon"),
        ({"moves": {"S0": -0.1}}, {"measure": fm.RiskNeutral(0.0)}, "no martingales"),
        ({"volatility": 2}, {"start": "history"}, "one market state"),
        ({"volatility": 200}, {}, "such as 2"),
        ({"start": "10/10/2008"}, {}, "give a date"),
        ({"start": "2008-10-10"}, {}, "outside the history"),
        ({"start": "2031-01-01"}, {}, "outside the history"),
    ],
)
def test_a_bad_scenario_is_refused_before_and_after_a_fit(mixed, scenario, request_, message):
    with pytest.raises(fm.InputError, match=message):
        check_request(mixed.history, Request(scenario=fm.Scenario(**scenario), **request_))
    with pytest.raises(fm.InputError, match=message):
        mixed.simulate(scenario=fm.Scenario(**scenario), **request_)


def test_a_model_refuses_what_it_does_not_declare(market):
    with pytest.raises(fm.InputError, match="cannot honour a scenario's moves"):
        fm.fit(market[-300:], "garch").sample(scenario=FALL)
    for request in (
        Request(scenario=replace(FALL, moves={}, volatility=2)),
        Request(measure=fm.RiskNeutral(0.03)),
    ):
        with pytest.raises(fm.InputError, match="cannot honour"):
            check_model(Model, request)
