"""What each column holds, from its name, its type and its cells."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from fingen_models.data.arrays import Array
from fingen_models.records.columns import (
    DAY,
    FEWEST,
    MAX_CATEGORIES,
    Column,
    Declared,
    Kind,
    as_numbers,
    as_word,
    as_words,
)

_PARTY = (
    r"(customer|cust|client|user|member|borrower|applicant|employee|card ?holder|holder|payee|payer"
    r"|beneficiary|account|acct|card|cc)"
)
_IDENTIFYING = re.compile(
    r"(^| )(ids?|uid|uuid|guid|ssn|nino|iban|pan|passport|e ?mail|(tele)?phone|tel|ip|surname|name"
    r"|(first|last|full|user|nick)name|address|street"
    rf"|({_PARTY}|transaction|loan|policy|contract|phone|mobile|licen[cs]e|security|row)"
    r" ?(id|number|nbr|num|no)"
    rf")( ?(\d|line ?\d?|last ?4|orig|dest))?$|^{_PARTY}$|^id "
)
# Flags and durations, and the names of things, identify nobody.
_THING = "product|branch|category|type|plan|channel|status|region|country|state|city|currency"
_HARMLESS = re.compile(rf"^(has|is|same|n|num|years|months|time) |({_THING}) \w+$")
# Their values look like people's names: New York, Real Estate, Data Analyst.
_PROPER_THING = re.compile(
    rf"({_THING}|town|county|province|district|sector|industry|occupation|job( title)?"
    r"|department|education|purpose|segment)( name)?$"
)
_NAME_LETTERS = re.compile(r"([^\W\d_]|[-'\u2019., ])+")
_REMARK = re.compile(r"(^| )(memo|notes?|comments?|description|narrative|remarks?|reference)$")
_MEASURE = re.compile(r"time|date|stamp|epoch|amount|balance|value|price|income|limit|revenue")
_CONTACT = (
    r"[^@\s]+@[^@\s]+\.\w+|[+(]?\d[\d ().xX*-]{9,}|[A-Z]{2}\d{2}[A-Z\d ]{11,}|[\da-fA-F-]{32,}"
    r"|\d{1,3}(\.\d{1,3}){3}"
)
_ISO_DATE = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?"
_LONG_NUMBER = 1e8
_SENTENCE_WORDS, _FEW_WORDINGS = 6, 10
_STEPS = (1.0, 0.1, 0.01, 0.001, 1e-4, 1e-5, 1e-6)


def _words_of(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).replace("#", " no")
    return " ".join(re.findall(r"[^\W_]+", spaced)).lower()


def named_as_identifier(name: str) -> bool:
    words = _words_of(name)
    return bool(_IDENTIFYING.search(words)) and not _HARMLESS.search(words)


def personal_kind(name: str, distinct: pd.Series) -> Kind | None:
    """Words that are never copied, however often they repeat."""
    if distinct.str.fullmatch(_CONTACT).mean() > 0.5:
        return "identifier"
    if len(distinct) <= _FEW_WORDINGS:
        return None
    words = _words_of(name)
    if distinct.str.count(r"\S+").mean() > _SENTENCE_WORDS or _REMARK.search(words):
        return "text"
    people = not _PROPER_THING.search(words) and _are_people(distinct.head(MAX_CATEGORIES))
    return "identifier" if people else None


def _are_people(distinct: pd.Series) -> bool:
    """Nearly all are a few capitalised words, and unlike Grade A and Grade B, both ends vary."""
    names = [
        words
        for text in distinct
        if 2 <= len(words := text.split()) <= 4
        and _NAME_LETTERS.fullmatch(text)
        and words[0][0].isupper()
        and words[-1][0].isupper()
    ]
    variety = min(len({words[end] for words in names}) for end in (0, -1))
    return len(names) >= 0.8 * len(distinct) and variety > 3


def is_long_code(name: str, lowest: float, highest: float) -> bool:
    """Long whole numbers of one length, unless the name makes them times or amounts."""
    long = lowest >= 1e12 or (lowest >= _LONG_NUMBER and highest < 10 * lowest)
    return long and not _MEASURE.search(name.lower())


def stored_kind(cells: pd.Series) -> Kind:
    """By the column's type alone."""
    kinds: dict[str, Kind] = {"b": "boolean", "M": "date"}
    return kinds.get(cells.dtype.kind, "number" if cells.dtype.kind in "iuf" else "category")


def infer_kind(name: str, cells: pd.Series) -> Kind:
    kind, present = stored_kind(cells), cells.dropna()
    if kind in ("boolean", "date"):
        return kind
    if named_as_identifier(name) and present.nunique() > 2:
        return "identifier"
    if kind == "number":
        return _kind_of_numbers(name, as_numbers(present))
    found = pd.api.types.infer_dtype(present)
    if found == "boolean":
        return "boolean"
    if found in ("decimal", "floating", "integer", "mixed-integer-float"):
        return _kind_of_numbers(name, as_numbers(present))
    return _kind_of_words(name, as_words(present).dropna())


def _kind_of_numbers(name: str, numbers: Array) -> Kind:
    distinct = np.unique(numbers[~np.isnan(numbers)])
    if (distinct % 1).any():
        return "number"
    if len(distinct) < 3:
        return "integer"
    counter = len(distinct) == len(numbers) and np.ptp(distinct) < 1.1 * len(distinct)
    coded = is_long_code(name, distinct[0], distinct[-1])
    return "identifier" if coded or (counter and len(distinct) >= 20) else "integer"


def _kind_of_words(name: str, words: pd.Series) -> Kind:
    counts = words.value_counts()
    distinct = counts.index.to_series()
    if distinct.str.fullmatch(_ISO_DATE).all():
        return "date"
    if kind := personal_kind(name, distinct):
        return kind
    if counts[counts >= FEWEST].sum() < counts.sum() / 2:
        return "text" if distinct.str.count(r"\S+").mean() > 3 else "identifier"
    return "category"


def describe(name: str, cells: pd.Series, kind: Kind, declared: Declared) -> Column:
    if kind == "category":
        return _categorical(name, cells, declared)
    dated = kind == "date" and cells.dtype.kind != "M"
    column = Column(name, kind, "datetime64[us]" if dated else str(cells.dtype))
    numbers = column.numbers(cells)
    present = numbers[~np.isnan(numbers)]
    low, high = declared.bounds or ((present.min(), present.max()) if len(present) else (0, 0))
    dtype = column.dtype
    if kind != "date" and cells.dtype.kind not in "biuf":
        dtype = {"boolean": "boolean", "integer": "Int64"}.get(kind, "float64")
    step = 1.0 if kind == "integer" else _step(present, kind)
    return Column(name, kind, dtype, *on_grid(low, high, step), step)


def on_grid(low: float, high: float, step: float) -> tuple[float, float]:
    """Bounds that whole numbers or whole days can reach."""
    if step < 1:
        return float(low), float(high)
    return float(np.ceil(low / step) * step), float(np.floor(high / step) * step)


def _step(numbers: Array, kind: Kind) -> float:
    for step in (DAY, 60.0, *_STEPS) if kind == "date" else _STEPS:
        multiples = numbers / step
        if (np.abs(multiples - np.rint(multiples)) <= 1e-14 * np.abs(multiples)).all():
            return step
    return 0.0


def _categorical(name: str, cells: pd.Series, declared: Declared) -> Column:
    words = as_words(cells)
    counts = words.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    common = list(counts.index[counts >= FEWEST][:MAX_CATEGORIES])
    listed = isinstance(cells.dtype, pd.CategoricalDtype)
    order = map(as_word, cells.cat.categories) if listed else sorted(common)
    categories = declared.categories or tuple(word for word in order if word in common)
    inner = cells.cat.categories.dtype if listed else cells.dtype
    whole = words.isin(categories).all()
    if inner.kind in "iuf":
        dtype = "Int64" if inner.kind != "f" and not whole else str(inner)
    else:
        dtype = str(inner) if str(inner) in ("string", "object") else "str"
    return Column(
        name,
        "category",
        f"category:{dtype}" if listed else dtype,
        high=len(categories),
        categories=categories,
        ordered=listed and bool(cells.cat.ordered),
    )
