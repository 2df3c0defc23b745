import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fingen.tasks.home import Home
from fingen.tasks.job.loading import load_job
from fingen.tasks.series.evaluation import evaluate_files
from fingen.tasks.series.scores import scores_of
from fingen.tasks.series.synthetic import read_synthetic
from fingen_models.data.frames import to_history
from fingen_models.errors import InputError
from fingen_models.sampling.reshape import as_paths
from markets import as_prices, garch_market, garch_returns

REAL = garch_market(bars=1500, assets=2)
VALUES = as_prices(garch_returns(np.random.default_rng(5), 3, 6, 2)).round(4)
KEYS = pd.MultiIndex.from_product([range(3), range(1, 7)], names=["path", "step"])
WIDE = pd.DataFrame(VALUES.reshape(-1, 2), KEYS, REAL.columns)
LONG = WIDE.rename_axis(columns="asset").stack().rename("close").reset_index()
DATED = WIDE.assign(Date=np.tile(pd.bdate_range("2024-01-01", periods=6), 3))
FORMS = {
    "array.npy": lambda file: np.save(file, VALUES),
    "indexed.parquet": WIDE.to_parquet,
    "columns.parquet": WIDE.reset_index().to_parquet,
    "wide.csv.gz": WIDE.to_csv,
    "german.csv": lambda file: WIDE.rename_axis(["Path", "Step"]).to_csv(
        file, sep=";", decimal=","
    ),
    "scenarios.csv": WIDE.rename_axis(["Scenario", "step"]).to_csv,
    "by_step.csv": WIDE.sort_index(level="step")[["S1", "S0"]].to_csv,
    "dated.csv": DATED.droplevel("step").to_csv,
    "long.csv": lambda file: LONG.to_csv(file, index=False),
    "long.parquet": LONG.to_parquet,
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_paths(name, tmp_path):
    FORMS[name](tmp_path / name)
    paths = as_paths(to_history(REAL), read_synthetic(tmp_path / name, ["S0", "S1"]))
    np.testing.assert_array_equal(paths.values, VALUES[:, 1:])


def test_a_table_without_paths_is_one_path(tmp_path):
    REAL[:300].to_csv(tmp_path / "one.csv")
    paths = as_paths(to_history(REAL), read_synthetic(tmp_path / "one.csv", ["S0", "S1"]))
    np.testing.assert_allclose(paths.values, REAL[1:300].to_numpy()[None])


def test_a_pickle_is_never_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "sprung",)

    np.save(tmp_path / "objects.npy", np.array([Trap()]))
    with pytest.raises(InputError, match="pickles are never loaded"):
        read_synthetic(tmp_path / "objects.npy", ["S0"])
    assert not (tmp_path / "sprung").exists()


def test_a_dataset_reads_the_same_by_name_by_version_and_by_table(story):
    folder = story.home / "datasets" / "prices"
    version = folder / json.loads((folder / "latest.json").read_text())["version"]
    assets = ["path", "<script>"]
    by_name, by_version, table = (
        read_synthetic(place, assets) for place in (folder, version, version / "close")
    )
    np.testing.assert_array_equal(by_name.increments(), by_version.increments())
    np.testing.assert_array_equal(table[assets], by_name.values.reshape(-1, 2))


def test_a_damaged_or_newer_dataset_is_refused(story, tmp_path):
    copy = shutil.copytree(story.together[0].json["dataset"], tmp_path / "copy")
    (copy / "close" / "part-00000.parquet").write_bytes(b"PAR1")
    with pytest.raises(InputError, match="damaged"):
        read_synthetic(copy, ["path"])
    (copy / "manifest.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match="upgrade fingen"):
        read_synthetic(copy, ["path"])


def test_the_true_process_passes_and_noise_exits_3(fingen, tmp_path):
    rng = np.random.default_rng(0)
    REAL.to_csv(tmp_path / "real.csv")
    np.save(tmp_path / "true.npy", as_prices(garch_returns(rng, 60, 1500, 2)))
    np.save(tmp_path / "wild.npy", as_prices(rng.normal(0, 0.03, (60, 1500, 2))))
    job, home = load_job(str(tmp_path / "real.csv")), Home.at(tmp_path / "home")
    true = evaluate_files(job, tmp_path / "true.npy", None, home)
    assert true.status == "passed"
    assert true.report.is_relative_to(home.path)
    assert "Passed" in true.report.read_text()
    wild = fingen("evaluate", job.source.location, tmp_path / "wild.npy", "--home", home.path)
    assert wild.status == 3
    assert "  Volatility: " in wild.stdout
    told_apart = float(re.search(r"discriminative ([\d.]+)", wild.stdout)[1])
    assert true.scores["discriminative"] < 0.2 < 0.4 < told_apart
    assert "General scores" in true.report.read_text()


@pytest.mark.parametrize(("value", "cause"), [(100, "too short or too few"), (-1, "impossible")])
def test_paths_that_cannot_be_scored_say_why(value, cause):
    history, values = to_history(REAL), VALUES.copy()
    values[0, 3] = value
    assert cause in scores_of(history, as_paths(history, values))
