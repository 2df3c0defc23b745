"""The reports' templates, and what their table of checks needs."""

from functools import cache
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from fingen_models.checks.finding import Verdict
from fingen_models.errors import counted


def verdict_context(verdict: Verdict) -> dict[str, Any]:
    findings = verdict.findings
    groups = dict.fromkeys(finding.group for finding in findings)
    return {
        "verdict": verdict,
        "groups": {group: [f for f in findings if f.group == group] for group in groups},
        "bases": list(dict.fromkeys(finding.basis for finding in findings if finding.basis)),
    }


def _figure(value: float | None, percent: bool = False) -> str:
    """Three significant digits, or a dash for what is not known."""
    if value is None or np.isnan(value):
        return "\N{EN DASH}"
    shown = 100 * value if percent else value
    text = (
        f"{shown:,.0f}"
        if 99.95 <= abs(shown) < 1e9
        else f"{shown:z#.3g}"
        if shown % 1
        else f"{shown:zg}"
    )
    return text.replace("-", "\N{MINUS SIGN}") + "%" * percent


@cache
def template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": _figure, "counted": counted}
    return environment.get_template(f"{name}.html.jinja")
