"""Agents from elsewhere: a function from observation to action, as a controller.

The Gymnasium environments are built on the same :class:`AgentInterface`, so an agent is fed here
exactly what it was fed there.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.base_rig import BaseRig
from ballplate_control.controllers.factory import blueprint
from ballplate_control.controllers.features import FEATURES, PolicyInput
from ballplate_control.controllers.pid import Pid, PidSettings
from ballplate_control.controllers.residual import Residual, ResidualSettings
from ballplate_control.errors import UserError, unknown
from ballplate_control.tick import Tick

RESIDUAL, TILT = ENVIRONMENTS = ("Residual-v0", "Tilt-v0")
#: The named observations. Users' agents depend on them, so neither ever changes.
INPUTS = {
    "observer": (
        *("error", "velocity_error", "next_error", "next_velocity_error", "next_error_squashed"),
        *("next_velocity_error_squashed", "next_error_per_gain", "next_velocity_error_per_gain"),
        *("next_tilt_error", "tilt", "needed_tilt", "needed_tilt_minus_pid"),
        *("last_command_minus_pid", "pid_integral", "next_position", "overrun"),
        *("reference_velocity", "reference_bend_0.35s", "reference_bend_0.7s", "reference_bend_1s"),
        *("gain", "gain_sigma", "drag", "delay_s", "lag_s", "noise_m", "age_s"),
    ),
    "raw": (
        *("kalman_error", "kalman_velocity_error", "kalman_position", "tilt"),
        *("last_command_minus_pid", "pid", "pid_integral", "reference_velocity"),
        *("reference_bend_0.35s", "reference_bend_0.7s", "reference_bend_1s"),
    ),
}
#: Without a base controller these are always zero, and the named observations leave them out.
_OF_THE_BASE = ("pid", "pid_integral")


@dataclass(frozen=True)
class AgentInterface:
    """What an agent sees, and what its action does."""

    features: tuple[str, ...]
    #: The controller that the action corrects; empty if the action is the whole tilt.
    base: str

    @staticmethod
    def of(env: str, inputs: str | Sequence[str], base: str | None) -> "AgentInterface":
        """From an environment's id and options."""
        if (kind := env.rpartition("/")[2]) not in ENVIRONMENTS:
            raise unknown("environment", env, ENVIRONMENTS)
        if kind == TILT and base:
            raise UserError(f"{TILT} has no base controller; use {RESIDUAL}")
        if isinstance(inputs, str):
            if inputs not in INPUTS:
                raise unknown("inputs", inputs, [*INPUTS, "a list of features"])
            inputs = [name for name in INPUTS[inputs] if kind != TILT or name not in _OF_THE_BASE]
        for name in inputs or [""]:
            if name not in FEATURES:
                raise unknown("input", name, FEATURES)
        return AgentInterface(tuple(inputs), "" if kind == TILT else base or "pid")

    def open(self, rig: BaseRig, lanes: int) -> tuple[Residual, PolicyInput]:
        """What takes the action, and what makes the observation of its signals."""
        observation = PolicyInput(self.features)
        if self.base:
            base, bound = (
                blueprint(self.base, rig).make_base(rig, lanes),
                rig.section("residual").bound,
            )
        else:
            base, bound = Pid(rig, lanes, PidSettings(kp=0, ki=0, kd=0, kff=0)), 1.0
        settings = ResidualSettings(bound=bound)
        return Residual(rig, lanes, settings, observation.needs_observer, base), observation


@dataclass(frozen=True)
class Agent:
    """Stands wherever a controller's class does."""

    func: Callable[[Array], Any]
    interface: AgentInterface
    batched: bool

    def __call__(self, rig: BaseRig, lanes: int) -> "_Acting":
        return _Acting(self, *self.interface.open(rig, lanes))


def agent_controller(
    function: Callable[[Array], Any],
    env: str = RESIDUAL,
    inputs: str | Sequence[str] = "observer",
    base: str | None = None,
    batched: bool = False,
) -> Agent:
    """A controller of ``function(observation) -> action``, for the environment with these options.

    A ``batched`` function takes a row for each lane, as from the vector environment.
    """
    return Agent(function, AgentInterface.of(env, inputs, base), batched)


@dataclass(frozen=True)
class _Acting:
    agent: Agent
    residual: Residual
    observation: PolicyInput

    def step(self, tick: Tick) -> Array:
        seen, function = (
            self.observation(self.residual.signals(tick)).astype(np.float32),
            self.agent.func,
        )
        answer = function(seen) if self.agent.batched else [function(row) for row in seen]
        try:
            action = np.asarray(answer, np.float64).reshape(tick.position.shape)
        except (TypeError, ValueError):
            raise ValueError("the agent should give two numbers for each observation") from None
        if (np.isfinite(tick.position) & ~np.isfinite(action)).any():
            raise ValueError("the agent's action is not finite")
        return self.residual.act(action)
