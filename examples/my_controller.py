"""A controller of your own: state feedback on the ball and the plate's tilt.

From this folder: ballplate benchmark --controllers pid,my_controller:MyController
"""

import numpy as np


class MyController:
    def __init__(self, rig, lanes):
        """Called afresh for each batch. A lane is one episode, so state has a row for each."""
        self.dt = rig.control.dt
        self.integral = np.zeros((lanes, 2))

    def step(self, tick):
        """Gives the tilt in radians, (lanes, 2). The plant limits it."""
        error = tick.reference.position[:, 0] - tick.position
        velocity_error = tick.reference.velocity[:, 0] - tick.velocity
        self.integral += 0.2 * self.dt * np.nan_to_num(error).clip(-0.02, 0.02)
        wanted = 0.6 * error + 0.5 * velocity_error + 0.17 * tick.reference.acceleration[:, 1]
        return 1.5 * (wanted + self.integral) - 0.5 * tick.tilt
