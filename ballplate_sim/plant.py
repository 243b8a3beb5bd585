"""The benchmark's plant: tilt commands in, measurements out."""

from collections.abc import Sequence

from ballplate_control.arrays import Array, limit_norm
from ballplate_control.rig import Rig
from ballplate_sim.actuator import Actuator
from ballplate_sim.domains import LIMITS, Draw
from ballplate_sim.joint_fit import TiltToJoints
from ballplate_sim.sensor import Sensor
from ballplate_sim.world import World

#: Physics steps a tick, in the benchmark.
SUBSTEPS = 4


class Plant:
    """One episode a lane, of about ``ticks`` at most."""

    def __init__(
        self,
        rig: Rig,
        draws: Sequence[Draw],
        ticks: int,
        substeps: int = SUBSTEPS,
        gravity_scale: float = LIMITS["gravity_scale"][1],
        threads: int = 0,
    ) -> None:
        lanes = len(draws)
        self.world = World(rig, lanes, substeps, threads, gravity_scale)
        self.sensor = Sensor(self.world, block=ticks + 1)
        self._limit = rig.control.tilt_limit_rad
        self._actuator = Actuator(rig.control, lanes, self.world.substeps)
        self._joints = TiltToJoints(self.world.kinematics, self._limit)
        for lane, draw in enumerate(draws):
            self.reset(lane, draw)

    def reset(self, lane: int, draw: Draw) -> None:
        """Start an episode in one lane."""
        self.world.reset(lane, draw)
        self.sensor.reset(lane, draw)
        self._actuator.reset(lane, draw.values)

    def measure(self) -> Array:
        """The ball's measured position; NaN for a lost frame or a dropped ball."""
        return self.sensor.measure()

    def step(self, command: Array) -> None:
        """Limit the command ``(lanes, 2)``, which must be finite, and advance one tick."""
        self.world.step(self._joints(self._actuator.step(limit_norm(command, self._limit))))
        self.sensor.advance()
