"""The force of a damaged bearing."""

from dataclasses import dataclass

import numpy as np

from brinell.machine.bearing import Bearing, Part
from brinell.simulator.run import Run

# A race locks onto a whole order from this share away.
_LOCKING_REACH = 0.03
# A wandering defect is on the ball's track for one in so many of its chances, and then strikes this much harder.
_ONE_IN, _HARDER = 12, 3.0


@dataclass(frozen=True)
class Defects:
    bearing: Bearing
    slip: float
    is_locked: bool = False
    is_irregular: bool = False

    def force(self, run: Run, part: Part) -> np.ndarray:
        """One impulse each time the defect is struck, harder inside the load zone."""
        chance, turns, order = run.chance, run.turns, self._order(part)
        is_wandering = self.is_irregular and part == "ball"
        count = int(order * (turns[-1] - turns[0])) + 2
        jitter = 0.2 if is_wandering else 0.001 if order == round(order) else 0.005
        struck = turns[0] + (chance.random() + np.cumsum(chance.normal(1, jitter, count))) / order
        struck = struck[(turns[0] <= struck) & (struck < turns[-1])]
        strength = chance.lognormal(0, 0.2, len(struck))
        if is_wandering:
            strength *= _HARDER * (chance.integers(_ONE_IN, size=len(struck)) == 0)
        elif part in ("inner_race", "ball"):
            angle = 2 * np.pi * struck * (1 if part == "inner_race" else self.bearing.ftf * (1 - self.slip))
            strength *= 0.3 + 1.2 * np.maximum(np.cos(angle), 0)
        elif part == "cage":
            strength *= 2.5
        return run.impulses(struck, strength)

    def _order(self, part: Part) -> float:
        order = self.bearing.order(part)
        if self.is_locked and part.endswith("race") and abs(round(order) / order - 1) < _LOCKING_REACH:
            return round(order)
        # A cage that lags makes balls pass the outer race less often and the inner race more often.
        return order + (self.slip * self.bearing.bpfo if part == "inner_race" else -self.slip * order)
