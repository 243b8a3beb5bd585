"""Finding edges along short lines, to a fraction of a pixel, and fitting a shape to them."""

import cv2
import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.vision.images import Image, sample


class Scan:
    """Lines of ``samples`` points, which reach from -1 to 1 between their ends' pixels."""

    def __init__(self, samples: int, blur: float) -> None:
        """``blur`` is the sigma with which slopes are smoothed, on that same scale."""
        self.places = places = np.linspace(-1, 1, samples)
        self._step = places[1] - places[0]
        self._blend = np.kron([1 - places, 1 + places], np.eye(2) / 2).astype(np.float32)
        gaps = (places[:-1, None] + self._step / 2 - places) / blur
        # Differences of neighbours, then a Gaussian of height 1: a sharp step keeps its size.
        self._slope = (np.diff(np.eye(samples)) @ np.exp(-(gaps**2) / 2)).astype(np.float32)

    def colours(self, image: Image, ends: Array) -> Image:
        """The colours ``(lines, samples, 3)`` between pixels ``(lines, 2 ends, 2)``."""
        pixels = ends.reshape(-1, 4).astype(np.float32) @ self._blend
        return sample(image, pixels.reshape(len(ends), -1, 2))

    def slopes(self, levels: np.ndarray) -> np.ndarray:
        """How steeply ``levels`` ``(lines, samples)`` rise at each sample."""
        return levels @ self._slope

    def peaks(self, slope: np.ndarray) -> tuple[Array, Array]:
        """Where each line of ``slope`` ``(lines, samples)`` is largest, and its value there."""
        peak = slope[:, 1:-1].argmax(axis=1)
        flat = peak + np.arange(0, slope.size, slope.shape[1])
        before, top, after = slope.take(flat), slope.take(flat + 1), slope.take(flat + 2)
        # The vertex of the parabola through three slopes
        shift = (after - before) / np.maximum(4 * top - 2 * (before + after), 1e-6)
        return (peak + 1 + np.minimum(np.maximum(shift, -1), 1)) * self._step - 1, top


def least_squares(terms: Array, values: Array, weights: np.ndarray) -> Array:
    """The x that best gives ``terms @ x = values``; zero if too few have weight to fix it."""
    weighted = terms.T * weights
    return cv2.solve(weighted @ terms, weighted @ values[:, None], flags=cv2.DECOMP_CHOLESKY)[
        1
    ].ravel()
