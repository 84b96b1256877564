"""A stepper's shaft: ramps toward a queue of targets. Everything is in full steps."""

import math
from collections import deque
from dataclasses import dataclass, field
from itertools import pairwise


@dataclass
class Motor:
    position: float = 0.0
    speed: float = 0.0
    targets: deque[float] = field(default_factory=deque)

    @property
    def moving(self) -> bool:
        return bool(self.targets or self.speed)

    @property
    def outstanding(self) -> float:
        """How far it would go if nothing more were said."""
        return sum(abs(end - start) for start, end in pairwise((self.position, *self.targets)))

    def halt(self) -> None:
        self.targets.clear()
        self.speed = 0.0

    def step(self, seconds: float, cruise: float, acceleration: float, deceleration: float) -> None:
        """With no target it brakes."""
        gap = self.targets[0] - self.position if self.targets else 0.0
        # The fastest that can still brake in the gap that this step will leave.
        braking_gap = max(abs(gap) - abs(self.speed) * seconds, 0.0)
        arriving = max(math.sqrt(2 * deceleration * braking_gap), deceleration * seconds) if gap else 0.0
        wanted = math.copysign(min(cruise, arriving), gap)
        slowing = abs(wanted) < abs(self.speed) or wanted * self.speed < 0
        change = (deceleration if slowing else acceleration) * seconds
        self.speed += min(max(wanted - self.speed, -change), change)

        travel = self.speed * seconds
        reaches = self.targets and travel * gap >= gap * gap
        if reaches and abs(self.speed) <= 3 * deceleration * seconds:
            self.position, self.speed = self.targets.popleft(), 0.0
        else:
            self.position += travel
