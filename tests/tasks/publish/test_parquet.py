import hashlib
import json

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from fsspec.implementations.local import LocalFileSystem

import fingen_models as fm
from fingen.tasks.job.schema import Job
from fingen.tasks.publish import parquet
from fingen_models.data.columns import column_names
from markets import garch_market

AWKWARD = ["path", "Step", "timestamp", "path_", "<script>", "=1+1", "a.b"]


def write(generator, folder, layout="wide", paths=7, horizon=5):
    simulation = generator.simulate(paths, horizon, seed=3)
    job = Job(name="market", source="market.csv", layout=layout, seed=3)
    with parquet.DatasetWriter(simulation, job, LocalFileSystem(), str(folder)) as writer:
        for block in simulation.blocks():
            writer.write(block)
    return writer, simulation.collect()


@pytest.fixture(scope="module")
def mixed():
    """Bars, a close alone, and returns in percent."""
    close = garch_market(bars=400).set_axis(["bars", "line", "factor"], axis=1)
    close["factor"] = 100 * close["factor"].pct_change().fillna(0)
    rng = np.random.default_rng(0)
    last = close[["bars"]]
    first = last.shift().bfill() * np.exp(rng.normal(0, 0.003, last.shape))
    fields = {
        "open": first,
        "high": np.maximum(first, last) * (1 + rng.exponential(0.004, last.shape)),
        "low": np.minimum(first, last) * (1 - rng.exponential(0.004, last.shape)),
        "close": close,
        "volume": last * 0 + rng.lognormal(10, 0.3, last.shape),
    }
    kinds = {"bars": fm.Kind.PRICE, "line": fm.Kind.PRICE, "factor": fm.Kind.PERCENT_RETURN}
    return fm.fit(fm.to_history(pd.concat(fields, axis=1), kinds), model="garch")


def test_each_field_has_a_folder_with_the_assets_that_have_it(mixed, tmp_path):
    _, paths = write(mixed, tmp_path)
    expected = dict.fromkeys(["open", "high", "low", "volume"], ("bars",))
    expected |= {"close": ("bars", "line"), "returns": ("factor",)}
    assert {folder.name for folder in tmp_path.iterdir()} == set(expected)
    for field, assets in expected.items():
        whole = paths.to_frame("close" if field == "returns" else field)
        pd.testing.assert_frame_equal(
            pd.read_parquet(tmp_path / field),
            whole[list(assets)].reset_index(),
            check_dtype=False,
            check_exact=True,
        )


def test_the_long_layout_has_the_same_values_and_nulls_for_the_rest(mixed, tmp_path):
    _, paths = write(mixed, tmp_path, "long")
    table = pd.read_parquet(tmp_path / "long")
    assert " ".join(table) == "path step timestamp asset open high low close volume returns"
    for field, asset in [("high", "bars"), ("close", "line"), ("returns", "factor")]:
        rows = table[table.asset == asset].set_index(["path", "step", "timestamp"])
        whole = paths.to_frame("close" if field == "returns" else field)[asset]
        assert rows[field].to_dict() == whole.to_dict()
    nulls = pq.read_table(tmp_path / "long")
    assert (nulls["close"].null_count, nulls["volume"].null_count) == (35, 70)


def test_parts_hold_whole_paths_in_order_with_checksums_and_a_mark(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "PART_BYTES", 200_000)
    generator = fm.fit(garch_market(bars=300, assets=2), model="garch")
    writer, paths = write(generator, tmp_path, paths=52_000, horizon=2)
    assert list(writer.files) == [f"close/part-0000{number}.parquet" for number in range(4)]
    for name, part in writer.files.items():
        content, stored = (tmp_path / name).read_bytes(), pq.ParquetFile(tmp_path / name)
        assert (part.sha256, part.bytes) == (hashlib.sha256(content).hexdigest(), len(content))
        assert stored.metadata.num_rows == part.rows
        assert stored.metadata.metadata[b"synthetic"] == b"true"
        assert json.loads(stored.metadata.metadata[b"fingen"])["seed"] == 3
    table = pd.read_parquet(tmp_path / "close")
    np.testing.assert_array_equal(table.path, np.repeat(np.arange(52_000), 2))
    np.testing.assert_array_equal(table[["S0", "S1"]], paths.values.reshape(-1, 2))


def test_undated_data_has_steps_only(tmp_path):
    write(fm.fit(garch_market(bars=300, assets=1).reset_index(drop=True), "garch"), tmp_path)
    assert list(pd.read_parquet(tmp_path / "close")) == ["path", "step", "S0"]


def test_timestamps_keep_their_zone(tmp_path):
    prices = garch_market(bars=300, assets=1).tz_localize("Asia/Tokyo")
    _, paths = write(fm.fit(prices, "garch"), tmp_path)
    stamps = pd.read_parquet(tmp_path / "close").timestamp
    assert str(stamps.dt.tz) == "Asia/Tokyo"
    assert list(stamps[:5]) == list(paths.times)


def test_only_a_name_that_a_key_has_taken_is_escaped():
    assert column_names(AWKWARD) == ["path__", "Step_", "timestamp_", *AWKWARD[3:]]


def test_awkward_names_keep_their_own_values(tmp_path):
    prices = garch_market(bars=300, assets=len(AWKWARD)).set_axis(AWKWARD, axis=1)
    writer, paths = write(fm.fit(prices, "garch"), tmp_path)
    table = pd.read_parquet(tmp_path / "close")
    assert [asset.name for asset in writer.assets] == AWKWARD
    assert list(table.step[:5]) == [1, 2, 3, 4, 5]
    columns = [asset.column for asset in writer.assets]
    np.testing.assert_array_equal(table[columns], paths.values.reshape(35, -1))
