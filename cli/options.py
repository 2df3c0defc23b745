"""The options that commands share. Each defaults to None, which leaves the job's setting alone."""

import json
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fingen_models.errors import InputError
from fingen_models.models import MODELS


def option(help: str, metavar: str, *names: str) -> Any:
    """Without `names`, it is named after its parameter."""
    return Option(*names, help=help, metavar=metavar, show_default=False)


Target = Annotated[
    str,
    Argument(
        metavar="SOURCE",
        help="A file, folder, glob or URL of data, or a job file that ends in .toml.",
    ),
]
Name = Annotated[str | None, option("Names the dataset and its generator.", "NAME")]
Model = Annotated[
    str | None,
    option(f"{', '.join(MODELS)}, or auto for a contest. The first is the default.", "MODEL"),
]
Candidates = Annotated[list[str] | None, option("The models that compete. By default, all.", "A,B")]
Options = Annotated[
    list[str] | None,
    Option(
        "--option",
        metavar="KEY=VALUE",
        help="A setting of the model, such as steps=500, or of one candidate: vae.steps=500.",
    ),
]
Budget = Annotated[
    float | None, option("Time for all of the training. A contest's default is 900.", "SECONDS")
]
Regime = Annotated[str | None, option("calm, normal, stressed, or one of the labels.", "REGIME")]
Scenarios = Annotated[
    list[str] | None,
    Option(
        "--scenario",
        metavar="NAME",
        help="One of the job's scenarios, or a name for the one that the next options describe.",
    ),
]
Moves = Annotated[
    list[str] | None,
    Option(
        "--move",
        metavar="ASSET=CHANGE",
        help="SPX=-0.2 is a fall of 20%. A level's is in its units.",
    ),
]
Within = Annotated[int | None, option("The bars that the moves take. By default, 10.", "N")]
Volatility = Annotated[float | None, option("Multiplies the volatility at the start.", "TIMES")]
State = Annotated[str | None, option("A past day's market state, at today's prices.", "DATE")]
Rate = Annotated[
    float | None,
    Option(
        "--risk-neutral", metavar="RATE", help="Paths for pricing, at a yearly rate such as 0.03."
    ),
]
Dividends = Annotated[
    float | None, option("The yearly dividend yield under that measure.", "YIELD")
]
Dask = Annotated[
    str | None, option("Dask workers to start, a scheduler's address, or 0 for no Dask.", "WHERE")
]
Paths = Annotated[int | None, option("How many paths to make. A job's default is 1000.", "N")]
Horizon = Annotated[int | None, option("Bars in each path. A job's default is 252.", "N")]
Start = Annotated[str | None, option("The state to start in: latest, history or a date.", "WHEN")]
Drift = Annotated[str | None, option("zero, historical or a yearly rate such as 0.05.", "DRIFT")]
Seed = Annotated[int | None, option("One seed gives the same paths every time.", "N")]
Out = Annotated[str | None, option("A folder or object store URL, in place of the home's.", "OUT")]
OutFile = Annotated[
    Path | None, option("A .parquet or .csv file. By default, one in the home.", "FILE", "--out")
]
Layout = Annotated[
    str | None, option("wide, a table per field, or long, one tidy table.", "LAYOUT")
]
Dtype = Annotated[str | None, option("float64, or float32 for half the size.", "DTYPE")]
Assets = Annotated[list[str] | None, option("Only these assets, in this order.", "A,B")]
Labels = Annotated[str | None, option("A column of regime labels.", "COLUMN")]
Since = Annotated[str | None, option("The first day to use, such as 2015-01-01.", "DATE")]
Until = Annotated[str | None, option("The last day to use.", "DATE")]
Kind = Annotated[str | None, option("series, the default, or records for a table of rows.", "KIND")]
Label = Annotated[str | None, option("For records: the column of classes.", "COLUMN")]
Groups = Annotated[list[str] | None, option("For records: the columns to check for bias.", "A,B")]
Rows = Annotated[
    int | None, option("For records: how many. By default, as many as were read.", "N")
]
Mix = Annotated[
    list[str] | None, option("For records: class shares, as in 1=0.3, or balanced.", "MIX")
]
Epsilon = Annotated[float | None, option("For records: a privacy budget, such as 3.", "E")]
Delta = Annotated[float | None, option("The budget's delta, such as 1e-6.", "D")]
Report = Annotated[Path | None, option("Where to write the page.", "FILE")]
HomeFolder = Annotated[
    Path | None,
    Option("--home", metavar="FOLDER", help="Where state lives: FINGEN_HOME, or else ~/.fingen."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object on standard output.")]


def flags(**given: Any) -> dict[str, Any]:
    """The job's settings that the command line gave, as a job file would have them."""
    parsers: dict[str, Callable[[Any], Any]] = {
        "assets": _names,
        "candidates": _names,
        "dask": _value,
        "drift": _rate_or_word,
        "groups": _names,
        "mix": _mix,
        "options": _options,
        "scenario": _names,
    }
    return {
        key: parsers[key](value) if key in parsers else value
        for key, value in given.items()
        if value is not None
    }


def scenario_flags(
    names: list[str] | None,
    moves: list[str] | None,
    within: int | None,
    volatility: float | None,
    state: str | None,
) -> dict[str, Any]:
    changes = moves and dict(map(_move, moves))
    described = flags(moves=changes or None, within=within, volatility=volatility, start=state)
    return flags(scenario=names or None, stress=described or None)


def _move(pair: str) -> tuple[str, float]:
    """Percent is refused, since 1.5% would be 0.015 of a price but 1.5 of most yields."""
    asset, _, change = pair.rpartition("=")  # a ticker may hold one too, as CL=F does
    with suppress(ValueError):
        if asset.strip():
            return asset.strip(), float(change.replace("\N{MINUS SIGN}", "-"))
    raise InputError(
        f"The move {pair!r} is unclear: write SPX=-0.2 for a fall of 20%, or DGS10=1.5 for a "
        "level's rise in its own units."
    )


def day(text: str | None, option: str) -> date | None:
    try:
        return None if text is None else date.fromisoformat(text)
    except ValueError:
        raise InputError(f"{option} is not a date: write it like 2020-03-17.") from None


def local_path(path: Path, option: str) -> Path:
    if path.parts and path.parts[0].endswith(":") and not path.drive:
        raise InputError(f"{option} is a URL: give a path on this machine.")
    return path.expanduser().absolute()


def _names(lists: list[str]) -> list[str]:
    return [name.strip() for names in lists for name in names.split(",") if name.strip()]


def _mix(lists: list[str]) -> dict[str, float] | str:
    if (parts := _names(lists)) == ["balanced"]:
        return parts[0]
    pairs = [part.rpartition("=") for part in parts]
    with suppress(ValueError):
        if all(name for name, _, _ in pairs):
            return {name.strip(): float(share) for name, _, share in pairs}
    raise InputError("The mix is unclear: write a class and its share, as in 1=0.3, or balanced.")


def _rate_or_word(drift: str) -> float | str:
    try:
        return float(drift)
    except ValueError:
        return drift


def _options(pairs: list[str]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    tables: dict[str, dict[str, Any]] = {}
    for pair in pairs:
        key, equals, value = map(str.strip, pair.partition("="))
        model, _, name = key.rpartition(".")
        if not (name and equals):
            raise InputError(f"The option {pair!r} has no value: write it like steps=500.")
        (tables.setdefault(model, {}) if model else options)[name] = _value(value)
    return options | tables


def _value(text: str) -> Any:
    """A number, a truth value or a list where it reads as one, and otherwise the text."""
    for parse in (int, float, json.loads):
        with suppress(ValueError):
            return parse(text)
    return {"true": True, "false": False}.get(text.lower(), text)
