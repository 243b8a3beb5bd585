"""Taking a strong colour cast out of the picture, by the markers' white cells."""

from collections.abc import Sequence

import cv2
import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.vision import aruco
from ballplate_control.vision.images import Image, sample

#: White's saturation from which it is corrected, and below which it no longer is. The tracker
#: bears less as it is, and is then the faster.
_STRONG, _GONE = 0.3, 0.22
_CELL_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32) * aruco.CELLS - 0.5
#: The column and row of each marker's white cells.
_WHITE = [np.argwhere(aruco.pattern(each))[None, :, ::-1].astype(np.float32) for each in aruco.IDS]


class WhiteBalance:
    """Call :meth:`measure` whenever markers have been found."""

    def __init__(self) -> None:
        self._gains: Array | None = None

    def measure(self, image: Image, ids: Sequence[int], pixels: Array) -> None:
        """From the markers' corners ``(n, 4, 2)`` in the camera's own picture."""
        if not ids:
            return
        cells = [
            cv2.perspectiveTransform(
                _WHITE[marker], cv2.getPerspectiveTransform(_CELL_CORNERS, quad)
            )
            for marker, quad in zip(ids, pixels.astype(np.float32), strict=True)
        ]
        white = np.median(sample(image, np.concatenate(cells, axis=1))[0], axis=0).clip(1)
        cast = 1 - white.min() / white.max() > (_STRONG if self._gains is None else _GONE)
        self._gains = np.diag(white.max() / white) if cast else None

    def __call__(self, image: Image) -> Image:
        """The picture as under white light."""
        return image if self._gains is None else cv2.transform(image, self._gains)
