"""The simulated arm and ball behind the driver's model."""

from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.rig import Rig
from ballplate_sim.domains import Draw, direction
from ballplate_sim.sensor import Sensor
from ballplate_sim.twin.driver_model import PERIOD_S, Driver
from ballplate_sim.world import World

#: After this long without a trajectory, a hand holds the ball at its start until the next comes.
HAND_AFTER_S = 1.5
#: By this much the setpoint trails a stream of commands, on average, at the default settings. It is
#: part of a domain's delay.
STREAMING_S = 1 / 30
#: The speed that a push by hand adds.
PUSH_M_S = 0.15


class Twin:
    """Every key of a domain acts on it."""

    def __init__(self, rig: Rig, draw: Draw, camera_hz: float) -> None:
        # The world advances one camera frame at a time.
        control = rig.control.model_copy(update={"rate_hz": camera_hz})
        self.world = World(rig.model_copy(update={"control": control}), 1)
        self.world.reset(0, draw)
        self._sensor = Sensor(self.world, block=1024)
        self._sensor.reset(0, draw)
        self.driver = Driver(rig.driver.joint_names(), self.world.kinematics.home, draw.values)
        self._draw, self._substep_s = draw, control.dt / self.world.substeps
        self._pushes = draw.stream("pushes by hand")
        self._underway: deque[tuple[float, Any]] = deque(maxlen=1000)
        self._targets: list[Array] = []
        self.time_s, self._physics_s, self._commanded_s = 0.0, 0.0, -np.inf
        #: When the last frame was completed.
        self.frame_s = 0.0
        #: Why the last trajectory was rejected; empty if it was not.
        self.rejection = ""

    def change(self, values: Mapping[str, float]) -> None:
        """Give domain keys other values, while it runs."""
        if (values := {**self._draw.values, **values}) != self._draw.values:
            self._draw = draw = replace(self._draw, values=values)
            self.world.set_physics(0, draw)
            self._sensor.set_flaws(0, draw)
            self.driver.servo.set_response(0, values)

    def push(self) -> None:
        """Give the ball a push, each time in another direction."""
        self.world.push(0, PUSH_M_S * direction(self._pushes.random()))

    def new_ball(self) -> None:
        """Put the ball at rest at its start."""
        self.world.place_ball(0, self._draw.start_m, self.driver.joints)

    def receive(self, trajectory: Any, at_s: float) -> None:
        """A ``JointTrajectory``, which came at this time of the simulation's."""
        delay_s = max(self._draw.values["delay_s"] - STREAMING_S, 0.0)
        self._underway.append((at_s + delay_s, trajectory))
        self._commanded_s = self.time_s

    def update(self) -> bool:
        """Advance by the driver's period. True if that completes a camera frame."""
        while self._underway and self._underway[0][0] < self.time_s + PERIOD_S / 2:
            self.rejection = self.driver.receive(self._underway.popleft()[1])
        before = self.driver.joints
        self.driver.update()
        self.time_s += PERIOD_S
        while (
            len(self._targets) < self.world.substeps
            and (early := self.time_s - (self._physics_s + self._substep_s)) >= 0
        ):
            self._physics_s += self._substep_s
            self._targets.append(
                self.driver.joints + (before - self.driver.joints) * early / PERIOD_S
            )
        if len(self._targets) < self.world.substeps:
            return False
        self.world.step(np.array([self._targets]))
        self._targets, self.frame_s = [], self._physics_s
        if self.time_s - self._commanded_s > HAND_AFTER_S:
            self.new_ball()
        self._sensor.advance()
        return True

    def measure(self) -> Array:
        """The ball's measured position ``(1, 2)``."""
        return self._sensor.measure()

    def scene(self) -> tuple[Array, Array]:
        """What the camera draws: ``qpos``, and the noise that displaces the ball."""
        if np.isnan(self.world.ball).any():  # dropped: out of sight, while the arm moves on
            return np.array([*self.driver.joints, 0, 0, -50, 1, 0, 0, 0]), np.zeros(2)
        return self._sensor.scene()
