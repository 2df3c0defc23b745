import json
import pickle
import subprocess
import sys
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

import fingen
import fingen_models as fm
from fingen.tasks.publish import parquet
from fingen.tasks.versions import reading
from fingen.tasks.versions.catalogue import Mark
from markets import garch_market


def test_reading_needs_no_heavy_library_and_importing_needs_none_at_all(shelf):
    shelf.publish()
    script = f"""
import sys, fingen
assert "numpy" not in sys.modules
assert len(fingen.read("market", out={str(shelf.out)!r})) == 20
assert not {{"torch", "mlflow", "prefect", "great_expectations"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_live_version_is_the_default_and_any_other_can_be_named(shelf, generator):
    first, second = shelf.publish(seed=1), shelf.publish("2024-05-02", seed=2)
    shelf.publish(origin="generate", seed=3)
    live = fingen.read("market", out=shelf.out)
    assert (live.version, live.as_of) == (second, "2024-05-02")
    assert live.location == str(shelf.root / second)
    pd.testing.assert_frame_equal(
        live.to_frame().reset_index(),
        generator.sample(20, 5, seed=2).to_frame().reset_index(),
        check_dtype=False,
        check_exact=True,
    )
    named = fingen.read("market", first, out=shelf.out)
    np.testing.assert_array_equal(named.increments(), generator.sample(20, 5, seed=1).increments())


def test_a_job_file_says_where_its_dataset_is(shelf, tmp_path):
    version = shelf.publish()
    (tmp_path / "job.toml").write_text('name = "market"\nsource = "gone.csv"\nout = "out [1]"')
    assert fingen.read(tmp_path / "job.toml").version == version


def test_a_version_s_folder_is_read_and_what_it_gives_is_an_ordinary_value(shelf):
    older, _ = shelf.publish(), shelf.publish(seed=2)
    found = fingen.read(shelf.root / older)
    assert found.version == older
    sent = pickle.loads(pickle.dumps(found))
    sent.values /= 2
    assert np.array_equal(sent.select(3).values, found.values[3:4] / 2)
    assert sent.times.equals(found.times)


@pytest.mark.parametrize("layout", ["wide", "long"])
def test_some_paths_and_assets_come_from_many_parts(shelf, generator, monkeypatch, layout):
    monkeypatch.setattr(parquet, "PART_BYTES", 1)
    version = shelf.publish(paths=40_000, horizon=40, layout=layout)  # a long block splits a bar
    [*_, last] = sorted((shelf.root / version).glob("*/*.parquet"))
    last.unlink()  # which holds none of the paths that are wanted
    some = fingen.read("market", out=shelf.out, paths=11_000, assets=["S2", "S0"])
    whole = generator.sample(40_000, 40, seed=1)
    assert (some.assets, list(some.times)) == (("S2", "S0"), list(whole.times))
    np.testing.assert_array_equal(some.values, whole.values[:11_000, :, [2, 0]])


@pytest.mark.parametrize("layout", ["wide", "long"])
def test_returns_and_prices_come_back_in_their_own_places(shelf, layout):
    market = garch_market(bars=300).reset_index(drop=True)
    market["S1"] = market["S1"].pct_change().fillna(0)
    mixed = fm.fit(fm.to_history(market, {"S1": fm.Kind.RETURN}), "garch")
    shelf.publish(as_of=None, generator=mixed, layout=layout)
    found = fingen.read("market", out=shelf.out)
    assert found.times is None
    np.testing.assert_array_equal(found.values, mixed.sample(20, 5, seed=1).values)


def test_an_as_of_date_gives_the_newest_data_that_had_ended_by_then(shelf):
    thursday = shelf.publish("2024-05-02")
    shelf.publish("2024-05-03")
    friday = shelf.publish("2024-05-03", seed=2)
    monday, withdrawn = shelf.publish("2024-05-06"), shelf.publish("2024-05-07")
    shelf.catalogue().mark(withdrawn, Mark.WITHDRAWN)
    hindsight = shelf.publish("2024-04-01", lineage={"last": "2024-05-09"})
    april = shelf.publish("2024-04-30", "backfill")
    shelf.publish("2024-05-04", "generate")
    shelf.publish("2024-05-10")
    shelf.point_at(hindsight)  # as if the last run was killed before its commit
    expected = {
        "2024-05-01": april,
        date(2024, 5, 2): thursday,
        datetime(2024, 5, 3, 10): thursday,
        pd.Timestamp("2024-05-03"): friday,
        "2024-05-05": friday,
        "2024-05-08": monday,
        "2024-05-10": hindsight,
    }
    found = {day: fingen.read("market", as_of=day, out=shelf.out).version for day in expected}
    assert found == expected
    with pytest.raises(fm.InputError, match="ends by 2024-04-29"):
        fingen.read("market", as_of="2024-04-29", out=shelf.out)


def test_intraday_data_is_compared_across_time_zones(shelf):
    noon, _ = (shelf.publish(f"2024-05-03 {hour}:00:00-04:00") for hour in (12, 15))
    for when in ("2024-05-03T18:59Z", "2024-05-03 14:59"):
        assert fingen.read("market", as_of=when, out=shelf.out).version == noon


def test_midnight_is_an_hour_like_any_other_in_intraday_data(shelf):
    midnight, morning = shelf.publish("2024-05-03"), shelf.publish("2024-05-03 09:00:00")
    for version in (midnight, morning):
        shelf.edit(version, frequency="intraday")
    found = [fingen.read("market", as_of=f"2024-05-03{t}", out=shelf.out) for t in ("T00:00", "")]
    assert [dataset.version for dataset in found] == [midnight, morning]


def test_a_version_that_is_too_old_is_refused(shelf):
    shelf.publish("2024-05-03")
    assert fingen.read("market", as_of="2024-05-06", max_age=3, out=shelf.out)
    with pytest.raises(fingen.StaleError, match=r"4\.0 days old where 3 are allowed"):
        fingen.read("market", as_of="2024-05-07", max_age=timedelta(days=3), out=shelf.out)
    with pytest.raises(fingen.StaleError):
        fingen.read("market", max_age=30, out=shelf.out)
    shelf.publish(str(date.today()))
    assert fingen.read("market", max_age=1, out=shelf.out)


def test_undated_data_ages_from_its_publication(shelf):
    shelf.publish(as_of=None)
    assert fingen.read("market", max_age=30, out=shelf.out)
    with pytest.raises(fingen.StaleError):
        fingen.read("market", max_age=28, out=shelf.out)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "markets"}, "did you mean 'market'"),
        ({"name": "../market"}, "cannot be used"),
        ({"version": "../market"}, "has no version"),
        ({"version": "latest", "as_of": "2024-05-01"}, "give one of them"),
        ({"as_of": "05/06/2024"}, "not a date"),
        ({"as_of": 2024}, "not a date"),
        ({"max_age": "a week"}, "number of days"),
        ({"max_age": -1}, "number of days"),
        ({"assets": ["s1"]}, "Unknown asset"),
        ({"paths": 0}, "whole number"),
        ({"out": "s3://key:secret@bucket"}, "password"),
        ({"out": "nowhere"}, "has no datasets"),
    ],
)
def test_bad_arguments_get_one_sentence(shelf, arguments, message):
    shelf.publish()
    with pytest.raises(fm.InputError, match=message):
        fingen.read(**{"name": "market", "out": shelf.out} | arguments)


def test_more_than_memory_holds_is_refused_unless_less_is_taken(shelf, monkeypatch):
    monkeypatch.setattr(reading, "MAX_VALUES", 299)
    shelf.publish()
    with pytest.raises(fm.InputError, match="300 values"):
        fingen.read("market", out=shelf.out)
    assert fingen.read("market", out=shelf.out, assets="S1").values.shape == (20, 5, 1)


def test_one_flipped_bit_is_refused(shelf):
    part = shelf.root / shelf.publish() / "close" / "part-00000.parquet"
    content = bytearray(part.read_bytes())
    content[len(content) // 3] ^= 1
    part.write_bytes(content)
    with pytest.raises(fm.InputError, match="damaged"):
        fingen.read("market", out=shelf.out)


def test_names_in_a_datasets_own_files_cannot_leave_its_folder(shelf):
    first, second = shelf.publish(), shelf.publish()
    file = shelf.root / second / "manifest.json"
    stored = json.loads(file.read_text())
    stored["files"] = {f"close/../../{first}/{n}": part for n, part in stored["files"].items()}
    file.write_text(json.dumps(stored))
    with pytest.raises(fm.InputError, match="damaged"):
        fingen.read("market", out=shelf.out)
    shelf.point_at(f"../market/{first}")
    with pytest.raises(fm.InputError, match="damaged"):
        fingen.read("market", out=shelf.out)
