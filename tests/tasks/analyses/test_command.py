"""Risk and forecasts from a job file, a source, a registered generator and a published version."""

import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from fsspec.implementations.local import LocalFileSystem
from mlflow import MlflowClient
from typer.testing import CliRunner

import fingen_models as fm
from fingen import read
from fingen.cli.commands import app
from fingen.tasks.analyses.published import Version
from fingen.tasks.job.schema import Job
from fingen.tasks.publish import parquet
from fingen.tasks.publish.reader import read_manifest
from fingen.tasks.series.generate import simulate
from markets import garch_market

HOSTILE = "<b>\x1b[2J../x"
JOB = """
name = "desk"
source = "prices.csv"
paths = 500
horizon = 10
seed = 1

[scenarios.crash]
moves = {A = -0.2}
within = 5

[risk]
book = "book.csv"
horizons = [1, 5]
paths = 2000
backtest = true
days = 60
draws = 199

[forecast]
horizons = 5
paths = 2000
"""


@pytest.fixture(scope="module")
def desk(fingen, tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk")
    garch_market(bars=700, assets=2).set_axis(["A", HOSTILE], axis=1).to_csv(folder / "prices.csv")
    (folder / "book.csv").write_text("Ticker;Market value\nA;1.000,00\n")
    (folder / "job.toml").write_text(JOB)
    run = fingen("run", folder / "job.toml", "--home", folder / "home", "--json")
    assert run.status == 0, run.stderr

    def command(*arguments, home=folder / "home"):
        return CliRunner().invoke(app, [*map(str, arguments), "--home", str(home)])

    def ask(*arguments, **settings):
        result = command(*arguments, "--json", **settings)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    mlflow = MlflowClient(f"sqlite:///{folder}/home/mlflow.db")
    return SimpleNamespace(folder=folder, run=run.json, command=command, ask=ask, mlflow=mlflow)


def test_a_run_tracks_its_analyses_and_publishes_none_of_the_book(desk):
    metrics = desk.mlflow.get_run(desk.run["mlflow_run_id"]).data.metrics
    assert metrics["risk/scenario/crash/5/0.99/var"] == pytest.approx(200, abs=0.1)
    assert 10 < metrics["risk/1/0.99/var"] < metrics["risk/5/0.99/var"] < 150
    assert metrics["risk/backtest/historical_simulation/0.99/forecasts"] == 60
    assert metrics["forecast/scenario/crash/A/5/rise"] == 0
    page = Path(desk.run["analyses"]["risk"]).read_text()
    assert "Kupiec" in page and 'id="breaches"' in page and not re.search(r'(src|href)="http', page)
    assert "<b>" not in Path(desk.run["analyses"]["forecast"]).read_text()
    for file in Path(desk.run["dataset"]).glob("*.*"):
        assert "book.csv" not in file.read_text()


def test_a_published_version_is_measured_on_its_own_paths(desk, tmp_path):
    found = desk.ask("risk", "desk", "--version", "latest", "--weights", "A=-50%")
    paths = read("desk", home=desk.folder / "home")
    losses = 0.5 * (paths.values[:, -1, 0] / paths.opening[:, 0] - 1)
    last = found["results"][2]
    assert (last["horizon"], last["var"]) == (10, pytest.approx(np.quantile(losses, 0.99)))
    assert found["episodes"] and found["scenarios"]["crash"]["results"][2]["mean"] < -0.05
    run = desk.mlflow.get_run(found["mlflow_run_id"])
    assert run.data.metrics["risk/10/0.99/var"] == last["var"] and run.info.status == "FINISHED"
    stored = {file.path for file in desk.mlflow.list_artifacts(run.info.run_id, "risk")}
    assert stored == {"risk/losses.svg", "risk/report.html", "risk/results.json"}

    copy = shutil.copytree(desk.run["dataset"], tmp_path / "passed on")
    refused = desk.command("risk", copy, "--backtest", home=tmp_path / "other")
    assert refused.exit_code == 2 and "needs the real history" in refused.stderr
    assert not (tmp_path / "other").exists()


@pytest.mark.parametrize("layout", ["wide", "long"])
def test_a_version_is_read_a_part_at_a_time(desk, tmp_path, monkeypatch, layout):
    monkeypatch.setattr(parquet, "PART_BYTES", 1)
    job = Job(name="desk", source="x.csv", paths=30_000, horizon=2, seed=1, layout=layout)
    simulation = simulate(fm.fit(garch_market(bars=300, assets=2), "garch"), job)
    with parquet.DatasetWriter(simulation, job, LocalFileSystem(), str(tmp_path)) as writer:
        for block in simulation.blocks():
            writer.write(block)
    facts = job.model_dump(include={"paths", "horizon", "layout"})
    facts |= {"assets": writer.assets, "files": writer.files}
    manifest = read_manifest(Path(desk.run["dataset"]))[1].model_copy(update=facts)
    parts = [*Version(LocalFileSystem(), str(tmp_path), manifest).supply().blocks()]
    assert len(parts) == 2
    assert np.array_equal(np.vstack([part.values for part in parts]), simulation.collect().values)


def test_a_generator_takes_its_job_s_table_and_flags_override_it(desk):
    flags = ["--positions", "A=2,000", "--confidence", "95", "--move", "A=-0.1", "--within", "20"]
    found = desk.ask("risk", "desk@champion", *flags, "--horizon", "2,20", "--days", "50")
    assert [(row["horizon"], row["confidence"]) for row in found["results"]] == [
        (2, 0.95),
        (20, 0.95),
    ]
    (stressed,) = found["scenarios"].values()
    assert stressed["results"][1]["es"] == pytest.approx(200, abs=0.1) and found["unit"] == "money"
    assert found["backtest"]["results"][0]["forecasts"] == 25


def test_a_job_file_is_fitted_again_with_its_own_table(desk):
    found = desk.ask("risk", desk.folder / "job.toml", "--no-backtest", "--confidence", "99,97.5%")
    tracked = desk.mlflow.get_run(desk.run["mlflow_run_id"]).data.metrics
    assert found["backtest"] is None and found["results"][1]["var"] == tracked["risk/1/0.975/var"]


def test_a_source_is_fitted_and_printed_safely(desk, tmp_path):
    flags = ["--model", "garch", "--backtest", "--days", "40", "--draws", "99"]
    printed = desk.command(
        "forecast", desk.folder / "prices.csv", *flags, "--report", tmp_path / "f.html"
    )
    assert printed.exit_code == 0, printed.output
    assert "Buy and hold" in printed.stdout and "2012-09-10" in printed.stdout
    assert "\x1b" not in printed.stdout and 'id="fan"' in (tmp_path / "f.html").read_text()


def test_paths_are_held_to_a_regime(desk):
    flags = ["--model", "cgan", "--option", "steps=10", "--paths", "200", "--horizon", "1"]
    found = desk.ask("forecast", desk.folder / "prices.csv", *flags, "--regime", "stressed")
    assert "held to the regime stressed" in found["summary"]
    assert desk.mlflow.get_run(found["mlflow_run_id"]).data.params["regime"] == "stressed"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("risk desk --weights Z=1", "Unknown asset 'Z'"),
        ("risk desk --move A=-1.2", "100%"),
        ("risk desk --start 1990-01-01", "outside the history"),
        ("risk desk --book missing.csv", "Cannot read the book"),
        ("risk desk --model garch", "leave out --model"),
        ("risk desk --regime stressed", "takes no regime"),
        ("risk desk --version latest --regime calm", "A new regime needs new paths"),
        ("risk dusk", "did you mean 'desk'"),
        ("forecast desk --days 100", "add --backtest"),
        ("forecast desk --horizon 1.5", "horizons"),
        ("forecast desk --version latest --paths 10", "drawn already"),
        ("forecast desk --version latest --horizon 11", "have 10 bars"),
        ("forecast desk --version latest --scenario crush", "did you mean 'crash'"),
    ],
)
def test_bad_input_leaves_no_run(desk, arguments, message):
    experiment = [desk.mlflow.get_experiment_by_name("desk").experiment_id]
    before = len(desk.mlflow.search_runs(experiment))
    result = desk.command(*arguments.split())
    assert result.exit_code == 2 and message in result.stderr, result.output
    assert len(desk.mlflow.search_runs(experiment)) == before
