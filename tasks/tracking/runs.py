"""What each run leaves in MLflow. Every job has an experiment of its own name."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from textwrap import shorten
from threading import Event
from typing import Any, Literal

from mlflow.entities import Metric, Param, RunTag

from fingen.tasks import leftovers
from fingen.tasks.handoff import Assessment, DataSummary, Decision, Fits, Outcome, Run, Status
from fingen.tasks.home import Home
from fingen.tasks.job.kinds import FOREIGN
from fingen.tasks.job.schema import Job
from fingen.tasks.publish.manifest import Manifest
from fingen.tasks.store import load_either
from fingen.tasks.tracking.client import client, experiment_id
from fingen_models.errors import InputError

COMMAND = "fingen.command"
STATUS, DATA_DIGEST = "fingen.status", "fingen.data_digest"
FLOW_RUN = "prefect.flow_run_id"
REMARKS, PASSED_OVER = "fingen.remarks", "fingen.finalists_passed_over"
_DATASET, _FINGERPRINT, WORKSPACE = "fingen.dataset", "fingen.fingerprint", "fingen.workspace"
_LONGEST_TAG = 5000


@contextmanager
def attempt(
    command: Literal["run", "generate"],
    job: Job,
    data: DataSummary,
    home: Home,
    workspace: Path,
    flow_run_id: str | None = None,
    as_of: date | None = None,
) -> Iterator[Run]:
    """An MLflow run and a staging folder: closed however the block ends, or by the next run."""
    job = job.seeded(data.digest)
    tags = {
        COMMAND: "backfill" if as_of else command,
        DATA_DIGEST: data.digest,
        _FINGERPRINT: job.fingerprint(data.digest),
        WORKSPACE: workspace.name,
    } | ({FLOW_RUN: flow_run_id} if flow_run_id else {})
    with leftovers.noted(job, home, workspace) as closed:
        made = client(home).create_run(experiment_id(home, job.name), tags=tags)
        run = Run(
            command=command,
            job=job,
            data=data,
            home=home,
            workspace=workspace,
            mlflow_run_id=made.info.run_id,
            flow_run_id=flow_run_id,
            as_of=as_of,
        )
        with _ended(run, closed):
            unlogged = {"options", *FOREIGN[job.kind]}
            settings = job.model_dump(mode="json", exclude=unlogged, exclude_none=True)
            settings["source"] = job.source.model_dump(mode="json", exclude_defaults=True)
            log_params(run, settings | {"data": data.model_dump(exclude={"notes", "left_out"})})
            yield run


@contextmanager
def _ended(run: Run, closed: Event) -> Iterator[None]:
    def end(status: str) -> None:
        client(run.home).set_terminated(run.mlflow_run_id, status)
        closed.set()

    try:
        yield
    except InputError:
        client(run.home).delete_run(run.mlflow_run_id)  # bad input leaves no run, however late
        closed.set()
        raise
    except BaseException as error:
        with suppress(Exception):  # MLflow or the disk may be what failed
            end("FAILED" if isinstance(error, Exception) else "KILLED")
        raise
    end("FINISHED")


def close_dead(home: Home) -> None:
    """Clears away the runs whose processes died, or that lost MLflow before they ended."""
    for note, name in leftovers.clear_files(home).items():
        left_open = f"tags.`{WORKSPACE}` = '{note.name}' and attributes.status = 'RUNNING'"
        for dead in _search(home, name, left_open):
            client(home).set_terminated(dead.info.run_id, "KILLED")
        note.unlink(missing_ok=True)


def close_published(home: Home, manifest: Manifest, dataset: str) -> None:
    """A run that committed has published, whatever became of it afterwards."""
    run_id = manifest.lineage.mlflow_run_id
    if run_id.isalnum() and _search(
        home, manifest.name, f"attributes.run_id = '{run_id}' and attributes.status != 'FINISHED'"
    ):
        tags = _outcome_tags("published", dataset, manifest.lineage.model_version)
        client(home).log_batch(run_id, tags=_run_tags(tags))
        client(home).set_terminated(run_id)


def datasets_with(home: Home, name: str, fingerprint: str) -> list[str]:
    """Where the same data and settings were published, newest first."""
    query = f"tags.`{_FINGERPRINT}` = '{fingerprint}' and tags.`{STATUS}` = 'published'"
    return [run.data.tags[_DATASET] for run in _search(home, name, query)]


def _search(home: Home, name: str, query: str, most: int = 1000) -> list[Any]:
    experiment = client(home).get_experiment_by_name(name)
    if experiment is None:
        return []
    return client(home).search_runs([experiment.experiment_id], query, max_results=most)


def page(run: Run, ui: str) -> str:
    """The run's address in the MLflow UI at `ui`."""
    return f"{ui}/#/experiments/{experiment_id(run.home, run.job.name)}/runs/{run.mlflow_run_id}"


def log_tags(run: Run, tags: Mapping[str, object]) -> None:
    client(run.home).log_batch(run.mlflow_run_id, tags=_run_tags(tags))


def _run_tags(tags: Mapping[str, object]) -> list[RunTag]:
    return [RunTag(key, str(value)) for key, value in tags.items() if value is not None]


def log_decision(run: Run, decision: Decision) -> None:
    tags = {
        "fingen.retrained": json.dumps(decision.retrained),
        "fingen.reasons": ",".join(dict.fromkeys(r.cause for r in decision.reasons)) or None,
        "fingen.decision": shorten(" ".join(decision.sentences), _LONGEST_TAG),
        PASSED_OVER: decision.contest and decision.contest.passed_over,
    }
    log_tags(run, tags)
    client(run.home).log_dict(run.mlflow_run_id, decision.model_dump(), "decision.json")


def log_data_docs(run: Run, folder: Path | None) -> None:
    if folder:
        client(run.home).log_artifacts(run.mlflow_run_id, str(folder), "data_docs")


def log_training(run: Run, fits: Fits) -> None:
    generators = {window: load_either(ref) for window, ref in fits if ref is not None}
    whole = generators["whole"]
    log_params(run, {"options": whole.options, "trained_on": whole.trained_on})
    curves = {
        f"loss/{window}/{name}": curve
        for window, generator in generators.items()
        for name, curve in generator.losses.items()
    }
    log_metrics(run, curves)
    log_tags(run, {"fingen.model": whole.model_name, REMARKS: " ".join(whole.remarks) or None})


def log_assessment(run: Run, assessment: Assessment) -> None:
    facts = {
        f"{part}/{finding.name}/{side}": [value]
        for part, verdict in (("gate", assessment.gate), ("audit", assessment.audit))
        for finding in verdict.findings
        for side in ("score", "real", "synthetic")
        if (value := getattr(finding, side)) is not None
    }
    log_metrics(run, facts | {"checks_failed": [len(assessment.verdict.failed)]})
    (assessment.artifacts / "verdict.json").write_text(
        assessment.model_dump_json(include={"gate", "audit"}, indent=2), encoding="utf-8"
    )
    client(run.home).log_artifacts(run.mlflow_run_id, str(assessment.artifacts))


def log_outcome(run: Run, outcome: Outcome) -> None:
    log_tags(run, _outcome_tags(outcome.status, outcome.dataset, outcome.model_version))


def _outcome_tags(status: Status, dataset: str | None, version: int | None) -> dict[str, object]:
    return {_DATASET: dataset, "fingen.model_version": version, STATUS: status}


def count_rejected_attempts(run: Run) -> int:
    """How often the gate has rejected this job, by this command, since it last passed it.

    Each finalist of a contest is an attempt.
    """

    def found(condition: str, most: int) -> list[Any]:
        query = f"tags.`{COMMAND}` = '{run.origin}' and {condition}"
        return _search(run.home, run.job.name, query, most)

    newest = found(f"tags.`{STATUS}` = 'published'", most=1)
    since = found(f"attributes.start_time > {newest[0].info.start_time if newest else 0}", 50_000)
    tags = (attempt.data.tags for attempt in since)
    return sum((its.get(STATUS) == "rejected") + int(its.get(PASSED_OVER, 0)) for its in tags)


def log_params(run: Run, settings: Mapping[str, Any]) -> None:
    """A table becomes dotted keys. Deeper keys may be assets' names, so they stay in the value."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping) and key != "drift":
            flat |= {f"{key}.{inner}": item for inner, item in value.items()}
        else:
            flat[key] = value
    params = [Param(key, v if isinstance(v, str) else json.dumps(v)) for key, v in flat.items()]
    client(run.home).log_batch(run.mlflow_run_id, params=params)


def log_metrics(run: Run, series: Mapping[str, list[float]]) -> None:
    now = int(time.time() * 1000)
    metrics = [
        Metric(key, float(value), now, step)
        for key, values in series.items()
        for step, value in enumerate(values)
    ]
    client(run.home).log_batch(run.mlflow_run_id, metrics=metrics)
