"""Closing the one-process loop through rendered images and the tracker."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from ballplate_control.arrays import Array
from ballplate_control.errors import UserError
from ballplate_control.rig import Rig
from ballplate_control.vision.tracker import Tracker
from ballplate_eval.benchmark.plan import Batch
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


def never_seen(rig: Rig, batch: Batch) -> UserError:
    """The error for an episode in which the tracker found nothing, with the tracker's reason."""
    with closing(Camera(rig)) as camera:
        frame = camera.render(Plant(rig, batch.draws, 1).sensor.scene()[0])
        problem = Tracker(rig, camera.model).find(frame).problem or "every frame was lost"
    return UserError(
        f"the camera never saw the ball in {batch.domains[0]}, seed {batch.seeds[0]}: {problem}. "
        "The settings' section `camera` places the simulated one"
    )
