"""What is timed: small inputs that dependencies ship, and large simulated ones."""

import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from fingen.deployments.demo import demo_prices

sys.path.insert(0, str(Path(__file__).parent.parent / "tests" / "support"))
from factor_markets import hidden
from markets import garch_market
from tables import fair, loans

HORIZON = 252


@dataclass(frozen=True)
class Inputs:
    prices: pd.DataFrame
    paths: int
    table: pd.DataFrame  # whose last column is its label

    @property
    def gappy(self) -> pd.DataFrame:
        return hidden(self.prices, 0.02)

    @property
    def label(self) -> str:
        return self.table.columns[-1]


def small() -> Inputs:
    return Inputs(demo_prices().dropna(), 1_000, fair())


def large() -> Inputs:
    return Inputs(garch_market(bars=5_000, assets=50), 10_000, loans(200_000))
