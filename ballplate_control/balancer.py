"""A controller and its Kalman filter, for a loop of your own. It needs neither ROS nor MuJoCo."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ballplate_control.arrays import Array, limit_norm
from ballplate_control.controllers.factory import blueprint
from ballplate_control.controllers.policy import policy_in
from ballplate_control.errors import UserError
from ballplate_control.estimation.kalman import KalmanFilter
from ballplate_control.paths import user_path
from ballplate_control.rig import Rig, load_rig
from ballplate_control.tick import PREVIEW_S, Preview, Tick


class Balancer:
    """Call :meth:`step` once a tick, ``rig.control.rate_hz`` times a second."""

    #: How far ahead each point of a moving reference lies, in seconds.
    preview_s = PREVIEW_S

    def __init__(
        self,
        controller: str = "residual",
        config: str | PathLike[str] | Mapping[str, Any] | Rig | None = None,
        lanes: int = 1,
        policy: str | PathLike[str] | None = None,
    ) -> None:
        """``config`` is a settings file, the same as nested mappings, or a ``Rig``."""
        if not (isinstance(lanes, int | np.integer) and lanes >= 1):
            raise UserError(f"lanes should be a whole number from 1 up, got {lanes!r}")
        if isinstance(config, Mapping):
            config = Rig().changed(config, "config")
        elif not isinstance(config, Rig):
            config = load_rig(user_path(config) if config else None)
        self.rig, self._lanes = config, lanes
        self._chosen = blueprint(controller, config, policy_in(policy) if policy else None)
        self.reset()

    def reset(self) -> None:
        """Forget the ball and all that was learnt, as for a new episode."""
        self._kalman = KalmanFilter(self.rig.kalman, self._lanes)
        self._controller = self._chosen.make(self.rig, self._lanes)

    def step(self, measured: ArrayLike, plate_tilt: ArrayLike, reference: Any) -> Array:
        """The tilt to command, ``(lanes, 2)`` in radians, within the tilt limit.

        ``measured`` (m; NaN if the ball is not seen) and ``plate_tilt`` (rad) are ``(lanes, 2)``.
        ``reference`` is a target ``(lanes, 2)``, or a tuple of position, velocity and acceleration,
        each ``(lanes, 7, 2)``, at the times ``preview_s``. One row may stand for all lanes.
        """
        pairs, path = (self._lanes, 2), (self._lanes, len(PREVIEW_S), 2)
        ball = _checked("measured", measured, pairs, finite=False)
        tilt = _checked("plate_tilt", plate_tilt, pairs)
        if (
            isinstance(reference, tuple | list)
            and len(reference) == 3
            and np.ndim(reference[0]) > 1
        ):
            preview = Preview(*(_checked("each part of reference", x, path) for x in reference))
        else:
            target = _checked("reference", reference, pairs)
            preview = Preview(target[:, None].repeat(path[1], 1), np.zeros(path), np.zeros(path))
        tick = Tick(ball, *self._kalman.step(ball, self.rig.control.dt), tilt, preview)
        return limit_norm(self._controller.step(tick), self.rig.control.tilt_limit_rad)


def _checked(name: str, values: Any, shape: tuple[int, ...], finite: bool = True) -> Array:
    """A copy with this shape, so that the caller may go on using its own array."""
    try:
        given = np.asarray(values, np.float64)
    except (TypeError, ValueError):
        raise UserError(f"{name} should be numbers of shape {shape}") from None
    if given.shape not in (shape, shape[1:], (1, *shape[1:])):
        raise UserError(f"{name} should have shape {shape}, got {given.shape}")
    if finite and not np.isfinite(given).all():
        raise UserError(f"{name} should be finite, but holds NaN or infinity")
    copy = np.empty(shape)
    copy[:] = given
    return copy
