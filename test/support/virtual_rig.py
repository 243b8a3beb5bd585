"""The rig's plain classes against the twin, in one process and faster than real time."""

from types import SimpleNamespace

import numpy as np

from ballplate_control.arm.safety import Safety
from ballplate_control.controllers.factory import blueprint
from ballplate_control.controllers.switch import Switch
from ballplate_control.estimation.kalman import KalmanFilter
from ballplate_control.estimation.observer import Observer
from ballplate_control.estimation.pacing import Pacer
from ballplate_control.references.live import LiveReference
from ballplate_control.rig import Rig
from ballplate_control.tick import Tick
from ballplate_sim.domains import Domain, draw
from ballplate_sim.twin.simulation import Twin


def trajectory(names, positions, seconds=0.05, velocities=(), start=None):
    def point(values, time_s):
        ahead = SimpleNamespace(sec=0, nanosec=round(1e9 * time_s))
        return SimpleNamespace(positions=values, velocities=velocities, time_from_start=ahead)

    first = [] if start is None else [point(start, 0)]
    return SimpleNamespace(joint_names=list(names), points=[*first, point(positions, seconds)])


def as_message(names, leg):
    return trajectory(names, leg.end, leg.duration_s, start=leg.start)


class VirtualRig:
    """``rig`` is the user's file, and ``actual`` the hardware, if that differs."""

    def __init__(self, rig=None, actual=None, camera_hz=30, seed=0, **domain):
        self.rig = rig = rig or Rig()
        self.twin = Twin(actual or rig, draw(Domain(**domain), seed), camera_hz)
        self.safety, self.pacer = Safety(rig), Pacer(rig.control.dt)
        self.safety.driver.subscribed = True
        self.sent, self.epoch, self.look, self.switch = 0, None, None, None
        #: The controller's step at each of its updates, and each tick with its time and command.
        self.jumps, self.ticks, self.velocity = [], [], 0
        self.run(0.2)

    def enable(self):
        self.safety.enable(self.twin.time_s)

    def run(self, seconds):
        """The true error at each tick."""
        twin, driver, errors = self.twin, self.safety.driver, []
        while len(errors) < 30 * seconds:
            if twin.update() and self.pacer.offer(twin.time_s, twin.frame_s):
                self.frame = twin.scene(), twin.measure()
            now = twin.time_s
            self.jumps.append(twin.driver.jump_rad)
            if now >= self.pacer.deadline:
                if driver.program_running != twin.driver.pendant.program_running:
                    driver.note_program(twin.driver.pendant.program_running)
                driver.note_speed(now, twin.driver.speed_percent)
                names = self.rig.driver.joint_names()
                driver.note_joints(now, round(1e9 * now), names, twin.driver.joints.tolist())
                errors.append(self._tick(now, self.pacer.tick(now)))
        return np.array(errors)

    def _tick(self, now, beat):
        rig, safety, (scene, measured) = self.rig, self.safety, self.frame
        tilt = safety.measured_tilt()
        measured = self.look(*scene, tilt)[None] if self.look else measured
        measured = measured + (beat.extra_age_s * self.velocity if beat.has_image else np.nan)
        if safety.epoch != self.epoch:
            self.epoch, self.start = safety.epoch, now
            self.kalman, self.reference = KalmanFilter(rig.kalman, 1), LiveReference(rig)
            self.switch, self.observer = Switch(rig, 1, live=True), Observer(rig, 1)
            self.switch.select(blueprint("residual", rig))
            self.reference.change(rig.reference)
            self.reference.restart(measured[0])
        preview = self.reference.preview(now - self.start)
        position, velocity = self.kalman.step(measured, beat.elapsed_s)
        self.velocity = np.nan_to_num(velocity)
        tick = Tick(
            measured, position, velocity, tilt[None], preview, safety.commanded_tilt()[None]
        )
        safety.note_ball(now, measured[0])
        self.estimate = self.observer.step(tick)
        self.observer.record(command := self.switch.step(tick))
        self.switch.learn(tick, command)
        self.ticks.append((now, tick, command))
        safety.note_command(now, command[0], self.epoch, 0.0)
        if safety.step(now):
            self.sent += 1
            self.twin.receive(as_message(rig.driver.joint_names(), safety.leg(now)), now)
        then = self.reference.preview(max(self.twin.frame_s - self.start, 0)).position[:, 0]
        return np.linalg.norm(self.twin.world.ball - then)
