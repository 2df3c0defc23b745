"""Times reading and validating made-up CSV files, beside pandas.read_csv.

python benchmarks/reading.py [--assets 500] [--days 10000] [--shapes wide long european]
"""

import argparse
import resource
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from clocks import seconds

from fingen.tasks.ingest import read
from fingen.tasks.job.source import Source
from fingen.tasks.validate import validate

TARGET_RATIO = 2.0  # for the clean wide file
# How to write each shape, and what pandas has to be told to read it.
SHAPES: dict[str, tuple[Callable[[pd.DataFrame, Path], None], dict[str, Any]]] = {
    "wide": (lambda prices, file: prices.to_csv(file), {}),
    "long": (lambda prices, file: prices.stack().rename("Close").to_csv(file), {}),
    "european": (
        lambda prices, file: prices.to_csv(file, sep=";", decimal=",", date_format="%d.%m.%Y"),
        {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y"},
    ),
}


def made_up_prices(assets: int, days: int) -> pd.DataFrame:
    returns = 0.005 * np.random.default_rng(0).standard_t(5, (days, assets))
    dates = pd.bdate_range(end="2024-12-31", periods=days, name="Date")
    names = pd.Index([f"S{number}" for number in range(assets)], name="Ticker")
    return pd.DataFrame(100 * np.exp(returns.cumsum(axis=0)), dates, names).round(4)


def measure(shape: str, prices: pd.DataFrame, folder: Path, repeats: int) -> float:
    write, options = SHAPES[shape]
    file = folder / f"{shape}.csv"
    write(prices, file)
    source = Source(location=str(file))
    peer = seconds(lambda: pd.read_csv(file, index_col=0, parse_dates=True, **options), repeats)
    ours = seconds(lambda: read(source), repeats)
    reading = read(source)
    assert np.array_equal(reading.frame["close"], prices)
    checking = seconds(lambda: validate(reading, source, folder / "docs"), max(2, repeats))
    print(
        f"{shape}: {file.stat().st_size / 1e6:.0f} MB, pandas {peer:.2f} s, read {ours:.2f} s "
        f"({ours / peer:.2f}x), validate {checking:.2f} s"
    )
    return ours / peer


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--assets", type=int, default=500)
    parser.add_argument("--days", type=int, default=10_000)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    prices = made_up_prices(arguments.assets, arguments.days)
    with TemporaryDirectory() as folder:
        ratios = {s: measure(s, prices, Path(folder), arguments.repeats) for s in arguments.shapes}
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GiB")
    return int(ratios.get("wide", 0) > TARGET_RATIO)


if __name__ == "__main__":
    sys.exit(main())
