"""A published scenario: what it is, how unlikely, and how its values fared in their audit."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from fingen.tasks.handoff import Draft, Stress
from fingen_models.checks.finding import Finding, Verdict
from fingen_models.data.history import History
from fingen_models.data.kinds import Kind
from fingen_models.errors import counted, listed
from fingen_models.sampling.scenario import Scenario

if TYPE_CHECKING:
    from fingen_models.sampling.simulation import Simulation

GROUP = "Scenarios"


def with_scenario(draft: Draft, name: str, simulation: Simulation, drawn: Draft) -> Draft:
    """The dataset's verdict gets one check for the scenario, which fails if any of its own does."""
    scenario, likelihood = simulation.request.scenario, simulation.likelihood
    assert scenario is not None and likelihood is not None
    summary = in_words(scenario, simulation.history)
    stress = Stress(scenario=scenario, summary=summary, likelihood=likelihood, audit=drawn.audit)
    checked = Verdict.of([_summed_up(name, drawn.audit)], "the published scenarios")
    added = {
        "files": draft.files | drawn.files,
        "audit": draft.audit + checked,
        "scenarios": draft.scenarios | {name: stress},
    }
    return draft.model_copy(update=added)


def _summed_up(name: str, audit: Verdict) -> Finding:
    worst = max(audit.findings, key=lambda finding: finding.score or 0)
    detail = f"{audit.headline}. The worst is {worst.title.lower()}: {worst.detail}"
    return replace(
        worst, name=f"scenario_{name}", group=GROUP, detail=detail, real=None, synthetic=None
    )


def in_words(scenario: Scenario, history: History) -> str:
    kinds = dict(zip(history.assets, history.kinds, strict=True))
    moves = listed(_move(asset, kinds[asset], by) for asset, by in scenario.moves.items())
    parts = [
        moves and f"{moves} within {counted(scenario.within, 'bar')}",
        scenario.volatility != 1
        and f"volatility starts at {scenario.volatility:g} times its level",
        scenario.start and f"the market starts in its state of {scenario.start}",
    ]
    text = "; ".join(part for part in parts if part)
    return f"{text if moves else text[0].upper() + text[1:]}."


def _move(asset: str, kind: Kind, by: float) -> str:
    if not by:
        return f"{asset} ends where it began"
    size = f"by {abs(by):g}" if kind is Kind.LEVEL else f"{100 * abs(by):g}%"
    return f"{asset} {'rises' if by > 0 else 'falls'} {size}"
