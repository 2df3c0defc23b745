"""The assess stage: the gate's verdict on a generator, and the report that shows it."""

from functools import lru_cache

import numpy as np

from fingen.tasks import progress
from fingen.tasks.handoff import Assessment, Draft, Fits, Plan, Run
from fingen.tasks.job.schema import Job
from fingen.tasks.ref import Ref
from fingen.tasks.report import Subject, render
from fingen.tasks.report.filing import file_report
from fingen.tasks.report.scenario_exhibits import scenario_exhibit
from fingen.tasks.series.generate import simulate
from fingen.tasks.store import load_generator
from fingen_models.checks import gate
from fingen_models.checks.finding import Verdict
from fingen_models.generator import Generator
from fingen_models.sampling.paths import Paths

OUTLOOK_PATHS = 1000
OUTLOOK_VALUES = 20_000_000


def assess(run: Run, plan: Plan, draft: Draft) -> Assessment:
    verdict = plan.chosen.gate or judge(plan.chosen.fits)
    progress.advance(1, 2)
    return _write_reports(run, plan, verdict, draft)


@lru_cache(maxsize=1)  # a contest has judged its winner already
def judge(fits: Fits) -> Verdict:
    """Always with the seed of the fit, so that a recheck changes with the data and not by luck."""
    generator = load_generator(fits.whole)
    earlier = load_generator(fits.earlier) if fits.earlier else None
    return gate.assess(generator, earlier=earlier, seed=generator.seed, sample=_sample(fits.whole))


@lru_cache(maxsize=1)  # the gate measures it, and the report draws it
def _sample(whole: Ref) -> Paths:
    generator = load_generator(whole)
    return gate.gate_sample(generator, generator.seed)


def _write_reports(run: Run, plan: Plan, verdict: Verdict, draft: Draft) -> Assessment:
    generator = load_generator(plan.chosen.fits.whole)
    outlook, remarks = _outlook(generator, run.job), [*generator.remarks, *draft.remarks]
    scenarios = [
        scenario_exhibit(
            name, stress, generator.history, _outlook(generator, run.job, name), outlook
        )
        for name, stress in draft.scenarios.items()
    ]
    subject = Subject(
        name=run.job.name,
        history=generator.history,
        sample=_sample(plan.chosen.fits.whole),
        verdict=verdict + draft.audit,
        outlook=outlook,
        lineage=_lineage(run, generator),
        notes=plan.decision.sentences + run.data.remarks,
        remarks=remarks,
        scenarios=scenarios,
        contest=plan.decision.contest,
    )
    filed = file_report(run, render(subject))
    return Assessment(
        gate=verdict, audit=draft.audit, remarks=remarks, scenarios=draft.scenarios, **filed
    )


def _outlook(generator: Generator, job: Job, scenario: str | None = None) -> Paths:
    """The first of the published paths, from as many blocks as the charts need and memory suits."""
    simulation = simulate(generator, job, scenario)
    first = simulation.block(0)
    affordable = OUTLOOK_VALUES // sum(field.size for field in first.fields.values())
    count = min(-(-OUTLOOK_PATHS // len(first)), affordable, simulation.block_count)
    blocks = [first, *map(simulation.block, range(1, count))]
    return Paths(
        {"close": np.concatenate([block.values for block in blocks])},
        np.concatenate([block.opening for block in blocks]),
        simulation.assets,
        simulation.kinds,
        find_times=lambda: simulation.times,
    )


def _lineage(run: Run, generator: Generator) -> dict[str, str]:
    job = run.job
    lineage = {
        "Source": job.source.describe(),
        "Data digest": run.data.digest,
        "Generator": f"{generator.model_name}, trained on {generator.trained_on}",
        "Dataset": f"{job.paths:,} paths of {job.horizon:,} bars",
        "Start": job.start,
        "Regime": job.regime,
        "Drift": job.drift_in_words,
        "Seed": str(run.seed),
        "MLflow run": run.mlflow_run_id,
        "Prefect run": run.flow_run_id,
    }
    return {label: text for label, text in lineage.items() if text}
