"""Risk or a forecast on a basis: its own paths, each of its scenarios, and a backtest."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar

from fingen.tasks import progress
from fingen.tasks.analyses import plots
from fingen.tasks.analyses.basis import Basis
from fingen.tasks.analyses.book_file import read_book
from fingen.tasks.analyses.settings import ForecastSettings, RiskSettings, Settings
from fingen.tasks.job.requests import about
from fingen.tasks.report.exhibit import Exhibit
from fingen.tasks.series.stress import in_words
from fingen_models.analyses import terms
from fingen_models.analyses.book import PARTS, Book, Market
from fingen_models.analyses.forecast import forecast
from fingen_models.analyses.forecast_backtest import backtest_forecast
from fingen_models.analyses.risk import check_paths, risk
from fingen_models.analyses.risk_backtest import backtest_risk
from fingen_models.analyses.summary import Summarised, Table
from fingen_models.analyses.supply import given
from fingen_models.errors import InputError

Result = TypeVar("Result", bound=Summarised)


@dataclass(frozen=True)
class Section:
    title: str
    result: Summarised
    exhibits: Sequence[Exhibit] = ()

    @property
    def tables(self) -> list[Table]:
        return self.result.tables()


@dataclass(frozen=True)
class Analysis:
    kind: Literal["risk", "forecast"]
    main: Section
    scenarios: Mapping[str, Section]
    backtest: Section | None
    notes: list[str]

    @property
    def sections(self) -> list[Section]:
        return [self.main, *self.scenarios.values(), *filter(None, [self.backtest])]


def analyse_risk(basis: Basis, settings: RiskSettings) -> Analysis:
    book, notes = check_risk(settings, basis.market)
    source, walking = basis.source, _walking(basis, settings)
    asked = (book, settings.horizons, settings.confidence, settings.paths, basis.seed)
    with progress.stage("risk"):
        found = risk(source, *asked, **_sampling(basis, settings))
        stressed = _stressed(basis, settings, partial(risk, compare=False), asked)
    scenarios = {name: Section(f"Scenario {name}", result) for name, result in stressed.items()}
    backtest = None
    if walking:
        walked = walking(backtest_risk, book, settings.horizons[0], settings.confidence)
        backtest = Section("Backtest", walked, [*plots.breach_exhibits(walked)])
    main = Section("Risk", found, [plots.loss_exhibit(found)])
    return Analysis("risk", main, scenarios, backtest, [*notes, *basis.notes])


def analyse_forecast(basis: Basis, settings: ForecastSettings) -> Analysis:
    source, walking = basis.source, _walking(basis, settings)
    asked = (settings.horizons, settings.quantiles, settings.paths, basis.seed)
    with progress.stage("forecast"):
        found = forecast(source, *asked, **_sampling(basis, settings))
        stressed = _stressed(basis, settings, forecast, asked)
    fans = partial(plots.fan_exhibits, history=basis.generator.history if basis.generator else None)
    scenarios = {
        name: Section(f"Scenario {name}", result, [*fans(result, key=f"scenario-{name}")])
        for name, result in stressed.items()
    }
    backtest = None
    if walking:
        walked = walking(backtest_forecast, settings.horizons[0])
        backtest = Section("Backtest", walked, [*plots.skill_exhibits(walked)])
    main = Section("Forecast", found, [*fans(found)])
    return Analysis("forecast", main, scenarios, backtest, list(basis.notes))


def check_risk(settings: RiskSettings, market: Market) -> tuple[Book, list[str]]:
    """The book, once it is known to suit the market, and what was assumed in reading it."""
    check_paths(settings.paths, settings.horizons, settings.confidence)
    if settings.backtest:
        terms.check_tail("draws", settings.draws, settings.confidence)
    typed = settings.model_dump(include={*PARTS, "capital", "level_unit"}, exclude_defaults=True)
    stored, notes = dict[str, Any](), list[str]()
    if settings.book:
        stored, notes = read_book(Path(settings.book), [*market.assets, *market.left_out])
    if twice := [part for part in PARTS if part in stored and part in typed]:
        raise InputError(f"The book's file has {twice[0]} too: give them in one place.")
    book = Book(**stored | typed)
    if settings.book and book.is_empty:
        raise InputError(f"The book {settings.book} is empty: give an amount for each holding.")
    book.on(market)
    return book, notes


def _sampling(basis: Basis, settings: Settings) -> dict[str, Any]:
    return given(start=settings.start, drift=settings.drift, regime=basis.regime)


def _stressed(
    basis: Basis, settings: Settings, measure: Callable[..., Result], asked: Sequence[Any]
) -> dict[str, Result]:
    found = {name: measure(supply, *asked) for name, supply in basis.published_scenarios.items()}
    sampling = _sampling(basis, settings)
    if settings.start == "history":  # a scenario leads on from one day, even so
        del sampling["start"]
    for name, scenario in basis.scenarios.items():
        assert basis.generator
        with about(name):
            found[name] = measure(basis.generator, *asked, **sampling, scenario=scenario)
        found[name].notes.insert(0, in_words(scenario, basis.generator.history))
        if scenario.moves and scenario.within > max(settings.horizons):
            late = f"These figures stop before the move is complete, at bar {scenario.within}."
            found[name].notes.insert(1, late)
    return found


def _walking(basis: Basis, settings: Settings) -> Callable[..., Any] | None:
    """What runs a backtest with the shared settings, if one is asked for."""
    if not settings.backtest:
        return None
    if basis.generator is None:
        raise InputError(
            "A backtest needs the real history, which a published version does not hold: give "
            "the source, or the --home that has its generator."
        )
    shared = settings.model_dump(include={"days", "refit", "draws"}) | given(drift=settings.drift)
    shared |= {"seed": basis.seed, "device": basis.device, "progress": progress.advance}

    @progress.stage("backtest")
    def walk(backtest: Callable[..., Result], *asked: Any) -> Result:
        return backtest(basis.generator, *asked, **shared)

    return walk
