"""Each example runs at a small size, and its own mathematics matches a known answer."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"


def example(name):
    return SimpleNamespace(**runpy.run_path(str(EXAMPLES / f"{name}.py")))


def test_european_options():
    options = example("european_options")
    assert options.black_call(100, 100, 0.2) == pytest.approx(7.9656, abs=1e-4)
    table = options.main(paths=20_000)
    assert table["implied volatility"].iloc[:5].is_monotonic_decreasing
    assert (table["parity gap"].abs() < 3 * table["call error"].max()).all()


def test_the_convertible_bond_matches_a_binomial_tree():
    bond = example("convertible_bond")
    rate, months, steps = bond.RATE, 24, 20
    log_moves = np.random.default_rng(0).normal(rate / 12 - 0.09 / 24, 0.3 / 12**0.5, (30_000, 24))
    shares = 90 * np.exp(log_moves.cumsum(1))
    found = bond.value(shares, np.zeros_like(shares), 110, spread=0)

    up = np.exp(0.3 / (12 * steps) ** 0.5)
    growth = np.exp(rate / 12 / steps)
    chance = (growth - 1 / up) / (up - 1 / up)
    tree = np.full(months * steps + 1, bond.FACE)
    for step in range(months * steps, 0, -1):
        if step % steps == 0:
            held = np.minimum(tree, 110) if step >= bond.FIRST_CALL * steps else tree
            converted = 90 * up ** np.arange(-step, step + 1, 2.0)
            tree = np.maximum(held, converted) + bond.FACE * bond.COUPON / 12
        tree = (chance * tree[1:] + (1 - chance) * tree[:-1]) / growth
    assert found.mean() == pytest.approx(tree[0], rel=0.004)

    straight, convertible, callable_ = bond.main(paths=2000)["price"]
    assert straight < callable_ < convertible


def test_the_trading_rule():
    trading = example("trading_rule")
    zigzag = 100 + np.resize([0, 1, 0, 2], (1, 400))
    assert trading.sharpe(zigzag, "fade", 1) > 10 > -10 > trading.sharpe(zigzag, "follow", 1)
    walks = np.exp(np.random.default_rng(0).normal(0, 0.01, (200, 1000)).cumsum(1))
    assert abs(trading.sharpe(walks, "follow", 21)) < 0.2  # so it does not see the bar it trades
    table = trading.main(paths=20, splits=(2014,))
    assert len(table) == 6 and np.isfinite(table[["promised", "later"]]).all().all()


def test_the_volatility_forecaster():
    table = example("volatility_forecaster").main(paths=20, steps=100, seeds=1)
    assert table.shape == (3, 2) and table.iloc[-1].max() < 0.44  # the best constant's score
