import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from fingen.cli.commands import app
from markets import garch_market

HEAVY = {"torch", "prefect", "mlflow", "great_expectations", "pandas", "pydantic"}


@pytest.fixture
def call(tmp_path, monkeypatch):
    """The command line in this process, which spares each case the imports."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FINGEN_HOME", str(tmp_path / "home"))
    prices = garch_market(bars=400, assets=2)
    prices.to_csv("prices.csv")
    prices[:30].to_csv("short.csv")
    prices.assign(S1=5.0).to_csv("constant.csv")
    Path("empty.csv").touch()
    Path("words.csv").write_text("name,colour\napple,red\npear,green\n")
    Path("option.toml").write_text('source = "prices.csv"\noptions = { step = 5 }')
    Path("device.toml").write_text('source = "prices.csv"\ndevice = "cuda:99"')
    Path("drift.toml").write_text('source = "prices.csv"\ndrift = { S9 = 0.1 }')
    return lambda line: CliRunner().invoke(app, line.split())


def imported_by(*arguments):
    """The exit status of a command, and the heavy libraries that it loaded."""
    command = [sys.executable, "-X", "importtime", "-c", "from fingen.cli import main; main()"]
    done = subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True)
    modules = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    return done.returncode, modules & HEAVY


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run missing.csv", "missing.csv"),
        ("run empty.csv", "empty"),
        ("run words.csv", "numbers"),
        ("run short.csv", "at least 250"),
        ("run constant.csv", "S1 is constant"),
        ("run prices.csv --model volnett", "did you mean 'volnet'"),
        ("run prices.csv --name ../x", "cannot be used"),
        ("run prices.csv --horizon 0", "The horizon is 0"),
        ("run prices.csv --start 1999-01-01", "outside the history"),
        ("run prices.csv --assets S0,S7", "S7"),
        ("run prices.csv --until 2010-06-01", "at least 250"),
        ("run prices.csv --as-of tuesday", "--as-of is not a date"),
        ("run prices.csv --as-of 2030-01-01", "well before 2030-01-01"),
        ("run prices.csv --as-of 2011-06-01 --until 2011-05-01", "outside since and until"),
        ("approve prices", "has no generators"),
        ("run prices.csv --paths 1000000000", "the limit is"),
        ("run prices.csv --out prices.csv", "not a folder"),
        ("run prices.csv --home prices.csv", "not a folder"),
        ("run option.toml", "did you mean 'steps'"),
        ("run device.toml", "cuda:99 is not available"),
        ("run drift.toml", "S9"),
        ("run prices.csv --regime stressed", "volnet takes no regime"),
        ("run prices.csv --model cgan --regime stresed", "did you mean 'stressed'"),
        ("run prices.csv --option steps", "write it like steps=500"),
        ("run prices.csv --option steps=1.5", "steps is 1.5"),
        ("run prices.csv --budget -1", "time budget is -1"),
        ("run prices.csv --move S7=-0.2", "Scenario stress: Unknown asset 'S7'"),
        ("run prices.csv --move S0=-1.2", "100%"),
        ("run prices.csv --move S0=20", "0.2 for a rise of 20%"),
        ("run prices.csv --move S0=-20%", "write SPX=-0.2"),
        ("run prices.csv --state 1999-01-01", "outside the history"),
        ("run prices.csv --model garch --move S0=-0.2", "cannot honour"),
        ("run prices.csv --scenario crash", "has no scenarios"),
        ("run prices.csv --dividends 0.02", "give --risk-neutral"),
        ("compare prices.csv", "A contest needs 450 bars"),
        ("compare prices.csv --option vae.step=5", "did you mean 'steps'"),
        ("demo --paths 0", "number of paths is 0"),
        ("generate prices", "has no generators"),
        ("evaluate prices.csv missing.npy", "missing.npy"),
        ("evaluate prices.csv short.csv --report prices.csv", "ends in .html"),
        ("inspect missing.csv", "missing.csv"),
        ("init prices.csv --file option.toml", "File exists"),
    ],
)
def test_bad_input_gets_one_sentence_and_changes_nothing(call, tmp_path, line, cause):
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    result = call(line)
    assert (result.exit_code, result.stdout) == (2, "")
    [sentence] = result.stderr.splitlines()
    assert cause in sentence
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_an_error_is_one_json_object_too(call):
    assert json.loads(call("run missing.csv --json").stdout)["status"] == "error"


def test_a_name_cannot_steer_the_terminal(call):
    result = call("inspect \x1b[2Jgone.csv")
    assert "gone.csv" in result.stderr
    assert "\x1b" not in result.stderr


def test_an_unexpected_error_goes_to_a_private_log(call, monkeypatch, tmp_path):
    def break_noisily(source):
        print("noise")
        raise ZeroDivisionError

    monkeypatch.setattr("fingen.tasks.series.inspection.inspect_source", break_noisily)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    result = call("inspect prices.csv")
    [log] = tmp_path.glob("*.log")
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.splitlines()[0].endswith(f"{log}.")
    assert log.read_text().startswith("noise\nTraceback")
    assert log.stat().st_mode & 0o077 == 0


def test_init_writes_a_job_that_inspect_takes(call, tmp_path):
    written = json.loads(call("init prices.csv --assets S1 --since 2010-02-01 --json").stdout)
    assert written == {"job": str(tmp_path / "prices.toml")}
    [asset] = json.loads(call("inspect prices.toml --json").stdout)["assets"]
    assert (asset["name"], asset["kind"], asset["first"]) == ("S1", "price", "2010-02-01")
    assert "S1" in call("inspect prices.toml").stdout


def test_each_command_loads_only_what_it_needs(story, prices_file, tmp_path):
    assert imported_by("--help") == (0, set())
    assert imported_by("inspect", prices_file) == (0, {"pandas", "pydantic"})
    assert imported_by("run", tmp_path / "missing.csv") == (2, {"pandas", "pydantic"})
    dataset = story.together[0].json["dataset"]
    _, loaded = imported_by("evaluate", prices_file, dataset, "--report", tmp_path / "r.html")
    assert loaded <= {"pandas", "pydantic", "torch"}
    assert "as calm or as wild as any stretch" in (tmp_path / "r.html").read_text()


def test_the_demo_publishes_real_markets_from_any_folder(fingen, tmp_path):
    run = fingen("demo", "--home", tmp_path / "a home?", "--json")
    assert run.status == 0, run.stdout + run.stderr
    table = pd.read_parquet(Path(run.json["dataset"], "close"))
    assert list(table)[3:] == ["SP500", "NASDAQ", "WTI"]
    assert str(table.timestamp[0].date()) == "2019-01-02"
    assert table.SP500[table.step == 252].mean() == pytest.approx(2506.85, rel=0.04)
