"""Users' controllers that misbehave."""

import numpy as np


class Level:
    def __init__(self, rig, lanes):
        assert not hasattr(rig, "domains")
        self.lanes, self.ticks = lanes, 0

    def step(self, tick):
        tick.reference.position[:] = 0  # must not reach the score
        self.ticks += 1
        return self.fail() if self.ticks > 5 else np.zeros((self.lanes, 2))

    def fail(self):
        return np.zeros((self.lanes, 2))


class Raises(Level):
    def fail(self):
        return 1 / 0


class Nan(Level):
    def fail(self):
        return np.full((self.lanes, 2), np.nan)


class Flat(Level):
    def fail(self):
        return [0.0, 0.0, 0.0]


class Tunable(Raises):
    def __init__(self, rig, lanes, gain=1.0):
        super().__init__(rig, lanes)
