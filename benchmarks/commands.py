"""Every command, small and large, beside a script or an empty flow. Start-up counts on both sides.

Usage: python benchmarks/commands.py
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import inputs
import pandas as pd
from clocks import FINGEN, Timing, command, print_table, seconds
from inputs import HORIZON, Inputs
from peers import EMPTY_FLOW
from typer.main import get_command

import fingen
from fingen.cli.commands import app

READ = "import pandas as pd; prices = pd.read_csv('prices.csv', index_col=0, parse_dates=True)"
FHS = f"{READ}; from peers import *"


def script(code: str) -> float:
    """Its seconds, in a process of its own."""
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}
    line = [sys.executable, "-c", code]
    return seconds(partial(subprocess.run, line, env=env, capture_output=True, check=True), 1)


def timed(line: str, peer: str = "", code: str = "", detail: str = "") -> Timing:
    words = line.split()
    name = f"`fingen {words[0]}`{detail and ', '}{detail}"
    return Timing(name, command(*words).seconds, peer, script(code) if code else None)


def runs(given: Inputs) -> Iterator[Timing]:
    helping = partial(subprocess.run, [FINGEN, "--help"], capture_output=True, check=True)
    yield Timing("`fingen --help`", seconds(helping))
    yield timed("inspect prices.csv", "`read_csv`", READ)
    yield timed("init prices.csv --file new.toml")
    flow = {"peer": "An empty Prefect flow", "code": EMPTY_FLOW}
    yield timed("run prices.toml", **flow, detail="in a new home")
    yield timed("run prices.toml --retrain", **flow, detail="training")
    yield timed("run prices.toml --seed 2", **flow, detail="reusing")
    yield timed("run prices.toml --seed 2", detail="unchanged")
    yield timed("run prices.toml --seed 3 --dask 2", detail="reusing, on two Dask workers")
    paths = f"NumpyFhs(prices).sample({given.paths}, {HORIZON}).reshape(-1, prices.shape[1])"
    writing = f"{FHS}; pd.DataFrame({paths}, columns=prices.columns).to_parquet('peer.parquet')"
    yield timed("generate prices", "NumPy FHS, `to_parquet`", writing)
    yield timed("compare prices.csv --name contest --budget 60", detail="with a budget of 60")
    yield timed("demo")
    command("run", "held.toml")
    yield timed("approve held --by Benchmark")


def versions() -> Iterator[Timing]:
    live, reading = fingen.read("prices", paths=1).location, partial(fingen.read, "prices")
    by_pandas = seconds(partial(pd.read_parquet, f"{live}/close"))
    yield Timing("`fingen.read`", seconds(reading), "`read_parquet`", by_pandas)
    yield timed(f"evaluate prices.csv {live}")
    yield timed("verify prices --reproduce", detail="reproducing")
    for line in ("verify prices", "list", "diff prices", "pin prices", "rollback prices"):
        yield timed(line)
    yield timed("prune prices --keep 1 --yes")


def uses(given: Inputs) -> Iterator[Timing]:
    drawing = f"{FHS}; np.quantile(NumpyFhs(prices).sample(10_000, 21)[:, -1], 0.01, axis=0)"
    for name in ("risk", "forecast"):
        yield timed(f"{name} prices.csv", "NumPy FHS", drawing)
    for name in ("anomalies", "impute", "denoise", "factors --count 1"):
        yield timed(f"{name} gappy.csv --out {name.split()[0]}.csv")
    training = f"run table.csv --kind records --label {given.label} --model sa-vae-cgan"
    yield timed(training, detail="on records")
    yield timed("score table table.csv --out scores.csv")


@contextmanager
def started(line: str) -> Iterator[Timing]:
    """A command that goes on running, timed until it says that it is ready."""
    began, words = time.perf_counter(), line.split()
    with subprocess.Popen([FINGEN, *words, "--json"], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout and b"error" not in process.stdout.readline()
            yield Timing(f"`fingen {words[0]}`, until ready", time.perf_counter() - began)
        finally:
            process.terminate()


def production() -> Iterator[Timing]:
    with started("up --port 0 --mlflow-port 0") as up:
        yield from (up, timed("deploy prices.toml"))
        with started("worker --pool cpu") as worker:
            yield worker


def everything(given: Inputs) -> Iterator[Timing]:
    untimed = set(get_command(app).commands)
    with TemporaryDirectory() as folder, chdir(folder):
        os.environ |= {"FINGEN_HOME": f"{folder}/home", "PREFECT_HOME": f"{folder}/prefect"}
        given.prices.to_csv("prices.csv")
        given.gappy.to_csv("gappy.csv")
        given.table.to_csv("table.csv", index=False)
        Path("prices.toml").write_text(f'source = "prices.csv"\npaths = {given.paths}\n')
        Path("held.toml").write_text('source = "prices.csv"\n[reuse]\nrequire_approval = true\n')
        for part in (runs(given), versions(), uses(given), production()):
            for timing in part:
                untimed -= set(timing.name.replace("`", " ").split())
                yield timing
    assert not untimed, untimed


if __name__ == "__main__":
    print_table(everything(inputs.small()), everything(inputs.large()))
