"""One fit of the train stage, on a history."""

from pathlib import Path

from fingen.tasks.ref import Ref
from fingen.tasks.store import load_history
from fingen.tasks.train import Order
from fingen_models.generator import Generator, fit
from fingen_models.models.base import Progress


def fit_series(
    order: Order, history: Ref, advance: Progress, checkpoints: Path, budget: float | None
) -> Generator:
    [(model, options)] = order.lineup.entered.items()
    data = load_history(history)
    return fit(data, model, order.seed, order.device, advance, checkpoints, budget, **options)
