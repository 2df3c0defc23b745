"""The errors that fingen raises on purpose, and the wording that its messages share.

Each error's message gives the cause and the remedy.
"""

from collections.abc import Iterable
from difflib import get_close_matches


class FingenError(Exception):
    """A failure that fingen can explain in one sentence."""


class InputError(FingenError, ValueError):
    """The data or the settings cannot be used."""


class FitError(FingenError, RuntimeError):
    """Training diverged, or its result makes values that are not finite."""


def unknown(what: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a name outside `choices`, which suggests the nearest."""
    known = list(choices)
    nearest = get_close_matches(str(name), known, n=1)
    remedy = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {listed(known)}."
    return InputError(f"Unknown {what} {name!r}: {remedy}")


def listed(names: Iterable[object], most: int = 8) -> str:
    """Names for a message, cut short where there are many."""
    shown = [str(name) for name in names]
    most += len(shown) == most + 1  # "and 1 more" is no shorter than the name
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def when(time: object) -> str:
    """A time for a message, where midnight is just its day."""
    return str(time).removesuffix(" 00:00:00")
