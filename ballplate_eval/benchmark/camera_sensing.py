"""Closing the one-process loop through rendered images and the tracker."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from ballplate_control.arrays import Array
from ballplate_control.rig import Rig
from ballplate_control.vision.tracker import Tracker
from ballplate_sim.plant import Plant
from ballplate_sim.rendering.camera import Camera


@contextmanager
def camera_sensing(rig: Rig) -> Iterator[Callable[[Plant], Array]]:
    """Gives a function that measures a plant with one lane."""
    with closing(Camera(rig)) as camera:
        tracker = Tracker(rig, camera.model)

        def measure(plant: Plant) -> Array:
            if plant.world.tick[0] == 0:
                tracker.reset()
            return tracker.find(camera.render(*plant.sensor.scene())).position[None]

        yield measure
