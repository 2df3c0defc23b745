import tracemalloc

import numpy as np
import pandas as pd
import pytest

import fingen_models as fm


def test_paths_go_on_from_the_last_price_on_future_weekdays(volnet, market):
    paths = volnet.sample(200, 7, seed=0)
    frame = paths.to_frame()
    assert list(frame.columns) == list(market.columns)
    assert frame.loc[0].index.get_level_values("step").tolist() == list(range(1, 8))
    assert list(paths.times) == list(pd.bdate_range(market.index[-1], periods=8)[1:])
    assert np.array_equal(frame.loc[5].to_numpy(), paths.values[5])
    assert np.median(paths.values[:, 0], axis=0) == pytest.approx(market.iloc[-1], rel=0.005)


def test_seeds(volnet):
    first, second = volnet.sample(5, 5), volnet.sample(5, 5)
    assert not np.array_equal(first.values, second.values)
    assert np.array_equal(first.values, volnet.sample(5, 5, seed=first.seed).values)


def test_blocks_are_the_same_paths_and_differ_from_each_other(volnet):
    simulation = volnet.simulate(50_000, 4, seed=1)
    blocks = list(simulation.blocks())
    whole = volnet.sample(50_000, 4, seed=1).values
    assert len(blocks) > 2 and blocks[1].first_path == len(blocks[0])
    assert np.array_equal(np.concatenate([block.values for block in blocks]), whole)
    assert np.array_equal(simulation.block(2).values, blocks[2].values)
    assert len(np.unique(whole[:, -1], axis=0)) == 50_000


def test_memory_does_not_grow_with_the_number_of_paths(volnet):
    def peak(paths):
        tracemalloc.start()
        assert sum(map(len, volnet.simulate(paths, 20, seed=0).blocks())) == paths
        return tracemalloc.get_traced_memory()[1], tracemalloc.stop()

    assert peak(1_000_000)[0] < 1_000_000 * 20 * 3 * 8 / 4


def test_a_date_starts_from_that_day_s_market(volnet, market):
    day = market.index[1500]
    by_date = volnet.sample(20, 5, seed=0, start=str(day.date()))
    by_frame = volnet.sample(20, 5, seed=0, start=market[:day])
    assert by_date.values == pytest.approx(by_frame.values)
    assert np.array_equal(by_date.opening[0], market.loc[day])
    assert by_date.times[0] == market.index[1501]


def test_a_few_newer_rows_follow_on_from_the_fitted_history(market):
    generator = fm.fit(market[:-10], "garch")
    whole = generator.sample(20, 5, seed=0, start=market).values
    assert generator.sample(20, 5, seed=0, start=market[-10:]).values == pytest.approx(whole)
    after_split = market[-15:].iloc[:, ::-1] / 4
    assert generator.sample(20, 5, seed=0, start=after_split).values == pytest.approx(whole / 4)


def test_a_start_of_another_frequency_is_refused(volnet, market):
    with pytest.raises(fm.InputError, match="a bar every 7 days"):
        volnet.sample(start=market[::5])


def test_history_starts_are_rebased_unless_asked(volnet, market):
    rebased, raw = (volnet.sample(300, 2, 0, "history", rebase=r) for r in (True, False))
    assert (rebased.opening == market.iloc[-1].to_numpy()).all()
    assert np.isin(raw.opening[:, 0], market["S0"]).all() and len(np.unique(raw.opening)) > 800
    assert raw.increments() == pytest.approx(rebased.increments())


def test_drift(market):
    rising = fm.fit(market * np.exp(0.001 * np.arange(len(market)))[:, None])

    def growth(**request):
        paths = rising.sample(10_000, 252, seed=0, **request)
        return paths.values[:, -1] / paths.opening

    per_bar = rising.history.increments().mean(0)
    assert np.log(growth(start="history")).mean(0) == pytest.approx(252 * per_bar, abs=0.01)
    assert growth(start="history", drift="zero").mean(0) == pytest.approx(1, abs=0.01)
    assert growth(drift=pd.Series({"S1": 0.2})).mean(0) == pytest.approx([1, 1.2, 1], abs=0.015)


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"horizon": 0}, "horizon is 0"),
        ({"paths": 2.5}, "whole number"),
        ({"seed": -1}, "seed"),
        ({"start": "lastest"}, '"latest"'),
        ({"start": "1990-01-01"}, "outside the history"),
        ({"start": "2090-01-01"}, "outside the history"),
        ({"start": pd.DataFrame({"S0": [1.0]})}, "lacks S1, S2"),
        ({"drift": "historic"}, "did you mean 'historical'"),
        ({"start": 20200317}, "a date such as"),
        ({"drift": True}, "0.05 for 5%"),
        ({"drift": 5}, "0.05 for 5%"),
        ({"drift": {"S9": 0.1}}, "Unknown asset"),
        ({"paths": 10**9}, "in blocks"),
    ],
)
def test_bad_requests(volnet, request_, message):
    with pytest.raises(fm.InputError, match=message):
        volnet.sample(**request_)
