import numpy as np
import pytest

import fingen_models as fm
from fingen_models.checks.integrity import Integrity
from markets import garch_market

KINDS = {"S0": "price", "S1": "level", "S2": "return"}


@pytest.mark.parametrize("bar", [0, 7, -1])
@pytest.mark.parametrize(
    ("asset", "value", "fault"),
    [
        (0, np.nan, "finite_values"),
        (1, np.inf, "finite_values"),
        (0, -1, "values_in_range"),
        (1, -1e4, "values_in_range"),
        (2, -1.5, "values_in_range"),
        (0, 1e4, "no_explosion"),
        (0, 1e-2, "no_explosion"),
        (2, 50, "no_explosion"),
        (2, -0.99, "no_explosion"),
    ],
)
def test_one_bad_value_is_found_wherever_it_is(asset, value, fault, bar):
    frame = garch_market(bars=60)
    history = fm.to_history(frame.assign(S2=frame.S2.pct_change())[1:], KINDS)
    values = np.tile(history.values[1:], (4, 1, 1))
    sound, spoilt = Integrity(history), Integrity(history)
    sound.add({"close": values}, values[:, 0])
    opening, values[2, bar, asset] = values[:, 0].copy(), value
    spoilt.add({"close": values}, opening)
    assert not sound.faults.total() and 1 <= spoilt.faults[fault] <= 2


def test_a_price_that_goes_far_in_small_steps_is_sound():
    history = fm.to_history(garch_market(bars=60, assets=1))
    integrity = Integrity(history)
    integrity.add({"close": np.geomspace(100, 1e9, 2000).reshape(1, -1, 1)}, np.full((1, 1), 100))
    assert integrity.checked == 2000 and not integrity.faults.total()
