"""A request made concrete: where paths start, how they drift, and their division into blocks."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from fingen_models.codecs.codec import Codec, empty_values
from fingen_models.data.arrays import Array
from fingen_models.data.history import History
from fingen_models.data.kinds import Kind
from fingen_models.errors import FitError, InputError, unknown
from fingen_models.models.base import Controls, Model
from fingen_models.sampling.drift import drift_of, measure_remarks
from fingen_models.sampling.likelihood import chance, described, wilder_share
from fingen_models.sampling.origins import Origins, row_at
from fingen_models.sampling.paths import Block, Paths
from fingen_models.sampling.request import NAMED_STARTS, Request
from fingen_models.sampling.scenario import Likelihood
from fingen_models.sampling.stress import pin_of, state_row
from fingen_models.sampling.threads import in_order

STEP_VALUES = 50_000  # one step of a block: enough to amortise a call, few enough for the cache
MIN_WIDTH, MAX_WIDTH = 32, 25_000  # fewer paths do not fill the processor's vectors
BLOCK_VALUES, MAX_BLOCK_VALUES = 13_000_000, 42_000_000
MAX_PATH_VALUES = 200_000_000
MAX_VALUES_IN_MEMORY = 4_000_000_000


class Simulation:
    """Paths that are computed on demand, a block at a time. `rows` are the bars they start from."""

    def __init__(
        self, codec: Codec, model: Model, origins: Origins, rows: Array, request: Request
    ) -> None:
        _check_regime(request.regime, model)
        check_model(type(model), request)
        self._codec, self._model, self._origins, self._rows = codec, model, origins, rows
        self.seed = secrets.randbits(32) if request.seed is None else int(request.seed)
        self.request = replace(request, seed=self.seed)
        self.history = origins.history
        self.assets, self.kinds = self.history.assets, self.history.kinds
        self.field_names = tuple(self.history.fields)
        self.opening = self.history.carried[rows[-1]]
        self.drift = drift_of(request, self.history)
        self.remarks = measure_remarks(request.measure, self.history)
        self.pin = pin_of(request.scenario, self.history, rows[-1])
        if request.scenario is not None:
            self._state_row = state_row(request.scenario, self.history, rows[-1])
        self._width = _block_width(request, self.history)
        self.block_count = -(-request.paths // self._width)

    @property
    def as_of(self) -> pd.Timestamp | None:
        return None if self.history.times is None else self.history.times[self._rows[-1]]

    @cached_property
    def times(self) -> pd.DatetimeIndex | None:
        return self._find_times() if self._find_times else None

    @property
    def _find_times(self) -> Callable[[], pd.DatetimeIndex] | None:
        """Holds only the calendar, so that Paths do not keep the generator and its history."""
        following = self.history.calendar.following
        return None if self.as_of is None else partial(following, self.as_of, self.request.horizon)

    @cached_property
    def _slots(self) -> Array:
        if len(self._codec.seasons) == 1 or self.times is None:
            return np.zeros(self.request.horizon, dtype=np.intp)
        return self.history.calendar.slots(self.times, self.as_of)

    @cached_property
    def _growth(self) -> Array:
        if self.drift == "historical":
            return self._codec.mean
        rates = {} if isinstance(self.drift, str) else self.drift
        yearly = np.log1p([rates.get(asset, 0.0) for asset in self.assets])
        return yearly / self.history.calendar.bars_per_year

    @cached_property
    def _controls(self) -> Controls:
        unbiased, target, units = self.drift != "historical", None, None
        if self.pin is not None:
            target = self.pin.target(self._codec, self._growth, self._slots, unbiased)
        if self.request.measure is not None:
            units = self._codec.units(self._slots) * ~self.history.is_kind(Kind.LEVEL)
        return Controls(unbiased, self.request.regime, target, units)

    @cached_property
    def _scenario_state(self) -> Array:
        state, scenario = self._origins.model_states[self._state_row], self.request.scenario
        if scenario is None or scenario.volatility == 1:
            return state
        return self._model.stressed(state, scenario.volatility)

    @cached_property
    def likelihood(self) -> Likelihood | None:
        """How unlikely the model finds the scenario, if there is one."""
        if self.request.scenario is None:
            return None
        model, state, controls, odds = self._model, self._scenario_state, self._controls, None
        if controls.target is not None:
            odds = chance(model, state, controls.target, controls.unbiased, self.seed)
        wilder = wilder_share(model, state, self._origins.model_states)
        return described(self.request.scenario, odds, wilder)

    def block(self, index: int) -> Block:
        return next(in_order(self._new_block, [range(self.block_count)[index]]))

    def blocks(self) -> Iterator[Block]:
        return in_order(self._new_block, range(self.block_count))

    def collect(self) -> Paths:
        """Every path, in memory."""
        paths, horizon = self.request.paths, self.request.horizon
        count = paths * horizon * len(self.assets) * len(self.field_names)
        if count > MAX_VALUES_IN_MEMORY:
            raise InputError(
                f"{count:,} values are more than the {MAX_VALUES_IN_MEMORY:,} that `sample` holds "
                "in memory: ask for fewer, or take them in blocks from `simulate`."
            )
        fields, opening = self._allocate(paths), np.empty((paths, len(self.assets)))

        def fill(index: int) -> None:
            span = self._span(index)
            opening[span] = self._fill(index, {name: f[span] for name, f in fields.items()})

        list(in_order(fill, range(self.block_count)))
        conditional = not self.request.from_history
        known = self.seed, conditional, self._find_times, self.likelihood, self.remarks
        return Paths(fields, opening, self.assets, self.kinds, *known)

    def _span(self, index: int) -> slice:
        return slice(index * self._width, min((index + 1) * self._width, self.request.paths))

    def _allocate(self, paths: int) -> dict[str, Array]:
        shape = (paths, self.request.horizon, len(self.assets))
        return {name: empty_values(*shape) for name in self.field_names}

    def _new_block(self, index: int) -> Block:
        span = self._span(index)
        fields = self._allocate(span.stop - span.start)
        return Block(fields, self._fill(index, fields), index, span.start)

    def _fill(self, index: int, fields: Mapping[str, Array]) -> Array:
        """Writes one block into `fields`, and gives its opening values."""
        rng = np.random.Generator(np.random.SFC64([self.seed, index]))
        close, codec = fields["close"], self._codec
        rows = _spread(self._rows, len(close), rng)
        opening = self.history.carried[rows]
        if self.request.rebase:
            opening[:] = self.opening
        if self.request.scenario is None:
            states = self._origins.model_states[rows]
        else:
            rows[:], states = self._state_row, self._scenario_state[None].repeat(len(rows), axis=0)
        steps = self._model.advance(states, close.shape[1], rng, self._controls)
        with np.errstate(over="ignore", invalid="ignore"):
            if self.pin is None:
                codec.decode(steps, self.kinds, opening, self._growth, self._slots, close)
            else:
                self.pin.decode(codec, steps, self._growth, self._slots, close)
        self._check(close[:, -1])
        if codec.bars and self._origins.bar_states is not None:
            values = np.concatenate([opening[:, None], close], axis=1)
            states = self._origins.bar_states[rows]
            rest = codec.bars.dress(values, self.kinds, states, codec.seasons, self._slots, rng)
            for name in fields.keys() - {"close"}:
                fields[name][:] = rest[name]
        return opening

    def _check(self, last: Array) -> None:
        """NaN never leaves a path once it is in it, so the last bar speaks for all."""
        if np.isnan(last).any():
            raise FitError("The generator made values that are not numbers: fit it again.")
        if np.isinf(last).any() or (last[:, self.history.is_kind(Kind.PRICE)] == 0).any():
            raise InputError(
                f"Over {self.request.horizon:,} bars prices leave the range of a float: "
                "shorten the horizon, or change the drift."
            )


def check_request(history: History, request: Request) -> None:
    """Raises what a generator of this history would, before one is fitted."""
    row = len(history) - 1
    if isinstance(request.start, str) and request.start not in NAMED_STARTS:
        row = row_at(history, request.start)
    drift_of(request, history)
    if request.scenario is not None:
        pin_of(request.scenario, history, row)
        state_row(request.scenario, history, row)
    _block_width(request, history)


def check_model(model: type[Model], request: Request) -> None:
    """Refuses a scenario or a measure that this kind of model cannot honour."""
    for demand in request.demands:
        if demand not in model.honours:
            what = "a risk-neutral measure" if demand == "measure" else f"a scenario's {demand}"
            raise InputError(f"This model cannot honour {what}: fit volnet, which can.")


def _check_regime(regime: str | None, model: Model) -> None:
    if regime is not None and not model.regimes:
        raise InputError("This model takes no regime: fit cgan or sa-vae-cgan, or give a scenario.")
    if regime is not None and regime not in model.regimes:
        raise unknown("regime", regime, model.regimes)


def _block_width(request: Request, history: History) -> int:
    """Blocks are of one size, and come in pairs unless that would leave them too little to do."""
    assets = len(history.assets)
    path_values = request.horizon * assets * len(history.fields)
    if path_values > MAX_PATH_VALUES:
        raise InputError(
            f"One path would hold {path_values:,} values, and the limit is {MAX_PATH_VALUES:,}: "
            "shorten the horizon."
        )
    widest = min(STEP_VALUES // assets, MAX_WIDTH, BLOCK_VALUES // path_values)
    widest = max(widest, min(MIN_WIDTH, MAX_BLOCK_VALUES // path_values), 1)
    blocks = -(-request.paths // widest)
    if request.paths * assets >= STEP_VALUES:
        blocks += blocks % 2
    return -(-request.paths // blocks)


def _spread(rows: Array, count: int, rng: np.random.Generator) -> Array:
    """One draw from each of `count` equal parts of `rows`, so that no era is missed by chance."""
    places = (rng.permutation(count) + rng.random(count)) / count
    return rows[np.minimum((places * len(rows)).astype(int), len(rows) - 1)]
