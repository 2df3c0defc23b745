"""What a command found, as artifacts and metrics of an MLflow run."""

import json
import time
from collections.abc import Mapping
from typing import Any

from mlflow.entities import Metric

from fingen.tasks.home import Home
from fingen.tasks.tracking.client import client


def log_results(
    home: Home,
    run_id: str,
    kind: str,
    results: Mapping[str, Any],
    page: str,
    plots: Mapping[str, bytes],
    metrics: Mapping[str, float],
) -> None:
    """All of it goes under `kind`, so that one run can hold several."""
    files = {"results.json": json.dumps(results, indent=1).encode(), "report.html": page.encode()}
    with home.workspace() as workspace:
        (folder := workspace / kind).mkdir()
        for name, content in {**files, **plots}.items():
            (folder / name).write_bytes(content)
        client(home).log_artifacts(run_id, str(folder), kind)
    now = int(time.time() * 1000)
    logged = [Metric(f"{kind}/{name}", value, now, 0) for name, value in metrics.items()]
    client(home).log_batch(run_id, metrics=logged)
