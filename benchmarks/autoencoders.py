"""The autoencoders beside their peers: python benchmarks/autoencoders.py real PRICES.csv ...

Or `simulated`, for markets with a known signal.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.ensemble import IsolationForest

import fingen_models as fm

sys.path.insert(0, str(Path(__file__).parent.parent / "tests" / "support"))
from factor_markets import (
    auc,
    curved_market,
    factor_returns,
    hidden,
    rms,
    with_errors,
)
from markets import as_frame

SEEDS = range(3)
DRAWS = 19  # whose range holds the truth nine times in ten
Row = dict[str, float]


def moves(prices: pd.DataFrame) -> pd.DataFrame:
    return np.log(prices).diff()


def rolling_z(prices: pd.DataFrame) -> pd.Series:
    changes = moves(prices)
    return (changes / changes.rolling(60, min_periods=30).std().shift()).abs().max(axis=1)


def isolation_forest(prices: pd.DataFrame) -> pd.Series:
    changes = moves(prices).fillna(0)
    return pd.Series(-IsolationForest(random_state=0).fit(changes).score_samples(changes))


def truncated(changes: np.ndarray, count: int) -> np.ndarray:
    pca = PCA(count)
    return pca.inverse_transform(pca.fit_transform(changes))


def imputation(prices: pd.DataFrame, seed: int) -> Row:
    gappy, truth = hidden(prices, seed=seed), np.log(prices)
    straight = np.log(gappy).interpolate(limit_area="inside")
    cells = (gappy.isna() & (truth + straight).notna()).to_numpy()
    filled, drawn = fm.impute(gappy, seed=seed), fm.impute(gappy, DRAWS, seed=seed)
    below = (drawn.to_numpy().reshape(DRAWS, *prices.shape) < prices.to_numpy()).sum(0)[cells]
    return {
        "RMSE ratio": rms(np.log(filled / prices).where(cells))
        / rms((straight - truth).where(cells)),
        "90% cover": np.mean((below > 0) & (below < DRAWS)),
    }


def detection(prices: pd.DataFrame, seed: int) -> Row:
    spoilt, wrong = with_errors(prices, len(prices) // 100, seed=seed)
    found, planted = fm.anomalies(spoilt, seed=seed), prices.index.isin(wrong.index)
    shifted, _ = with_errors(prices, len(prices) // 100, seed=seed, lasting=True)
    return {
        "AUC": auc(found["score"], planted),
        "lasting": auc(fm.anomalies(shifted, seed=seed)["score"], planted),
        "z-score": auc(rolling_z(spoilt), planted),
        "forest": auc(isolation_forest(spoilt), planted),
        "named": np.mean([asset in found["assets"][day] for day, asset in wrong.items()]),
    }


def as_it_is(prices: pd.DataFrame, seed: int) -> Row:
    flagged = fm.anomalies(prices, seed=seed)["flagged"]
    march = flagged["2020-03":"2020-03"]
    return {"flagged": flagged.mean(), "March 2020": march.sum() if len(march) else np.nan}


def explained(prices: pd.DataFrame, seed: int, count: int | None = None) -> Row:
    shares = fm.factors(prices, count, seed=seed).attrs["explained"]
    return {method: its["held_out"] for method, its in shares.items()}


def mean_of(measure: Callable[[int], Row]) -> pd.Series:
    return pd.DataFrame(map(measure, SEEDS)).mean()


def real(*files: str) -> None:
    rows = {}
    for file in files:
        prices = pd.read_csv(file, index_col=0, parse_dates=True)
        measures = (imputation, detection, as_it_is, explained)
        parts = [mean_of(lambda seed, m=m, p=prices: m(p, seed)) for m in measures]
        rows[Path(file).name.split(".")[0]] = pd.concat(parts)
    print(pd.DataFrame(rows).T.round(3).to_string())
    print("Targets: an RMSE ratio of at most 0.85, and an AUC of at least 0.98.")


def denoising(seed: int) -> Row:
    signal, noise = factor_returns(seed, 2500)
    clean, quoted = as_frame(signal), as_frame(signal) * np.exp(noise)
    errors = {
        "moves": moves(fm.denoise(as_frame(signal + noise), seed=seed)) - signal,
        "moves, PCA told the count": truncated(signal + noise, 3) - signal,
        "quotes": np.log(fm.denoise(quoted, seed=seed) / clean),
        "quotes, mean of three": np.log(quoted).rolling(3, center=True).mean() - np.log(clean),
    }
    return {name: rms(error) / rms(noise) for name, error in errors.items()}


def simulated() -> None:
    print("RMSE after denoising over that before. The target is 0.5.")
    print(mean_of(denoising).round(3).to_string())
    print("Held-out variance explained by two factors, on a nonlinear market.")
    print(mean_of(lambda seed: explained(curved_market(seed), seed, 2)).round(3).to_string())


if __name__ == "__main__":
    {"real": real, "simulated": simulated}[sys.argv[1]](*sys.argv[2:])
