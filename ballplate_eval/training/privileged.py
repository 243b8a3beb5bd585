"""What the critic sees beside the policy's input: the true errors, and the rig's true values."""

import numpy as np

from ballplate_control.arrays import Array, dot
from ballplate_control.tick import Preview
from ballplate_eval.training.curriculum import rolling_gain, slowness_s
from ballplate_eval.training.reward import PRECISION_M
from ballplate_sim.domains import Draw
from ballplate_sim.world import BALL_VELOCITY, World

#: So many vectors, then so many scalars, twice. New inputs go last, so old checkpoints fit.
BLOCKS = [(3, 6), (3, 8)]

#: The typical size of each value. This delay includes the camera's latency.
_PHYSICS = {
    "gravity_scale": 1.0,
    "ball_inertia": 0.5,
    "rolling_resistance": 0.01,
    "noise_m": 0.005,
    "delay_s": 0.15,
    "lag_s": 0.15,
}
#: The centre and the size of each flaw.
_FLAWS = {
    "waviness_rad": (0.0007, 0.001),
    "imbalance_m": (0.00007, 0.0001),
    "swing_s": (0.025, 0.05),
    "camera_latency_s": (0.04, 0.06),
    "push_m_s": (0.045, 0.03),
    "dome_m": (0.0, 0.002),
}


class Privileged:
    """:meth:`reset` each lane at the start of its episode."""

    def __init__(self, lanes: int) -> None:
        self._physics = np.zeros((lanes, 2 + len(_PHYSICS)))
        self._flaws = np.zeros((lanes, 1 + len(_FLAWS)))

    def reset(self, lane: int, episode: Draw) -> None:
        """Take an episode's values."""
        values = episode.values
        known = values | {"delay_s": values["delay_s"] + values["camera_latency_s"]}
        self._physics[lane, :2] = episode.bias_direction * (values["tilt_bias_rad"] / 0.01)
        self._physics[lane, 2:] = [known[key] / size - 1 for key, size in _PHYSICS.items()]
        flaws = [(values[key] - centre) / size for key, (centre, size) in _FLAWS.items()]
        self._flaws[lane] = [*flaws, (rolling_gain(values) * slowness_s(values) - 1.6) / 0.6]

    def __call__(self, world: World, reference: Preview) -> Array:
        """``(lanes, inputs)``.

        It has the target's place and the errors' finest part. Without them the critic credits the
        ease of a small circle to the ball's place, and the policy runs inside every circle.
        """
        target = reference.position[:, 0]
        error = target - world.ball
        velocity_error = reference.velocity[:, 0] - world.state[:, BALL_VELOCITY][:, :2]
        fine = [np.tanh(error / 0.006), np.tanh(velocity_error / 0.02), target / 0.1]
        precision = 4 * np.exp(-np.sqrt(dot(error, error)) / PRECISION_M) - 2
        coarse = [error / 0.05, velocity_error / 0.15]
        return np.concatenate([*coarse, self._physics, *fine, precision, self._flaws], axis=1)
