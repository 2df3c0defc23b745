from functools import partial

import pandas as pd
import pytest

import fingen_models as fm
from fingen.tasks.handoff import DataSummary, Run
from fingen.tasks.home import Home
from fingen.tasks.job.schema import Job
from fingen.tasks.parcel import Parcel
from fingen.tasks.publish.parquet import PART_BYTES
from fingen.tasks.series.generate import generate, simulate
from fingen.tasks.series.shards import beacon, join_shards, plan_shards, write_shard
from fingen.tasks.store import load_generator, save_generator
from fingen_models.errors import FingenError
from markets import garch_market


@pytest.fixture(scope="module")
def generator(tmp_path_factory):
    """Its blocks hold a thousand paths."""
    fitted = fm.fit(garch_market(bars=300, assets=20), "garch")
    return save_generator(fitted, tmp_path_factory.mktemp("generator"))


def run_in(folder, **settings):
    job = Job(name="market", source="market.csv", seed=5, out=folder, **settings)
    return Run.model_construct(
        job=job, data=DataSummary.model_construct(), home=Home(path=folder), workspace=folder
    )


def in_shards(run, generator, scenario=None):
    """Last first, and the last one twice, as a cluster might."""
    simulation = simulate(load_generator(generator), run.job, scenario)
    write = partial(write_shard, run, Parcel.of(generator), scenario=scenario)
    shards = plan_shards(simulation, run.job, threads=1)
    with beacon(run):
        written = {s.number: write(s) for s in [shards[-1], *reversed(shards)]}
    return join_shards(simulation, (written[shard.number] for shard in shards))


@pytest.mark.parametrize(("layout", "table"), [("wide", "close"), ("long", "long")])
def test_shards_give_one_machines_values_and_verdict(generator, tmp_path, layout, table):
    settings = {"paths": 5500, "horizon": 12, "layout": layout, "start": "history"}
    whole = generate(run_in(tmp_path / "whole", **settings), generator)
    joined = in_shards(run_in(tmp_path / "shards", **settings), generator)
    assert list(joined.files) == [f"{table}/part-0000{number}.parquet" for number in range(4)]
    assert (joined.assets, joined.audit) == (whole.assets, whole.audit)
    assert "0 of 1,320,000 values" in joined.audit["published_finite_values"].detail
    [one], [many] = (list(tmp_path.glob(f"{name}/*/*")) for name in ("whole", "shards"))
    pd.testing.assert_frame_equal(pd.read_parquet(many), pd.read_parquet(one), check_exact=True)


def test_a_scenarios_shards_give_one_machines_values_too(generator, tmp_path):
    settings = {"paths": 2500, "horizon": 3, "scenarios": {"wild": {"volatility": 2}}}
    whole = generate(run_in(tmp_path / "whole", **settings), generator)
    joined = in_shards(run_in(tmp_path / "shards", **settings), generator, "wild")
    assert len(joined.files) > 1
    assert joined.audit == whole.scenarios["wild"].audit
    one, many = map(pd.read_parquet, tmp_path.glob("*/*/scenarios/wild/close"))
    pd.testing.assert_frame_equal(many, one, check_exact=True)


def test_one_bad_value_in_the_last_shard_fails_the_audit(generator, tmp_path, monkeypatch):
    from fingen_models.sampling.simulation import Simulation

    def spoilt(simulation, index, sound=Simulation.block):
        block = sound(simulation, index)
        if index == simulation.block_count - 1:
            block.values[-1, -1, -1] = float("inf")
        return block

    monkeypatch.setattr(Simulation, "block", spoilt)
    audit = in_shards(run_in(tmp_path, paths=2500, horizon=2), generator).audit
    assert not audit.passed
    assert "1 of 100,000 values" in audit["published_finite_values"].detail


@pytest.mark.parametrize("paths", [1, 2500, 5_000_000])
def test_a_plan_covers_each_block_once_in_parts_of_bounded_size(generator, tmp_path, paths):
    job = run_in(tmp_path, paths=paths).job
    simulation = simulate(load_generator(generator), job)
    shards = plan_shards(simulation, job, threads=2)
    blocks = [range(shard.first, shard.stop) for shard in shards]
    assert [index for span in blocks for index in span] == list(range(simulation.block_count))
    assert min(map(len, blocks)) > 0
    assert (max(map(len, blocks)) - 1) * 1000 * 252 * 20 * 8 < PART_BYTES


def test_a_worker_with_another_disk_or_other_releases_writes_nothing(generator, tmp_path):
    run = run_in(tmp_path, paths=10)
    [shard] = plan_shards(simulate(load_generator(generator), run.job), run.job, threads=1)
    with pytest.raises(FingenError, match="cannot see"):
        write_shard(run, Parcel.of(generator), shard)
    older = shard.model_copy(update={"software": shard.software | {"numpy": "1.0"}})
    with beacon(run), pytest.raises(FingenError, match=r"where this run has 1\.0"):
        write_shard(run, Parcel.of(generator), older)
    assert not [file for file in tmp_path.rglob("*") if file.is_file()]
