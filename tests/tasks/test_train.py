import numpy as np
import pytest

from fingen.tasks import progress
from fingen.tasks.home import Home
from fingen.tasks.lineup import Lineup
from fingen.tasks.series.window import window
from fingen.tasks.store import load_history, save_history
from fingen.tasks.train import Order, fit_windows
from fingen_models.data.frames import to_history
from fingen_models.errors import FingenError
from fingen_models.training import checkpoint
from markets import garch_market


class Watcher:
    """Notes how far training has come, and interrupts it at `stop`."""

    def __init__(self, stop=None):
        self.stop, self.shares = stop, []

    def advance(self, share):
        self.shares.append(share)
        if share == self.stop:
            raise KeyboardInterrupt


def order_for(folder, seed=1, scale=1):
    prices = garch_market(bars=1500, assets=2) ** scale
    windows = window(save_history(to_history(prices), folder / f"history-{scale}"), folder)
    lineup = Lineup(entered={"volnet": {"steps": 100}})
    return Order(name="job", lineup=lineup, device="cpu", seed=seed, windows=windows)


def trained(order, home, stop=None):
    with progress.watched_by(watcher := Watcher(stop)):
        fits = fit_windows(order, home, home.folder("fits"))
    return [fits.whole.digest, fits.earlier.digest], watcher.shares


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Where training was interrupted halfway through its second fit."""
    monkeypatch.setattr(checkpoint, "SAVE_SECONDS", 0)
    home = Home.at(tmp_path / "home")
    with pytest.raises(KeyboardInterrupt):
        trained(order_for(tmp_path), home, stop=0.75)
    return home


def test_training_resumes_and_ends_exactly_as_if_never_interrupted(home, tmp_path):
    resumed, shares = trained(order_for(tmp_path), home)
    assert shares == [0.875, 1]
    assert not list(home.path.glob("checkpoints/*"))
    afresh, shares = trained(order_for(tmp_path), home)
    assert (resumed, len(shares)) == (afresh, 8)


@pytest.mark.parametrize("change", [{"seed": 2}, {"scale": 2}, "torn"])
def test_another_fit_or_a_torn_checkpoint_starts_afresh(home, tmp_path, change):
    if change == "torn":
        for file in home.path.glob("checkpoints/job/*"):
            file.write_bytes(file.read_bytes()[:-9])
    order = order_for(tmp_path, **({} if change == "torn" else change))
    with pytest.raises(KeyboardInterrupt):
        trained(order, home, stop=0.125)


def test_histories_travel_through_a_store_and_their_absence_is_explained(tmp_path):
    order = order_for(tmp_path)
    sent = order.moved_to(f"memory://{tmp_path.name}")
    fetched = sent.moved_to(str(tmp_path / "worker"))
    here, there = (load_history(each.windows.earlier) for each in (order, fetched))
    np.testing.assert_array_equal(here.fields["close"], there.fields["close"])
    (tmp_path / "worker").rename(tmp_path / "elsewhere")
    with pytest.raises(FingenError, match="set storage in"):
        fetched.moved_to(str(tmp_path / "again"))
