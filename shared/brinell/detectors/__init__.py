"""The detectors that every diagnosis runs. `docs/architecture.md` says how to add one."""

from brinell.detectors.bearing.detect import BEARING
from brinell.detectors.detector import Detector

DETECTORS: list[Detector] = [BEARING]
