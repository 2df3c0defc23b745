"""Published datasets made in a moment: real tables, under a real run's manifest."""

import hashlib
import json
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from fsspec.implementations.local import LocalFileSystem

import fingen_models as fm
from fingen.tasks.handoff import Part
from fingen.tasks.home import Home
from fingen.tasks.job.schema import Job
from fingen.tasks.publish.parquet import DatasetWriter
from fingen.tasks.publish.reader import read_manifest
from fingen.tasks.series.generate import as_stored, simulate
from fingen.tasks.versions.catalogue import Catalogue
from markets import garch_market


class Shelf:
    """The dataset `market`, whose versions are published a day apart, up to a month ago."""

    def __init__(self, folder, template, generator):
        self.out, self.home = folder / "out [1]", Home.at(folder / "home")
        self.root = self.out / "market"
        self._template, self._generator = template, generator
        self._clock = datetime.now(UTC) - timedelta(days=30)

    def publish(self, as_of="2024-05-01", origin="run", generator=None, lineage=(), **settings):
        self._clock += timedelta(days=1)
        version = self._clock.strftime("%Y%m%dT%H%M%S%fZ")
        settings = {"name": "market", "paths": 20, "horizon": 5, "seed": 1} | settings
        job, folder = Job(source="market.csv", **settings), self.root / version
        simulation = simulate(generator or self._generator, job)
        with DatasetWriter(simulation, job, LocalFileSystem(), str(folder)) as writer:
            for block in simulation.blocks():
                writer.write(as_stored(block, job.dtype))
        (folder / "card.md").write_bytes(b"card")
        card = Part(sha256=hashlib.sha256(b"card").hexdigest(), bytes=4)
        lineage = self._template.lineage.model_copy(update={"last": as_of, **dict(lineage)})
        facts = {"version": version, "created": self._clock, "as_of": as_of, "origin": origin}
        facts |= {"assets": writer.assets, "files": writer.files | {"card.md": card}}
        manifest = self._template.model_copy(update=settings | facts | {"lineage": lineage})
        (folder / "manifest.json").write_text(manifest.model_dump_json())
        if origin == "run":
            self.point_at(version)
        return version

    def add_scenario(self, version):
        """A copy of its closes, two folders further down."""
        folder = self.root / version
        shutil.copytree(folder / "close", folder / "scenarios" / "crash" / "close")
        files = json.loads((folder / "manifest.json").read_text())["files"]
        more = {f"scenarios/crash/{name}": files[name] for name in files if "close/" in name}
        self.edit(version, files=files | more)

    def edit(self, version, **changes):
        file = self.root / version / "manifest.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | changes))

    def point_at(self, version):
        (self.root / "latest.json").write_text(json.dumps({"version": version}))

    def catalogue(self):
        return Catalogue.open("market", self.out, None)

    def files(self):
        return {f: f.is_file() and f.read_bytes() for f in self.out.rglob("*")}


@pytest.fixture(scope="session")
def generator():
    return fm.fit(garch_market(bars=400), "garch")


@pytest.fixture
def shelf(story, generator, tmp_path):
    _, template = read_manifest(story.home / "datasets" / "prices")
    return Shelf(tmp_path, template, generator)


@pytest.fixture
def copy(story, state):
    """A copy of the story's registry and of its three runs' versions, which a test may change."""
    state.home.mkdir()
    shutil.copy(story.home / "mlflow.db", state.home)
    for name in ("datasets", "snapshots"):
        shutil.copytree(story.home / name, state.home / name)
    state.root = state.home / "datasets" / "prices"
    manifests = [read_manifest(Path(folder))[1] for folder in sorted(state.root.glob("2*"))]
    state.runs = [manifest for manifest in manifests if manifest.origin == "run"]
    return state
