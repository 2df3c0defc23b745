import numpy as np
import pytest
import torch
from scipy import signal, stats

import fingen_models as fm
from fingen_models.models.base import Controls
from fingen_models.models.volnet import margins, normals, state, walk
from fingen_models.models.volnet.copula import Copula
from fingen_models.models.volnet.start import Start
from fingen_models.models.volnet.trend import Trend
from markets import as_frame, garch_market, garch_returns


def test_the_scale_tracks_the_true_volatility(volnet):
    moves = volnet.history.increments() / 0.01
    variance = np.ones_like(moves)
    for bar, move in enumerate(moves[:-1]):
        variance[bar + 1] = 0.02 + (0.03 + 0.1 * (move < 0)) * move**2 + 0.9 * variance[bar]
    states = volnet.model.states(volnet.codec.encode(volnet.history).values)
    scales, _ = volnet.model.scale.along(states[:-1])
    assert np.corrcoef(np.log(scales[100:, 0]), np.log(variance[100:, 0]))[0, 1] > 0.9


def test_the_sampler_keeps_the_state_that_the_plain_filters_give(volnet):
    model, past = volnet.model, volnet.codec.encode(volnet.history).values
    block, rng = (
        walk.Walk(model, Start.of(model, model.states(past)[-1:])),
        np.random.default_rng(0),
    )
    moves, sampled = torch.empty(2, 40, 3, 1)
    for noise, move, scale in zip(block.shocks.noise(40, rng), moves, sampled, strict=True):
        scale.copy_(block.step(noise, torch.ones(1), move))
    states = model.states(np.vstack([past, moves[..., 0]]))
    assert block.sums[..., 0].numpy() == pytest.approx(states[-1, :, :9], abs=1e-3, rel=1e-4)
    scales, _ = model.scale.along(states[-41:-1])
    assert sampled[..., 0].numpy() == pytest.approx(scales, rel=1e-3)


def test_normals_are_normal_and_finite_at_the_extremes():
    class Extremes:
        bit_generator = type("Bits", (), {"random_raw": lambda _: np.uint64([0x7FFFFFFF80000000])})

    drawn = normals.draw_normals((200_001,), np.random.default_rng(0))
    assert stats.kstest(drawn, "norm").pvalue > 0.01
    assert abs(normals.draw_normals((2,), Extremes)) == pytest.approx([5.4, 5.4], abs=0.1)


def test_coarse_normals_are_normal_and_the_two_of_a_pair_are_unrelated():
    coarse = normals.CoarseNormals(2**16, 2)
    coarse.fill(np.arange(2**16))
    first, second = coarse.values.numpy().T
    assert stats.kstest(first, "norm").statistic < 1e-4
    assert np.array_equal(np.sort(first), np.sort(second))
    for power in (1, 2, 3):
        assert abs(np.corrcoef(first**power, second**power)[0, 1]) < 1 / 256  # random pairs' error
    assert np.mean((first < -1.645) & (second < -1.645)) == pytest.approx(0.05**2, rel=0.05)


def test_the_log_from_a_float_s_bits_is_near_the_true_one():
    sums = np.geomspace(1e-3, 1e5, 9 * 500).reshape(1, 9, -1)
    logs = state.features(sums)[:, state.SIZES]
    assert logs == pytest.approx(np.log2(sums[:, state.SIZES]), abs=0.06)


def test_pareto_tails_extend_a_student_sample():
    sample = np.random.default_rng(0).standard_t(4, 20_000)
    levels = np.array([1e-4, 0.01, 0.5, 0.99, 1 - 1e-4])
    assert margins.quantiles(sample, levels) == pytest.approx(
        stats.t.ppf(levels, 4), rel=0.2, abs=0.02
    )
    assert margins.quantiles(sample, np.array([1e-7]))[0] < sample.min()


def copula_of(skew, freedom):
    rng = np.random.default_rng(0)
    normals = rng.multivariate_normal(np.zeros(4), 0.5 + 0.5 * np.eye(4), 20_000)
    mixing = freedom / rng.chisquare(freedom, (20_000, 1))
    residuals = normals * np.sqrt(mixing) + skew * (mixing - 1)
    return Copula.fit(residuals, rng.standard_normal((20_000, 2 * state.MEMORIES + 2)), rng)


def test_the_copula_finds_its_freedom_and_skew():
    symmetric, light, skewed = copula_of(0, 8), copula_of(0, 1000), copula_of(-0.5, 8)
    assert 1 / (1 / symmetric.mixtures).var() * 2 == pytest.approx(8, rel=0.25)
    assert light.mixtures.std() < 0.25
    assert np.abs(symmetric.skew).max() < 0.1
    assert skewed.skew == pytest.approx(-0.5, abs=0.2)


def test_correlation_rises_with_the_market_s_volatility():
    rng = np.random.default_rng(0)
    factor = garch_returns(rng, 1, 4000, persistence=0.99)[0]
    prices = as_frame(factor + 0.007 * rng.standard_normal((4000, 4)))
    generator, activity = (
        fm.fit(prices),
        np.log(prices).diff().abs().mean(axis=1).rolling(20).mean(),
    )

    def correlation_from(day):
        moves = generator.sample(5000, 1, seed=0, start=day).increments()[:, 0]
        return np.corrcoef(moves.T)[0, 1]

    assert correlation_from(activity.idxmax()) > correlation_from(activity.idxmin()) + 0.3


def test_with_more_assets_than_bars_no_book_is_free_of_risk_and_correlation_holds():
    prices = garch_market(bars=260, assets=300)
    generator, past = fm.fit(prices, steps=30), np.diff(np.log(prices), axis=0)
    moves = generator.sample(100, 40, seed=0, start="history").increments().reshape(-1, 300)
    hedge = np.linalg.svd(past - past.mean(0))[2][-1]
    assert (past @ hedge).std() < 1e-10 and (moves @ hedge).std() > 0.1 * past.std()
    assert np.corrcoef(moves.T).mean() == pytest.approx(np.corrcoef(past.T).mean(), abs=0.05)
    stressed = generator.sample(50, 5, seed=0, scenario=fm.Scenario({"S0": -0.1}, within=5))
    assert np.median(stressed.values[:, -1, 1:] / stressed.opening[:, 1:]) < 0.98


def test_a_seed_fixes_the_fit_of_assets_that_repeat_each_other():
    prices = as_frame(garch_returns(np.random.default_rng(0), 1, 400)[0].repeat(20, axis=1))
    first, second = (fm.fit(prices, steps=30).model.copula.root for _ in range(2))
    assert np.array_equal(first, second)


def test_long_run_variance_is_that_of_the_whole_feedback():
    rng = np.random.default_rng(0)
    own, leaders, cross = (0.1 * rng.normal(size=shape) for shape in ((5, 4), (2, 5), (5, 2)))
    fitted, shocks = Trend(own / 20, leaders, cross), rng.normal(size=(3, 5))
    sums, move, totals = np.zeros((3, 5, 4)), shocks, 0
    for _ in range(2000):
        totals, sums = totals + move, sums * state.DECAYS[state.TRENDS] + move[..., None]
        move = fitted.expected(sums)
    assert fitted.long_run_variance(shocks) == pytest.approx((totals**2).mean(0))


def test_learns_that_one_market_follows_another_by_a_day():
    moves = 0.01 * np.random.default_rng(0).standard_normal((3000, 2))
    moves[1:, 1] += 0.5 * moves[:-1, 0]
    paths = fm.fit(as_frame(moves)).sample(200, 200, seed=0).increments()
    led = np.corrcoef(paths[:, :-1, 0].ravel(), paths[:, 1:, 1].ravel())[0, 1]
    assert led == pytest.approx(0.5 / np.sqrt(1.25), abs=0.05)


def test_strong_autocorrelation_is_learnt_and_zero_drift_still_holds():
    noise = 0.01 * np.random.default_rng(0).standard_normal(1500)
    noise[-1] = 0.04
    generator = fm.fit(as_frame(signal.lfilter([1], [1, -0.6], noise)[:, None]))
    paths = generator.sample(40_000, 60, seed=0)
    moves = paths.increments()[..., 0]
    lagged = np.corrcoef(moves[:, 20:-1].ravel(), moves[:, 21:].ravel())[0, 1]
    assert lagged == pytest.approx(0.6, abs=0.06)
    assert (paths.values / paths.opening[0]).mean(0) == pytest.approx(1, abs=0.005)
    carried = generator.sample(4000, 1, seed=0, drift="historical").increments()
    assert carried.mean() > 0.01


def test_shocks_from_one_state_are_continuous():
    model = fm.fit(garch_market(assets=1, bars=500)).model
    states = model.states(np.ones((30, 1)))[-1:].repeat(10_000, axis=0)
    moves = next(model.advance(states, 1, np.random.default_rng(0), Controls())).moves
    assert len(np.unique(moves)) > 9_000


def test_a_diverged_fit_is_an_error(market):
    with pytest.raises(fm.FitError, match="diverged"):
        fm.fit(market, learning_rate=1e6)


def one_bar_ahead(generator, moves):
    prices = as_frame(moves)
    return generator.sample(20_000, 1, seed=0, start=prices).increments()[:, 0]


@pytest.fixture(scope="module")
def steady():
    """A fit on a market that never changed, and more of that market."""
    moves = np.random.default_rng(2).multivariate_normal(np.zeros(4), 0.2 + 0.8 * np.eye(4), 2400)
    return fm.fit(as_frame(0.01 * moves[:2000])), 0.01 * moves


def test_recalibration_follows_a_correlation_that_the_fit_never_saw(steady):
    generator, moves = steady
    tight = np.random.default_rng(0).multivariate_normal(np.zeros(4), 0.7 + 0.3 * np.eye(4), 400)

    def correlation(moves):
        """Over several days, since each day's correction follows the last week's luck too."""
        days = (one_bar_ahead(generator, moves[:end]) for end in range(2250, 2401, 30))
        return np.mean([np.corrcoef(day.T)[0, 1] for day in days])

    same, changed = correlation(moves), correlation(np.vstack([moves[:2000], 0.01 * tight]))
    assert same == pytest.approx(0.2, abs=0.08)
    assert changed == pytest.approx(0.7, abs=0.15)


@pytest.mark.parametrize("factor", [0.6, 1.5])
def test_recalibration_leans_to_one_asset_s_new_volatility(steady, factor):
    generator, moves = steady
    moves = moves * np.where(np.arange(2400)[:, None] < 2000, 1, [factor, 1, 1, 1])
    spread = one_bar_ahead(generator, moves).std(0)
    assert 0.3 < np.log(spread[0] / 0.01) / np.log(factor) < 1.3
    assert spread[1:] == pytest.approx(0.01, rel=0.2)


def test_a_market_without_clustering_gets_a_constant_scale(steady):
    generator, moves = steady
    scales, _ = generator.model.scale.along(generator.model.states(moves / 0.01))
    assert scales == pytest.approx(scales[0] * np.ones_like(scales))


def test_a_state_knows_nothing_of_later_bars(volnet):
    past = volnet.codec.encode(volnet.history).values
    whole, early = volnet.model.states(past), volnet.model.states(past[:1500])
    assert whole[:, :, state.CORRECTIONS].any()
    assert early == pytest.approx(whole[:1501], abs=1e-4)
