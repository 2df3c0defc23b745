"""`fingen risk` and `fingen forecast`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from fingen.cli import options as o
from fingen.cli.options import option
from fingen.cli.session import session

app = typer.Typer()


def _part(name: str, example: str, help: str) -> Any:
    return option(f"{help}, such as {example}.", "A=X,B=Y", name)


Target = Annotated[
    str,
    typer.Argument(
        metavar="TARGET",
        help="A source or job file, a generator as NAME[@ALIAS], or a published version's folder.",
    ),
]
Several = list[str] | None
Horizons = Annotated[Several, option("In bars, such as 1,10.", "N,N", "--horizons", "--horizon")]
Paths = Annotated[int | None, option("How many to measure. By default, 10000.", "N", "--paths")]
Backtest = Annotated[
    bool | None,
    typer.Option("--backtest/--no-backtest", help="Also walk forward, at the shortest horizon."),
]
Days = Annotated[int | None, option("The last bars to walk. By default, 30%.", "N", "--days")]
Refit = Annotated[int | None, option("Bars between fits. By default, a year's.", "N", "--refit")]
Draws = Annotated[int | None, option("Paths in each backtested forecast.", "N", "--draws")]
Version = Annotated[
    str | None, option("Use this published version of NAME, or latest.", "VERSION", "--version")
]
Out = Annotated[str | None, option("Where NAME was published, if not the home.", "OUT", "--out")]


@app.command()
def risk(
    target: Target,
    book: Annotated[
        str | None,
        option("CSV, Excel, JSON or TOML. By default, equal weights.", "FILE", "--book"),
    ] = None,
    weights: Annotated[
        Several, _part("--weights", "AAPL=0.6,XOM=-40%", "Shares of capital")
    ] = None,
    positions: Annotated[Several, _part("--positions", "AAPL=250k", "Amounts of money")] = None,
    quantities: Annotated[Several, _part("--quantities", "AAPL=100", "Numbers of units")] = None,
    sensitivities: Annotated[
        Several, _part("--sensitivities", "10Y=-850", "Gains from a rise of one basis point")
    ] = None,
    capital: Annotated[str | None, option("Turns weights into money.", "X", "--capital")] = None,
    level_unit: Annotated[
        str | None, option("percent, fraction or bp. It is inferred.", "UNIT", "--level-unit")
    ] = None,
    horizons: Horizons = None,
    confidence: Annotated[Several, option("By default, 0.99,0.975.", "X,X", "--confidence")] = None,
    backtest: Backtest = None,
    days: Days = None,
    refit: Refit = None,
    draws: Draws = None,
    paths: Paths = None,
    start: o.Start = None,
    drift: o.Drift = None,
    regime: o.Regime = None,
    scenarios: o.Scenarios = None,
    moves: o.Moves = None,
    within: o.Within = None,
    volatility: o.Volatility = None,
    state: o.State = None,
    seed: o.Seed = None,
    model: o.Model = None,
    options: o.Options = None,
    assets: o.Assets = None,
    since: o.Since = None,
    until: o.Until = None,
    version: Version = None,
    out: Out = None,
    report: o.Report = None,
    home: o.HomeFolder = None,
    json: o.Json = False,
) -> None:
    """Measure a book's VaR, expected shortfall and drawdowns, and backtest them."""
    _analyse("risk", **locals())


@app.command()
def forecast(
    target: Target,
    horizons: Horizons = None,
    quantiles: Annotated[Several, option("Such as 0.05,0.5,0.95.", "X,X", "--quantiles")] = None,
    backtest: Backtest = None,
    days: Days = None,
    refit: Refit = None,
    draws: Draws = None,
    paths: Paths = None,
    start: o.Start = None,
    drift: o.Drift = None,
    regime: o.Regime = None,
    scenarios: o.Scenarios = None,
    moves: o.Moves = None,
    within: o.Within = None,
    volatility: o.Volatility = None,
    state: o.State = None,
    seed: o.Seed = None,
    model: o.Model = None,
    options: o.Options = None,
    assets: o.Assets = None,
    since: o.Since = None,
    until: o.Until = None,
    version: Version = None,
    out: Out = None,
    report: o.Report = None,
    home: o.HomeFolder = None,
    json: o.Json = False,
) -> None:
    """Forecast quantiles and the probability of a rise, and backtest them."""
    _analyse("forecast", **locals())


def _analyse(kind: Any, home: Path | None, json: bool, **given: Any) -> None:
    def take(*names: str) -> dict[str, Any]:
        return {name: given.pop(name) for name in names}

    with session(json) as terminal:
        from fingen.cli.analyses_report import show
        from fingen.tasks.analyses.command import Order, answer
        from fingen.tasks.home import Home

        places = take("target", "version", "out", "report")
        job = o.flags(**take("seed", "regime", "model", "options", "assets", "since", "until"))
        job |= o.scenario_flags(
            *take("scenarios", "moves", "within", "volatility", "state").values()
        )
        table = o.flags(**given)
        found = answer(Order(kind, job=job, table=table, **places), Home.at(home))
        terminal.show(found.to_json(), lambda: show(found))
