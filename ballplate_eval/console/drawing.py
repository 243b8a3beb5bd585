"""From a line that was drawn by hand to waypoints that the ball can follow."""

from dataclasses import dataclass

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.errors import UserError
from ballplate_control.references.live import GAIN
from ballplate_control.rig import Rig

#: The spacing of the waypoints, and the width over which a hand's tremor is smoothed.
STEP_M, SMOOTHING_M = 0.002, 0.008
#: A line that ends this near its start is a loop.
CLOSING_M = 0.04
SHORTEST_M, LONGEST_M = 0.02, 20.0
#: The fraction of the tilt limit that its bends may need, and again its changes of speed.
EFFORT = 0.25


@dataclass(frozen=True)
class DrawnPath:
    """A loop repeats. Any other path ends at rest."""

    times: Array
    points: Array
    is_loop: bool

    def to_csv(self) -> bytes:
        """A waypoint file."""
        rows = (
            f"{t:.4f},{x:.6f},{y:.6f}\n" for t, (x, y) in zip(self.times, self.points, strict=True)
        )
        return "".join(["t_s,x_m,y_m\n", *rows]).encode()


def drawn_path(line: Array, speed_m_s: float, rig: Rig) -> DrawnPath:
    """Kept inside the margin, smoothed, and slowed where it bends."""
    reach = rig.plate.size_m / 2 - rig.reference.margin_m - 1e-5
    z = line.clip(-reach, reach) @ (1, 1j)
    length = np.abs(np.diff(z)).sum()
    if not SHORTEST_M <= length <= LONGEST_M:
        raise UserError(f"draw a line from {100 * SHORTEST_M:g} cm to {LONGEST_M:g} m long")
    is_loop = bool(abs(z[-1] - z[0]) < CLOSING_M < length / 3)
    z = _smoothed(_even(np.append(z, z[0]) if is_loop else z), is_loop)
    if np.abs(np.diff(z)).sum() < 2 * STEP_M:
        raise UserError("that line is too tight for the ball; draw it larger")
    z = _even(z)
    speeds = _speeds(z, is_loop, speed_m_s, EFFORT * GAIN * rig.control.tilt_limit_rad)
    steps_s = 2 * np.abs(np.diff(z)) / (speeds[1:] + speeds[:-1])
    times = np.append(0, steps_s.clip(1e-3).cumsum())
    if not is_loop:  # it waits at its start while the reference blends in
        times, z = np.append(0, times + rig.reference.blend_s), np.append(z[0], z)
    return DrawnPath(times, np.column_stack([z.real, z.imag]), is_loop)


def _even(z: Array) -> Array:
    way = np.append(0, np.abs(np.diff(z)).cumsum())
    return np.interp(np.linspace(0, way[-1], max(3, round(way[-1] / STEP_M) + 1)), way, z)


def _smoothed(z: Array, is_loop: bool) -> Array:
    """A weighted mean of points inside the margin, which so stays inside."""
    half = round(3 * SMOOTHING_M / STEP_M)
    kernel = np.exp(-0.5 * np.linspace(-3, 3, 2 * half + 1) ** 2)
    padded = np.pad(z[:-1], half, "wrap") if is_loop else np.pad(z, half, "edge")
    smooth = np.convolve(padded, kernel / kernel.sum(), "valid")
    return np.append(smooth, smooth[0]) if is_loop else smooth


def _speeds(z: Array, is_loop: bool, most: float, acceleration: float) -> Array:
    """At each point: the greatest that keeps both accelerations within the limit."""
    steps = np.diff(z)
    turns = np.abs(np.angle(steps * np.roll(steps, 1).conj()))
    # v² = a / curvature
    squares = np.minimum(most**2, acceleration * STEP_M / (turns + 1e-9))
    squares = np.tile(squares, 3) if is_loop else np.array([0, *squares[1:], 0])
    # From any point to any other, v² changes by at most 2 a times the way between them.
    ramp = 2 * acceleration * STEP_M * np.arange(len(squares))
    rising = ramp + np.minimum.accumulate(squares - ramp)
    falling = np.minimum.accumulate((squares + ramp)[::-1])[::-1] - ramp
    speeds = np.sqrt(np.minimum(rising, falling).clip(0))
    return speeds[len(steps) : 2 * len(steps) + 1] if is_loop else speeds
