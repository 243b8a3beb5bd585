"""The signals of a batch of episodes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.rig import Rig

#: Each signal of a trace, in order, and the name of its columns, with ``{}`` for the axis.
SIGNALS = {
    "ball": "{}_m",
    "reference": "reference_{}_m",
    "tilt": "tilt_{}_rad",
    "measured": "measured_{}_m",
    "estimate": "estimate_{}_m",
    "velocity": "estimate_v{}_m_s",
    "command": "command_{}_rad",
}


def _unknown() -> Array:
    return np.array(np.nan)


@dataclass
class Trace:
    """Tick by tick. Each array is ``(ticks, lanes, 2)``; one that is not given is NaN."""

    #: The ball's position; NaN from the tick at which it has dropped.
    ball: Array
    reference: Array
    tilt: Array
    measured: Array = field(default_factory=_unknown)
    #: The Kalman filter's position and velocity.
    estimate: Array = field(default_factory=_unknown)
    velocity: Array = field(default_factory=_unknown)
    #: Within the tilt limit.
    command: Array = field(default_factory=_unknown)

    def __post_init__(self) -> None:
        for name in SIGNALS:
            if not getattr(self, name).ndim:
                setattr(self, name, np.broadcast_to(getattr(self, name), self.ball.shape))

    def arrays(self) -> list[Array]:
        """In the order of ``SIGNALS``."""
        return [getattr(self, name) for name in SIGNALS]

    def map(self, function: Callable[[Array], Array]) -> "Trace":
        """The same with a function applied to each signal."""
        return Trace(*map(function, self.arrays()))

    def __getitem__(self, index: slice | tuple[slice, slice]) -> "Trace":
        return self.map(lambda signal: signal[index])


@dataclass(frozen=True)
class Replay:
    """One episode of each of some controllers."""

    rig: Rig
    domain: str
    seed: int
    traces: Mapping[str, Trace]
