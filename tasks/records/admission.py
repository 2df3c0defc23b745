"""The validate stage for records: the table meets its suite, and the job suits the table."""

import shutil
from pathlib import Path

import pandas as pd

from fingen.tasks.handoff import DataSummary, Validated
from fingen.tasks.home import Home
from fingen.tasks.ingest.notes import Note
from fingen.tasks.job.schema import Job
from fingen.tasks.records.generate import require_room
from fingen.tasks.records.rules import RULES, admissible, breaches, notes_on
from fingen.tasks.records.store import load_snapshot, save_rows
from fingen.tasks.records.train import lineup
from fingen.tasks.ref import Ref
from fingen_models.errors import counted
from fingen_models.records.table import MIN_ROWS


def admit(job: Job, home: Home, taken: Ref, workspace: Path) -> Validated:
    frame, notes = load_snapshot(taken)
    table, docs, folder = admissible(frame, job), workspace / "data_docs", workspace / "history"
    check_job(job, frame, home)
    notes += _validate(frame, job, docs)
    if table is None:  # its exact counts stay out of MLflow, which holds the registered generator
        shutil.copy(docs / "index.html", home.folder("reports", job.name) / "validation.html")
        summary = DataSummary(digest=taken.digest)
        return Validated(history=save_rows(frame, folder), summary=summary, data_docs=None)
    labelled = frame[job.records.label].count() if job.records.label else len(frame)
    if rare := labelled - len(table):
        message = f"A class too rare to hide in was dropped, with {counted(rare, 'row')}."
        notes.append(Note(kind="rare_class", message=message))
    left_out = dict(table.schema.left_out)
    summary = DataSummary(digest=taken.digest, rows=len(table), notes=notes, left_out=left_out)
    return Validated(history=save_rows(table, folder), summary=summary, data_docs=docs)


def check_job(job: Job, frame: pd.DataFrame, home: Home) -> None:
    lineup(job)
    require_room(job, job.records.rows or len(frame), frame.shape[1], home)


def _validate(frame: pd.DataFrame, job: Job, docs: Path) -> list[Note]:
    import great_expectations as gx
    from great_expectations.expectations import ExpectColumnValuesToBeBetween as Between

    from fingen.tasks.validate.suite import run_suite

    counts = breaches(frame, job.records.roles)
    enough = Between(column="rows", min_value=MIN_ROWS, description=f"{MIN_ROWS} rows or more.")
    rules = (
        Between(column=r.name, max_value=0, description=f"{r.expects}. Otherwise: {r.outcome}.")
        for r in RULES
    )
    summary = counts.assign(rows=len(frame)).reset_index(drop=True)  # names stay off its page
    findings = [note.message for note in notes_on(counts)]
    failed = run_suite(gx.ExpectationSuite("records", [enough, *rules]), summary, findings, docs)
    return notes_on(counts[sorted(failed)])
