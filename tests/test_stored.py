"""What each release stored still opens. `stored/RELEASE` is its output on simulated data.

Its dataset lacks the report, which is large and has no format to keep.
"""

from pathlib import Path

import numpy as np
import pytest

import fingen
import fingen_models as fm
from fingen.tasks.job.loading import load_job
from markets import garch_market

PRICES = garch_market(bars=300, assets=2)


@pytest.fixture(params=sorted(Path(__file__).with_name("stored").iterdir()), ids=lambda f: f.name)
def stored(request):
    return request.param


@pytest.mark.parametrize("model", ["volnet", "garch", "vae"])
def test_a_generator_keeps_its_history_and_its_market(stored, model):
    generator, past = fm.load(stored / model), np.diff(np.log(PRICES), axis=0)
    moves = generator.sample(300, 100, seed=0, start="history").increments().reshape(-1, 2)
    assert generator.history.values == pytest.approx(PRICES.to_numpy())
    assert moves.std(0) == pytest.approx(past.std(0), rel=0.2)
    assert np.corrcoef(moves.T) == pytest.approx(np.corrcoef(past.T), abs=0.1)


def test_a_generator_of_records(stored):
    rows = fm.load(stored / "records").sample(2000, seed=0)
    assert (rows["region"] == "north").mean() == pytest.approx(0.4, abs=0.1)


def test_a_detector(stored):
    spoilt = PRICES.copy()
    spoilt.iloc[200:, 0] *= 1.3
    found = fm.Detector.load(stored / "detector").score(spoilt)
    assert found["score"].idxmax() == PRICES.index[200]


def test_a_dataset_and_its_scenario(stored):
    plain = fingen.read("prices", out=stored / "datasets")
    crash = fingen.read("prices", out=stored / "datasets", scenario="stress")
    assert (plain.values.shape, plain.manifest.seed) == ((3, 4, 2), 1)
    assert crash.values[:, 1, 0] == pytest.approx(0.95 * PRICES.iloc[-1, 0])


def test_a_job_file(stored):
    assert load_job(str(stored / "job.toml")).name == "prices"
