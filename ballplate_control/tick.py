"""What a controller is given, and what it must do."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from ballplate_control.arrays import ALL, Array, Lanes
from ballplate_control.settings import Settings, setting

#: How far ahead each point of a preview lies, in seconds. The first is now.
PREVIEW_S = np.array([0.0, 0.2, 0.35, 0.5, 0.7, 1.0, 1.4])


class ControlSettings(Settings):
    """The control loop."""

    rate_hz: float = setting(30.0, "Hz", "Ticks a second.", ge=10, le=120)
    tilt_limit_rad: float = setting(0.15, "rad", "Largest norm of a tilt command.", gt=0, le=0.3)
    tilt_rate_limit_rad_s: float = setting(
        1.0, "rad/s", "Fastest change of tilt, per axis.", gt=0, le=5
    )

    @property
    def dt(self) -> float:
        """The length of a tick, in seconds."""
        return 1.0 / self.rate_hz


@dataclass(frozen=True)
class Preview:
    """The reference at each time of ``PREVIEW_S``. Every array is ``(lanes, points, 2)``."""

    position: Array
    velocity: Array
    acceleration: Array


@dataclass(frozen=True)
class Tick:
    """All that a controller may know. Arrays are ``(lanes, 2)``: x and y in the plate frame."""

    #: The raw ball position (m); NaN when this tick has none.
    measured: Array
    #: The Kalman filter's position (m) and velocity (m/s); NaN when the ball is lost.
    position: Array
    velocity: Array
    #: The plate's tilt (rad), from the joints.
    tilt: Array
    reference: Preview
    #: The tilt that the arm was last sent, where that is not the controller's own command: on the
    #: rig, after its limits and its safety logic, and for a residual's base, with the correction.
    followed: Array | None = None

    def of(self, lanes: np.ndarray) -> "Tick":
        """A copy with these lanes."""
        path = self.reference
        return Tick(
            self.measured[lanes],
            self.position[lanes],
            self.velocity[lanes],
            self.tilt[lanes],
            Preview(path.position[lanes], path.velocity[lanes], path.acceleration[lanes]),
            None if self.followed is None else self.followed[lanes],
        )


class Controller(Protocol):
    """Made afresh for each batch of episodes, as ``Class(rig, lanes)``."""

    def step(self, tick: Tick) -> Array:
        """The tilt command ``(lanes, 2)``, in radians. The plant limits its norm."""


@runtime_checkable
class Resettable(Controller, Protocol):
    """One that can restart single lanes."""

    def reset(self, lanes: Lanes = ALL) -> None:
        """Begin a new episode in these lanes."""
