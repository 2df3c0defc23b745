"""Synthetic records beside their peers: python benchmarks/records.py STUDY TABLE [MODEL...]

TABLE is `loans`, whose label rests on interactions, `fair`, which statsmodels ships, or a CSV file
whose last column is a label of 0 and 1. STUDY is one of:

usefulness   a random forest's average precision on real held-out rows, over --splits 70/30 splits
privacy      the same at epsilon 1, 3 and 10, with the gate's verdict
gate         the gate on each model, and on fakes
scoring      sa-vae-cgan on fraud and on counterfeits
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import NearestNeighbors

import fingen_models as fm

sys.path.insert(0, str(Path(__file__).parent.parent / "tests" / "support"))
from tables import fair, jittered, loans, shuffled_within

Row = dict[str, object]


def numeric(table: pd.DataFrame, like: pd.DataFrame) -> pd.DataFrame:
    dummies = pd.get_dummies(table, dtype=float).reindex(columns=pd.get_dummies(like).columns)
    return dummies.astype(float).fillna(0).drop(columns=like.columns[-1])


def precision(taught: pd.DataFrame, held: pd.DataFrame, **settings: str) -> float:
    forest = RandomForestClassifier(random_state=0, **settings)
    forest.fit(numeric(taught, held), taught.iloc[:, -1].astype(int))
    return average_precision_score(
        held.iloc[:, -1], forest.predict_proba(numeric(held, held))[:, 1]
    )


def gaussian_copula(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    """One for each class, with the columns' own margins."""
    rng, parts = np.random.default_rng(seed), []
    for _, rows in table.groupby(table.columns[-1]):
        ranks = rows.rank(method="dense", na_option="bottom") + rng.uniform(0, 0.5, rows.shape)
        scores = special.ndtri((ranks.rank() - 0.5) / len(rows))
        drawn = rng.multivariate_normal(np.zeros(rows.shape[1]), scores.corr(), len(rows))
        places = (special.ndtr(drawn) * len(rows)).astype(int).T
        ordered = (cells.sort_values().array for _, cells in rows.items())
        parts.append(pd.DataFrame({n: c[p] for n, c, p in zip(rows, ordered, places, strict=True)}))
    return pd.concat(parts)


def smote(table: pd.DataFrame, count: int, seed: int) -> pd.DataFrame:
    """Chawla et al., 2002. A new row takes its categories from the first of its two parents."""
    rng, rare = np.random.default_rng(seed), table[table.iloc[:, -1] == 1]
    amounts = rare.select_dtypes("number")
    near = NearestNeighbors().fit((amounts / amounts.std()).fillna(0).replace(np.inf, 0))
    first = rng.integers(len(rare), size=count)
    second = near.kneighbors()[1][first, rng.integers(5, size=count)]
    ends, share = amounts.to_numpy(float), rng.random((count, 1))
    between = (1 - share) * ends[first] + share * ends[second]
    between[:, -1] = 1
    return rare.iloc[first].assign(**dict(zip(amounts, between.T, strict=True)))


def splits(table: pd.DataFrame, count: int) -> Iterator[tuple[int, pd.DataFrame, pd.DataFrame]]:
    for seed in range(count):
        labels = table.iloc[:, -1]
        yield seed, *train_test_split(table, test_size=0.3, stratify=labels, random_state=seed)


def judged(taught: pd.DataFrame, held: pd.DataFrame, made: pd.DataFrame) -> Row:
    """`dependence` is the share of the gate's allowance that is used."""
    used = fm.evaluate_records(taught, made, label=taught.columns[-1])["dependence"].score
    return {"precision": precision(made, held), "dependence": used}


def usefulness(table: pd.DataFrame, models: list[str], count: int) -> Iterator[Row]:
    for seed, taught, held in splits(table, count):
        lacking = int(len(taught) - 2 * taught.iloc[:, -1].sum())
        extra = {"SMOTE": smote(taught, lacking, seed)}
        yield {"rows": "real", "precision": precision(taught, held)}
        yield {"rows": "Gaussian copula", **judged(taught, held, gaussian_copula(taught, seed))}
        for model in models:
            generator = fm.fit_records(taught, model, seed, label=table.columns[-1])
            extra[model] = generator.sample(lacking, seed, mix={1: 1})
            yield {"rows": model, **judged(taught, held, generator.sample(seed=seed))}
        weighted = precision(taught, held, class_weight="balanced")
        yield {"rows": "real, class weights", "precision": weighted}
        for name, rows in extra.items():
            yield {
                "rows": f"real + {name}",
                "precision": precision(pd.concat([taught, rows]), held),
            }


def privacy(table: pd.DataFrame, models: list[str], count: int) -> Iterator[Row]:
    settings = {"label": table.columns[-1], "columns": {table.columns[-1]: {"categories": [0, 1]}}}
    for seed, taught, held in splits(table, count):
        yield {"rows": "real", "precision": precision(taught, held)}
        yield {"rows": "guessing", "precision": held.iloc[:, -1].mean()}
        for epsilon in (1, 3, 10):
            try:
                generator = fm.fit_records(taught, epsilon=epsilon, delta=1e-5, **settings)
            except fm.InputError:
                yield {"rows": f"epsilon {epsilon}", "refused": 1}
                continue
            verdict, made = fm.assess(generator), generator.sample(len(taught), seed)
            useful = made.iloc[:, -1].nunique() > 1
            yield {
                "rows": f"epsilon {epsilon}",
                "precision": precision(made, held) if useful else held.iloc[:, -1].mean(),
                "columns": len(generator.columns),
                "passed": verdict.passed,
                **{f.name: f.score for f in verdict.findings if f.score is not None},
            }


def gate(table: pd.DataFrame, models: list[str], count: int) -> Iterator[Row]:
    label = table.columns[-1]
    for seed in range(count):
        fakes = {"copy": table, "jittered": jittered(table, label, seed=seed)}
        fakes["shuffled"] = shuffled_within(table, label, seed)
        verdicts = {name: fm.evaluate_records(table, f, label=label) for name, f in fakes.items()}
        verdicts |= {m: fm.assess(fm.fit_records(table, m, seed, label=label)) for m in models}
        for name, verdict in verdicts.items():
            scores = {f.name[:10]: f.score for f in verdict.findings if f.score is not None}
            yield {"rows": name, "passed": verdict.passed, **scores}


def scoring(table: pd.DataFrame, models: list[str], count: int) -> Iterator[Row]:
    label = table.columns[-1]
    for seed, taught, held in splits(table, count):
        generator = fm.fit_records(taught, "sa-vae-cgan", seed, label=label)
        both = pd.concat([held, shuffled_within(held, label, seed)])
        scores, faked = generator.score(both), np.arange(len(both)) >= len(held)
        yield {
            "rows": "sa-vae-cgan",
            "precision": average_precision_score(held[label], scores["chance_1"][~faked]),
            "counterfeit AUC": roc_auc_score(faked, scores["surprise"]),
            "genuine flagged": scores["flagged"][~faked].mean(),
        }
        forest = IsolationForest(random_state=0).fit(numeric(taught, held))
        odd = roc_auc_score(faked, -forest.score_samples(numeric(both, held)))
        yield {"rows": "forests", "precision": precision(taught, held), "counterfeit AUC": odd}


def main() -> None:
    studies = {study.__name__: study for study in (usefulness, privacy, gate, scoring)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("table")
    parser.add_argument("models", nargs="*", default=["vae"])
    parser.add_argument("--splits", type=int, default=20)
    parser.add_argument("--rows", type=int, default=10_000, help="Of `loans`.")
    given = parser.parse_args()
    made = {"loans": lambda: loans(given.rows), "fair": fair}
    table = made[given.table]() if given.table in made else pd.read_csv(given.table)
    rows = pd.DataFrame(studies[given.study](table, given.models, given.splits)).set_index("rows")
    print(rows.astype(float).groupby("rows", sort=False).mean().round(3).to_string())


if __name__ == "__main__":
    main()
