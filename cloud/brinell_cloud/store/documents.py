"""The typed values that rows hold as JSON."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter
from sqlalchemy import JSON, Dialect, TypeDecorator

from brinell.errors import validated
from brinell.fields import Name, Text
from brinell.messages.desired import DEFAULT_MODEL
from brinell.messages.uplink import MAX_POINTS
from brinell.models.bundle import Score
from brinell.modes import ModeName
from brinell_cloud.training.settings import Split, TrainingSettings


class Document(TypeDecorator):
    """A JSON column that takes and gives values of ``schema``."""

    impl = JSON(none_as_null=True)
    cache_ok = True

    def __init__(self, schema: Any) -> None:
        super().__init__()
        self.schema, self._adapter = schema, TypeAdapter(schema)

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        return None if value is None else self._adapter.dump_python(value, mode="json")

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return None if value is None else self._adapter.validate_python(value, extra="ignore")


class JobRequest(BaseModel):
    """What is left out stays as in the model's active version."""

    model_config = ConfigDict(extra="forbid")

    model: Name = DEFAULT_MODEL
    method: Text | None = None
    window: int | None = None
    split: Split | None = None
    seed: int = 0
    options: dict[Text, bool | int | float | Text] | None = Field(None, max_length=20)
    points: list[Name] | None = Field(None, max_length=MAX_POINTS)
    """Train on the recordings of these points only."""

    def settings(self) -> TrainingSettings:
        return validated(TrainingSettings, **self.model_dump(exclude={"model", "points"}, exclude_none=True))


class JobProgress(BaseModel):
    stage: str | None = None
    done: int | None = None
    total: int | None = None
    fold: str | None = None
    curves: dict[str, list[float]] = {}
    """The best cost by iteration, for each search of that fold."""


class VersionSettings(TrainingSettings):
    points: list[str] | None = None


class HeldOutScores(BaseModel):
    count: int
    new: float
    active: float | None


class Comparison(BaseModel):
    """Of a new version with the one that was active."""

    active_version: int | None
    specimens: HeldOutScores | None
    recordings: HeldOutScores | None
    verdict: str = ""


class CardInBrief(BaseModel):
    """What people ask of a bundle's manifest."""

    method: str
    sample_rate: float
    channels: int
    window: int
    c_best: float | None
    sigma_best: float | None
    parameters: dict[str, float | str]
    feature_names: list[str]
    feature_mask: list[bool]
    labels: list[str]
    faults: dict[str, ModeName]
    score: Score
    seed: int


class Card(CardInBrief):
    curves: dict[str, list[float]]
