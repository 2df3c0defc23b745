import numpy as np
import pytest

from fingen_models.models import components


@pytest.mark.parametrize("shape", [(40, 6), (6, 40)])
def test_components_rebuild_the_correlations_of_a_tall_or_a_wide_panel(shape):
    moves = np.random.default_rng(0).normal(size=shape)
    values, vectors = components.correlation_components(moves)
    assert (vectors.T * values) @ vectors == pytest.approx(np.corrcoef(moves.T))
    assert len(values) == 6 and (np.diff(values) <= 0).all() and vectors[0].sum() > 0


def test_weighted_components_rebuild_their_sum():
    columns, weights = np.random.default_rng(0).normal(size=(9, 3)), np.array([1, 2, -0.5])
    values, vectors = components.weighted_components(columns, weights)
    assert (vectors.T * values) @ vectors == pytest.approx((columns * weights) @ columns.T)
