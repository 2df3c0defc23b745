"""The analyse stage: what a job's `[risk]` and `[forecast]` tables ask of each run.

Most jobs have neither, so what they need loads on use.
"""

from pathlib import Path

from fingen.tasks.handoff import Run
from fingen.tasks.job.schema import Job
from fingen.tasks.ref import Ref
from fingen.tasks.store import load_generator
from fingen_models.analyses.supply import market_of
from fingen_models.analyses.walk import Walk
from fingen_models.data.history import History
from fingen_models.sampling.simulation import check_request


def check_analyses(job: Job, history: History) -> None:
    """Raises what the stage would, before anything is fitted."""
    for settings in filter(None, [job.risk, job.forecast]):
        check_request(history, settings.request)
        if settings.backtest:
            Walk.of(history, settings.horizons[0], settings.days, settings.refit)
    if job.risk:
        from fingen.tasks.analyses.analysis import check_risk

        check_risk(job.risk, market_of(history, {}))


def analyse(run: Run, generator: Ref) -> dict[str, Path]:
    """Logs each analysis in the run, and gives its page in the home."""
    from fingen.tasks.analyses import record
    from fingen.tasks.analyses.analysis import analyse_forecast, analyse_risk
    from fingen.tasks.analyses.basis import Basis

    job, pages = run.job, dict[str, Path]()
    lineage = {"Source": job.source.describe(), "MLflow run": run.mlflow_run_id}
    basis = Basis.of(job, load_generator(generator), lineage, run.data.remarks)
    found = [analyse_risk(basis, job.risk)] if job.risk else []
    found += [analyse_forecast(basis, job.forecast)] if job.forecast else []
    for analysis in found:
        page = record.render(analysis, basis)
        record.track(analysis, page, run.home, run.mlflow_run_id)
        pages[analysis.kind] = record.page_in(run.home, job.name, analysis, run.mlflow_run_id)
        pages[analysis.kind].write_text(page, encoding="utf-8")
    return pages
