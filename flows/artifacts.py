"""What a run shows in Prefect's UI, and the links between its Prefect run and its MLflow run."""

import re

from prefect.artifacts import create_link_artifact, create_markdown_artifact
from prefect.runtime import flow_run
from prefect.utilities.urls import url_for

from fingen.flows.addresses import running
from fingen.flows.monitoring import add_tags
from fingen.tasks import markdown
from fingen.tasks.contest.leaderboard import Leaderboard
from fingen.tasks.handoff import Assessment, Run
from fingen.tasks.tracking import runs
from fingen.tasks.tracking.location import users_ui


def link_runs(run: Run) -> None:
    add_tags(flow_run.id, [f"mlflow:{run.mlflow_run_id}"])
    own_page = url_for("flow-run", obj_id=flow_run.id)
    runs.log_tags(run, {"mlflow.runName": flow_run.name, "prefect.flow_run_url": own_page})
    if page := _mlflow_page(run):
        create_link_artifact(page, "MLflow run", _key(run, "mlflow"), "This run in MLflow")


def _mlflow_page(run: Run) -> str | None:
    """The run's address on the user's MLflow server, or else in the UI of `fingen up`."""
    if theirs := users_ui():
        return runs.page(run, theirs)
    stack = running(run.home)
    return runs.page(run, stack.mlflow) if stack else None


def show_verdict(run: Run, assessment: Assessment) -> None:
    verdict = assessment.verdict
    advice = [f"{finding.title}: {finding.advice}" for finding in verdict.failed]
    if tracked := _mlflow_page(run):
        places = f"[Report]({tracked}/artifacts/report.html), [MLflow run]({tracked})"
    else:
        places = markdown.text(f"Report: {assessment.report}. MLflow run: {run.mlflow_run_id}.")
    sections = [places, markdown.bullets(advice), markdown.verdict_table(verdict)]
    page = "\n\n".join([f"## {verdict.headline}", *sections])
    create_markdown_artifact(page, _key(run, "verdict"), verdict.headline)


def show_leaderboard(run: Run, board: Leaderboard) -> None:
    page = f"## {board.headline}\n\n{markdown.leaderboard(board)}"
    create_markdown_artifact(page, _key(run, "leaderboard"), board.headline)


def _key(run: Run, what: str) -> str:
    """Prefect's keys take only lower-case letters, digits and dashes."""
    return "-".join([what, *re.findall(r"[a-z0-9]+", run.job.name.lower())])
