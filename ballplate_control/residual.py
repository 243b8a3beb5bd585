"""The bounded correction that a policy adds to the PID."""

import numpy as np

from ballplate_control.arrays import Array, limit_norm
from ballplate_control.errors import UserError
from ballplate_control.observation import observe
from ballplate_control.observer import Observer
from ballplate_control.pid import Pid
from ballplate_control.policy import Policy
from ballplate_control.rig import Rig
from ballplate_control.tick import Tick


def trained_for(rig: Rig) -> dict[str, float]:
    """The settings that a policy depends on."""
    prefixes = ("control.rate_hz", "control.tilt_limit_rad", "residual.bound", "pid.")
    return {name: value for name, value, _ in rig.leaves() if name.startswith(prefixes)}


def mismatch(policy: Policy, rig: Rig) -> str:
    """How ``rig`` differs from what the policy was trained for; empty if it does not."""
    trained = policy.info.trained_for
    return "; ".join(
        f"the policy was trained for {name} = {trained.get(name)}, not {value}"
        for name, value in trained_for(rig).items()
        if trained.get(name) != value
    )


def require_match(policy: Policy, rig: Rig) -> None:
    """Refuse a policy that was trained for another rate, bound or PID."""
    if difference := mismatch(policy, rig):
        raise UserError(f"{difference}. Train one for these settings with 'ballplate train'")


class Residual:
    """Call :meth:`observe`, then :meth:`command` with the policy's action, once a tick."""

    def __init__(self, rig: Rig, lanes: int) -> None:
        self.observer = Observer(rig.control, rig.ball.radius_m, lanes)
        self._edge, self._limit = rig.plate.size_m / 2, rig.control.tilt_limit_rad
        self._bound = rig.residual.bound * self._limit

    def observe(self, tick: Tick, pid: Array, integral: Array) -> Array:
        """The policy's input, given the PID's unlimited output and its integral term."""
        belief = self.observer.step(tick)
        last_command = self.observer.actuator.commands[..., 0]
        return observe(tick, belief, pid, integral, last_command, self._edge)

    def command(self, tick: Tick, pid: Array, action: Array, scale: float = 1.0) -> Array:
        """The limited sum. With the ball lost, or an action that is not finite, it is the PID's."""
        usable = np.isfinite(action + tick.position)
        correction = np.where(usable, (scale * self._bound) * action.clip(-1.0, 1.0), 0.0)
        command = limit_norm(pid + correction, self._limit)
        self.observer.record(command)
        return command


class ResidualPid:
    """The PID and its residual as one controller."""

    def __init__(self, rig: Rig, lanes: int, policy: Policy) -> None:
        require_match(policy, rig)
        self._pid = Pid(rig.pid, rig.control.dt, lanes)
        self._residual, self._policy = Residual(rig, lanes), policy
        self._scale = rig.residual.scale

    def step(self, tick: Tick) -> Array:
        """The tilt command, in radians."""
        pid = self._pid.step(tick)
        action = self._policy(self._residual.observe(tick, pid, self._pid.integral))
        return self._residual.command(tick, pid, action, self._scale)
