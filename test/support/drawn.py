"""Frames drawn by casting rays, as a check on the tracker that shares no code with it or MuJoCo.

The numbers here are the protocol's, and the lens is OpenCV's.
"""

from dataclasses import dataclass, field
from functools import cache, lru_cache

import cv2
import numpy as np

from ballplate_control.vision.camera_model import CameraModel

HALF_PLATE, RADIUS, MARKER = 0.2285, 0.02, 0.04
CENTRES = ((-0.2, -0.2), (0.2, -0.2), (-0.2, 0.2), (0.2, 0.2))
#: DICT_4X4_50's first four patterns, row by row.
BITS = (0xB532, 0x0F9A, 0x332D, 0x9946)
#: Colours are blue, green, red.
ORANGE, SKIN, TABLE, WHITE = (25, 125, 250), (120, 155, 215), (95, 80, 70), (228, 228, 228)
LENSES = {
    "pinhole": ("plumb_bob", [0.0] * 5),
    "plumb_bob": ("plumb_bob", [-0.28, 0.09, 0.002, -0.001, -0.01]),
    "rational_polynomial": (
        "rational_polynomial",
        [0.3, -0.1, 0.001, 0.002, 0.01, 0.55, -0.05, 0.02],
    ),
    "equidistant": ("equidistant", [0.04, -0.02, 0.006, -0.001]),
}
#: The table top is painted on a texture of this many cells a metre, out to this distance.
_TEXELS, _EXTENT = 3000, 0.32


@cache
def lens(name="pinhole", height=540):
    """A 16:9 camera of about 42°. Distorted ones have oblong pixels and an off-centre axis."""
    width, focal = height * 16 // 9, height / 2 / np.tan(np.radians(21))
    K = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
    if name != "pinhole":
        K += np.array([[6, 0, 11], [0, 0, -7], [0, 0, 0]]) * height / 540
    return CameraModel(width, height, K, np.array(LENSES[name][1]), LENSES[name][0])


@cache
def ideal_points(camera):
    """Where each pixel looks, on the plane z = 1."""
    pixels = np.dstack(np.meshgrid(np.arange(camera.width), np.arange(camera.height)))
    library = cv2.fisheye if camera.model == "equidistant" else cv2
    points = library.undistortPoints(
        pixels.reshape(-1, 1, 2).astype(float), camera.K, camera.distortion
    )
    return points.reshape(pixels.shape).astype(np.float32)


@dataclass(frozen=True)
class Patch:
    """A flat rectangle in the plate's plane: of one colour, or a marker."""

    centre: tuple[float, float]
    size: tuple[float, float] = (MARKER, MARKER)
    colour: tuple[int, int, int] = SKIN
    marker: int | None = None
    quarter_turns: int = 0


def cover(marker, colour=SKIN):
    """Something lying on a marker."""
    return Patch(CENTRES[marker], (0.052, 0.052), colour)


MARKERS = tuple(Patch(centre, marker=marker) for marker, centre in enumerate(CENTRES))


@dataclass(frozen=True)
class Stage:
    """A plate, and a camera at ``eye``, turned by ``yaw_deg`` and leaning by ``lean``."""

    camera: CameraModel = field(default_factory=lens)
    eye: tuple[float, float, float] = (0.0, 0.0, 0.8)
    yaw_deg: float = 0.0
    lean: tuple[float, float] = (0.0, 0.0)
    patches: tuple[Patch, ...] = MARKERS
    ball_colour: tuple[int, int, int] = ORANGE
    #: Towards the lamp, in the plate frame.
    light: tuple[float, float, float] = (0.45, 0.3, 0.84)

    def pose(self, tilt=(0.0, 0.0)):
        """The plate's axes and origin in the camera's frame."""
        turned = _turn(*self.lean, 0) @ _turn(0, 0, np.radians(self.yaw_deg)) @ np.diag([1, -1, -1])
        return turned.T @ _turn(-tilt[1], tilt[0], 0), -turned.T @ self.eye

    def frame(self, ball=None, tilt=(0.0, 0.0), others=()):
        """A BGR image. ``others`` are further spheres on the plate: (x, y, radius, colour)."""
        rotation, origin = self.pose(tilt)
        to_plate = np.linalg.inv(np.column_stack([rotation[:, :2], origin]))
        middle = _EXTENT * _TEXELS - 0.5
        to_texels = np.array([[_TEXELS, 0, middle], [0, -_TEXELS, middle], [0, 0, 1]]) @ to_plate
        texels = cv2.perspectiveTransform(ideal_points(self.camera), to_texels)
        texture = _texture(self.patches, self.camera.K[1, 1])
        image = cv2.remap(texture, texels, None, cv2.INTER_LINEAR, borderValue=TABLE)
        spheres = [] if ball is None else [(*ball, RADIUS, self.ball_colour)]
        for x, y, radius, colour in [*spheres, *others]:
            self._sphere(image, rotation @ (x, y, radius) + origin, radius, colour, rotation)
        return image

    def _sphere(self, image, centre, radius, colour, rotation):
        """A glossy sphere, and the shadow that it casts on the plate."""
        ideal, light = ideal_points(self.camera), rotation @ self.light
        near = (
            np.abs(ideal[::4, ::4] - centre[:2] / centre[2]).max(axis=2) < 2.4 * radius / centre[2]
        )
        x, y, width, height = 4 * np.array(cv2.boundingRect(near.astype(np.uint8)))
        window = np.s_[y : y + height, x : x + width]
        rays = np.dstack([ideal[window], np.ones(ideal[window].shape[:2])])
        rays /= np.linalg.norm(rays, axis=2, keepdims=True)
        along = rays @ centre
        miss = np.sqrt(np.maximum(centre @ centre - along**2, 0))
        depth = along - np.sqrt(np.maximum(radius**2 - miss**2, 0))
        normals = (rays * depth[..., None] - centre) / np.maximum(radius, miss)[..., None]
        halfway = (light - rays) / np.linalg.norm(light - rays, axis=2, keepdims=True)
        gloss = 130 * np.maximum((normals * halfway).sum(axis=2), 0) ** 60
        lit = (0.45 + 0.55 * np.maximum(normals @ light, 0))[..., None] * colour + gloss[..., None]
        up = rotation[:, 2]
        ground = rays * ((centre @ up - radius) / (rays @ up))[..., None] - centre
        shade = 1 - 0.35 * np.clip(
            5 - 5 * np.linalg.norm(np.cross(ground, light), axis=2) / radius, 0, 1
        )
        fraction = np.clip(0.5 + (radius - miss) * self.camera.K[1, 1] / centre[2], 0, 1)[..., None]
        mixed = fraction * lit + (1 - fraction) * shade[..., None] * image[window]
        image[window] = mixed.clip(0, 255).round()


def _turn(*vector):
    return cv2.Rodrigues(np.array(vector, dtype=float))[0]


@lru_cache(maxsize=4)
def _texture(patches, focal):
    side = round(2 * _EXTENT * _TEXELS)
    texture = cv2.repeat(np.array([[TABLE]], np.uint8), side, side)
    for patch in (Patch((0, 0), (2 * HALF_PLATE,) * 2, WHITE), *patches):
        (x, y), (width, height) = patch.centre, patch.size
        edges = np.array([x - width / 2, x + width / 2, -y - height / 2, -y + height / 2])
        left, right, top, bottom = np.rint((edges + _EXTENT) * _TEXELS).astype(int).clip(0, side)
        cells = np.array([[patch.colour]], np.uint8)
        if patch.marker is not None:
            bits = np.array([int(bit) for bit in f"{BITS[patch.marker]:016b}"]).reshape(4, 4)
            white = np.rot90(np.pad(bits, 1), patch.quarter_turns)[..., None]
            cells = np.where(white, WHITE, 25).astype(np.uint8)
        size = int(right - left), int(bottom - top)
        texture[top:bottom, left:right] = cv2.resize(cells, size, interpolation=cv2.INTER_NEAREST)
    # Averaged over about one pixel, as a sensor does.
    return cv2.blur(texture, (round(0.8 / focal * _TEXELS) | 1,) * 2)
