"""`fingen generate` on 20 assets, beside NumPy FHS followed by `DataFrame.to_parquet`.

The targets are half the peer's time for 500 million values, and under 2 GB of memory that does not
grow from a tenth of that. Usage: python benchmarks/output.py [--billion]
"""

import shutil
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from clocks import command, seconds
from inputs import garch_market
from peers import NumpyFhs

ASSETS, HORIZON, PATHS = 20, 250, 100_000
MOST_GROWTH, MOST_GB = 1.25, 2


def generate(home: Path, paths: int, dtype: str = "float64") -> tuple[float, float]:
    asked = ["--paths", paths, "--horizon", HORIZON, "--dtype", dtype, "--home", home]
    done = command("generate", "prices", *asked)
    printed, spent, peak = done.printed, done.seconds, done.peak_gb
    size = sum(file.stat().st_size for file in Path(printed["dataset"]).rglob("*")) / 2**30
    shutil.rmtree(printed["dataset"])
    values = f"{paths * HORIZON * ASSETS / 1e6:,.0f}M {dtype}"
    print(f"{values:>16} {spent:6.1f} s {peak:5.2f} GB of memory {size:5.2f} on disk", flush=True)
    return spent, peak


def by_peer(peer: NumpyFhs, file: Path) -> None:
    values = peer.sample(PATHS, HORIZON).reshape(-1, ASSETS)
    pd.DataFrame(values, copy=False).rename(columns=str).to_parquet(file)


def main() -> int:
    with TemporaryDirectory() as scratch:
        folder, prices = Path(scratch), garch_market(bars=5000, assets=ASSETS)
        prices.to_csv(folder / "prices.csv")
        command("run", folder / "prices.csv", "--home", home := folder / "home")
        (_, least), (spent, peak) = generate(home, PATHS // 10), generate(home, PATHS)
        if "--billion" in sys.argv:
            generate(home, PATHS, "float32")
            generate(home, 2 * PATHS)
        theirs = seconds(partial(by_peer, NumpyFhs(prices), folder / "peer.parquet"), 1)
        size = (folder / "peer.parquet").stat().st_size / 2**30
    print(f"The peer: {theirs:.1f} s, {theirs / spent:.2f} times as long, {size:.2f} GB on disk")
    return theirs < 2 * spent or peak > min(MOST_GROWTH * least, MOST_GB)


if __name__ == "__main__":
    sys.exit(main())
