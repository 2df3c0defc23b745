"""What each command found: its table, and how that is told to people and to programs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from fingen.tasks.analyses.record import json_rows
from fingen.tasks.autoencoders import plots
from fingen.tasks.report.exhibit import Exhibit
from fingen_models.analyses.summary import Summarised, Table, fixed
from fingen_models.errors import counted, listed, when

MOST_ROWS = 15
_SHARE = fixed(1, percent=True)
_NOISE = {"moves": "each asset's own short-lived moves", "quotes": "error in the quoted values"}


@dataclass(frozen=True, repr=False)
class Result(Summarised):
    """`figures` become MLflow's metrics. `--json` has them and the `details`."""

    table: pd.DataFrame
    sentence: str
    shown: Table
    exhibit: Exhibit
    figures: Mapping[str, float]
    details: Mapping[str, Any]
    notes: list[str] = field(default_factory=list)
    marks: pd.DataFrame | None = None

    @property
    def headline(self) -> str:
        return self.sentence

    def tables(self) -> list[Table]:
        return [self.shown] if self.shown.rows else []

    def to_frame(self) -> pd.DataFrame:
        return self.table


def of_anomalies(found: pd.DataFrame) -> Result:
    flagged, threshold = found[found["flagged"]], found.attrs["threshold"]
    scored, blamed = int(found["score"].count()), int((flagged["assets"].map(len) > 0).sum())
    highest = flagged.nlargest(MOST_ROWS, "score")
    causes = zip(highest["assets"], highest["market"], strict=True)
    columns = {
        "Bar": list(map(when, highest.index)),
        "Score": list(map(fixed(1), highest["score"])),
        "Cause": [listed([*["the market"] * market, *assets]) for assets, market in causes],
    }
    unscored = int(found["score"][1:].isna().sum())  # the first bar never has a move
    return Result(
        found,
        f"{len(flagged):,} of {counted(scored, 'bar')} scored above {threshold:.1f}: {blamed:,} "
        f"with an asset out of line, and {len(flagged) - blamed:,} for a turbulent market alone.",
        Table("The highest scores", "In standard deviations of the local error.", columns),
        plots.anomaly_exhibit(found),
        {"bars": scored, "flagged": len(flagged), "threshold": threshold},
        {"flags": json_rows(flagged.drop(columns="flagged"))},
        [f"No score could be given to {counted(unscored, 'bar')}, for want of a move."]
        * bool(unscored),
    )


def of_imputation(filled: pd.DataFrame, marks: pd.DataFrame) -> Result:
    drawn = filled.index.nlevels > 1
    tables = [filled.loc[draw] for draw in filled.index.unique(0)[:10]] if drawn else [filled]
    counts, empty = marks.sum(), tables[0].isna().sum()
    most = (counts + empty).loc[lambda gaps: gaps > 0].nlargest(MOST_ROWS).index
    columns = {
        "Asset": list(most),
        "Filled": list(map(fixed(0), counts[most])),
        "Left empty": list(map(fixed(0), empty[most])),
    }
    total, left = int(counts.sum()), int(empty.sum())
    notes = []
    if total and not drawn:
        notes.append("Filled values are expected ones, calmer than real ones: --draws gives noise.")
    if left:
        notes.append("Gaps over --longest stay empty, and without --extend so do long open ends.")
    return Result(
        filled,
        f"Filled {counted(total, 'value')} of {marks.size:,}, and left {left:,} empty. "
        "No observed value was changed.",
        Table("Gaps", "The assets with most of them.", columns),
        plots.imputation_exhibit(tables, marks),
        {"filled": total, "left_empty": left},
        {"filled_by_asset": filled.attrs["filled"]},
        notes,
        marks,
    )


def of_denoising(cleaned: pd.DataFrame, given: pd.DataFrame) -> Result:
    noise, removed = cleaned.attrs["noise"], pd.Series(cleaned.attrs["removed"])
    most = removed[removed > 0].nlargest(MOST_ROWS)
    columns = {"Asset": list(most.index), "Removed": list(map(_SHARE, most))}
    notes = ["Each value draws on later ones too, so do not backtest on them."] * bool(len(most))
    if same := list(removed.index[removed == 0]):
        notes.append(f"No such noise was found in {listed(same)}: left as given.")
    return Result(
        cleaned,
        f"Took out {_NOISE[noise]}, on average {removed.mean():.1%} of the moves' variance.",
        Table("Noise", "The assets with most, as a share of their moves' variance.", columns),
        plots.denoising_exhibit(given, cleaned),
        {"removed": float(removed.mean())},
        {"noise": noise, "removed_by_asset": cleaned.attrs["removed"]},
        notes,
    )


def of_factors(codes: pd.DataFrame) -> Result:
    explained = codes.attrs["explained"]
    ours, theirs = explained["autoencoder"], explained["pca"]
    columns = {
        "Method": ["Autoencoder", "PCA"],
        "In sample": [_SHARE(ours["in_sample"]), _SHARE(theirs["in_sample"])],
        "Held out": [_SHARE(ours["held_out"]), _SHARE(theirs["held_out"])],
    }
    figures = {
        f"{method}_{part}": share
        for method, shares in explained.items()
        for part, share in shares.items()
    }
    return Result(
        codes,
        f"With {counted(codes.shape[1], 'factor')}, the autoencoder explains "
        f"{ours['held_out']:.1%} of the variance on held-out bars, "
        f"and PCA {theirs['held_out']:.1%}.",
        Table("Variance explained", "Of moves, with each asset standardised.", columns),
        plots.factor_exhibit(codes),
        figures,
        {"loadings": codes.attrs["loadings"]},
    )
