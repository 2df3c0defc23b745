"""Tables by reference: the source's snapshot, and the rows that training is handed."""

import hashlib
import json
import secrets
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fingen.tasks.home import Home
from fingen.tasks.ingest.notes import Note
from fingen.tasks.ingest.snapshots import FORMAT_VERSION, open_snapshot
from fingen.tasks.job.schema import Job
from fingen.tasks.ref import Ref
from fingen.tasks.store import checked, load_either, reference
from fingen_models import storage
from fingen_models.errors import InputError
from fingen_models.records.generator import RecordGenerator
from fingen_models.records.table import Schema, Table


def digest(frame: pd.DataFrame, job: Job, home: Home) -> str:
    """Of the content. Under privacy it is keyed, or a guess at a row could be tried on it."""
    found = hashlib.blake2b(key=_key(home) if job.records.privacy else b"", digest_size=32)
    found.update(json.dumps([[name, str(dtype)] for name, dtype in frame.dtypes.items()]).encode())
    found.update(pd.util.hash_pandas_object(frame, index=False).to_numpy().data)
    return found.hexdigest()


def _key(home: Home) -> bytes:
    file = home.folder("privacy") / "digest.key"
    with home.lock("digest-key"):
        if not file.exists():
            file.with_suffix(".new").write_bytes(secrets.token_bytes(32))
            file.with_suffix(".new").replace(file)
    return file.read_bytes()


def keep(frame: pd.DataFrame, notes: list[Note], job: Job, home: Home) -> Ref:
    table = pa.Table.from_pandas(frame, preserve_index=False)
    about = {"version": FORMAT_VERSION, "notes": [note.model_dump() for note in notes]}
    table = table.replace_schema_metadata(table.schema.metadata | {"fingen": json.dumps(about)})
    with home.workspace() as workspace:
        pq.write_table(table, file := workspace / "snapshot.parquet", write_page_checksum=True)
        return home.shelve(Ref(uri=str(file), digest=digest(frame, job, home)))


def load_snapshot(ref: Ref) -> tuple[pd.DataFrame, list[Note]]:
    table, about = open_snapshot(ref)
    return table.to_pandas(), [Note(**note) for note in json.loads(about)["notes"]]


def save_rows(rows: Table | pd.DataFrame, folder: Path) -> Ref:
    """A private fit takes the frame, since even its schema must be found through noise."""
    if isinstance(rows, Table):
        storage.write(folder, {"schema": rows.schema.to_dict()}, {"values": rows.values})
    else:
        storage.write(folder, {}, {"parquet": np.frombuffer(rows.to_parquet(), np.uint8)})
    return reference(folder)


def load_table(ref: Ref) -> Table:
    description, arrays = storage.read(checked(ref))
    return Table(Schema.from_dict(description["schema"]), arrays["values"])


def load_frame(ref: Ref) -> pd.DataFrame:
    return pd.read_parquet(BytesIO(storage.read(checked(ref))[1]["parquet"].tobytes()))


def load_generator(ref: Ref) -> RecordGenerator:
    if not isinstance(generator := load_either(ref), RecordGenerator):
        raise InputError("This generator makes paths, not records: give one of a table.")
    return generator
