"""A varying speed in a form that is small enough to travel and to be stored with a waveform."""

from dataclasses import replace

import numpy as np

from brinell.recording import Recording

MAX_PROFILE_VALUES = 8192
# About one for each turn of a fast shaft, which is all that a tachometer gives.
_VALUES_A_SECOND = 50


def speed_profile(recording: Recording) -> list[float] | None:
    """In rpm, at even steps from the first sample to the last. None if the speed does not vary."""
    speed = recording.speed
    if speed is None or not len(speed) or speed.min() == speed.max():
        return None
    count = min(2 + int(recording.seconds * _VALUES_A_SECOND), MAX_PROFILE_VALUES)
    return np.interp(np.linspace(0, len(speed) - 1, count), np.arange(len(speed)), speed).round(3).tolist()


def with_profile(recording: Recording, profile: list[float] | None) -> Recording:
    if not profile:
        return recording
    places = np.linspace(0, len(recording) - 1, len(profile))
    return replace(recording, speed=np.interp(np.arange(len(recording)), places, profile))
