"""Two nights of one job on PostgreSQL, an S3 store and two Dask workers."""

import json
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from services import HOST, free_port, postgresql, running, s3_store, wait_until

from fingen import read
from fingen.tasks.home import Home
from fingen.tasks.versions.catalogue import Catalogue
from fingen.tasks.versions.diff import diff
from fingen.tasks.versions.prune import prune
from fingen.tasks.versions.rollback import rollback
from fingen.tasks.versions.verify import verify
from markets import garch_market

SECRET = "hunter2hunter2"
OUT = "s3://firm/datasets"
BIN = Path(sys.executable).parent


def start_tracking(stack, folder, database):
    """Prefect's and MLflow's own servers. Gives each one's process by its health check."""
    prefect, mlflow = free_port(), free_port()
    prefect_env = {
        "PREFECT_HOME": str(folder / "prefect"),
        "PREFECT_SERVER_API_AUTH_STRING": f"me:{SECRET}",
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"postgresql+asyncpg://{database}/prefect",
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    }
    prefect_command = [BIN / "prefect", "server", "start", "--no-ui", "--host", HOST]
    mlflow_command = [BIN / "mlflow", "server", "--host", HOST, "--port", mlflow, "--workers", 1]
    mlflow_env = {
        "MLFLOW_BACKEND_STORE_URI": f"postgresql+psycopg2://{database}/mlflow",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    mlflow_command += ["--artifacts-destination", "s3://firm/artifacts"]
    servers = {
        f"http://{HOST}:{prefect}/api": running(
            [*prefect_command, "--port", prefect], folder / "prefect", prefect_env
        ),
        f"http://{HOST}:{mlflow}": running(mlflow_command, folder / "mlflow", mlflow_env),
    }
    return {url: stack.enter_context(server) for url, server in servers.items()}


def start_dask(stack, folder):
    """The workers are told nothing of Prefect or of the home."""
    address = f"tcp://{HOST}:{(port := free_port())}"
    quiet = ["--host", HOST, "--no-dashboard", "--dashboard-address", f"{HOST}:0"]
    quiet += ["--preload", "fingen"]
    worker = [BIN / "dask", "worker", address, "--nthreads", 1, "--no-nanny", *quiet]
    commands = {"scheduler": [BIN / "dask", "scheduler", "--port", port, *quiet]}
    commands |= {"worker-1": worker, "worker-2": worker}
    started = [stack.enter_context(running(c, folder / name)) for name, c in commands.items()]
    return address, started[1:]


@pytest.fixture(scope="module")
def firm(fingen, tmp_path_factory):
    pytest.importorskip("prefect_dask", reason="the dask extra is not installed")
    folder, prices = tmp_path_factory.mktemp("firm"), garch_market(bars=1500)
    with ExitStack() as stack:
        query, database = stack.enter_context(postgresql(SECRET, ["prefect", "mlflow"]))
        files = stack.enter_context(s3_store(SECRET, "firm"))
        servers = start_tracking(stack, folder, database)
        address, workers = start_dask(stack, folder)
        for url, server in servers.items():
            health = f"{url}/health"
            wait_until(lambda at=health: httpx.get(at, trust_env=False).raise_for_status(), server)
        prefect, mlflow = servers
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("MLFLOW_TRACKING_URI", mlflow)
        env = {"PREFECT_API_URL": prefect, "PREFECT_API_AUTH_STRING": f"me:{SECRET}"}
        env["PREFECT_HOME"] = str(folder / "client")
        nights = []
        for bars in (1499, 1500):
            prices[:bars].to_csv(folder / "prices.csv")
            (folder / "prices.toml").write_text(
                f'source = "prices.csv"\nout = "{OUT}"\npaths = 50000\nhorizon = 12\n'
                f"[cluster]\ndask = {address!r}"
            )
            run = fingen(
                "run", folder / "prices.toml", "--home", folder / "home", "--json", env=env
            )
            assert run.status == 0, run.stderr
            nights.append(run)
        home = Home.at(folder / "home")
        yield SimpleNamespace(query=query, files=files, nights=nights, workers=workers, home=home)


def test_both_servers_keep_their_state_in_postgresql(firm):
    assert firm.query("mlflow", "select name, alias, version from registered_model_aliases") == [
        ("prices", "champion", 1)
    ]
    runs = firm.query("prefect", "select id::text, state_name from flow_run order by created")
    assert runs == [(night.json["flow_run_id"], "Completed") for night in firm.nights]
    assert firm.files.glob("firm/artifacts/**/generator.json")
    assert not firm.home.database.exists()


def test_shards_ran_as_prefect_tasks_on_the_firms_workers(firm):
    def recorded():
        shards = "select state_name, count(*) from task_run where name like 'shard%' group by 1"
        assert firm.query("prefect", shards) == [("Completed", 8)]

    wait_until(recorded, firm.workers[0])
    done = "Finished in state Completed"
    counts = [worker.log.read_text().count(done) for worker in firm.workers]
    assert sum(counts) == 8
    assert min(counts) > 0
    assert not [night for night in firm.nights if "shard" in night.stderr]


def test_every_value_was_audited_and_is_what_one_machine_draws(firm):
    assert [night.json["retrained"] for night in firm.nights] == [True, False]
    catalogue = Catalogue.open("prices", OUT, None)
    result = verify(catalogue, catalogue.versions, firm.home)
    assert [(version.reproduced, version.files) for version in result.versions] == [(True, 6)] * 2
    audit = catalogue.manifest(catalogue.live).verdict["published_finite_values"]
    assert audit.detail.startswith("0 of 1,800,000 values")
    stored = firm.files.find("firm/datasets")
    assert len(stored) == 2 * 7 + 1
    assert not [name for name in stored if SECRET.encode() in firm.files.cat_file(name)]


def test_versions_are_read_compared_rolled_back_and_pruned_in_the_store(firm):
    catalogue = Catalogue.open("prices", OUT, None)
    first, second = catalogue.versions
    live = read("prices", out=OUT)
    assert (live.location, live.values.shape) == (firm.nights[1].json["dataset"], (50000, 12, 3))
    assert read("prices", as_of=catalogue.manifest(first).as_of, out=OUT).version == first
    changed = {change.key: change.new for change in diff(catalogue, None, None).data}
    assert changed["rows"] == 1500
    rollback(catalogue.destination, None, firm.home)
    assert json.loads(firm.files.cat_file("firm/datasets/prices/latest.json"))["version"] == first
    assert prune(catalogue.destination, 0, None, True, firm.home).versions == [second]
    assert len(firm.files.find("firm/datasets")) == 7 + 1
