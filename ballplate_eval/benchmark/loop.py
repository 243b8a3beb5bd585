"""The closed loop without its controller, in one process."""

from collections.abc import Callable

from ballplate_control.arrays import Array
from ballplate_control.estimation.kalman import KalmanFilter
from ballplate_control.references.shapes import References
from ballplate_control.rig import Rig
from ballplate_control.tick import Tick
from ballplate_sim.plant import Plant


class Loop:
    """Call :meth:`sense`, then ``plant.step`` with the command, once a tick."""

    def __init__(
        self,
        rig: Rig,
        plant: Plant,
        references: References,
        measure: Callable[[Plant], Array] = Plant.measure,
    ) -> None:
        self.plant, self.references = plant, references
        self.kalman = KalmanFilter(rig.kalman, len(plant.world.ball))
        self._measure, self._dt = measure, rig.control.dt

    def sense(self) -> Tick:
        """Measure, estimate, and look up the reference."""
        measured = self._measure(self.plant)
        position, velocity = self.kalman.step(measured, self._dt)
        reference = self.references.preview(self.plant.world.tick * self._dt)
        return Tick(measured, position, velocity, self.plant.world.tilt.copy(), reference)
