"""A job's `impute` and `screen` settings, in the validate stage."""

import numpy as np
import pytest

from factor_markets import factor_market, hidden
from fingen.tasks.home import Home
from fingen.tasks.ingest import read
from fingen.tasks.job.loading import load_job
from fingen.tasks.series.admission import admit
from fingen.tasks.series.taking import keep
from fingen.tasks.series.treatment import prepare_and_fill, treated
from fingen.tasks.store import load_history
from fingen.tasks.validate import prepare
from fingen_models.errors import InputError

PRICES = factor_market(bars=600, assets=6, count=1)


def job_on(prices, folder, **source):
    prices.to_csv(folder / "prices.csv")
    return load_job(str(folder / "prices.csv"), source)


def treat(prices, folder, **settings):
    source = job_on(prices, folder, **settings).source
    return treated(prepare(read(source), source), source)


def test_the_stage_fills_short_inner_gaps_and_says_so(tmp_path):
    prices = hidden(PRICES, 0.05)
    short = prices.isna().to_numpy().sum() - prices.iloc[299:311, 0].isna().sum()
    prices.iloc[[299, 310], 0] = PRICES.iloc[[299, 310], 0]
    prices.iloc[300:310, 0] = prices.iloc[-1, 1] = np.nan
    job, home = job_on(prices, tmp_path, impute=True), Home.at(tmp_path / "home")
    reading = read(job.source)
    with home.workspace() as workspace:
        admitted = admit(job, home, keep(reading, home), workspace)
        history = load_history(admitted.history)
    assert (~history.observed).sum(0).tolist() == [10, 1, 0, 0, 0, 0]
    np.testing.assert_allclose(history.to_frame().mask(prices.isna().to_numpy()), prices, 1e-14)
    assert f"{short} drawn values" in admitted.summary.remarks[0]
    assert "count them as observed" in admitted.summary.remarks[0]
    np.testing.assert_array_equal(
        prepare_and_fill(reading, job.source).history.values, history.values
    )
    plain = job_on(prices, tmp_path)
    assert plain.fingerprint(reading.digest) != job.fingerprint(reading.digest)


def test_by_default_nothing_is_filled_or_screened(tmp_path):
    prices = hidden(PRICES)
    prices.iloc[-1, 2] *= 1.25
    checked = treat(prices, tmp_path)
    assert (checked.history.observed == prices.notna()).all(axis=None)
    assert not {"imputed", "anomaly"} & {note.kind for note in checked.notes}


def test_screening_warns_or_stops_unless_the_move_is_genuine(tmp_path):
    prices, day = PRICES.copy(), PRICES.index[-2].date()
    prices.iloc[[-2, -50], 2] *= 1.25
    notes = treat(prices, tmp_path, screen="warn").notes
    assert [(n.asset, n.date) for n in notes if n.kind == "anomaly"] == [("S2", str(day))]
    with pytest.raises(InputError, match=f"S2 far out of line at {day}"):
        treat(prices, tmp_path, screen="stop")
    notes = treat(prices, tmp_path, screen="stop", genuine={"S2": [day]}).notes
    assert "anomaly" not in {note.kind for note in notes}


def test_a_crash_does_not_stop_a_run(tmp_path):
    prices = PRICES.copy()
    prices.iloc[-1] *= 0.88
    assert treat(prices, tmp_path, screen="stop").notes[0].kind == "turbulence"
