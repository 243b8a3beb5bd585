"""Batched MuJoCo physics: joint targets in, the plate's tilt and the ball's position out."""

import copy
import math
import os
import sys

import mujoco
import numpy as np
from mujoco.rollout import Rollout

from ballplate_control.arm.kinematics import Kinematics
from ballplate_control.arrays import Array, cross, dot, limit_norm
from ballplate_control.geometry import GRAVITY, tilt_from_rotation
from ballplate_control.rig import Rig
from ballplate_sim.domains import LIMITS, Draw, direction, push_ticks
from ballplate_sim.flaws import Flaws
from ballplate_sim.scene import build_scene, substeps_for

# Columns of MuJoCo's full physics state: time, qpos, qvel.
QPOS, JOINTS, BALL = slice(1, 14), slice(1, 7), slice(7, 10)
BALL_QUAT_W, BALL_QUAT_XYZ = slice(10, 11), slice(11, 14)
BALL_VELOCITY, BALL_SPIN = slice(20, 23), slice(23, 26)

_INPUTS = mujoco.mjtState.mjSTATE_CTRL.value | mujoco.mjtState.mjSTATE_XFRC_APPLIED.value
#: With fewer lanes a thread, waking the pool costs more than it saves.
MIN_LANES_PER_THREAD = 8


def available_cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Pool(Rollout):
    """A copy gets threads of its own."""

    def __init__(self, threads: int) -> None:
        super().__init__(nthread=threads if threads > 1 else 0)
        self._threads = threads

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return _Pool, (self._threads,)


class World:
    """One arm, plate and ball a lane. :meth:`reset` each lane before its first step."""

    def __init__(
        self,
        rig: Rig,
        lanes: int,
        substeps: int = 4,
        threads: int = 0,
        gravity_scale: float = LIMITS["gravity_scale"][1],
    ) -> None:
        """``substeps`` is the fewest a tick, and ``gravity_scale`` the most of any lane."""
        self.substeps = substeps = substeps_for(rig, substeps, gravity_scale)
        spec = build_scene(rig, substeps)
        spec.compiler.discardvisual = True
        model = spec.compile()
        self.kinematics = Kinematics(rig.arm, rig.plate)
        self.models = [copy.copy(model) for _ in range(lanes)]
        threads = max(1, min(threads or available_cores(), lanes // MIN_LANES_PER_THREAD))
        self._pool = _Pool(threads)
        self._data = [mujoco.MjData(model) for _ in range(threads)]
        self._radius, self._edge = rig.ball.radius_m, rig.plate.size_m / 2
        self.dt = rig.control.dt
        self.state = np.zeros((lanes, 1 + model.nq + model.nv))
        # Per substep: six joint targets, then a wrench on each body. The ball's is last.
        self._inputs = np.zeros((lanes, substeps, model.nu + 6 * model.nbody))
        self._gravity, self._normal, self._plate_spin = np.zeros((3, lanes, 3))
        self._mass, self._inertia, self._rolling = np.zeros((3, lanes, 1))
        self._pushes, self._is_pushed = push_ticks(sys.maxsize, rig.control.rate_hz), False
        self.flaws = Flaws(lanes, self._edge)
        #: Each lane's episode, and the ticks since its ball was put down.
        self.draws: dict[int, Draw] = {}
        self.tick = np.zeros(lanes, np.intp)
        #: The plate's tilt, from the joints.
        self.tilt = np.zeros((lanes, 2))
        #: The ball's centre in the plate frame; NaN once it has passed the edge.
        self.ball = np.zeros((lanes, 2))

    def reset(self, lane: int, draw: Draw) -> None:
        """Give a lane an episode's physics, with the arm at home and the ball at rest."""
        self.set_physics(lane, draw)
        self.state[lane], self.tick[lane] = 0.0, 0
        self.state[lane, QPOS] = [*self.kinematics.home, *draw.start_m, self._radius, 1, 0, 0, 0]
        self._normal[lane], self._plate_spin[lane] = (0, 0, 1), 0.0
        self.tilt[lane], self.ball[lane] = 0.0, draw.start_m

    def set_physics(self, lane: int, draw: Draw) -> None:
        """Change a lane's physics, and nothing of its state."""
        values, model = draw.values, self.models[lane]
        self.draws[lane] = draw
        self._is_pushed |= values["push_m_s"] > 0
        self.flaws.reset(lane, draw)
        bias, mass = values["tilt_bias_rad"], values["ball_mass_kg"]
        down = np.array([*(math.sin(bias) * draw.bias_direction), -math.cos(bias)])
        model.opt.gravity = self._gravity[lane] = GRAVITY * values["gravity_scale"] * down
        model.pair_friction[0, :2] = values["friction"]
        model.body_mass[-1] = self._mass[lane] = mass
        model.body_inertia[-1] = values["ball_inertia"] * mass * self._radius**2
        mujoco.mj_setConst(model, self._data[0])
        self._inertia[lane] = values["ball_inertia"]
        self._rolling[lane] = values["rolling_resistance"]

    def place_ball(self, lane: int, position: Array, joints: Array) -> None:
        """Put the ball at rest on the plate, with the arm at ``joints``."""
        pose = self.kinematics.plate_pose(joints[None])[0]
        centre = pose[:3] @ (*position, self._radius, 1)
        self.state[lane] = 0.0
        self.state[lane, QPOS] = [*joints, *centre, 1, 0, 0, 0]
        self.ball[lane], self.tick[lane] = position, 0

    def push(self, lane: int, velocity: Array) -> None:
        """Add a velocity along the plate (m/s), with the spin that keeps the ball rolling."""
        state, normal = self.state[lane], self._normal[lane]
        spin = cross(normal, np.append(velocity, 0.0)) / self._radius
        state[BALL_VELOCITY] += self._radius * cross(spin, normal)
        state[BALL_SPIN] += _rotate(state[BALL_QUAT_W], -state[BALL_QUAT_XYZ], spin)

    def step(self, joint_targets: Array) -> None:
        """Advance one tick through targets ``(lanes, substeps, 6)``. Dropped lanes rest."""
        if self._is_pushed:
            self._give_pushes()
        self.tick += 1
        self._inputs[..., :6] = joint_targets
        self._inputs[..., -6:] = self._wrench()[:, None]
        self._integrate(np.flatnonzero(np.isfinite(self.ball[:, 0])))
        pose = self.kinematics.plate_pose(self.state[:, JOINTS])
        tilt = tilt_from_rotation(pose[:, :3, :3])
        self._plate_spin[:, :2] = (tilt - self.tilt)[:, ::-1] * (-1 / self.dt, 1 / self.dt)
        self.tilt, self._normal = tilt, pose[:, :3, 2].copy()
        ball = ((self.state[:, BALL] - pose[:, :3, 3])[:, None] @ pose[:, :3, :2])[:, 0]
        self.ball = np.where((np.abs(ball) <= self._edge).all(axis=1, keepdims=True), ball, np.nan)

    def _give_pushes(self) -> None:
        since = self.tick - self._pushes.start
        for lane in np.flatnonzero((since >= 0) & (since % self._pushes.step == 0)).tolist():
            draw = self.draws[lane]
            if speed := draw.values["push_m_s"]:
                turns = draw.stream("push", int(self.tick[lane])).random()
                self.push(lane, speed * direction(turns))

    def _integrate(self, lanes: np.ndarray) -> None:
        if not len(lanes):
            return
        everyone = len(lanes) == len(self.models)
        substeps = self._inputs.shape[1]
        states = np.empty((len(lanes), substeps, self.state.shape[1]))
        self._pool.rollout(
            self.models if everyone else [self.models[lane] for lane in lanes],
            self._data,
            self.state[lanes],
            self._inputs if everyone else self._inputs[lanes],
            control_spec=_INPUTS,
            skip_checks=True,
            nstep=substeps,
            state=states,
            chunk_size=max(MIN_LANES_PER_THREAD // 2, len(lanes) // (8 * len(self._data))),
        )
        self.state[lanes] = states[:, -1]

    def _wrench(self) -> Array:
        """The force and the torque on each ball, ``(lanes, 6)``, which are held for a tick."""
        state, normal, radius = self.state, self._normal, self._radius
        spin = _rotate(state[:, BALL_QUAT_W], state[:, BALL_QUAT_XYZ], state[:, BALL_SPIN])
        rolling = spin - self._plate_spin
        rolling -= normal * dot(rolling, normal)
        pressing, wrench = np.abs(dot(self._gravity, normal)), np.zeros((len(state), 6))
        # Rolling resistance is the torque that would stop the ball within a tick, up to its limit.
        # MuJoCo's own rolling friction gives too little, and a sign torque lets a ball creep.
        # stop = -m r [r (1 + inertia) w / dt + n x g], limited to c r m |g . n|
        stop = rolling * (radius / self.dt * (1 + self._inertia)) + cross(normal, self._gravity)
        if self.flaws.present:
            pull, moment = self._flaws_at_mid_tick(spin, pressing)
            stop += cross(normal, pull) + moment / radius
            wrench[:, :3], wrench[:, 3:] = self._mass * pull, self._mass * moment
        wrench[:, 3:] -= radius * self._mass * limit_norm(stop, self._rolling * pressing)
        return wrench

    def _flaws_at_mid_tick(self, spin: Array, pressing: Array) -> tuple[Array, Array]:
        """Per unit of mass: the pull of the slope, and the moment of the ball's weight."""
        state, half = self.state, self.dt / 2
        position = np.nan_to_num(self.ball) + half * state[:, BALL_VELOCITY][:, :2]
        pull = np.zeros((len(state), 3))
        pull[:, :2] = pressing * self.flaws.downhill(position)
        pull -= self._normal * dot(pull, self._normal)
        lever = _rotate(state[:, BALL_QUAT_W], state[:, BALL_QUAT_XYZ], self.flaws.imbalance)
        angle = half * np.sqrt(dot(spin, spin)) + 1e-300
        lever = _rotate(np.cos(angle / 2), spin * (half * np.sin(angle / 2) / angle), lever)
        return pull, cross(lever, self._gravity)


def _rotate(w: Array, xyz: Array, vector: Array) -> Array:
    """Turn a vector by the quaternion (w, xyz)."""
    return vector + 2 * cross(xyz, cross(xyz, vector) + w * vector)
