"""Runs plain functions as Prefect tasks on Dask: on workers started here, or on the user's."""

import asyncio
import gc
import logging
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

import dask.config
from distributed import Future, KilledWorker, LocalCluster, WorkerPlugin
from prefect import Flow, Task
from prefect.context import FlowRunContext, TaskRunContext
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect_dask import DaskTaskRunner
from prefect_dask.task_runners import PrefectDaskFuture

from fingen.flows.addresses import LOOPBACK
from fingen.flows.plain_task import as_task
from fingen.tasks import progress
from fingen.tasks.home import Home
from fingen.tasks.parcel import Parcel
from fingen.tasks.ref import Ref
from fingen_models.errors import FingenError

Result = TypeVar("Result")

PATIENCE_SECONDS = 120  # with no worker at all
_POLL_SECONDS = 0.2
# Dask always opens HTTP ports. With no routes, they serve nothing.
_NO_PAGES: dict[str, Any] = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


class Workers:
    def __init__(self, runner: DaskTaskRunner) -> None:
        self._runner, self._client = runner, runner.client

    @property
    def threads(self) -> int:
        """How many tasks can run at once. It waits until that is at least one."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (threads := self._count_threads()):
            if time.monotonic() > deadline:
                raise FingenError(
                    f"The Dask scheduler has had no worker for {PATIENCE_SECONDS} seconds: start "
                    "some with `dask worker`, or remove [cluster] from the job."
                )
            time.sleep(_POLL_SECONDS)
        return threads

    def _count_threads(self) -> int:
        try:
            return sum(self._client.nthreads().values())
        except Exception as error:  # a client that has lost its scheduler fails in many ways
            raise CancelledError from error

    def send(self, ref: Ref) -> Future:
        """An argument that arrives as a `Parcel`. It is sent once, and outlives any one worker."""
        return self._client.submit(Parcel, ref.digest, Parcel.of(ref).files, pure=False)

    def submit(self, task: Task[..., Result], call: Mapping[str, Any]) -> PrefectDaskFuture[Result]:
        with _travelling_light(task):
            return self._runner.submit(task, dict(call))

    def map(
        self, name: str, work: Callable[..., Result], calls: Sequence[Mapping[str, Any]]
    ) -> list[Result]:
        """`work(**call)` for each call, in order. The first to fail ends them all.

        Outside a flow there is no Prefect server to tell, so they are plain Dask tasks.
        """
        if FlowRunContext.get():
            task = as_task(name, work)
            futures = [self.submit(task, call) for call in calls]
        else:
            plain = (self._client.submit(work, pure=False, **call) for call in calls)
            futures = [PrefectDaskFuture(uuid4(), future) for future in plain]
        waiting = {future.wrapped_future: future for future in futures}
        while waiting:
            _ = self.threads  # with none, Dask would wait for ever
            time.sleep(_POLL_SECONDS)
            for finished in [future for future in waiting if future.done()]:
                waiting.pop(finished).result()
            progress.advance(len(futures) - len(waiting), len(futures))
        return [future.result() for future in futures]


@contextmanager
def _travelling_light(submitted: Task) -> Iterator[None]:
    """Prefect would send the calling flow's and stage's own code along, with all that it imports.

    A worker needs only their runs, so the submitted task stands in for both.
    """
    stand_ins = {"flow": Flow(submitted.fn, validate_parameters=False), "task": submitted}
    with ExitStack() as stack:
        for key, context in {"flow": FlowRunContext.get(), "task": TaskRunContext.get()}.items():
            if context:
                stack.enter_context(
                    context.model_copy(update={key: stand_ins[key], "parameters": {}})
                )
        yield


@contextmanager
def dask_workers(dask: int | str, home: Home) -> Iterator[Workers]:
    """`dask` is how many workers to start on this machine, or a scheduler's address."""
    with ExitStack() as stack:
        if isinstance(dask, int):
            runner = DaskTaskRunner(cluster=stack.enter_context(_local_cluster(dask, home)))
        else:
            runner = DaskTaskRunner(address=dask)
        workers = _connect(stack.enter_context(runner), dask)
        if isinstance(dask, int):
            runner.client.register_plugin(_LogTo(home.folder("logs") / "dask.log"))
            stack.callback(runner.client.run, _wind_down, on_error="ignore")
        try:
            yield workers
        except (KilledWorker, CancelledError) as error:
            raise FingenError(
                "Dask lost its scheduler, or lost a worker each time that it tried one task: see "
                "their logs, and give the workers more memory."
            ) from error


def _connect(runner: DaskTaskRunner, dask: int | str) -> Workers:
    try:
        return Workers(runner)
    except (OSError, RuntimeError, TypeError) as error:  # the last two for missing certificates
        raise FingenError(
            f"The Dask scheduler at {dask} is down or refuses us: start it and check its address "
            "and certificates, or remove [cluster] from the job."
        ) from error


@contextmanager
def _local_cluster(count: int, home: Home) -> Iterator[LocalCluster]:
    """Dask runs whatever it is sent, so it takes only connections with this run's own keys."""
    with (
        home.workspace() as scratch,
        dask.config.set(_NO_PAGES | {"temporary-directory": str(scratch)}),
        LocalCluster(
            n_workers=count,
            threads_per_worker=1,
            host=LOOPBACK,
            security=True,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0"},
            memory_limit=None,  # Dask would pause a worker for ever that its libraries had filled
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster


class _LogTo(WorkerPlugin):
    """A local worker, or one that replaces it, would otherwise write to the user's terminal."""

    def __init__(self, file: Path) -> None:
        self._file = file

    def setup(self, worker: object) -> None:
        with self._file.open("ab") as log:
            for stream in (1, 2):
                os.dup2(log.fileno(), stream)


async def _wind_down() -> None:
    """Task states go out from background threads, which a closing worker does not wait for."""
    for sender in (APILogWorker, EventsWorker):
        await asyncio.to_thread(sender.drain_all, timeout=10)
    gc.freeze()  # or the interpreter takes seconds to sweep the libraries on its way out
