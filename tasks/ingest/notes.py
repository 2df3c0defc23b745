"""The record of everything that was assumed, repaired or dropped on the way in."""

from pydantic import BaseModel, ConfigDict


class Note(BaseModel):
    """Its message holds none of the data's values, since it is published."""

    model_config = ConfigDict(frozen=True)

    kind: str
    message: str
    asset: str | None = None
    date: str | None = None
