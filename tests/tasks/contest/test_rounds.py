"""The contest's rules, with its bouts fought one by one in this process."""

from concurrent.futures import Future

import pytest

from fingen.tasks.contest.bout import Fought, fight
from fingen.tasks.contest.rounds import Ring, hold
from fingen.tasks.lineup import Lineup
from fingen.tasks.parcel import Parcel
from fingen.tasks.reuse import on_history
from fingen.tasks.series.assess import judge
from fingen.tasks.series.window import window
from fingen.tasks.store import load_generator, load_history, save_generator, save_history
from fingen.tasks.train import Order
from fingen_models.data.frames import to_history
from fingen_models.errors import FitError
from markets import garch_market

PRICES = garch_market(seed=3, bars=700, assets=1)
SOUND, DIVERGING = {"steps": 50}, {"learning_rate": 1e30}


class Contest:
    """`spoilt` names the finalists that are judged on a market five times as wild as they know."""

    def __init__(self, folder, entered, prices=PRICES, spoilt=(), budget=None):
        self.folder, self.spoilt, self.bouts = folder, spoilt, {}
        windows = window(save_history(to_history(prices), folder / "history"), folder)
        lineup = Lineup(entered=entered, excluded={"gan": "It cannot."})
        settings = {"name": "job", "seed": 1, "device": "cpu", "budget": budget}
        order = Order(**settings, lineup=lineup, is_contest=True, windows=windows)
        self.fits, results = hold(order, Ring(1, self.start), folder)
        self.board = results.leaderboard
        self.results = {standing.model: standing.result for standing in self.board.standings}

    def start(self, title, bout, history):
        self.bouts[title], future = bout, Future()
        try:
            account = fight(bout, history, self.folder / title)
            generator = account.generator
            if bout.model in self.spoilt and title.endswith("whole fit"):
                wilder = to_history(load_history(history).to_frame() ** 5)
                moved = on_history(load_generator(generator), wilder)
                generator = save_generator(moved, self.folder / f"spoilt {title}")
            future.set_result(Fought(account, generator and Parcel.of(generator)))
        except FitError as error:
            future.set_exception(error)
        return future


@pytest.fixture(scope="module", autouse=True)
def _quick_scores():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fingen_models.checks.scores.STEPS", 2)
        yield


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return Contest(tmp_path_factory.mktemp("plain"), {"volnet": SOUND, "garch": {}})


def test_the_first_in_rank_is_refitted_and_wins_and_no_other_has_a_final(plain):
    first, second, excluded = plain.board.standings
    assert (first.rank, first.result, second.rank, second.result) == (1, "won", 2, "ranked")
    assert (excluded.result, excluded.remarks) == ("excluded", ["It cannot."])
    assert [title for title in plain.bouts if "fit" in title] == [
        f"{first.model} whole fit",
        f"{first.model} earlier fit",
    ]
    winner = load_generator(plain.fits.whole)
    assert (winner.model_name, len(winner.history)) == (plain.board.winner, 700)
    assert plain.board.passed_over == 0


def test_the_ranks_owe_nothing_to_the_period_that_approves(plain, tmp_path):
    changed = PRICES.copy()
    changed.iloc[560:] *= garch_market(seed=9, bars=140, assets=1).to_numpy() ** 5 / 1e10
    other = Contest(tmp_path, {"volnet": SOUND, "garch": {}}, changed)
    assert other.board.ranked_until == str(PRICES.index[559].date())
    assert other.board.fitted_until == str(PRICES.index[447].date())
    marks = [[(s.model, s.marks) for s in c.board.standings] for c in (plain, other)]
    assert marks[0] == marks[1]


def test_it_goes_down_the_ranks_and_counts_those_that_the_gate_rejects(plain, tmp_path):
    first, second, _ = (standing.model for standing in plain.board.standings)
    contest = Contest(tmp_path, {"volnet": SOUND, "garch": {}}, spoilt=[first])
    assert (contest.results[first], contest.results[second]) == ("rejected", "won")
    assert load_generator(contest.fits.whole).model_name == second
    assert contest.board.passed_over == 1
    assert f"after the gate rejected {first}" in contest.board.headline


def test_a_failed_candidate_ends_alone_and_a_rejected_one_does_not_win(tmp_path):
    contest = Contest(tmp_path, {"volnet": DIVERGING, "garch": {}}, spoilt=["garch"])
    assert contest.results == {"garch": "rejected", "volnet": "failed", "gan": "excluded"}
    assert (contest.board.winner, contest.board.passed_over) == (None, 0)
    assert not judge(contest.fits).passed
    assert "volnet: Training diverged" in " ".join(contest.board.remarks)


def test_when_all_fail_each_cause_is_given(tmp_path):
    with pytest.raises(FitError, match=r"Every candidate failed\. volnet: Training diverged"):
        Contest(tmp_path, {"volnet": DIVERGING})


def test_a_spent_budget_starts_no_more_trials_but_allows_one_final(tmp_path):
    contest = Contest(tmp_path, {"garch": {}, "volnet": SOUND}, budget=0.001)
    assert (contest.results["garch"], contest.results["volnet"]) == ("won", "out of time")
