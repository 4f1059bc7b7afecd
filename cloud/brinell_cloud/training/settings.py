"""What a user can choose about a training run."""

from collections.abc import Callable
from itertools import count
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from brinell.methods.extractor import MAX_WINDOW, MIN_WINDOW
from brinell.recording import DEFAULT_WINDOW, MAX_SAMPLE_RATE, MIN_SAMPLE_RATE

Split = Literal["paper", "time", "condition", "specimen"]
DEFAULT_METHOD = "fusion"

# Called with a stage, the steps done and due in it, and the best cost so far if the stage is a search.
Progress = Callable[[str, int, int, float | None], None]


def silent(stage: str, done: int, total: int, best: float | None) -> None:
    """Progress that nobody watches."""


def reporter(progress: Progress, stage: str, iterations: int) -> Callable[[float], None]:
    """Passes a search's best cost on after each iteration."""
    steps = count(1)
    return lambda best: progress(stage, next(steps), iterations, best)


class TrainingSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    method: str = DEFAULT_METHOD
    window: int = Field(DEFAULT_WINDOW, ge=MIN_WINDOW, le=MAX_WINDOW)
    sample_rate: float | None = Field(None, ge=MIN_SAMPLE_RATE, le=MAX_SAMPLE_RATE)
    """The model's. By default that of the kind of sensor that suits the most recordings."""
    windows_per_file: int | None = Field(None, ge=1, le=10_000)
    """By default windows overlap by three quarters, up to `examples.MAX_WINDOWS` a recording."""
    split: Split | None = None
    """By default the strictest that leaves every label in every training fold."""
    seed: int = Field(0, ge=0, lt=2**31)
    options: dict[str, Any] = {}
    """The method's own."""
