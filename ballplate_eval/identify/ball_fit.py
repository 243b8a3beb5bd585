"""Fitting how the ball answers the tilt. With y = position + ball radius x tilt,

    y'' = gain x tilt(t - latency) + lean + curvature . position
          + imbalance - drag x v / |v| + waves

This is generalised least squares in short windows. Each has its own start and imbalance, and the
plate's waves are noise that is alike at nearby places.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from scipy.interpolate import CubicSpline

from ballplate_control.arrays import Array, dot
from ballplate_control.estimation.ball_filter import CURVATURES, FLING
from ballplate_control.estimation.rolling import heading
from ballplate_control.geometry import rotation_from_tilt
from ballplate_control.rig import Rig
from ballplate_eval.identify.ball_path import BallPath, twice_integrated

#: The longest of these that gives enough windows is used. In a closed loop each window's free start
#: biases the fit a little, and many dull windows would outweigh a few telling ones.
WINDOWS_S, MIN_WINDOWS, MAX_WINDOWS = (14.0, 8.0, 4.0), 3, 8
#: A window counts if the ball rolls faster than this (m/s) for most of it: at rest it sticks.
MIN_SPEED = 0.012
#: The waves' slope is alike within this distance (m). This share of the misfit is quick instead.
WAVE_M, QUICK_SHARE = 0.025, 0.1
#: The unknowns. A window's own imbalance comes after them.
GAIN, LATENCY, DRAG, LEAN, DOME, _SHARED = 0, 1, 2, slice(3, 5), 5, 8
#: Wide guesses, in m/s² a radian; s; m/s²; m/s²; 1/s² for a dome and two saddles; m/s².
_PRIOR = np.array([6.0, 0, 0, 0, 0, 0, 0, 0])
_SIGMA, _IMBALANCE_SIGMA = np.array([10, 0.2, 0.2, 1, 1, 0.5, 0.1, 0.1]), 0.06
#: The RMS accelerations (m/s²) that the model may leave unexplained.
_LEVELS = np.geomspace(0.0005, 1, 45)


@dataclass(frozen=True)
class BallFit:
    """The unknowns, with their standard errors."""

    values: Array
    errors: Array
    #: Accelerations (m/s²): the imbalance's largest, and the RMS per axis of what is unexplained.
    imbalance: float
    misfit: float


class _Window:
    def __init__(
        self, rig: Rig, path: BallPath, smooth: CubicSpline, part: slice, imbalance_sigma: float
    ) -> None:
        self._path, self._radius = path, rig.ball.radius_m
        self._imbalance_weight = np.eye(3) / imbalance_sigma**2
        self._times = times = path.times[part]
        self._good, self._measured = path.good[part], path.measured[part]
        self._position, self._velocity = smooth(times), smooth(times, 1)
        steps = rotation_from_tilt(np.diff(self._position, axis=0) / self._radius)
        #: How the ball has turned since the window's start.
        self.turns = np.array(list(accumulate(steps, lambda a, b: b @ a, initial=np.eye(3))))
        apart = np.square(self._position[:, None] - self._position).sum(axis=2)
        kernel = np.exp(-apart / (2 * WAVE_M**2))
        kernel += QUICK_SHARE * np.exp(-np.abs(times[:, None] - times) / 0.1)
        kernel = twice_integrated(twice_integrated(kernel, times).T, times)
        # Leaving out straight lines removes the start's position and velocity.
        basis = np.linalg.qr(np.vander(times[self._good] - times[0], 2), "complete")[0][:, 2:]
        powers, modes = np.linalg.eigh(basis.T @ kernel[self._good][:, self._good] @ basis)
        self._modes = (basis @ modes).T
        self._variances = max(path.noise_m, 5e-5) ** 2 + _LEVELS[:, None] ** 2 * powers.clip(0)

    def linearise(self, values: Array) -> None:
        """Make the rows and the misses, around these values."""
        exposed, position = self._times - values[LATENCY], self._position
        tilt, later, earlier = (self._path.tilt(exposed + each) for each in (0, 0.015, -0.015))
        rate, lean = (later - earlier) / 0.03, np.broadcast_to(np.eye(2), (len(tilt), 2, 2))
        own = np.stack([tilt, -values[GAIN] * rate, -heading(self._velocity)], axis=2)
        shapes = np.einsum("kij,nj->nik", CURVATURES, position)
        flung = (FLING * dot(position, rate) * rate)[..., None]
        forces = np.concatenate([own, lean, shapes, self.turns[:, :2], flung], axis=2)
        columns = twice_integrated(forces, self._times)
        known = columns[..., :_SHARED] @ np.where(np.arange(_SHARED) == LATENCY, 0, values)
        columns[..., -1] = self._measured + self._radius * tilt - known - columns[..., -1]
        columns[..., LATENCY] += self._radius * rate
        self._rows = np.tensordot(self._modes, columns[self._good], 1)

    def equations(self, level: int) -> tuple[Array, Array]:
        """The normal equations of a step, without the window's own imbalance, which this finds."""
        rows = (self._rows / np.sqrt(self._variances[level])[:, None, None]).reshape(
            -1, _SHARED + 4
        )
        normal, own = rows.T @ rows, slice(_SHARED, -1)
        inverse = np.linalg.inv(normal[own, own] + self._imbalance_weight)
        self.imbalance = inverse @ normal[own, -1]
        reduced = normal - normal[:, own] @ inverse @ normal[own]
        return reduced[:_SHARED, :_SHARED], reduced[:_SHARED, -1]

    def costs(self) -> Array:
        """Twice the negative log likelihood of each level."""
        products = np.einsum("nai,naj->nij", *[self._rows[..., _SHARED:]] * 2)
        normal = np.tensordot(1 / self._variances, products, 1)
        own, pull = normal[:, :3, :3] + self._imbalance_weight, normal[:, :3, 3:]
        explained = (pull * np.linalg.solve(own, pull)).sum(axis=(1, 2))
        spread = 2 * np.log(self._variances).sum(axis=1) + np.linalg.slogdet(own)[1]
        return normal[:, 3, 3] - explained + spread


def fit_ball(rig: Rig, paths: Sequence[BallPath]) -> BallFit | None:
    """None if the ball hardly rolled."""
    prior = _PRIOR.copy()
    prior[LATENCY] = rig.camera.latency_s
    values, weight = prior.copy(), np.diag(_SIGMA**-2.0)
    sigma = _IMBALANCE_SIGMA
    # The path is known better once the gain and the latency are, so the fit is repeated.
    for _ in range(3):
        smooth = {
            index: path.smooth(values[GAIN], values[LATENCY])
            for index, path in enumerate(paths)
            if path.seen.sum() >= rig.control.rate_hz
        }
        lengths = (round(each * rig.control.rate_hz / 2) for each in WINDOWS_S)
        choices = ((half, _places(paths, smooth, half)) for half in lengths)
        half, places = next((each for each in choices if len(each[1]) >= MIN_WINDOWS), (0, []))
        if not places:
            return None
        windows = {
            (index, start): _Window(
                rig, paths[index], smooth[index], slice(start, start + 2 * half + 1), sigma
            )
            for index, start in places
        }
        for _ in range(3):
            for window in windows.values():
                window.linearise(values)
            levels = _levels(np.array([window.costs() for window in windows.values()]))
            pairs = map(_Window.equations, windows.values(), levels)
            normal, pull = (np.array(each) for each in zip(*pairs, strict=True))
            total, whole = normal.sum(axis=0) + weight, pull.sum(axis=0) + weight @ (prior - values)
            values = values + (step := np.linalg.solve(total, whole))
            values[LATENCY] = min(max(values[LATENCY], 0.0), 1.0)
        imbalance = _imbalance(windows, 2 * half)
        sigma = max(imbalance, 0.001)
    # The model's own errors, or the windows' scatter if that is larger. They overlap by half.
    covariance = np.linalg.inv(total)
    scatter = (pull - normal @ step) @ covariance
    variances = 2 * np.maximum(np.square(scatter).sum(axis=0), np.diag(covariance))
    return BallFit(values, np.sqrt(variances), imbalance, float(np.median(_LEVELS[levels])))


def _imbalance(windows: Mapping[tuple[int, int], _Window], length: int) -> float:
    """From windows that follow one another, since the noise in one's is not in the next one's."""
    squares = [
        following.imbalance @ window.turns[-1] @ window.imbalance
        for (index, start), window in windows.items()
        if (following := windows.get((index, start + length)))
    ]
    squares = squares or [each.imbalance @ each.imbalance for each in windows.values()]
    return max(float(np.mean(squares)), 0.0) ** 0.5


def _levels(costs: Array) -> np.ndarray:
    """One level for all windows, but for those that clearly fit worse, as after a push."""
    excess = costs - costs.min(axis=1, keepdims=True)
    common = int(np.minimum(excess, 12.0).sum(axis=0).argmin())
    return np.where(excess[:, common] > 12.0, np.maximum(costs.argmin(axis=1), common), common)


def _places(
    paths: Sequence[BallPath], smooth: Mapping[int, CubicSpline], half: int
) -> list[tuple[int, int]]:
    """The path and the first tick of each window. Those with the quickest tilt tell most."""
    places = []
    for index, spline in smooth.items():
        path = paths[index]
        rolling = np.linalg.norm(spline(path.times, 1), axis=1) > MIN_SPEED
        for start in range(0, len(rolling) - 2 * half, half):
            part = slice(start, start + 2 * half + 1)
            if rolling[part].mean() >= 0.8 and path.good[part].mean() >= 0.3:
                liveliness = np.square(np.diff(path.tilt(path.times[part]), axis=0)).sum()
                places.append((liveliness, index, start))
    return [place[1:] for place in sorted(places, reverse=True)[:MAX_WINDOWS]]
