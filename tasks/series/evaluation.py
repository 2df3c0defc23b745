"""`fingen evaluate` on anyone's paths."""

from dataclasses import replace
from pathlib import Path

from fingen.tasks import progress
from fingen.tasks.evaluation import Evaluation, conclude
from fingen.tasks.handoff import DataSummary
from fingen.tasks.home import Home
from fingen.tasks.ingest import read
from fingen.tasks.job.schema import Job
from fingen.tasks.outputs import check_report_file
from fingen.tasks.report import Subject, render
from fingen.tasks.series.synthetic import read_synthetic
from fingen.tasks.validate import prepare
from fingen_models.checks.foreign import evaluate
from fingen_models.sampling.reshape import as_paths

_CONDITIONAL = (
    "These paths all start in one day's market, so they may be as calm or as wild as any stretch "
    "of history. The charts compare them with the whole of it."
)


def evaluate_files(
    job: Job, synthetic: Path, report: Path | None, home: Home, conditional: bool = False
) -> Evaluation:
    """The job says how to read the real data. The report draws that data, so it stays private."""
    if report:
        check_report_file(report)
    reading = read(job.source)
    checked = prepare(reading, job.source)
    history, notes = checked.history, DataSummary.of(reading, checked).remarks
    sample = as_paths(history, read_synthetic(synthetic, history.assets))
    if conditional or sample.conditional:
        sample, notes = replace(sample, conditional=True), [_CONDITIONAL, *notes]
    with progress.stage("assess"):
        verdict = evaluate(history, sample)
    with progress.stage("score"):
        from fingen.tasks.series.scores import scores_of  # late: it loads PyTorch

        found = scores_of(history, sample)
        scores, notes = (None, [found, *notes]) if isinstance(found, str) else (vars(found), notes)
    with progress.stage("report"):
        lineage = {"Real": job.source.describe(), "Synthetic": str(synthetic.absolute())}
        subject = Subject(
            job.name, history, sample, verdict, lineage=lineage, notes=notes, scores=scores
        )
        page = render(subject).full_html
    return conclude(job, page, verdict, notes, report, home, scores)
