"""`fingen score`: new records, as a registered `sa-vae-cgan` judges them."""

from collections.abc import Mapping
from pathlib import Path

from fingen.tasks import progress
from fingen.tasks.handoff import Record
from fingen.tasks.home import Home
from fingen.tasks.job.loading import load_job
from fingen.tasks.outputs import Outputs, write_table
from fingen.tasks.records.reading import read_rows
from fingen.tasks.records.store import load_generator
from fingen.tasks.tracking import registry
from fingen.tasks.tracking.client import client, explained
from fingen.tasks.tracking.own_run import own_run


class Scored(Record):
    """`--json` prints this. `likeliest` counts the rows by the class that each most likely has."""

    table: Path
    generator: str
    rows: int
    flagged: int
    likeliest: Mapping[str, int]
    mlflow_run_id: str


def score_file(wanted: str, target: str, out: Path | None, home: Home) -> Scored:
    """The table has the input's columns, so that identifiers say whose each score is."""
    source = load_job(target, {"kind": "records"}).source
    if out:
        Outputs(out).check(source, marked=False)
    found = registry.find(home, wanted)
    with home.workspace() as workspace, explained(home), progress.stage("score"):
        registered = registry.fetch(home, found, workspace)
        generator = load_generator(registered.generator)
        frame, _ = read_rows(registered.approval.job.model_copy(update={"source": source}))
        scores, name = generator.score(frame), f"{found.name}@{found.version}"
        lineage = {"Source": source.describe(), "Generator": name}
        with own_run(home, found.name, "score", lineage, {}, generator.seed) as run_id:
            file = out or home.folder("reports", found.name) / f"score-{run_id}.parquet"
            given = frame.rename(columns={name: f"{name}_given" for name in scores})
            write_table(given.join(scores).rename_axis("row"), file)
            client(home).log_metric(run_id, "score/flagged", scores["flagged"].mean())
    chances = scores.filter(regex="^chance_").rename(columns=lambda c: c.removeprefix("chance_"))
    return Scored(
        table=file.absolute(),
        generator=name,
        rows=len(scores),
        flagged=scores["flagged"].sum(),
        likeliest=chances.idxmax(axis=1).value_counts().to_dict() if chances.size else {},
        mlflow_run_id=run_id,
    )
