"""`fingen.read`: a published dataset in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from datetime import UTC, date, datetime, timedelta

import pandas as pd

from fingen.tasks.publish.manifest import Manifest, PathsManifest, RecordsManifest
from fingen.tasks.publish.reader import (
    VERSION,
    Damaged,
    choose_assets,
    of_scenario,
    read_paths,
    read_records,
)
from fingen.tasks.versions.ages import age, duration, moment
from fingen.tasks.versions.catalogue import Catalogue, Mark, Place
from fingen_models.errors import FingenError, InputError
from fingen_models.sampling.paths import Paths
from fingen_models.sampling.request import MAX_PATHS
from fingen_models.sampling.settings import check_whole

MAX_VALUES = 4_000_000_000


class StaleError(FingenError):
    """The version that was asked for is older than its reader allows."""


@dataclass(eq=False, repr=False)
class Dataset(Paths):
    """A published version's paths, with its manifest and the folder or URL that it came from."""

    manifest: PathsManifest = field(kw_only=True)
    location: str = field(kw_only=True)
    scenario: str | None = field(kw_only=True)

    def __repr__(self) -> str:
        as_of = f" as of {self.as_of}" if self.as_of else ""
        under = f", scenario {self.scenario}" if self.scenario else ""
        return f"Dataset({self.manifest.name} {self.version}{as_of}{under}: {super().__repr__()})"

    @property
    def version(self) -> str:
        return self.manifest.version

    @property
    def as_of(self) -> str | None:
        return self.manifest.as_of


@dataclass(frozen=True, eq=False)
class Records:
    """A published version's rows, with its manifest and the folder or URL that it came from."""

    frame: pd.DataFrame = field(repr=False)
    manifest: RecordsManifest = field(repr=False)
    location: str

    @property
    def version(self) -> str:
        return self.manifest.version

    def to_frame(self) -> pd.DataFrame:
        return self.frame


def read(
    name: Place,
    version: str | None = None,
    *,
    as_of: str | date | None = None,
    max_age: float | timedelta | None = None,
    scenario: str | None = None,
    assets: Sequence[str] | None = None,
    paths: int | None = None,
    out: Place | None = None,
    home: Place | None = None,
) -> Dataset | Records:
    """The live version of a dataset, or a given `version`, or the one that stood on `as_of`.

    `name` may be the dataset's job file, or a version's folder. `out` is the folder or URL that it
    was published to, by default the home's. A version more than `max_age` days older than `as_of`,
    or than now, raises `StaleError`. `assets` and `paths` take only those assets, and only the
    first so many paths. `scenario` names one of the version's scenarios, to read instead.
    """
    name, version, out = _located(str(name), version, out)
    if version is not None and as_of is not None:
        raise InputError("Both a version and an as-of date were given: give one of them.")
    if paths is not None:
        check_whole("number of paths", paths, 1, MAX_PATHS)
    catalogue = Catalogue.open(name, out, home)
    if as_of is None:
        manifest = catalogue.manifest(catalogue.resolve(version))
    else:
        manifest = _standing(catalogue, as_of)
    if max_age is not None:
        _refuse_stale(manifest, as_of or datetime.now(UTC), duration(max_age, "max_age"))
    location = catalogue.destination.place(manifest.version)
    if isinstance(manifest, RecordsManifest) and (scenario, assets, paths) == (None,) * 3:
        _refuse_cells(manifest.rows * len(manifest.columns), "query the Parquet files")
        rows = read_records(catalogue.folder(manifest.version), manifest, catalogue.files)
        return Records(rows, manifest, location)
    manifest = manifest.of_paths()
    names = [assets] if isinstance(assets, str) else None if assets is None else list(assets)
    if paths is not None and paths > manifest.paths:
        raise InputError(
            f"Version {manifest.version} has {manifest.paths:,} paths: ask for no more, or make "
            "more with `fingen generate`."
        )
    _refuse_huge(manifest, paths, names)
    folder, stored = of_scenario(catalogue.folder(manifest.version), manifest, scenario)
    found = read_paths(folder, stored, catalogue.files, paths, names)
    parts = {part.name: getattr(found, part.name) for part in fields(found)}
    return Dataset(**parts, manifest=manifest, location=location, scenario=scenario)


def _located(
    name: str, version: str | None, out: Place | None
) -> tuple[str, str | None, Place | None]:
    """A version's folder or URL, as a command prints it, is OUT/NAME/VERSION."""
    *above, last = name.rstrip("/").split("/")
    if version or out or not above or not VERSION.fullmatch(last):
        return name, version, out
    return above[-1], last, "/".join(above[:-1]) or "."


def _standing(catalogue: Catalogue, when: str | date) -> Manifest:
    """The version with the newest data, of those that saw none after `when`."""
    day = moment(when).date()
    kept = (v for v in catalogue.versions if not catalogue.has(v, Mark.WITHDRAWN))
    known = []
    for manifest in catalogue.manifests(kept).values():
        if isinstance(manifest, Damaged):
            raise manifest  # it may be the one that is meant
        if manifest.lineage.last and _was_released(manifest, catalogue.live):
            gap = age(manifest.lineage.last, when, manifest.of_paths().frequency)
            known += [(-gap, manifest.version, manifest)] if gap >= timedelta(0) else []
    if not known:
        raise InputError(
            f"No version of {catalogue.name} has dated data that ends by {day}: give a "
            "later date, or backfill that one with `fingen run --as-of`."
        )
    return max(known)[-1]


def _was_released(manifest: Manifest, live: str | None) -> bool:
    """A run's version that is newer than the live one was never committed."""
    return manifest.origin == "backfill" or (
        manifest.origin == "run" and manifest.version <= (live or "")
    )


def _refuse_stale(manifest: Manifest, when: str | date, allowed: timedelta) -> None:
    dated = manifest.as_of or manifest.created
    found, day = age(dated, when, getattr(manifest, "frequency", "")), timedelta(days=1)
    if found > allowed:
        raise StaleError(
            f"{manifest.name} is as of {dated}, which is {found / day:.1f} days old where "
            f"{allowed / day:g} are allowed: check that its job still runs, or raise max_age."
        )


def _refuse_huge(manifest: PathsManifest, paths: int | None, names: list[str] | None) -> None:
    assets = choose_assets(manifest, names)
    per_bar = len(assets) * max(len(asset.fields) for asset in assets)
    count = (paths or manifest.paths) * manifest.horizon * per_bar
    _refuse_cells(count, "give fewer `paths` or `assets`, or query the Parquet files")


def _refuse_cells(count: int, remedy: str) -> None:
    if count > MAX_VALUES:
        raise InputError(
            f"{count:,} values are more than the {MAX_VALUES:,} that `read` holds in "
            f"memory: {remedy}."
        )
