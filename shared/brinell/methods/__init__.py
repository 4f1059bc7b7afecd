"""Feature extractors, one for each method. Training and inference use the same ones."""

from typing import Annotated

from pydantic import Field

from brinell.methods.fmd_dbn import FmdDbn
from brinell.methods.fusion import Fusion
from brinell.methods.mvmd_svm import MvmdSvm

EXTRACTORS = (MvmdSvm, Fusion, FmdDbn)
AnyExtractor = Annotated[MvmdSvm | Fusion | FmdDbn, Field(discriminator="method")]
