"""The compare stage: a new generator against a champion that still passes."""

from dataclasses import replace

from fingen.tasks.handoff import Candidate, Fits, Plan, Run, Training
from fingen.tasks.reuse.market import on_history
from fingen.tasks.store import load_generator
from fingen.tasks.work import work
from fingen_models.checks.finding import Finding, Verdict
from fingen_models.checks.out_of_sample import GROUP, out_of_sample
from fingen_models.data.history import History
from fingen_models.errors import listed
from fingen_models.generator import Generator

_NAME = "against_champion"
_ADVICE = "Undo the change of settings, raise reuse.max_worsening, or give the job another name."


def unopposed(run: Run, plan: Plan, fits: Fits) -> Plan:
    challenger = Candidate(
        fits=fits,
        training=Training.of(run.data, run.mlflow_run_id),
        awaits_approval=run.job.reuse.require_approval and not run.as_of,
    )
    return Plan(decision=plan.decision, candidate=challenger)


def compare(run: Run, plan: Plan, fits: Fits) -> Plan:
    """A champion trained under other settings wins only a rejection: it is not what was asked."""
    champion, its = plan.chosen, work(run.job.kind)
    verdict = its.judge(fits) + its.against(run, champion.fits, fits)
    challenger = unopposed(run, plan, fits).chosen.model_copy(update={"gate": verdict})
    if verdict.passed:
        summary = f"A new generator was trained, and is no worse than version {champion.version}."
    else:
        failed = listed(f"{finding.title}: {finding.detail}" for finding in verdict.failed)
        summary = f"A new generator was trained, and lost to version {champion.version}. {failed}"
    asked_for = any(reason.cause == "settings" for reason in plan.decision.reasons)
    return Plan(
        decision=plan.decision.model_copy(update={"summary": summary}),
        candidate=challenger if verdict.passed or asked_for else champion,
    )


def against(run: Run, champion: Fits, challenger: Fits) -> Verdict:
    finding = _against(champion, challenger, run.job.reuse.max_worsening)
    return Verdict.of([finding], "both generators' earlier fits")


def _against(champion: Fits, challenger: Fits, allowed: float) -> Finding:
    """Forecasts of the same bars with the same random draws, by fits that saw none of them."""
    if champion.earlier is None or challenger.earlier is None:
        return Finding(_NAME, GROUP, "Too little history to hold any out.")
    history = load_generator(challenger.whole).history
    rivals = [load_generator(champion.earlier), load_generator(challenger.earlier)]
    if rivals[0].assets != rivals[1].assets:
        return Finding(_NAME, GROUP, "The earlier fits know different assets.")
    seen = max((rival.history for rival in rivals), key=lambda seen: seen.to_frame().index[-1])
    theirs, ours = (_loss(rival, seen, history) for rival in rivals)
    detail = f"Its forecast loss after {seen.label(-1)} is {ours / theirs:.3f} of the champion's."
    score = max(0.0, (ours / theirs - 1) / allowed)
    return Finding(_NAME, GROUP, detail, score, None, ours / theirs, _ADVICE)


def _loss(generator: Generator, seen: History, history: History) -> float:
    findings = out_of_sample(history, replace(on_history(generator, seen), seed=0))
    loss = Verdict(tuple(findings))["forecast_loss"].synthetic
    assert loss is not None
    return loss
