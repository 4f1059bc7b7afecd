"""WAV, read a stretch at a time. Full scale is 1, and the unit is unknown unless the sensor wrote its calibration."""

import re
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from brinell.files.contents import Column, Contents

_CHUNK = struct.Struct("<4sI")
_MAX_CHUNKS = 64
# A Digiducer's CAL1 chunk: model, serial number, then format 1, the serial number again, and for each of the two
# channels the counts that one m/s^2 gives on its 24-bit converter.
_DIGIDUCER = re.compile(rb"333D\w+ +\w+ +1\d{6}(\d{5})(\d{5})\d{6}\b")
_DIGIDUCER_FULL_SCALE = 2**23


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
    info, chunk = soundfile.info(path), _calibration_chunk(path)
    found = _DIGIDUCER.match(chunk or b"")
    sensitivities = [int(counts) for counts in found.groups()] if found else []
    is_calibrated = len(sensitivities) == info.channels and all(sensitivities)
    calibrations = [_DIGIDUCER_FULL_SCALE / counts for counts in sensitivities] if is_calibrated else None
    columns = [
        Column(str(n + 1), _Track(path, n, info.frames), calibration=calibrations[n] if calibrations else None)
        for n in range(info.channels)
    ]
    bits = re.fullmatch(r"PCM_\D?(\d+)", info.subtype)
    doubts = ["Its calibration is of a kind that is not read, or is for other channels."] if chunk else []
    return Contents(
        columns,
        info.samplerate,
        full_scale=2 ** (int(bits[1]) - 1) if bits else 1,
        remarks=[] if is_calibrated else doubts,
    )


def _calibration_chunk(path: Path) -> bytes | None:
    with path.open("rb") as file:
        file.seek(len(b"RIFF....WAVE"))
        for _ in range(_MAX_CHUNKS):
            if len(head := file.read(_CHUNK.size)) < _CHUNK.size:
                break
            name, size = _CHUNK.unpack(head)
            if name == b"CAL1":
                return file.read(min(size, 256))
            file.seek(size + size % 2, 1)
    return None
