"""What a quant would run instead of fingen. Each does the same job, with less checking."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from arch import arch_model

EMPTY_FLOW = """
from prefect import flow, task

@flow
def empty():
    for _ in range(7):
        task(lambda: None)()

empty()
"""


class NumpyFhs:
    """GJR-GARCH for each asset, with whole days of residuals drawn for all paths at once."""

    def __init__(self, prices: pd.DataFrame) -> None:
        returns = 100 * np.diff(np.log(prices.to_numpy()), axis=0)
        fits = [arch_model(own, o=1, dist="t").fit(disp="off") for own in returns.T]
        self.mean, self.omega, self.alpha, self.gamma, self.beta, _ = np.transpose(
            [fit.params for fit in fits]
        )
        self.residuals = np.column_stack([fit.std_resid for fit in fits])
        self.variance = np.array([fit.conditional_volatility[-1] ** 2 for fit in fits])
        self.last = prices.to_numpy()[-1]

    def sample(self, paths: int, horizon: int) -> np.ndarray:
        rng, variance = np.random.default_rng(0), self.variance
        moves = np.empty((paths, horizon, len(variance)))
        for bar in range(horizon):
            drawn = self.residuals[rng.integers(len(self.residuals), size=paths)]
            moves[:, bar] = move = np.sqrt(variance) * drawn
            reaction = self.alpha + self.gamma * (move < 0)
            variance = self.omega + reaction * move**2 + self.beta * variance
        moves += self.mean
        moves /= 100
        np.exp(moves.cumsum(1, out=moves), out=moves)
        moves *= self.last
        return moves


def arch_paths(prices: pd.Series, paths: int, horizon: int) -> Callable[[], object]:
    """`arch` takes one asset at a time."""
    fitted = arch_model(100 * np.diff(np.log(prices)), o=1, dist="t").fit(disp="off")
    return partial(fitted.forecast, horizon=horizon, method="bootstrap", simulations=paths)


def arch_backtest(prices: pd.DataFrame, days: int, refit: int = 250) -> None:
    """The usual way: a GARCH of the portfolio's own returns, with simulated one-day forecasts."""
    returns = 100 * prices.pct_change().dropna().mean(axis=1)
    for first in range(len(returns) - days, len(returns), refit):
        fitted = arch_model(returns[: first + refit], o=1, dist="t").fit(last_obs=first, disp="off")
        fitted.forecast(start=first - 1, method="bootstrap", simulations=1999)
