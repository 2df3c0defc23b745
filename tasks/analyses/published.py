"""A published version's paths and those of its scenarios, read a part at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from fsspec import AbstractFileSystem

from fingen.tasks.publish.manifest import PathsManifest
from fingen.tasks.publish.reader import Damaged, closes_only, of_scenario, part_names, read_paths
from fingen.tasks.publish.tables import LONG
from fingen_models.analyses.supply import QUOTED_PATHS, Supply, existing
from fingen_models.errors import InputError
from fingen_models.sampling.paths import Paths


@dataclass(frozen=True)
class Version:
    files: AbstractFileSystem
    folder: str
    manifest: PathsManifest

    def supply(self) -> Supply:
        manifest = self.manifest
        if manifest.measure != "real-world":
            raise InputError(
                f"The paths of {manifest.name} are risk-neutral, which suits prices and not risks "
                f"or forecasts: give its generator, {manifest.name}."
            )
        if not manifest.rebase and manifest.start == "history":
            raise InputError(
                f"Each path of {manifest.name} has its own opening values, which are not "
                f"published: give its generator, {manifest.name}@{manifest.lineage.model_version}."
            )
        start = "random past days" if manifest.start == "history" else manifest.as_of or "the end"
        drift = manifest.drift if isinstance(manifest.drift, str) else "given"
        title = f"published paths from {start}, with {drift} drift"
        title += f", held to the regime {manifest.regime}" * (manifest.regime is not None)
        some = read_paths(self.folder, closes_only(manifest), self.files, QUOTED_PATHS)
        supply = existing(some, title)
        market = replace(supply.market, left_out=manifest.left_out)
        return replace(supply, market=market, count=manifest.paths, blocks=self._parts)

    def scenarios(self, names: Sequence[str] | None) -> dict[str, Supply]:
        """By default, all of them."""
        found = {}
        for name in names or self.manifest.scenarios:
            supply = Version(self.files, *of_scenario(self.folder, self.manifest, name)).supply()
            found[name] = replace(supply, notes=[self.manifest.scenarios[name].in_words])
        return found

    def _parts(self) -> Iterator[Paths]:
        """Tables whose parts hold different paths can only be read whole."""
        manifest = closes_only(self.manifest)
        long = manifest.layout == "long"
        tables = {LONG} if long else {asset.fields[0] for asset in manifest.assets}
        names = [part_names(manifest, table) for table in tables]
        sizes = {tuple(manifest.files[name].rows or 0 for name in its) for its in names}
        if len(sizes) > 1:
            yield read_paths(self.folder, manifest, self.files)
            return
        per_path = manifest.horizon * (len(manifest.assets) if long else 1)
        rows = sizes.pop()
        if sum(rows) != manifest.paths * per_path:
            raise Damaged(self.folder)
        for count, *parts in zip(rows, *names, strict=True):
            files = {name: manifest.files[name] for name in parts}
            part = manifest.model_copy(update={"files": files, "paths": count // per_path})
            yield read_paths(self.folder, part, self.files)
