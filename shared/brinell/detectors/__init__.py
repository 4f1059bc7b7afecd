"""The detectors that every diagnosis runs. `docs/architecture.md` says how to add one."""

from brinell.detectors.bearing.detect import BEARING
from brinell.detectors.belt import BELT
from brinell.detectors.detector import Detector
from brinell.detectors.gear.detect import GEAR
from brinell.detectors.lubrication import LUBRICATION
from brinell.detectors.motor import MOTOR
from brinell.detectors.rotor.detect import ROTOR
from brinell.detectors.vanes import VANES

DETECTORS: list[Detector] = [BEARING, LUBRICATION, ROTOR, GEAR, BELT, MOTOR, VANES]
