"""Fitting a rig's physics to an ordinary balancing run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ballplate_control.errors import UserError
from ballplate_control.geometry import GRAVITY
from ballplate_control.rig import Rig
from ballplate_eval.bags.recording import Segment
from ballplate_eval.identify.arm_fit import ArmFit, fit_arm
from ballplate_eval.identify.ball_fit import DOME, DRAG, GAIN, LATENCY, LEAN, BallFit, fit_ball
from ballplate_eval.identify.ball_path import BallPath

#: The largest standard errors that are reported: the gain's as a fraction, and the latency's (s).
MAX_GAIN_ERROR, MAX_LATENCY_ERROR_S = 0.06, 0.02
#: A model that leaves more than these fractions of the ball's and the arm's motion fits badly.
POOR_BALL, POOR_ARM = 0.3, 0.1
HOLLOW_BALL = 0.6
_MORE_MOTION = (
    "too little motion to tell: {}. Record a minute on a figure-8 or a square, "
    "with size_m 0.08 or more and period_s 10 or less"
)


@dataclass(frozen=True)
class Identified:
    """A rig's physics."""

    ball: BallFit
    arm: ArmFit
    #: The same in the keys of a domain.
    domain: dict[str, float]

    def quality(self) -> list[str]:
        """How sure the fit is, and how much it leaves unexplained, in sentences."""
        values, errors, arm = self.ball.values, self.ball.errors, self.arm
        slope = self.ball.misfit / values[GAIN]
        lines = [
            f"Gain: {values[GAIN]:.2f} ± {errors[GAIN]:.2f} m/s² a radian. "
            f"Camera latency: {1000 * values[LATENCY]:.0f} ± {1000 * errors[LATENCY]:.0f} ms.",
            f"Of a tilt of {1000 * arm.tilt_rad:.1f} mrad RMS, the arm's model misses "
            f"{1000 * arm.misfit_rad:.2f} mrad, and the ball's as much as {1000 * slope:.2f} mrad.",
        ]
        if arm.misfit_rad > POOR_ARM * arm.tilt_rad:
            lines.append(
                "The arm's model fits badly: did the speed slider move, or the plate level?"
            )
        if slope > POOR_BALL * arm.tilt_rad:
            lines.append(
                "The ball's model fits badly: is the plate loose or dirty, or was the ball touched?"
            )
        return lines


def identify(rig: Rig, segments: Sequence[Segment]) -> Identified:
    """Fit all segments together. Of a benchmark's bag, the first episode is used."""
    segments = segments[:1] if segments[0].seeded else segments
    paths = [BallPath(rig, segment) for segment in segments]
    ball = fit_ball(rig, paths)
    if ball is None:
        raise UserError(_MORE_MOTION.format("the ball hardly rolled"))
    values, errors = ball.values.tolist(), ball.errors.tolist()
    gain = values[GAIN]
    if not (errors[GAIN] < MAX_GAIN_ERROR * gain and errors[LATENCY] < MAX_LATENCY_ERROR_S):
        doubt = (
            f"the gain is {gain:.1f} ± {errors[GAIN]:.1f} m/s² a radian, "
            f"and the latency is known to {errors[LATENCY]:.2f} s"
        )
        raise UserError(_MORE_MOTION.format(doubt))
    longest = max(range(len(paths)), key=lambda index: paths[index].seen.sum())
    arm = fit_arm(rig.control, segments[longest], paths[longest])
    seen = sum(int(path.seen.sum()) for path in paths)
    # What follows the last sight of the ball is no lost frame.
    frames = sum(len(np.trim_zeros(path.seen)) for path in paths)
    domain = {
        "delay_s": arm.delay_s,
        "lag_s": arm.lag_s,
        "swing_s": arm.swing_s,
        "camera_latency_s": values[LATENCY],
        "gravity_scale": gain / (HOLLOW_BALL * GRAVITY),
        "rolling_resistance": max(values[DRAG] / gain, 0.0),
        "tilt_bias_rad": math.hypot(*values[LEAN]) / gain,
        "dome_m": values[DOME] / gain * rig.plate.size_m**2 / 8,
        # Three waves of this slope give each axis 3/4 of its square.
        "waviness_rad": ball.misfit / gain / math.sqrt(3 / 4),
        "imbalance_m": ball.imbalance / gain * rig.ball.radius_m,
        "noise_m": paths[longest].noise_m,
        "outlier_rate": 1 - sum(int(path.good.sum()) for path in paths) / seen,
        "frame_loss": 1 - seen / frames,
    }
    return Identified(ball, arm, domain)
