import subprocess
import sys

import pytest

from fingen.cli.inspect import show
from fingen.tasks.job.source import Source
from fingen.tasks.series.inspection import inspect_source
from markets import garch_market

PRICES = garch_market(bars=400, assets=2)


@pytest.fixture
def inspect(tmp_path):
    def write_and_inspect(table):
        table.to_csv(tmp_path / "table.csv")
        return inspect_source(Source(location=tmp_path / "table.csv"))

    return write_and_inspect


def test_an_asset_is_summarised_as_it_was_read(inspect):
    returns = 100 * PRICES.pct_change()
    asset = inspect(returns).assets[0]
    assert (asset.name, asset.kind, asset.observations) == ("S0", "return", 399)
    assert (asset.first, asset.last) == ("2010-01-05", "2011-07-15")
    assert asset.last_value == pytest.approx(returns.iloc[-1, 0] / 100)


def test_every_fault_is_listed_where_a_run_stops_at_the_first(inspect):
    prices = PRICES[:200].copy()
    prices.iloc[100] *= [0, 10]
    assert [fault.kind for fault in inspect(prices).faults] == ["out_of_range", "spike", "unusable"]


def test_names_are_printed_as_text(inspect, capsys):
    show(inspect(PRICES.set_axis(["[bold]x[/]", "\x1b[2Jy"], axis=1)))
    printed = capsys.readouterr().out
    assert "[bold]x[/]" in printed
    assert "\x1b[2J" not in printed


def test_the_command_loads_no_heavy_library(tmp_path):
    PRICES.to_csv(tmp_path / "p.csv")
    command = [sys.executable, "-X", "importtime", "-c", "from fingen.cli import main; main()"]
    run = subprocess.run(
        [*command, "inspect", tmp_path / "p.csv"],
        capture_output=True,
        text=True,
        cwd=tmp_path,
        check=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "pandas" in loaded
    assert not loaded & {"torch", "prefect", "mlflow", "great_expectations"}
