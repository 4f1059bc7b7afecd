"""What all sections of `edge.toml` share."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo

# Relative to the file that names it, wherever the agent is started from.
Location = Annotated[Path, AfterValidator(lambda path, info: _beside(info, path))]


def _beside(info: ValidationInfo, path: Path) -> Path:
    return (info.context or Path()) / path.expanduser()


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True)
