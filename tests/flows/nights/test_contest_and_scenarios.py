"""Contests, regimes, scenarios and measures through the real flow."""

import json
import time
from pathlib import Path

import mlflow
import numpy as np
import pytest
from prefect import get_client
from prefect.client.schemas.filters import ArtifactFilter, FlowRunFilter

import fingen
from fingen.flows import stages
from fingen.flows.training_flow import RESULTS, train_generators
from fingen.tasks.contest.leaderboard import Leaderboard, Standing
from fingen.tasks.contest.rounds import Results
from fingen.tasks.lineup import Lineup
from fingen.tasks.resample import resample
from fingen.tasks.series.window import window
from fingen.tasks.store import load_generator, reference, save_history
from fingen.tasks.tracking import registry
from fingen.tasks.train import Order
from fingen.tasks.versions.catalogue import Catalogue
from fingen.tasks.versions.verify import verify
from fingen_models.errors import InputError

CONTEST = {
    "model": "auto",
    "candidates": ["volnet", "vae"],
    "options": {"steps": 60, "vae": {"learning_rate": 1e30}},
    "seed": 1,
}
SCENARIOS = {"crash": {"moves": {"S0": -0.2}, "within": 5}, "wild": {"volatility": 3}}


def reproduced(desk, outcome):
    catalogue = Catalogue.open(desk.name, None, desk.home.path)
    [version] = verify(catalogue, [Path(outcome.dataset).name], desk.home).versions
    return version.reproduced


def pages(outcome):
    return [Path(outcome.dataset, page).read_text() for page in ("report.html", "card.md")]


def finished_tasks(outcome, last):
    """The server records tasks in batches, a little after they end."""
    ours = FlowRunFilter(id={"any_": [outcome.flow_run_id]})
    with get_client(sync_client=True) as prefect:
        for _ in range(300):
            tasks = {t.name: t.state_name for t in prefect.read_task_runs(flow_run_filter=ours)}
            if tasks.get(last) == "Completed":
                break
            time.sleep(0.2)
    return tasks


def registered(desk):
    run_id = registry.find(desk.home, desk.name).run_id
    return mlflow.pyfunc.load_model(desk.mlflow.download_artifacts(run_id, "model"))


def test_a_contest_is_shown_everywhere_is_not_repeated_and_is_the_same_on_dask(desk, tmp_path):
    won = desk.run(**CONTEST)
    results = {standing.model: standing.result for standing in won.contest.standings}
    assert (won.status, results) == ("published", {"volnet": "won", "vae": "failed"})
    assert (desk.aliases, desk.live["lineage"]["generator"]) == ({"champion": 1}, "volnet")
    assert desk.live["decision"]["contest"]["winner"] == "volnet"
    assert won.contest.standings[0].marks.predictive == pytest.approx(1, abs=0.3)
    score = f"{won.contest.standings[0].score:.3f}"
    assert all(score in page and "vae: Training diverged" in page for page in pages(won))

    nested = {run.info.run_name: run for run in desk.runs[1:]}
    assert {run.data.tags["mlflow.parentRunId"] for run in nested.values()} == {won.mlflow_run_id}
    assert (nested["volnet"].data.metrics["rank"], nested["vae"].info.status) == (1, "FAILED")
    with get_client(sync_client=True) as prefect:
        ours = ArtifactFilter(flow_run_id={"any_": [won.flow_run_id]}, key={"like_": "leaderboard"})
        assert score in prefect.read_artifacts(artifact_filter=ours)[0].data
    tasks = finished_tasks(won, last="publish")
    assert (tasks["vae trial"], tasks["contest"]) == ("Failed", "Completed")
    assert tasks["volnet trial"] == tasks["volnet whole fit"] == "Completed"

    desk.receive(2)
    kept = desk.run(**CONTEST)
    assert (kept.status, kept.retrained, kept.contest) == ("published", False, None)

    pytest.importorskip("prefect_dask", reason="the dask extra is not installed")
    champion = registry.fetch(desk.home, registry.find(desk.home, desk.name), tmp_path).generator
    windows = window(save_history(load_generator(champion).history, tmp_path / "data"), tmp_path)
    settings = {"name": desk.name, "seed": 1, "device": "cpu", "cluster": {"dask": 2}}
    order = Order(
        **settings, lineup=Lineup.of(desk.job(**CONTEST)), is_contest=True, windows=windows
    )
    with get_client(sync_client=True) as prefect:
        parent = prefect.create_flow_run(train_generators).id
    train_generators(order, str(tmp_path), parent)  # as the gpu pool would
    on_dask = Results.model_validate_json((tmp_path / RESULTS).read_bytes()).leaderboard
    assert [(s.result, s.marks) for s in on_dask.standings] == [
        (s.result, s.marks) for s in won.contest.standings
    ]
    there, here = (load_generator(g) for g in (reference(tmp_path / "whole/generator"), champion))
    np.testing.assert_array_equal(there.sample(9, 9, 1).values, here.sample(9, 9, 1).values)


def test_finalists_that_were_passed_over_count_as_rejected_attempts_once(desk, monkeypatch):
    results = {"gan": "rejected", "vae": "rejected", "garch": "won"}
    standings = [Standing(model=model, result=result) for model, result in results.items()]
    board = Leaderboard(standings=standings, fitted_until="", ranked_until="", budget=9, seconds=1)

    def as_if_contested(run, windows, train=stages.train_fits):
        return train(run, windows)[0], Results(leaderboard=board, losses={})

    monkeypatch.setattr(stages, "train_fits", as_if_contested)
    desk.run()
    assert desk.live["rejected_attempts"] == 2
    desk.run(horizon=11)
    assert desk.live["rejected_attempts"] == 0


def test_one_generator_publishes_each_scenario_and_then_risk_neutral_paths(desk):
    outcome = desk.run(model="volnet", paths=300, scenarios=SCENARIOS, seed=1)
    assert outcome.status == "published"
    plain, crash, wild = (
        fingen.read(desk.name, home=desk.home.path, scenario=name) for name in (None, *SCENARIOS)
    )
    np.testing.assert_allclose(crash.values[:, 4, 0] / crash.opening[:, 0], 0.8)
    assert wild.increments()[:, 0].std() > 2 * plain.increments()[:, 0].std()
    stored = desk.live["scenarios"]["crash"]
    assert stored["summary"] == "S0 falls 20% within 5 bars."
    assert stored["likelihood"]["probability"] < 0.01
    assert (
        "0 of 7,200 values"
        in plain.manifest.scenarios["crash"].audit["published_finite_values"].detail
    )
    assert outcome.verdict["scenario_wild"].status == "passed"
    assert all(stored["summary"] in page for page in pages(outcome))
    assert 'id="scenario-crash"' in pages(outcome)[0]
    assert reproduced(desk, outcome)
    with pytest.raises(InputError, match="did you mean 'crash'"):
        fingen.read(desk.name, home=desk.home.path, scenario="crsh")

    asked, model = {"paths": 300, "horizon": 12, "seed": 1}, registered(desk)
    for frame in (
        model.predict(asked | {"scenario": SCENARIOS["crash"]}),
        model.predict(asked, params={"scenario": json.dumps(SCENARIOS["crash"])}),
    ):
        np.testing.assert_array_equal(frame[["S0", "S1"]], crash.values.reshape(-1, 2))

    assert list(resample(desk.name, {"scenario": ["wild"]}, desk.home).scenarios) == ["wild"]
    priced = resample(desk.name, {"rate": 0.5, "horizon": 130, "seed": 1}, desk.home)
    paths = fingen.read(desk.name, Path(priced.dataset).name, home=desk.home.path)
    assert (paths.manifest.measure, paths.manifest.scenarios) == ("risk-neutral", {})
    assert (paths.values[:, -1] / paths.opening).mean() == pytest.approx(np.exp(0.25), rel=0.03)
    assert "for pricing" in pages(priced)[1]
    assert reproduced(desk, priced)
    frame = model.predict(asked | {"horizon": 130, "risk_neutral": 0.5})
    np.testing.assert_array_equal(frame[["S0", "S1"]], paths.values.reshape(-1, 2))


def test_one_bad_value_in_a_scenario_stops_the_whole_version(desk, monkeypatch):
    from fingen_models.sampling.simulation import Simulation

    def spoilt(simulation, sound=Simulation.blocks):
        for block in sound(simulation):
            block.values[-1, -1, -1] *= -1 if simulation.request.scenario else 1
            yield block

    monkeypatch.setattr(Simulation, "blocks", spoilt)
    outcome = desk.run(scenarios={"wild": SCENARIOS["wild"]})
    assert [finding.name for finding in outcome.verdict.failed] == ["scenario_wild"]
    assert (outcome.status, desk.folder.exists()) == ("rejected", False)


def test_a_regime_and_a_budget_reach_the_model_and_its_remarks_reach_the_reader(desk):
    settings = {"model": "cgan", "options": {"steps": 100}, "budget": 1e-6, "seed": 1}
    outcome = desk.run(**settings, regime="stressed", paths=300)
    [remark] = [remark for remark in outcome.remarks if "budget" in remark]
    assert outcome.status == "published"
    assert remark in desk.live["lineage"]["remarks"]
    assert all("budget" in page and "stressed" in page for page in pages(outcome))
    assert reproduced(desk, outcome)
    stressed = fingen.read(desk.name, home=desk.home.path)
    asked = {"paths": 300, "horizon": 12, "seed": 1, "regime": "stressed"}
    frame = registered(desk).predict(asked)
    np.testing.assert_array_equal(frame[["S0", "S1"]], stressed.values.reshape(-1, 2))
