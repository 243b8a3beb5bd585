"""What the policy sees: features of the observer's belief, the reference and the PID."""

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.observer import Belief, heading
from ballplate_control.references import PREVIEW_S
from ballplate_control.tick import Tick

#: Features with an x and a y, and the size that each is divided by.
VECTORS = {
    "error": 0.05,
    "velocity_error": 0.15,
    "next_error": 0.05,
    "next_velocity_error": 0.15,
    "next_error_squashed": 1.0,
    "next_velocity_error_squashed": 1.0,
    "next_error_per_gain": 0.006,
    "next_velocity_error_per_gain": 0.015,
    "next_tilt_error": 0.045,
    "tilt": 0.1,
    "needed_tilt": 0.05,
    "needed_tilt_minus_pid": 0.045,
    "last_command_minus_pid": 0.045,
    "pid_integral": 0.03,
    "next_position": 0.15,
    "overrun": 0.04,
    "reference_velocity": 0.15,
    "reference_bend_0.35s": 0.02,
    "reference_bend_0.7s": 0.05,
    "reference_bend_1s": 0.1,
}
#: Features without a direction, with the centre and size that normalise each.
SCALARS = {
    "gain": (6.0, 2.5),
    "gain_sigma": (0.5, 1.0),
    "drag": (0.03, 0.03),
    "delay_s": (0.12, 0.08),
    "lag_s": (0.13, 0.06),
    "noise_m": (0.003, 0.002),
    "age_s": (2.0, 1.0),
}
#: One name an input, in order. A policy file holds this list, and must match it.
LAYOUT = [f"{name}.{axis}" for name in VECTORS for axis in "xy"] + list(SCALARS)
#: No normalised input is larger.
LIMIT = 10.0

_CENTRE = np.array([0.0] * 2 * len(VECTORS) + [centre for centre, _ in SCALARS.values()])
_SIZE = np.array([*np.repeat(list(VECTORS.values()), 2), *(size for _, size in SCALARS.values())])
_BEND_POINTS = np.searchsorted(PREVIEW_S, [0.35, 0.7, 1.0])
_BEND_TIMES = PREVIEW_S[_BEND_POINTS, None]


def observe(
    tick: Tick, belief: Belief, pid: Array, integral: Array, last_command: Array, edge_m: float
) -> Array:
    """The policy's input ``(lanes, len(LAYOUT))``. ``edge_m`` is half the plate's side."""
    reference, delay, gain = tick.reference, belief.delay_s, belief.gain
    position, velocity = reference.position[:, 0], reference.velocity[:, 0]
    acceleration = reference.acceleration[:, 0]
    jerk = (reference.acceleration[:, 1] - acceleration) / PREVIEW_S[1]
    next_velocity = velocity + delay * acceleration
    next_error = position + 0.5 * delay * (velocity + next_velocity) - belief.next_position
    next_velocity_error = next_velocity - belief.next_velocity
    # The tilt that holds the ball on the path, by the time that the plate can reach it.
    wanted = acceleration + (delay + belief.lag_s) * jerk
    needed = (wanted - belief.disturbance + belief.drag * heading(next_velocity)) / gain
    # Where the ball would stop under 0.1 rad of braking, and how far that is into the last 6 cm.
    braking_s = belief.lag_s + np.abs(belief.next_velocity) / (0.2 * gain)
    stop = belief.next_position + belief.next_velocity * braking_s
    overrun = stop - stop.clip(0.06 - edge_m, edge_m - 0.06)
    straight = position[:, None] + _BEND_TIMES * velocity[:, None]
    features = [
        position - belief.position,
        velocity - belief.velocity,
        next_error,
        next_velocity_error,
        np.tanh(next_error / 0.01),
        np.tanh(next_velocity_error / 0.03),
        next_error / gain,
        next_velocity_error / gain,
        needed - belief.next_tilt,
        tick.tilt,
        needed,
        needed - pid,
        last_command - pid,
        integral,
        belief.next_position,
        overrun,
        velocity,
        (reference.position[:, _BEND_POINTS] - straight).reshape(len(pid), -1),
        gain,
        belief.gain_sigma,
        belief.drag,
        delay,
        belief.lag_s,
        belief.noise_m,
        np.minimum(belief.age_s, 3.0),
    ]
    return ((np.concatenate(features, axis=1) - _CENTRE) / _SIZE).clip(-LIMIT, LIMIT)
