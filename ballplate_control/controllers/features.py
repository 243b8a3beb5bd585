"""What a policy can see: named features of the observer's estimate, the reference and the PID.

A policy file lists the features that it uses, so a new entry disturbs no existing policy. For the
same reason, never change what an existing name means.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.estimation.observer import Estimate
from ballplate_control.estimation.rolling import heading
from ballplate_control.tick import PREVIEW_S, Tick

#: No normalised input is larger.
LIMIT = 10.0


class Signals:
    """One tick's sources of features, and the terms that several features have in common."""

    def __init__(
        self, tick: Tick, pid: Array, integral: Array, last_command: Array, edge_m: float
    ) -> None:
        self.tick, self.pid, self.integral = tick, pid, integral
        self.last_command, self.edge_m, reference = last_command, edge_m, tick.reference
        self.target, self.target_velocity = reference.position[:, 0], reference.velocity[:, 0]
        straight = self.target[:, None] + PREVIEW_S[:, None] * self.target_velocity[:, None]
        #: How far the path leaves its tangent, at each time of the preview.
        self.bend = reference.position - straight

    def add_estimate(self, estimate: Estimate) -> None:
        """Add the terms that need the observer."""
        self.estimate, delay = estimate, estimate.delay_s
        accelerations = self.tick.reference.acceleration
        acceleration = accelerations[:, 0]
        jerk = (accelerations[:, 1] - acceleration) / PREVIEW_S[1]
        next_velocity = self.target_velocity + delay * acceleration
        next_target = self.target + 0.5 * delay * (self.target_velocity + next_velocity)
        #: The errors at the time when a command sent now begins to act.
        self.next_error = next_target - estimate.next_position
        self.next_velocity_error = next_velocity - estimate.next_velocity
        forces = estimate.disturbance - estimate.drag * heading(next_velocity)
        #: The tilt that holds the ball on the path then, and the command that keeps up with it.
        self.holding = (acceleration + delay * jerk - forces) / estimate.gain
        change = jerk - estimate.slope_rate - estimate.wobble.rate
        self.needed = self.holding + estimate.lag_s * change / estimate.gain

    def linear_law(self, kp: float, kd: float, tilt: float, smoothing: float) -> Array:
        """What a linear law on the predicted state adds to the PID, in radians, with no bound."""
        estimate = self.estimate
        # u = needed + (kp e + kd e') / gain + tilt x lag x (holding - next tilt)
        law = (
            self.needed
            + (kp * self.next_error + kd * self.next_velocity_error) / estimate.gain
            + (tilt * estimate.lag_s) * (self.holding - estimate.next_tilt)
        )
        return (law + smoothing * self.last_command) / (1 + smoothing) - self.pid


@dataclass(frozen=True)
class Feature:
    """The policy sees (formula - centre) / size."""

    size: float
    formula: Callable[[Signals], Array]
    centre: float = 0.0
    #: Whether it does without the observer. A policy of such features alone runs none.
    raw: bool = False


class Vector(Feature):
    """``(lanes, 2)``: an x and a y, which turn with the plate."""


class Scalar(Feature):
    """``(lanes, 1)``, without a direction."""


def _or_zero(values: Array) -> Array:
    return np.where(np.isnan(values), 0.0, values)


def _overrun(s: Signals) -> Array:
    """How far into the plate's last 6 cm the ball would stop, under 0.1 rad of braking."""
    estimate = s.estimate
    braking_s = estimate.lag_s + np.abs(estimate.next_velocity) / (0.2 * estimate.gain)
    stop = estimate.next_position + estimate.next_velocity * braking_s
    return stop - stop.clip(0.06 - s.edge_m, s.edge_m - 0.06)


FEATURES: dict[str, Feature] = {
    "error": Vector(0.05, lambda s: s.target - s.estimate.position),
    "velocity_error": Vector(0.15, lambda s: s.target_velocity - s.estimate.velocity),
    "next_error": Vector(0.05, lambda s: s.next_error),
    "next_velocity_error": Vector(0.15, lambda s: s.next_velocity_error),
    "next_error_squashed": Vector(1.0, lambda s: np.tanh(s.next_error / 0.01)),
    "next_velocity_error_squashed": Vector(1.0, lambda s: np.tanh(s.next_velocity_error / 0.03)),
    "next_error_per_gain": Vector(0.006, lambda s: s.next_error / s.estimate.gain),
    "next_velocity_error_per_gain": Vector(
        0.015, lambda s: s.next_velocity_error / s.estimate.gain
    ),
    "next_tilt_error": Vector(0.045, lambda s: s.needed - s.estimate.next_tilt),
    "tilt": Vector(0.1, lambda s: s.tick.tilt, raw=True),
    "needed_tilt": Vector(0.05, lambda s: s.needed),
    "needed_tilt_minus_pid": Vector(0.045, lambda s: s.needed - s.pid),
    "last_command_minus_pid": Vector(0.045, lambda s: s.last_command - s.pid, raw=True),
    "pid_integral": Vector(0.03, lambda s: s.integral, raw=True),
    "next_position": Vector(0.15, lambda s: s.estimate.next_position),
    "overrun": Vector(0.04, _overrun),
    "reference_velocity": Vector(0.15, lambda s: s.target_velocity, raw=True),
    "reference_bend_0.35s": Vector(0.02, lambda s: s.bend[:, 2], raw=True),
    "reference_bend_0.7s": Vector(0.05, lambda s: s.bend[:, 4], raw=True),
    "reference_bend_1s": Vector(0.1, lambda s: s.bend[:, 5], raw=True),
    "gain": Scalar(2.5, lambda s: s.estimate.gain, centre=6.0),
    "gain_sigma": Scalar(1.0, lambda s: s.estimate.gain_sigma, centre=0.5),
    "drag": Scalar(0.03, lambda s: s.estimate.drag, centre=0.03),
    "delay_s": Scalar(0.08, lambda s: s.estimate.delay_s, centre=0.12),
    "lag_s": Scalar(0.06, lambda s: s.estimate.lag_s, centre=0.13),
    "noise_m": Scalar(0.002, lambda s: s.estimate.noise_m, centre=0.003),
    "age_s": Scalar(1.0, lambda s: np.minimum(s.estimate.age_s, 3.0), centre=2.0),
    "tilt_error_times_lag": Vector(
        0.007, lambda s: (s.holding - s.estimate.next_tilt) * s.estimate.lag_s
    ),
    "wobble_rate": Vector(0.2, lambda s: s.estimate.wobble.rate),
    "tilt_rate": Vector(0.3, lambda s: s.estimate.tilt_rate),
    "unexplained_motion": Scalar(0.15, lambda s: s.estimate.unexplained, centre=0.1),
    "latency_s": Scalar(0.06, lambda s: s.estimate.latency_s, centre=0.05),
    "latency_sigma_s": Scalar(0.025, lambda s: s.estimate.latency_sigma_s, centre=0.015),
    "roughness": Scalar(0.03, lambda s: s.estimate.roughness, centre=0.015),
    # That of `adaptive`, with gains that no setting changes.
    "linear_law": Vector(0.045, lambda s: s.linear_law(22, 11, 12, 0.05).clip(-0.045, 0.045)),
    "pid": Vector(0.1, lambda s: s.pid, raw=True),
    "kalman_position": Vector(0.15, lambda s: _or_zero(s.tick.position), raw=True),
    "kalman_error": Vector(0.05, lambda s: _or_zero(s.target - s.tick.position), raw=True),
    "kalman_velocity_error": Vector(
        0.15, lambda s: _or_zero(s.target_velocity - s.tick.velocity), raw=True
    ),
}


def columns(features: Iterable[str]) -> list[str]:
    """A name for each number of these features, as a policy file lists them."""
    return [
        name + axis
        for name in features
        for axis in (("",) if isinstance(FEATURES[name], Scalar) else (".x", ".y"))
    ]


def features_of(listed: Iterable[str]) -> list[str]:
    """The features that these columns belong to, in order."""
    return list(dict.fromkeys(name.removesuffix(".x").removesuffix(".y") for name in listed))


class PolicyInput:
    """Turns a tick's signals into a policy's input."""

    def __init__(self, features: Sequence[str]) -> None:
        self.needs_observer = not all(FEATURES[name].raw for name in features)
        self._features = features
        entries = [FEATURES[name] for name in features for _ in columns([name])]
        self._centre, self._size = np.array([(each.centre, each.size) for each in entries]).T.copy()

    def __call__(self, signals: Signals) -> Array:
        """The normalised features, ``(lanes, columns)``."""
        values = np.concatenate(
            [FEATURES[name].formula(signals) for name in self._features], axis=1
        )
        return ((values - self._centre) / self._size).clip(-LIMIT, LIMIT)
