"""A job's settings. The descriptions become the comments that `fingen init` writes."""

import hashlib
import json
import re
from datetime import date
from pathlib import Path
from typing import Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    StrictFloat,
    StrictInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from fingen.tasks.analyses.settings import ForecastSettings, RiskSettings
from fingen.tasks.job.cluster import Cluster
from fingen.tasks.job.kinds import DataKind, foreign_settings
from fingen.tasks.job.production import Production
from fingen.tasks.job.records import RecordSettings
from fingen.tasks.job.requests import about, describe_drift, measure_from, scenarios_from
from fingen.tasks.job.reuse import Reuse
from fingen.tasks.job.source import Source
from fingen.tasks.job.stores import refuse_credentials
from fingen_models.errors import InputError, unknown
from fingen_models.models import MODELS
from fingen_models.records import methods
from fingen_models.sampling.measure import RiskNeutral
from fingen_models.sampling.request import Request
from fingen_models.sampling.scenario import Scenario
from fingen_models.sampling.settings import check_positive

AUTO = "auto"
MAX_NAME_LENGTH = 64
_SAFE_NAME = re.compile(r"[^\W_]([\w.-]*\w)?")

Layout = Literal["wide", "long"]
Dtype = Literal["float64", "float32"]
Measure = Literal["real-world", "risk-neutral"]


class Job(BaseModel):
    """It is logged and published, so it holds no credentials."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    format_version: Literal[1] = 1
    name: str = Field(description="Names the dataset's folder and the registered generator.")
    kind: DataKind = Field(
        "series", description='"series" for market data, or "records" for a table of rows.'
    )
    source: Source
    model: str = Field(
        "volnet",
        description=f'The generator: {", ".join(MODELS)}, or "auto" for a contest among them. For '
        f"records: {', '.join(methods.METHODS)}.",
    )
    candidates: list[str] | None = Field(
        None, description='With model = "auto", the models that compete. By default, all.'
    )
    options: dict[str, JsonValue] = Field(
        {}, description="The model's own settings. A table named after a model is for it alone."
    )
    budget: StrictFloat | None = Field(
        None,
        description="Seconds for all of a run's training. By default a contest has 900, and one "
        "model has no limit.",
    )
    device: str = Field("auto", description='Where to train: "auto", "cpu" or "cuda".')
    paths: StrictInt = Field(Request.paths, description="How many paths to make.")
    horizon: StrictInt = Field(Request.horizon, description="How many bars each path has.")
    start: str = Field(
        "latest",
        description='The market state that paths begin in: "latest", a date, or "history" for a '
        "random past day each.",
    )
    drift: str | StrictFloat | dict[str, StrictFloat] | None = Field(
        None,
        description='"zero", "historical", a yearly rate, or a table of rates by asset. It is '
        '"zero" unless start is "history".',
    )
    rebase: bool = Field(
        True, description='With start = "history", whether prices open at the last price.'
    )
    regime: str | None = Field(
        None,
        description='Holds a conditional model to "calm", "normal" or "stressed", or to one of the '
        "source's labels.",
    )
    risk_neutral: RiskNeutral | None = Field(
        None,
        description="Paths for pricing, which grow at a yearly rate less any dividends.",
        examples=[{"rate": 0.03, "dividends": 0.015}],
    )
    scenarios: dict[str, Scenario] = Field(
        {},
        description="Stress scenarios by name, each published beside the plain paths. One has "
        "moves within some bars, a multiple of the volatility, or a past day's state as its start.",
    )
    seed: StrictInt | None = Field(
        None, description="Without one, it is derived from the job and the data."
    )
    out: str | None = Field(
        None,
        min_length=1,
        description="A folder or an object store's URL. By default, datasets in the home.",
    )
    layout: Layout = Field(
        "wide", description='"wide" is a table per field, and "long" is one tidy table.'
    )
    dtype: Dtype = Field("float64", description='"float64", or "float32" for half the size.')
    records: RecordSettings = RecordSettings.model_validate({})
    production: Production = Production.model_validate({})
    reuse: Reuse = Reuse.model_validate({})
    cluster: Cluster = Cluster.model_validate({})
    risk: RiskSettings | None = None
    forecast: ForecastSettings | None = None

    @model_validator(mode="before")
    @classmethod
    def _default_model(cls, settings: object) -> object:
        records = isinstance(settings, dict) and settings.get("kind") == "records"
        return {"model": methods.DEFAULT} | settings if records else settings  # type: ignore[operator]

    @field_validator("source", mode="before")
    @classmethod
    def _accept_location(cls, source: object) -> object:
        return {"location": source} if isinstance(source, str | Path) else source

    @field_validator("start", "out", mode="before")
    @classmethod
    def _accept_date_or_path(cls, value: object) -> object:
        return str(value) if isinstance(value, date | Path) else value

    @field_validator("risk_neutral", mode="before")
    @classmethod
    def _read_measure(cls, table: object) -> RiskNeutral | None:
        return measure_from(table)

    @field_validator("scenarios", mode="before")
    @classmethod
    def _read_scenarios(cls, tables: object) -> dict[str, Scenario]:
        return {check_name(name): scenario for name, scenario in scenarios_from(tables).items()}

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        return check_name(name)

    @field_validator("model")
    @classmethod
    def _check_model(cls, model: str, given: ValidationInfo) -> str:
        if given.data.get("kind") == "records" and model not in methods.METHODS:
            raise unknown("model for records", model, methods.METHODS)
        if model not in (*MODELS, AUTO):
            raise unknown("model", model, [AUTO, *MODELS])
        return model

    @field_validator("candidates")
    @classmethod
    def _check_candidates(cls, candidates: list[str] | None) -> list[str] | None:
        if candidates is None:
            return None
        if not candidates:
            raise InputError("The list of candidates is empty: name some, or leave it out for all.")
        for model in set(candidates) - set(MODELS):
            raise unknown("candidate", model, MODELS)
        return [model for model in MODELS if model in candidates]  # the quickest come first

    @field_validator("out")
    @classmethod
    def _refuse_credentials(cls, out: str | None) -> str | None:
        refuse_credentials(out, "output")
        return out

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        for key in foreign_settings(self, self.kind):
            if self.kind == "records":
                raise InputError(f"The setting {key} is for market data, not records: remove it.")
            raise InputError(
                'The settings of [records] are for a table of rows: set kind = "records", or give '
                "--kind records."
            )
        return self

    @model_validator(mode="after")
    def _check_request(self) -> Self:
        _ = self.requests  # which check themselves
        return self

    @model_validator(mode="after")
    def _check_training(self) -> Self:
        if self.budget is not None:
            check_positive("time budget", self.budget)
        if self.candidates and not self.is_contest:
            raise InputError('Candidates are for a contest: set model = "auto", or remove them.')
        return self

    @property
    def is_contest(self) -> bool:
        return self.model == AUTO

    @property
    def models(self) -> list[str]:
        return (self.candidates or list(MODELS)) if self.is_contest else [self.model]

    @property
    def measure(self) -> Measure:
        return "risk-neutral" if self.risk_neutral else "real-world"

    @property
    def request(self) -> Request:
        return self.request_for(None)

    @property
    def requests(self) -> dict[str | None, Request]:
        """For the plain paths, under None, and then for each scenario."""
        return {name: self.request_for(name) for name in (None, *self.scenarios)}

    def request_for(self, scenario: str | None) -> Request:
        """All share the seed, so what differs between scenarios is not chance."""
        asked = {"paths", "horizon", "seed", "start", "drift", "rebase", "regime"}
        chosen = None if scenario is None else self.scenarios[scenario]
        with about(scenario):
            return Request(
                **self.model_dump(include=asked), scenario=chosen, measure=self.risk_neutral
            )

    @property
    def drift_in_words(self) -> str:
        return describe_drift(self.request)

    def seeded(self, data_digest: str) -> Self:
        """The job with a seed: new data gets new shocks, and a rerun gets the same.

        What is asked of the generator is left out, so asking differently cannot re-roll the gate.
        """
        if self.seed is not None:
            return self
        identity = json.dumps([self.name, self.model, self.options, data_digest], sort_keys=True)
        seed = int.from_bytes(hashlib.sha256(identity.encode()).digest()[:4])
        return self.model_copy(update={"seed": seed})

    def fingerprint(self, data_digest: str) -> str:
        """A digest of all that decides what a dataset holds, wherever it is made or put."""
        seeded = self.seeded(data_digest)
        settings = seeded.model_dump(mode="json", exclude={"device", "out", "drift", *TABLES})
        # The source's other settings have had their effect on the data's digest.
        treatments = {"calendar", "repair", "genuine", "impute", "impute_up_to"}
        repairs = self.source.model_dump(mode="json", include=treatments)
        records = self.records.model_dump(exclude={"max_epsilon"})
        identity = [settings, self.request.settled_drift, repairs, records, data_digest]
        return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()

    def up_to(self, as_of: date | None) -> Self:
        """The job without any data from after a day."""
        if as_of is None:
            return self
        if self.kind == "records":
            raise InputError("Records have no dates to backfill by: leave out --as-of.")
        source = self.source
        if not (source.since or as_of) <= as_of <= (source.until or as_of):
            raise InputError(f"{as_of} is outside since and until: give another --as-of.")
        return self.model_copy(update={"source": source.model_copy(update={"until": as_of})})


TABLES: dict[str, type[BaseModel]] = {
    "source": Source,
    "records": RecordSettings,
    "production": Production,
    "reuse": Reuse,
    "cluster": Cluster,
    "risk": RiskSettings,
    "forecast": ForecastSettings,
}


def check_name(name: str) -> str:
    """A name becomes a folder, a registry entry and part of a URI, so it must be safe in each."""
    if len(name) > MAX_NAME_LENGTH or not _SAFE_NAME.fullmatch(name):
        raise InputError(
            f"The name {name!r} cannot be used: give up to {MAX_NAME_LENGTH} letters, digits, "
            "dots, dashes and underscores, starting with a letter or digit."
        )
    return name
