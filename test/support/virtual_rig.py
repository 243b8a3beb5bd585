"""The rig's plain classes against the twin, in one process and faster than real time."""

from types import SimpleNamespace

import numpy as np

from ballplate_control.arm.safety import Safety
from ballplate_control.controllers.factory import make_controller
from ballplate_control.estimation.kalman import KalmanFilter
from ballplate_control.estimation.observer import Observer
from ballplate_control.references.live import LiveReference
from ballplate_control.rig import Rig
from ballplate_control.tick import Tick
from ballplate_sim.domains import Domain, draw
from ballplate_sim.twin.simulation import Twin


def trajectory(names, positions, seconds=0.05, velocities=()):
    ahead = SimpleNamespace(sec=0, nanosec=round(1e9 * seconds))
    point = SimpleNamespace(positions=positions, velocities=velocities, time_from_start=ahead)
    return SimpleNamespace(joint_names=list(names), points=[point])


class VirtualRig:
    """``rig`` is the user's file, and ``actual`` the hardware, if that differs."""

    def __init__(self, rig=None, actual=None, **domain):
        self.rig = rig = rig or Rig()
        self.twin, self.safety = Twin(actual or rig, draw(Domain(**domain), 0), 30), Safety(rig)
        self.sent, self.epoch, self.look = 0, None, None
        self.run(0.1)

    def enable(self):
        self.safety.enable(self.twin.time_s)

    def run(self, seconds):
        """The true error at each tick."""
        twin, driver, errors = self.twin, self.safety.driver, []
        while len(errors) < 30 * seconds:
            if twin.update():
                if driver.program_running != twin.driver.pendant.program_running:
                    driver.note_program(twin.driver.pendant.program_running)
                driver.speed_percent = twin.driver.speed_percent
                driver.note_joints(twin.time_s, self.rig.driver.joint_names(), twin.driver.joints)
                errors.append(self._tick(twin.time_s))
        return np.array(errors)

    def _tick(self, now):
        rig, safety, (qpos, shift) = self.rig, self.safety, self.twin.scene()
        tilt = safety.measured_tilt()
        measured = self.look(qpos, shift, tilt)[None] if self.look else self.twin.measure()
        if safety.epoch != self.epoch:
            self.epoch, self.start = safety.epoch, now
            self.kalman, self.reference = KalmanFilter(rig.kalman, 1), LiveReference(rig.plate)
            self.controller = make_controller("residual", rig, 1)
            self.observer = Observer(rig, 1)
            self.reference.change(rig.reference)
            self.reference.restart(measured[0])
        preview = self.reference.preview(now - self.start)
        tick = Tick(
            measured,
            *self.kalman.step(measured, 1 / 30),
            tilt[None],
            preview,
            safety.commanded_tilt()[None],
        )
        safety.note_ball(now, measured)
        self.estimate = self.observer.step(tick)
        self.observer.record(command := self.controller.step(tick))
        safety.note_command(now, command[0], self.epoch, 0.0)
        if (joints := safety.step(now)) is not None:
            self.sent += 1
            self.twin.receive(trajectory(rig.driver.joint_names(), joints))
        return np.linalg.norm(self.twin.world.ball - preview.position[:, 0])
