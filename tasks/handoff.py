"""What stages hand to each other. All of it is JSON, and data travels only as a `Ref`."""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from fingen.tasks.contest.leaderboard import Leaderboard
from fingen.tasks.home import Home
from fingen.tasks.ingest import Note, Reading
from fingen.tasks.job.schema import Job
from fingen.tasks.ref import Ref
from fingen.tasks.validate import Checked
from fingen_models.checks.finding import Verdict
from fingen_models.data.kinds import Kind
from fingen_models.errors import counted, listed
from fingen_models.sampling.scenario import Likelihood, Scenario

StoredVerdict = Annotated[
    Verdict,
    PlainValidator(lambda value: value if isinstance(value, Verdict) else Verdict.from_dict(value)),
    PlainSerializer(Verdict.to_dict),
]
Status = Literal["published", "unchanged", "rejected", "awaiting_approval"]
Origin = Literal["run", "backfill", "generate"]
Cause = Literal[
    "first", "request", "universe", "history", "settings", "contest", "revision", "age", "drift"
]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class DataSummary(Record):
    """What may be said in public about the real data. Under privacy, that is next to nothing."""

    digest: str
    rows: int | None = None
    first: str | None = None
    last: str | None = None
    dividends_included: bool | None = None
    notes: list[Note] = []
    left_out: dict[str, str] = {}

    @classmethod
    def of(cls, reading: Reading, checked: Checked) -> Self:
        history = checked.history
        dated = history.times is not None
        return cls(
            digest=reading.digest,
            rows=len(history),
            first=history.label(0) if dated else None,
            last=history.label(-1) if dated else None,
            dividends_included=reading.adjusted,
            notes=checked.notes,
            left_out=checked.left_out,
        )

    @property
    def remarks(self) -> list[str]:
        return remarks(self.left_out, self.notes)


def remarks(left_out: dict[str, str], notes: list[Note]) -> list[str]:
    """Everything that was assumed, repaired or left out, as sentences."""
    absent = [f"{asset} is left out, as it {reason}." for asset, reason in left_out.items()]
    return absent + [note.message for note in notes]


class Validated(Record):
    history: Ref
    summary: DataSummary
    data_docs: Path | None


class Run(Record):
    """One attempt to publish, by the flow or by `fingen generate`. Its job has a seed."""

    command: Literal["run", "generate"]
    job: Job
    data: DataSummary
    home: Home
    workspace: Path
    mlflow_run_id: str
    flow_run_id: str | None
    as_of: date | None = None

    @property
    def origin(self) -> Origin:
        return "backfill" if self.as_of else self.command

    @property
    def seed(self) -> int:
        assert self.job.seed is not None
        return self.job.seed


class Windows(Record):
    """The whole history, and the training side of its split where there is enough to split."""

    whole: Ref
    earlier: Ref | None


class Fits(Record):
    """A generator for each of the windows. Only `whole` is published."""

    whole: Ref
    earlier: Ref | None


class Training(Record):
    """The data that a generator learnt from, and the run in which it did."""

    data_digest: str
    rows: int | None
    first: str | None
    last: str | None
    mlflow_run_id: str

    @classmethod
    def of(cls, data: DataSummary, mlflow_run_id: str) -> Self:
        span = data.model_dump(include={"rows", "first", "last"})
        return cls(data_digest=data.digest, mlflow_run_id=mlflow_run_id, **span)


class Candidate(Record):
    """A generator on the run's history. A new one has no `version`, and maybe no verdict yet."""

    fits: Fits
    training: Training
    version: int | None = None
    gate: StoredVerdict | None = None
    awaits_approval: bool = False


class Reason(Record):
    """Why a generator was trained."""

    cause: Cause
    message: str


class Revision(Record):
    """An asset's restated returns. `dates` are the latest, and `size` is relative to its moves."""

    asset: str
    bars: int
    dates: list[str]
    size: float

    @property
    def message(self) -> str:
        return (
            f"{self.asset} was revised on {counted(self.bars, 'bar')}, by {self.size:.1%} of its "
            f"returns' size: {listed(reversed(self.dates), most=5)}."
        )


class Decision(Record):
    """Whether a run trained and why, and what came of it."""

    retrained: bool
    summary: str
    reasons: list[Reason] = []
    revisions: list[Revision] = []
    contest: Leaderboard | None = None

    @property
    def gist(self) -> list[str]:
        reasons = [f"Reason to train: {reason.message}" for reason in self.reasons]
        return [*reasons, *([self.contest.headline] if self.contest else []), self.summary]

    @property
    def sentences(self) -> list[str]:
        return [*self.gist, *(revision.message for revision in self.revisions)]


class Plan(Record):
    """Before training, `candidate` is the champion if that still passes. After it, the winner."""

    decision: Decision
    candidate: Candidate | None

    @property
    def chosen(self) -> Candidate:
        assert self.candidate is not None
        return self.candidate


class Asset(Record):
    """An asset as published. `column` differs from `name` only where the name is taken."""

    name: str
    column: str
    kind: Kind
    fields: list[str]
    opening: float | None


class Part(Record):
    sha256: str
    bytes: int
    rows: int | None = None


class Stress(Record):
    """A scenario as published. `audit` has the checks on its values."""

    scenario: Scenario
    summary: str
    likelihood: Likelihood
    audit: StoredVerdict

    @property
    def in_words(self) -> str:
        return f"{self.summary} {self.likelihood.words}"


class Draft(Record):
    """A dataset's tables in their staging folder, and the audit of every value in them."""

    assets: list[Asset] = []
    files: dict[str, Part]
    audit: StoredVerdict
    scenarios: dict[str, Stress] = {}
    remarks: list[str] = []


class Assessment(Record):
    gate: StoredVerdict
    audit: StoredVerdict
    report: Path
    public_report: Path
    artifacts: Path
    remarks: list[str]  # on the generator's training, and on how its paths were drawn
    scenarios: dict[str, Stress] = {}

    @property
    def verdict(self) -> Verdict:
        return self.gate + self.audit


class Approval(Record):
    """Stored with a registered generator: what it was made from, and how the gate judged it."""

    format_version: Literal[1] = 1
    job: Job
    data: DataSummary
    gate: StoredVerdict
    mlflow_run_id: str

    @property
    def training(self) -> Training:
        return Training.of(self.data, self.mlflow_run_id)


class Outcome(Decision):
    """How a run ended. `--json` prints this."""

    status: Status
    dataset: str | None
    report: Path
    model: str
    model_version: int | None
    mlflow_run_id: str
    flow_run_id: str | None
    seed: int
    notes: list[str]
    remarks: list[str] = []
    scenarios: dict[str, Stress] = {}
    analyses: dict[str, Path] = {}
    verdict: StoredVerdict
