"""The folder where fingen keeps its state."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self
from uuid import uuid4

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict

from fingen.tasks.ref import Ref
from fingen_models.errors import FingenError, InputError

PRIVATE = 0o700
RUN_WAIT_SECONDS = 20.0  # enough for a run that trains nothing
WORKSPACES = "fingen-" + "[0-9a-f]" * 32  # a home may be a folder with a `work` of the user's own
_IN_USE = ".in-use"
_FULL_BELOW_BYTES = 1_000_000


class Home(BaseModel):
    """It holds licensed data, so all that fingen makes in it is for its owner alone.

    Nothing is made until it is needed, so that a refused command leaves no trace.
    """

    model_config = ConfigDict(frozen=True)

    path: Path

    @classmethod
    def at(cls, path: str | os.PathLike[str] | None = None) -> Self:
        chosen = Path(path or os.environ.get("FINGEN_HOME") or "~/.fingen").expanduser().absolute()
        require_writable(chosen, "--home")
        return cls(path=chosen)

    @property
    def database(self) -> Path:
        return self.path / "mlflow.db"

    @property
    def datasets(self) -> Path:
        return self.path / "datasets"

    def snapshot(self, digest: str) -> Path:
        return self.path / "snapshots" / f"{digest}.parquet"

    def shelve(self, made: Ref) -> Ref:
        """Moves a snapshot in, so that a half-written one is only ever in a workspace."""
        self.folder("snapshots")
        return Ref(uri=str(Path(made.uri).replace(self.snapshot(made.digest))), digest=made.digest)

    def report(self, name: str, mlflow_run_id: str) -> Path:
        return self.path / "reports" / name / f"{mlflow_run_id}.html"

    def folder(self, *names: str) -> Path:
        """A folder in the home, private even where the user made the home readable."""
        folder = self.path
        folder.mkdir(PRIVATE, parents=True, exist_ok=True)
        for name in names:
            folder /= name
            folder.mkdir(PRIVATE, exist_ok=True)
        return folder

    def lock(self, name: str) -> FileLock:
        """Held by one thread at a time, which may take it again, and freed if its process dies."""
        return FileLock(self.folder("locks") / f"{name}.lock", is_singleton=True)

    def run_lock(self, name: str) -> FileLock:
        """Held for the whole of a job's run."""
        return self.lock(f"run-{name}")

    def job_lock(self, name: str) -> FileLock:
        """Held while a job's versions, latest.json or champion change."""
        return self.lock(f"publish-{name}")

    @contextmanager
    def between_runs(self, name: str) -> Iterator[None]:
        """For a change that a run would undo, if it had already chosen its generator."""
        try:
            turn = self.run_lock(name).acquire(timeout=RUN_WAIT_SECONDS)
        except Timeout:
            raise FingenError(
                f"A run of {name} is in progress, and could undo this: let it end or cancel it, "
                "and try again."
            ) from None
        with turn, self.job_lock(name):
            yield

    @contextmanager
    def workspace(self) -> Iterator[Path]:
        """A folder for what the stages of one run hand to each other."""
        with self.lock("work"):  # or a sweep could find it before it is marked
            folder = self.folder("work", f"fingen-{uuid4().hex}")
            in_use = FileLock(folder / _IN_USE)
            in_use.acquire()
        try:
            with self.blamed_if_full():  # before its files go, and free some space
                yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            in_use.release()

    @contextmanager
    def blamed_if_full(self) -> Iterator[None]:
        """Databases, servers and writers each fail in their own way, and none names the disk."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            if self.path.exists() and shutil.disk_usage(self.path).free < _FULL_BELOW_BYTES:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), self.path) from error
            raise

    def sweep(self) -> set[str]:
        """Removes the workspaces whose processes have died, and names the others."""
        alive: set[str] = set()
        if not (self.path / "work").is_dir():
            return alive
        with self.lock("work"):
            for folder in (self.path / "work").glob(WORKSPACES):
                try:
                    with FileLock(folder / _IN_USE, blocking=False):
                        shutil.rmtree(folder, ignore_errors=True)
                except Timeout:
                    alive.add(folder.name)
        return alive


def require_writable(folder: Path, setting: str) -> Path:
    """Checks that `folder` is or can be made writable, and returns its nearest existing part."""
    existing = next(part for part in (folder, *folder.parents) if os.path.lexists(part))
    if not existing.is_dir():
        raise InputError(f"{existing} is not a folder: give another {setting}.")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"{existing} is not writable: give another {setting}.")
    return existing
