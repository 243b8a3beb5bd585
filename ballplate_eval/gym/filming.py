"""Pictures of an environment's lanes."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.rig import Rig
from ballplate_eval.training.task import Task
from ballplate_sim.world import World

if TYPE_CHECKING:
    from ballplate_sim.rendering.playback import Stage

SIZE = (640, 480)


class Filming:
    """Call :meth:`add` each tick, so that the ball has a trail."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._stage: Stage | None = None
        #: Each lane's ball since its episode began.
        self._balls: dict[int, list[Array]] = {}

    def add(self, world: World) -> None:
        """Note where the balls are."""
        for lane, (tick, ball) in enumerate(zip(world.tick, world.ball.copy(), strict=True)):
            self._balls.setdefault(lane, [])[tick:] = [ball]

    def draw(self, task: Task) -> tuple[Array, ...]:
        """RGB pictures."""
        from ballplate_sim.rendering.playback import Clip, Stage

        self._stage, world, pictures = self._stage or Stage(self._rig, SIZE), task.plant.world, []
        for lane, balls in self._balls.items():
            episode, tick = task.assignments[lane], len(balls) - 1
            times = np.arange(max(episode.ticks, tick + 1))[None] * world.dt
            path = episode.shape.at(task.references.parameters[lane, None], times)[0, 0]
            clip = Clip(np.array(balls), path, np.broadcast_to(world.tilt[lane], path.shape))
            pictures.append(np.ascontiguousarray(self._stage.draw(clip, tick)[..., ::-1]))
        return tuple(pictures)

    def close(self) -> None:
        """Free the OpenGL context. The next picture makes another."""
        if self._stage:
            self._stage.close()
        self._stage = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_stage": None}
