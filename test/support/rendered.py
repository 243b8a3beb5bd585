"""Frames from the simulated camera, with a known tilt and ball position."""

from contextlib import closing

import cv2
import numpy as np
from drawn import ideal_points
from trials import degrade, hard_setup, motion

from ballplate_control.arm.kinematics import Kinematics
from ballplate_control.geometry import rotation_from_tilt
from ballplate_control.rig import Rig
from ballplate_control.vision.camera_model import nominal_camera
from ballplate_sim.rendering.camera import Camera


def qpos_at(rig, tilt, ball):
    """The arm holding ``tilt`` (rad), with the ball lying at ``ball`` (m) in the plate frame."""
    tilt = np.asarray(tilt, dtype=float)
    joints = Kinematics(rig.arm, rig.plate).solve(tilt[None])[0]
    centre = rotation_from_tilt(tilt) @ [*ball, rig.ball.radius_m]
    return np.array([*joints, *centre, 1, 0, 0, 0])


def rendered_clip(seed, frames, hard, rig=None):
    """A camera, and its frames by MuJoCo, each with the ball's position."""
    rng, rig = np.random.default_rng(seed), rig or Rig()
    if not hard:
        return nominal_camera(rig.camera), ((i, ball) for i, _, ball in _render(rig, rng, frames))
    lens, offset, yaw_deg, covered = hard_setup(rng)
    # This camera looks straight down, so it needs more height to see a turned plate's corners.
    view = {"height_m": 1.0, "offset_m": tuple(offset / 2), "yaw_deg": yaw_deg, "fov_deg": 46}
    rig = rig.changed({"camera": view})
    return lens, _degraded(rig, lens, covered, rng, frames)


def _render(rig, rng, frames):
    with closing(Camera(rig)) as camera:
        for tilt, ball in motion(rng, frames):
            yield camera.render(qpos_at(rig, tilt, ball)), tilt, ball


def _degraded(rig, lens, covered, rng, frames):
    K = nominal_camera(rig.camera).K
    through_lens = cv2.transform(ideal_points(lens), K[:2])
    for image, tilt, ball in _render(rig, rng, frames):
        _cover(image, rig.camera, K, tilt, covered)
        yield degrade(cv2.remap(image, through_lens, None, cv2.INTER_LINEAR), rng), ball


def _cover(image, camera, K, tilt, patch):
    """Paint a patch on the plate, under the ball."""
    corners = patch.centre + np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * patch.size / 2
    world = corners @ rotation_from_tilt(tilt)[:, :2].T - (*camera.offset_m, camera.height_m)
    seen = world @ cv2.Rodrigues(np.array([0, 0, np.radians(camera.yaw_deg)]))[0] * (1, -1, -1)
    pixels = np.rint((seen / seen[:, 2:]) @ K[:2].T).astype(np.int32)
    inside = cv2.fillConvexPoly(np.zeros(image.shape[:2], np.uint8), pixels, 1)
    image[(inside > 0) & (image[..., 2] // 2 <= image[..., 0])] = patch.colour
