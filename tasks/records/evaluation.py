"""`fingen evaluate` on anyone's records."""

from pathlib import Path

import pandas as pd

from fingen.tasks import progress
from fingen.tasks.evaluation import Evaluation, conclude
from fingen.tasks.handoff import remarks
from fingen.tasks.home import Home
from fingen.tasks.job.schema import Job
from fingen.tasks.outputs import check_report_file
from fingen.tasks.publish.reader import is_dataset, read_manifest, read_records
from fingen.tasks.records.reading import read_rows
from fingen.tasks.records.report import Subject, render
from fingen_models.records.checks.gate import evaluate_table, foreign_table
from fingen_models.records.table import to_table


def evaluate_files(
    job: Job, synthetic: Path, holdout: Path | None, report: Path | None, home: Home
) -> Evaluation:
    if report:
        check_report_file(report)
    frame, noted = read_rows(job)
    real, made = to_table(frame, job.records.roles), rows_at(job, synthetic)
    with progress.stage("assess"):
        verdict = evaluate_table(real, made, rows_at(job, holdout) if holdout else None)
    notes = remarks(dict(real.schema.left_out), noted)
    lineage = {"Real": job.source.describe(), "Synthetic": str(synthetic.absolute())}
    with progress.stage("report"):
        sample = foreign_table(real.schema, made, "synthetic")
        page = render(Subject(job.name, real, sample, verdict, lineage, notes)).full_html
    return conclude(job, page, verdict, notes, report, home)


def rows_at(job: Job, place: Path) -> pd.DataFrame:
    if is_dataset(place):
        return read_records(*read_manifest(place))
    return read_rows(job, str(place.absolute()))[0]
