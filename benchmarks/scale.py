"""The whole job on large histories, from CSV to 1,000 published paths of 252 bars.

The target for `wide` is under 2 minutes and 4 GB. Usage: python benchmarks/scale.py [SHAPE...]
"""

import sys
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from clocks import command
from inputs import garch_market

SHAPES = {"wide": (5_000, 500), "wider": (1_000, 5_000), "long": (1_000_000, 1)}
MINUTES = 1440


def history(bars: int, assets: int) -> pd.DataFrame:
    if assets > 1:
        return garch_market(bars=bars, assets=assets)
    days = [garch_market(seed, MINUTES * 10, 1).to_numpy() for seed in range(bars // MINUTES // 9)]
    moves = np.concatenate([np.diff(np.log(day[:, 0])) for day in days])[:bars] / MINUTES**0.5
    times = pd.date_range("2022-01-01", periods=bars, freq="min", tz="UTC")
    return pd.DataFrame({"coin": 100 * np.exp(moves.cumsum())}, times)


def main() -> None:
    for shape in sys.argv[1:] or SHAPES:
        bars, assets = SHAPES[shape]
        with TemporaryDirectory() as folder:
            history(bars, assets).to_csv(source := f"{folder}/prices.csv", float_format="%.8g")
            done = command("run", source, "--home", f"{folder}/home")
        findings, status = done.printed["verdict"]["findings"], done.printed["status"]
        failed = [finding["detail"] for finding in findings if finding["status"] == "failed"]
        cost = f"{done.seconds:.0f} s, {done.peak_gb:.1f} GB"
        print(f"{bars:,} bars of {assets:,} assets: {status}, {cost}")
        print(done.progress, *failed, flush=True)


if __name__ == "__main__":
    main()
