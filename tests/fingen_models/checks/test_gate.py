from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from arch.data import nasdaq, sp500
from fakes import FAKES

import fingen_models as fm
from fingen_models.checks.audit import Audit
from fingen_models.data.split import earlier_part
from markets import as_frame, as_prices, garch_market, garch_returns


def failed(verdict):
    return {finding.name for finding in verdict.failed}


@pytest.fixture(scope="module")
def indices():
    return pd.DataFrame({"SPX": sp500.load()["Adj Close"], "NASDAQ": nasdaq.load()["Adj Close"]})


@pytest.fixture(scope="module")
def sound(indices):
    return fm.fit(indices).sample(200, 252, seed=0, start="history").increments()


@pytest.fixture
def true_moves():
    return garch_returns(np.random.default_rng(5), 200, 252, 3)


@pytest.mark.parametrize("seed", range(12))
def test_the_true_process_passes(seed):
    rng, assets = np.random.default_rng(seed), (1, 2, 6)[seed % 3]
    paths, bars = [(200, 252), (25, 2000), (600, 60), (1, 2000)][seed % 4]
    history = as_frame(garch_returns(rng, 1, 2000, assets)[0])
    verdict = fm.evaluate(history, as_prices(garch_returns(rng, paths, bars, assets)))
    assert verdict.passed, verdict


def test_volnet_passes_on_real_indices(indices, sound):
    assert fm.evaluate(indices, as_prices(sound)).passed


REASONS = {
    "gaussian noise": "volatility_clustering",
    "resampled days": "volatility_clustering",
    "independent assets": "correlation",
    "doubled volatility": "volatility",
    "one path repeated": "paths_differ",
}


@pytest.mark.parametrize("fake", FAKES)
def test_fakes_are_rejected_for_the_right_reason(indices, sound, fake):
    returns = np.diff(np.log(indices.to_numpy()), axis=0)
    moves = FAKES[fake](returns, np.random.default_rng(0), 200, 252, sound)
    verdict = fm.evaluate(indices, as_prices(moves))
    assert REASONS.get(fake, "no_replay") in failed(verdict), verdict
    assert all(finding.advice for finding in verdict.failed)


@pytest.mark.parametrize("factor", [0.5, -1.0])
def test_rescaled_or_mirrored_history_is_still_a_replay(market, factor):
    moves = factor * np.diff(np.log(market.to_numpy()), axis=0)
    assert "no_replay" in failed(fm.evaluate(market, as_prices(moves)))


def test_one_bad_asset_among_many_is_named():
    rng = np.random.default_rng(0)
    real, moves = garch_returns(rng, 1, 2000, 30)[0], garch_returns(rng, 60, 252, 30)
    moves[..., 17] *= 2.2
    moves[..., 29] = np.stack([real[start : start + 252, 29] for start in range(0, 1500, 25)])
    verdict = fm.evaluate(as_frame(real), as_prices(moves))
    assert {"volatility", "no_replay"} <= failed(verdict)
    assert verdict["volatility"].detail.startswith("S17") and "S29" in verdict["no_replay"].detail


def test_a_fact_that_the_market_lacks_is_not_demanded():
    noise = 0.01 * np.random.default_rng(0).standard_normal((101, 1000, 2))
    assert fm.evaluate(as_frame(noise[0]), as_prices(noise[1:])).passed


def test_what_cannot_be_measured_is_not_assessed():
    verdict = fm.assess(fm.fit(garch_market(bars=300, assets=1)))
    names = {finding.name for finding in verdict.not_assessed}
    assert names == {"drawdowns", "long_memory", "var_coverage", "forecast_loss"}
    assert "4 not assessed" in verdict.headline
    assert fm.Verdict.from_dict(verdict.to_dict()) == verdict


@pytest.mark.parametrize(
    ("value", "check"),
    [(np.nan, "finite_values"), (-1.0, "values_in_range"), (1e4, "no_explosion")],
)
def test_one_broken_value_fails(market, true_moves, value, check):
    values = as_prices(true_moves)
    values[150, 200, 1] = value
    assert check in failed(fm.evaluate(market, values))


def test_paths_from_a_wild_day_are_judged_as_conditional(indices):
    paths = fm.fit(indices).sample(300, 252, seed=0, start="2008-10-16")
    assert "volatility" in failed(fm.evaluate(indices, paths.values))
    assert fm.evaluate(indices, paths).passed
    assert fm.evaluate(indices, paths.values, conditional=True).passed
    assert not fm.evaluate(indices, paths.values**3, conditional=True).passed


def test_frames_and_arrays_give_the_same_verdict(volnet, market):
    paths = volnet.sample(40, 100, seed=0, start="history")
    shuffled = paths.to_frame().reset_index().sample(frac=1, random_state=0).iloc[:, ::-1]
    expected = fm.evaluate(market, paths.values)["volatility"].synthetic
    for frame in (paths.to_frame(), shuffled):
        verdict = fm.evaluate(market, frame)
        assert verdict["volatility"].synthetic == pytest.approx(expected, rel=1e-3)
        assert verdict["right_dates"].score == 0


@pytest.mark.parametrize(
    ("synthetic", "message"),
    [
        (np.ones((5, 200, 2)), "shape"),
        (np.ones((2, 10, 3)), "too short"),
        ([[1, 2], [3]], "one length"),
        (pd.DataFrame({"S0": [1.0, 2.0], "S1": 1.0}), "lacks S2"),
    ],
)
def test_unusable_synthetic_data(market, synthetic, message):
    with pytest.raises(fm.InputError, match=message):
        fm.evaluate(market, synthetic)


def test_the_split_shares_no_bar(volnet):
    earlier = earlier_part(volnet.history)
    assert len(earlier) == 2400 and earlier.times[-1] == volnet.history.times[2399]
    assert earlier.label(-1) in fm.assess(volnet)["var_coverage"].basis


@pytest.mark.parametrize("gain", [0.5, 2.5])
def test_miscalibrated_forecasts_fail_out_of_sample(volnet, gain):
    earlier = fm.fit(earlier_part(volnet.history))
    margins = replace(earlier.model.margins, table=earlier.model.margins.table * gain)
    wrong = replace(earlier, model=replace(earlier.model, margins=margins))
    assert failed(fm.assess(volnet, wrong)) >= {"var_coverage"}
    assert fm.assess(volnet, wrong)["forecast_loss"].synthetic > 1.02


def test_a_fit_that_saw_everything_cannot_stand_in_for_the_earlier_one(volnet):
    with pytest.raises(fm.InputError, match="saw all"):
        fm.assess(volnet, volnet)


def test_the_audit_sees_every_block(volnet):
    def audited(spoil):
        simulation = volnet.simulate(20_000, 30, seed=0)
        audit = Audit(simulation)
        for block in simulation.blocks():
            spoil(block, last=block.index == simulation.block_count - 1)
            audit.add(block)
        return failed(audit.verdict())

    def break_last(block, last):
        block.values[-1, -1, -1] *= np.inf if last else 1

    def repeat_first(block, last):
        block.values[:] = block.values[0]

    assert audited(lambda block, last: None) == set()
    assert "published_finite_values" in audited(break_last)
    assert "published_paths_differ" in audited(repeat_first)


def test_a_market_in_coarse_ticks_repeats_by_chance_and_not_by_copying():
    rng = np.random.default_rng(0)
    real, moves = (garch_returns(rng, *shape, 2).round(2) for shape in [(1, 2000), (150, 252)])
    assert fm.evaluate(as_frame(real[0]), as_prices(moves)).passed
    assert "no_replay" in failed(fm.evaluate(as_frame(real[0]), as_prices(real[0, ::-1])))


def test_short_paths_cannot_hide_noise_or_independence(indices, sound):
    returns, rng = np.diff(np.log(indices.to_numpy()), axis=0), np.random.default_rng(0)
    noise = FAKES["gaussian noise"](returns, rng, 2000, 10, None)
    assert "volatility_clustering" in failed(fm.evaluate(indices, as_prices(noise)))
    assert fm.evaluate(indices, as_prices(sound.reshape(-1, 12, 2))).passed
    apart = FAKES["independent assets"](returns, rng, 200, 50, sound[:, :50])
    assert "correlation" in failed(fm.evaluate(indices, as_prices(apart), conditional=True))
