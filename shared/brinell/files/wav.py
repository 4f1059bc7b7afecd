"""WAV, read a stretch at a time. Full scale is 1, and the unit is unknown."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from brinell.files.contents import Column, Contents


@dataclass(frozen=True)
class _Track:
    path: Path
    number: int
    frames: int

    def __len__(self) -> int:
        return self.frames

    def __getitem__(self, part: slice) -> np.ndarray:
        return soundfile.read(self.path, start=part.start or 0, stop=part.stop, always_2d=True)[0][:, self.number]


def read_wav(path: Path) -> Contents:
    info = soundfile.info(path)
    return Contents([Column(str(n + 1), _Track(path, n, info.frames)) for n in range(info.channels)], info.samplerate)
