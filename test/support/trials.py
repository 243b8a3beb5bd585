"""Random clips with known ball positions, clean or degraded, and the tracker's score on them."""

from dataclasses import dataclass

import cv2
import numpy as np
from drawn import CENTRES, HALF_PLATE, MARKERS, SKIN, WHITE, Stage, cover, lens

from ballplate_control.rig import Rig
from ballplate_control.vision.tracker import Tracker

MAX_TILT, MAX_TILT_STEP = 0.15, 1 / 30
DISTORTED = ("plumb_bob", "rational_polynomial", "equidistant")


def motion(rng, frames):
    """Tilts that change at up to 1 rad/s, and a ball that jumps: every fourth time to a marker."""
    tilt = rng.uniform(-MAX_TILT, MAX_TILT, 2)
    for index in range(frames):
        tilt = tilt + rng.uniform(-MAX_TILT_STEP, MAX_TILT_STEP, 2)
        tilt = tilt * min(1, MAX_TILT / np.linalg.norm(tilt))
        ball = rng.uniform(-HALF_PLATE, HALF_PLATE, 2)
        if index % 4 == 3:
            ball = CENTRES[rng.integers(4)] + rng.uniform(-0.0285, 0.0285, 2)
        yield tilt, ball


def relight(image, brightness=1.0, red=1.0, blue=1.0):
    """The image under other light. Highlights clip."""
    return cv2.transform(image, brightness * np.diag([blue, 1.0, red]))


def degrade(image, rng):
    """Uneven and changed light, blur, noise and JPEG, all at once and new for each frame."""
    corners = rng.uniform(0.6, 1.0, (2, 3, 1)) * rng.uniform(0.5, 1.4)
    gains = corners * (rng.uniform(0.85, 1.15), 1, rng.uniform(0.85, 1.15))
    lit = image * cv2.resize(gains.astype(np.float32), image.shape[1::-1])
    blurred = cv2.GaussianBlur(lit, (0, 0), rng.uniform(0.5, 1.5))
    cv2.setRNGSeed(int(rng.integers(2**31)))
    noise = cv2.randn(np.empty_like(blurred), (0,) * 3, (rng.uniform(2, 6),) * 3)
    noisy = cv2.add(blurred, noise, dtype=cv2.CV_8U)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 91))]
    return cv2.imdecode(cv2.imencode(".jpg", noisy, quality)[1], cv2.IMREAD_COLOR)


def hard_setup(rng):
    """A lens, a camera's offset (m) and turn (°), and a marker with the colour that covers it."""
    camera = lens(DISTORTED[rng.integers(3)])
    covered = cover(int(rng.integers(4)), (SKIN, WHITE, (40, 40, 40))[rng.integers(3)])
    return camera, rng.uniform(-0.08, 0.08, 2), rng.uniform(-180, 180), covered


def drawn_clip(seed, frames, hard):
    """A camera, and its frames by ray casting, each with the ball's position."""
    rng, stage = np.random.default_rng(seed), Stage()
    if hard:
        camera, (x, y), yaw_deg, covered = hard_setup(rng)
        # Aimed back at the plate, and high enough to see its corners when turned.
        stage = Stage(camera, (x, y, 0.95), yaw_deg, (-y, x), (*MARKERS, covered))
    clean = ((stage.frame(ball, tilt), ball) for tilt, ball in motion(rng, frames))
    return stage.camera, ((degrade(image, rng) if hard else image, ball) for image, ball in clean)


@dataclass(frozen=True)
class Score:
    """Errors are distances in the plate's plane, over the frames in which the ball was found."""

    frames: int
    found: float
    rms_mm: float
    worst_mm: float


def score(clips):
    """How a new tracker for each clip does."""
    errors = []
    for camera, frames in clips:
        tracker = Tracker(Rig(), camera)
        errors += [np.linalg.norm(tracker.find(image).position - ball) for image, ball in frames]
    mm = 1000 * np.array(errors)
    return Score(len(mm), np.isfinite(mm).mean(), np.sqrt(np.nanmean(mm**2)), np.nanmax(mm))
