"""Walk-forward VaR: python benchmarks/risk.py coverage|long-short [PRICES.csv ...]

`coverage` holds equal weights. Without files, it takes the demo's prices.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import fingen_models as fm


def panels(files: list[str]) -> dict[str, pd.DataFrame]:
    if not files:
        from fingen.deployments.demo import demo_prices

        return {"demo": demo_prices()}
    return {
        Path(f).name.split(".")[0]: pd.read_csv(f, index_col=0, parse_dates=True) for f in files
    }


def long_short(assets: pd.Index) -> pd.Series:
    """The assets short and long in turn, with the whole capital on each side."""
    sides = pd.Series(np.resize([-1.0, 1.0], len(assets)), assets)
    return sides / sides.map(sides.value_counts())


def coverage(files: list[str], hedged: bool) -> None:
    shown = ["forecasts", "expected", "breaches", "kupiec_p", "christoffersen_p", "shortfall_p"]
    tables = []
    for name, prices in panels(files).items():
        book = long_short(prices.columns) if hedged else None
        tables.append(fm.backtest_risk(prices, book, confidence=0.99).tests[shown])
        print(f"{name}\n{tables[-1].round(3).to_string()}\n", flush=True)
    passed = (pd.concat(tables).filter(like="_p") >= 0.05).groupby("method").sum()
    print(f"Of {len(tables)} panels, these pass at 5%\n{passed}")


if __name__ == "__main__":
    coverage(sys.argv[2:], "long-short" in sys.argv)
