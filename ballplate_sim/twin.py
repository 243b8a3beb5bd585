"""The rig's twin: the simulated arm and ball behind the driver's model."""

from collections import deque
from typing import Any

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.rig import Rig
from ballplate_sim.domains import Draw
from ballplate_sim.driver import PERIOD_S, Driver
from ballplate_sim.world import QPOS, World

SUBSTEPS = 4
#: After this long without a trajectory, a hand holds the ball at its start until the next comes.
HAND_AFTER_S = 1.5


class Twin:
    """Of a domain it uses all but ``lag_s``, which the driver's model gives, and the pushes."""

    def __init__(self, rig: Rig, draw: Draw, camera_hz: float) -> None:
        # The world advances one camera frame at a time.
        control = rig.control.model_copy(update={"rate_hz": camera_hz})
        self.world = World(rig.model_copy(update={"control": control}), 1, SUBSTEPS)
        self.world.reset(0, draw)
        self.driver = Driver(rig.driver.joint_names(), self.world.kinematics.home)
        self._draw, self._substep_s = draw, control.dt / SUBSTEPS
        self._random = np.random.default_rng(draw.seed)
        self._underway: deque[tuple[float, Any]] = deque(maxlen=1000)
        self._targets: list[Array] = []
        self.time_s, self._physics_s, self._commanded_s = 0.0, 0.0, -np.inf
        #: Why the last trajectory was rejected; empty if it was not.
        self.rejection = ""

    def receive(self, trajectory: Any) -> None:
        """A ``JointTrajectory``. It reaches the controller after the domain's delay."""
        self._underway.append((self.time_s + self._draw.values["delay_s"], trajectory))
        self._commanded_s = self.time_s

    def update(self) -> bool:
        """Advance by the driver's period. True if that completes a camera frame."""
        while self._underway and self._underway[0][0] <= self.time_s:
            self.rejection = self.driver.receive(self._underway.popleft()[1])
        before = self.driver.joints
        self.driver.update()
        self.time_s += PERIOD_S
        early = self.time_s - (self._physics_s + self._substep_s)
        if early >= 0:
            self._physics_s += self._substep_s
            self._targets.append(
                self.driver.joints + (before - self.driver.joints) * early / PERIOD_S
            )
        if len(self._targets) < SUBSTEPS:
            return False
        self.world.step(np.array([self._targets]))
        self._targets = []
        if self.time_s - self._commanded_s > HAND_AFTER_S:
            self.world.place_ball(0, self._draw.start_m, self.driver.joints)
        return True

    def scene(self) -> tuple[Array, Array]:
        """What the camera draws: ``qpos``, and the noise that displaces the ball."""
        values = self._draw.values
        lost = self._random.random() < values["frame_loss"]
        shift = np.full(2, np.nan) if lost else values["noise_m"] * self._random.standard_normal(2)
        qpos = self.world.state[0, QPOS].copy()
        if np.isnan(self.world.ball).any():
            qpos[:6], qpos[6:9] = self.driver.joints, (0, 0, -50)  # dropped: out of sight
        return qpos, shift
