"""The risk in two versions' paths, measured alike."""

import numpy as np

from fingen.tasks.handoff import Record
from fingen.tasks.publish.manifest import PathsManifest
from fingen.tasks.publish.reader import closes_only, read_paths
from fingen.tasks.versions.catalogue import Catalogue
from fingen_models.analyses.tails import shortfall, value_at_risk
from fingen_models.data.arrays import Array
from fingen_models.data.kinds import Kind
from fingen_models.sampling.paths import Paths

MOST_VALUES = 25_000_000
FEWEST_PATHS = 200


class Measures(Record):
    """Shares of the opening value, or for a level its own units. A loss is positive."""

    volatility: float  # of one bar's move
    var_99: float
    shortfall_975: float


class Exposure(Record):
    """`asset` is null for equal amounts of every asset that is not a level, bought and held."""

    asset: str | None
    level: bool
    old: Measures
    new: Measures


class Risk(Record):
    bars: int
    paths: tuple[int, int]
    exposures: list[Exposure]


def compare_risk(catalogue: Catalogue, old: PathsManifest, new: PathsManifest) -> Risk | None:
    """Over the assets and the horizon that both have, and on as many paths as memory suits."""
    kinds = {asset.name: asset.kind for asset in old.assets}
    shared = {asset.name: asset.kind for asset in new.assets if kinds.get(asset.name) == asset.kind}
    # Where each path has its own opening value, none is published, and the first move is unknown.
    first = 0 if old.rebase and new.rebase else 1
    bars = slice(first, min(old.horizon, new.horizon))
    if not shared or bars.stop <= first:
        return None
    levels = np.array([kind is Kind.LEVEL for kind in shared.values()])
    moves = [_sample(catalogue, side, list(shared)).increments()[:, bars] for side in (old, new)]
    before, after = (measure(side, levels) for side in moves)
    labels = [*zip(shared, levels.tolist(), strict=True), (None, False)]
    exposures = [
        Exposure(asset=asset, level=level, old=was, new=now)
        for (asset, level), was, now in zip(labels, before, after, strict=False)
    ]
    return Risk(bars=bars.stop - first, paths=(len(moves[0]), len(moves[1])), exposures=exposures)


def measure(moves: Array, levels: Array) -> list[Measures]:
    """For each asset in `moves` (paths, bars, assets), then for the portfolio if there is one."""
    if np.count_nonzero(~levels) > 1:
        worth = np.log(np.exp(moves[..., ~levels].cumsum(1)).mean(-1, keepdims=True))
        moves = np.concatenate([moves, np.diff(worth, axis=1, prepend=0)], axis=-1)
        levels = np.append(levels, False)
    losses = -moves.sum(1)
    losses[:, ~levels] = -np.expm1(-losses[:, ~levels])
    tails = value_at_risk(losses, 0.99), shortfall(losses, 0.975)
    columns = zip(moves.std((0, 1)), *tails, strict=True)
    return [Measures(volatility=s, var_99=var, shortfall_975=es) for s, var, es in columns]


def _sample(catalogue: Catalogue, manifest: PathsManifest, assets: list[str]) -> Paths:
    count = max(FEWEST_PATHS, MOST_VALUES // (manifest.horizon * len(assets)))
    folder = catalogue.folder(manifest.version)
    return read_paths(folder, closes_only(manifest), catalogue.files, count, assets)
