"""The stages as Prefect tasks. Each only calls the plain function that does the work."""

from collections.abc import Callable
from datetime import date
from pathlib import Path

from prefect import Task

from fingen.flows.artifacts import show_leaderboard, show_verdict
from fingen.flows.generation import generate_draft
from fingen.flows.monitoring import progress_shown
from fingen.flows.plain_task import Arguments, Result, as_task
from fingen.flows.training import train_fits
from fingen.tasks import progress
from fingen.tasks.analyses.jobs import analyse as analyse_generator
from fingen.tasks.handoff import Assessment, Draft, Fits, Plan, Run, Validated, Windows
from fingen.tasks.home import Home
from fingen.tasks.job.schema import Job
from fingen.tasks.publish.release import publish as publish_draft
from fingen.tasks.ref import Ref
from fingen.tasks.reuse.compare import compare as compare_with_champion
from fingen.tasks.reuse.review import review as review_champion
from fingen.tasks.tracking import runs
from fingen.tasks.tracking.contest import log_contest
from fingen.tasks.work import work


def _stage(name: str, function: Callable[Arguments, Result]) -> Task[Arguments, Result]:
    return as_task(name, progress_shown()(progress.stage(name)(function)), name)


def _ingest(job: Job, home: Home, taken: Ref | None, as_of: date | None, scheduled: bool) -> Ref:
    return work(job.kind).ingest(job, home, taken, as_of, scheduled)


def _validate(job: Job, home: Home, taken: Ref, workspace: Path) -> Validated:
    return work(job.kind).admit(job, home, taken, workspace)


def _window(run: Run, data: Ref) -> Windows:
    return work(run.job.kind).window(run, data)


def _review(run: Run, history: Ref, retrain: bool) -> Plan:
    plan = review_champion(run, history, retrain)
    runs.log_decision(run, plan.decision)
    return plan


def _train(run: Run, plan: Plan, windows: Windows) -> tuple[Plan, Fits]:
    fits, results = train_fits(run, windows)
    runs.log_training(run, fits)
    if results is None:
        return plan, fits
    decision = plan.decision.model_copy(update={"contest": results.leaderboard})
    runs.log_decision(run, decision)
    log_contest(run, results)
    show_leaderboard(run, results.leaderboard)
    return Plan(decision=decision, candidate=plan.candidate), fits


def _compare(run: Run, plan: Plan, fits: Fits) -> Plan:
    plan = compare_with_champion(run, plan, fits)
    runs.log_decision(run, plan.decision)
    return plan


def _assess(run: Run, plan: Plan, draft: Draft) -> Assessment:
    assessment = work(run.job.kind).assess(run, plan, draft)
    runs.log_assessment(run, assessment)
    show_verdict(run, assessment)
    return assessment


ingest = _stage("ingest", _ingest)
validate = _stage("validate", _validate)
review = _stage("review", _review)
window = _stage("window", _window)
train = _stage("train", _train)
contest = _stage("contest", _train)
compare = _stage("compare", _compare)
generate = _stage("generate", generate_draft)
assess = _stage("assess", _assess)
analyse = _stage("analyse", analyse_generator)
publish = _stage("publish", publish_draft)
