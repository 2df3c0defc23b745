"""`fingen anomalies`, `impute`, `denoise` and `factors`: each in its own MLflow run."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fingen_models as fm
from fingen.tasks import progress
from fingen.tasks.analyses.analysis import Section
from fingen.tasks.analyses.record import template
from fingen.tasks.analyses.tracking import log_results
from fingen.tasks.autoencoders.closes import read_closes
from fingen.tasks.autoencoders.methods import METHODS
from fingen.tasks.autoencoders.results import Result
from fingen.tasks.home import Home, require_writable
from fingen.tasks.job.loading import load_job
from fingen.tasks.job.schema import Job
from fingen.tasks.outputs import Outputs, check_report_file, is_read_by, write_table, write_whole
from fingen.tasks.tracking.client import explained
from fingen.tasks.tracking.own_run import own_run
from fingen_models.errors import InputError


@dataclass(frozen=True)
class Order:
    """What was typed. `job` has the flags on the data, and `settings` those on the method."""

    kind: str
    target: str
    job: Mapping[str, Any]
    settings: Mapping[str, Any]
    out: Path | None = None
    report: Path | None = None


@dataclass(frozen=True)
class Answer:
    kind: str
    name: str
    seed: int
    lineage: Mapping[str, str]
    result: Result
    notes: list[str]  # on how the source was read

    @property
    def sections(self) -> list[Section]:
        return [Section(self.kind.capitalize(), self.result, [self.result.exhibit])]

    def to_json(self) -> dict[str, Any]:
        result = self.result
        found = {"summary": result.headline, **result.figures, **result.details}
        about = {"format_version": 1, "name": self.name, "seed": self.seed}
        return about | found | {"notes": [*result.notes, *self.notes]}


@dataclass(frozen=True)
class Delivery:
    answer: Answer
    files: Mapping[str, Path]
    mlflow_run_id: str

    def to_json(self) -> dict[str, Any]:
        files = {role: str(file) for role, file in self.files.items()}
        about = {"status": "done", **files, "mlflow_run_id": self.mlflow_run_id}
        return about | self.answer.to_json()


def deliver(order: Order, home: Home) -> Delivery:
    """The run is made last, so that bad input leaves none."""
    job = load_job(order.target, order.job)
    _check_places(order, job)
    answer = _answer(order, job)
    settings = {name: str(value) for name, value in order.settings.items()}
    with (
        explained(home),
        progress.stage("write"),
        own_run(home, job.name, order.kind, answer.lineage, settings, answer.seed) as run_id,
    ):
        delivery = Delivery(answer, _write(answer, order, home, run_id), run_id)
        _track(delivery, home)
    return delivery


def _check_places(order: Order, job: Job) -> None:
    if order.out:
        Outputs(order.out).check(job.source, marked=order.kind == "impute")
    if order.report:
        check_report_file(order.report)
    for option, place in {"--report": order.report, "--save": order.settings.get("save")}.items():
        if place and is_read_by(job.source, place):
            raise InputError(
                f"{place} would be read as a part of the source: give another {option}."
            )
    if "detector" in order.settings and order.settings.keys() & {"fit_until", "save"}:
        raise InputError("A saved detector is fitted already: leave out --fit-until and --save.")
    if folder := order.settings.get("save"):
        from fingen_models.autoencoders.detector import check_folder

        require_writable(folder, "--save")
        check_folder(folder)


def _answer(order: Order, job: Job) -> Answer:
    settings, seed, known = dict(order.settings), job.seed or 0, {}
    if "detector" in settings:
        detector = settings["detector"] = fm.Detector.load(settings["detector"])
        known = dict(zip(detector.history.assets, detector.history.kinds, strict=True))
    with progress.stage("read"):
        closes = read_closes(job.source, known)
    with progress.stage(order.kind):
        result = METHODS[order.kind](closes, seed, **settings)
    lineage = {"Source": job.source.describe(), "Data digest": closes.digest}
    return Answer(order.kind, job.name, seed, lineage, result, closes.notes)


def _write(answer: Answer, order: Order, home: Home, run_id: str) -> dict[str, Path]:
    result, stem = answer.result, f"{answer.kind}-{run_id}"
    outputs = Outputs(order.out or home.folder("reports", answer.name) / f"{stem}.parquet")
    report = order.report or home.folder("reports", answer.name) / f"{stem}.html"
    files = {"table": outputs.table}
    if result.marks is not None:  # first, so that no filled table is ever without them
        write_table(result.marks, outputs.marks)
        files["marks"] = outputs.marks
    write_table(result.table, outputs.table)
    write_whole(outputs.plot, lambda file: file.write_bytes(result.exhibit.svg))
    page = template().render(analysis=answer, basis=answer, subject="by an autoencoder")
    write_whole(report, lambda file: file.write_text(page, encoding="utf-8"))
    saved = {"detector": order.settings["save"]} if "save" in order.settings else {}
    return files | {"plot": outputs.plot, "report": report.absolute(), **saved}


def _track(delivery: Delivery, home: Home) -> None:
    """The table stays where it was written: it is the user's data, and may be large."""
    kind, result = delivery.answer.kind, delivery.answer.result
    page = delivery.files["report"].read_text(encoding="utf-8")
    plots = {"plot.svg": result.exhibit.svg}
    log_results(home, delivery.mlflow_run_id, kind, delivery.to_json(), page, plots, result.figures)
