"""Decides where the generate stage runs: in this process, or in shards on Dask."""

from fingen.tasks.handoff import Draft, Run
from fingen.tasks.ref import Ref
from fingen.tasks.series.generate import draw_all
from fingen.tasks.series.shards import beacon, join_shards, plan_shards, write_shard
from fingen.tasks.store import load_generator
from fingen.tasks.work import work
from fingen_models.sampling.simulation import Simulation


def generate_draft(run: Run, generator: Ref) -> Draft:
    if run.job.cluster.dask is None:
        return work(run.job.kind).generate(run, generator)
    from fingen.flows.cluster import dask_workers  # an extra

    def draw(scenario: str | None, simulation: Simulation) -> Draft:
        shared = {"run": run, "generator": sent, "scenario": scenario}
        shards = plan_shards(simulation, run.job, workers.threads)
        written = workers.map("shard", write_shard, [shared | {"shard": s} for s in shards])
        return join_shards(simulation, written)

    with beacon(run), dask_workers(run.job.cluster.dask, run.home) as workers:
        sent = workers.send(generator)
        return draw_all(load_generator(generator), run.job, draw)
