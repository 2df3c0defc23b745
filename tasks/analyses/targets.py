"""From what a command names (a source, a generator or a published version) to a basis."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from fsspec.implementations.local import LocalFileSystem
from mlflow.entities.model_registry import ModelVersion

from fingen.tasks import progress
from fingen.tasks.analyses.basis import Basis
from fingen.tasks.analyses.published import Version
from fingen.tasks.handoff import Approval, DataSummary, remarks
from fingen.tasks.home import Home
from fingen.tasks.ingest import read
from fingen.tasks.job.loading import default_name, load_job, override
from fingen.tasks.job.schema import Job
from fingen.tasks.lineup import Lineup, check_regime
from fingen.tasks.publish.manifest import Manifest
from fingen.tasks.publish.reader import is_dataset, read_manifest
from fingen.tasks.series.treatment import prepare_and_fill
from fingen.tasks.store import load_generator
from fingen.tasks.tracking import registry
from fingen.tasks.tracking.location import users_uri
from fingen.tasks.versions.catalogue import Catalogue
from fingen_models.analyses.supply import market_of
from fingen_models.errors import InputError
from fingen_models.generator import Generator, fit
from fingen_models.sampling.scenario import MAX_WITHIN

_NAMED = re.compile(r"[\w.-]+@[\w-]*")


def find_basis(
    target: str, version: str | None, out: str | None, flags: Mapping[str, Any], home: Home
) -> tuple[Job, Basis]:
    """The job is where the analysis's default settings come from. `flags` override it."""
    folder = Path(target).expanduser()
    if "stress" in flags:  # the dataset's own horizon is no limit to an analysis
        flags = {**flags, "horizon": MAX_WITHIN}
    if version or out:
        catalogue = Catalogue.open(target, out, home.path)
        manifest = catalogue.manifest(catalogue.resolve(version)).of_paths()
        found = Version(catalogue.files, catalogue.folder(manifest.version), manifest)
        return _published(found, target, flags, home)
    if is_dataset(folder):
        folder, stored = read_manifest(folder)
        found = Version(LocalFileSystem(), str(folder), stored.of_paths())
        return _published(found, target, flags, home)
    if not folder.exists() and (_NAMED.fullmatch(target) or default_name(target) == target):
        job, basis = _registered(target, flags, home)
    else:
        job, basis = _from_source(load_job(target, flags))
    if regime := flags.get("regime"):  # the job's own is for its dataset
        basis = replace(basis, regime=regime, lineage={**basis.lineage, "Regime": regime})
    return job, basis


def _from_source(job: Job) -> tuple[Job, Basis]:
    if job.kind != "series":
        raise InputError(f"The job {job.name} makes records, not paths: give one of market data.")
    if job.is_contest:
        raise InputError(
            f"The job's model is chosen by a contest: give --model, or its generator, {job.name}."
        )
    options: Mapping[str, Any] = Lineup.of(job).entered[job.model]
    with progress.stage("read"):
        reading = read(job.source)
        checked = prepare_and_fill(reading, job.source)
    check_regime(job, checked.history)
    seed = job.seeded(reading.digest).seed
    assert seed is not None

    @progress.stage("train")
    def train() -> Generator:
        history, advance = checked.history, progress.advance
        fitted = fit(history, job.model, seed, job.device, advance, budget=job.budget, **options)
        return replace(fitted, left_out=checked.left_out)

    lineage = {"Source": job.source.describe(), "Data digest": reading.digest, "Model": job.model}
    notes = ["This generator was fitted just now, and has not been through the gate."]
    notes += DataSummary.of(reading, checked).remarks
    market = market_of(checked.history, checked.left_out)
    return job, Basis(job.name, seed, market, lineage, notes, train, job.device, job.scenarios)


def _registered(wanted: str, flags: Mapping[str, Any], home: Home) -> tuple[Job, Basis]:
    """An alias starts from the data of its live dataset, and a number from that of its training."""
    _refuse_fitting(flags, "A registered generator")
    found = registry.find(home, wanted)
    generator, approval = _fetch(home, found, live=not wanted.partition("@")[2].isdigit())
    job = override(approval.job, {"name": found.name, **flags})
    lineage = {"Generator": f"{found.name}@{found.version}", "Data digest": approval.data.digest}
    return job, Basis.of(job, generator, lineage, approval.data.remarks)


def _fetch(home: Home, found: ModelVersion, live: bool) -> tuple[Generator, Approval]:
    with home.workspace() as workspace:
        if live and (market := registry.fetch_market(home, found, workspace)):
            return load_generator(market[0]), market[1]
        registered = registry.fetch(home, found, workspace)
        return load_generator(registered.generator), registered.approval


def _published(
    version: Version, target: str, flags: Mapping[str, Any], home: Home
) -> tuple[Job, Basis]:
    _refuse_fitting(flags, "A published version")
    manifest = version.manifest
    if flags.keys() & {"stress", "regime"}:
        what = "scenario" if "stress" in flags else "regime"
        raise InputError(f"A new {what} needs new paths: give the generator, {manifest.name}.")
    is_job = target.lower().endswith(".toml")
    job = load_job(target if is_job else manifest.name, {"name": manifest.name})
    generator, supply = _generator_behind(manifest, home), version.supply()
    notes = remarks(manifest.left_out, manifest.notes)
    if generator:
        market = market_of(generator.history, manifest.left_out)
        supply = replace(supply, generator=generator, market=market)
        if manifest.lineage.last not in (None, end := generator.history.label(-1)):
            notes.insert(0, f"The real history here is the generator's own, which ends at {end}.")
    else:
        notes.insert(0, "This home lacks the version's generator, so no real history is shown.")
    lineage = {
        "Dataset": f"{manifest.name} {manifest.version}",
        "Model": manifest.lineage.generator,
    }
    seed = flags.get("seed", manifest.seed)
    basis = Basis(manifest.name, seed, supply.market, lineage, notes, lambda: generator)
    scenarios = {
        name: replace(its, market=supply.market)
        for name, its in version.scenarios(flags.get("scenario")).items()
    }
    return job, replace(basis, published=supply, published_scenarios=scenarios)


def _generator_behind(manifest: Manifest, home: Home) -> Generator | None:
    """On the version's own data where the registry has that, and otherwise on its training's."""
    if not ((users_uri() or home.database.exists()) and registry.behind(home, manifest)):
        return None
    found = registry.find(home, f"{manifest.name}@{manifest.lineage.model_version}")
    try:
        generator, approval = _fetch(home, found, live=True)
        if approval.data.digest == manifest.lineage.data_digest:
            return generator
        return _fetch(home, found, live=False)[0]
    except registry.Lost:
        return None


def _refuse_fitting(flags: Mapping[str, Any], what: str) -> None:
    for flag in flags.keys() - {"seed", "regime", "scenario", "stress", "horizon"}:
        name = "option" if flag == "options" else flag
        raise InputError(
            f"{what} has its own data and model: leave out --{name}, or give a source."
        )
