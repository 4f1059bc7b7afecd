"""The typed values that rows hold as JSON."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter
from sqlalchemy import JSON, Dialect, TypeDecorator
from sqlalchemy.dialects.postgresql import JSONB

from brinell.dsp.checks import MAX_CHANNELS
from brinell.errors import validated
from brinell.fields import Id, Name, Text, ZoneName
from brinell.messages.desired import DEFAULT_MODEL
from brinell.messages.uplink import MAX_POINTS
from brinell.methods.extractor import MAX_WINDOW, MIN_WINDOW
from brinell.models.bundle import Score
from brinell.modes import LabelFault, ModeName
from brinell.recording import MAX_SAMPLE_RATE, MIN_SAMPLE_RATE
from brinell_cloud.training.kinds import Kind
from brinell_cloud.training.settings import Split, TrainingSettings
from brinell_cloud.training.verdicts import Tally

MAX_LABELLED_AT_ONCE = 1000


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


class SearchableDocument(Document):
    """One that queries reach into."""

    impl = JSON(none_as_null=True).with_variant(JSONB(none_as_null=True), "postgresql")
    cache_ok = True


class Scope(BaseModel):
    """What decides which recordings are usable. What is left out stays as in the model's active version."""

    model_config = ConfigDict(allow_inf_nan=False)

    model: Name = DEFAULT_MODEL
    window: int | None = Field(None, ge=MIN_WINDOW, le=MAX_WINDOW)
    points: list[Name] | None = Field(None, max_length=MAX_POINTS)
    """Train on the recordings of these points only. An empty list means all."""
    channels: int | None = Field(None, ge=1, le=MAX_CHANNELS)
    sample_rate: float | None = Field(None, ge=MIN_SAMPLE_RATE, le=MAX_SAMPLE_RATE)
    """With `channels`, the kind of sensor. A first version takes the one that suits the most recordings."""


class JobRequest(Scope):
    """What is left out stays as in the model's active version."""

    model_config = ConfigDict(extra="forbid")

    method: Text | None = None
    split: Split | None = None
    seed: int = 0
    options: dict[Text, bool | int | float | Text] | None = Field(None, max_length=20)
    wait: bool | None = None
    """Leave the new version inactive, however good it is."""

    def settings(self) -> TrainingSettings:
        own = self.model_dump(include=set(TrainingSettings.model_fields), exclude_none=True)
        return validated(TrainingSettings, **own)


class LabelChanges(BaseModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    recordings: list[Id] = Field(min_length=1, max_length=MAX_LABELLED_AT_ONCE)
    label: Text | None = None
    """Null takes the label off."""
    fault: LabelFault | None = None
    specimen: Text | None = None
    was: dict[Id, Text | None] = Field({}, max_length=MAX_LABELLED_AT_ONCE)
    """The labels as the caller last saw them. If one has changed since, nothing is saved."""


class Schedule(BaseModel):
    """When the weekly report is sent."""

    model_config = ConfigDict(extra="forbid")

    enabled: bool = True
    weekday: int = Field(0, ge=0, le=6)
    """0 is Monday."""
    hour: int = Field(7, ge=0, le=23)
    zone: ZoneName = "UTC"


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


class HeldOutVerdicts(BaseModel):
    """Of the held-out recordings whose fault is known."""

    count: int
    healthy: int
    no_model: Tally
    active: Tally | None
    new: Tally
    better: int
    worse: int
    """How many verdicts the new version improves, and how many it spoils."""


class Comparison(BaseModel):
    """Of a new version with the one that was active."""

    active_version: int | None
    specimens: HeldOutScores | None
    recordings: HeldOutScores | None
    """These two are the shares of right windows."""
    verdicts: HeldOutVerdicts | None = None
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

    @property
    def kind(self) -> Kind:
        return Kind(self.channels, self.sample_rate)


class Card(CardInBrief):
    curves: dict[str, list[float]]
