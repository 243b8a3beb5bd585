"""``camera_node``: the twin's camera. It is a process of its own, so the arm never waits for it."""

import os

import numpy as np
from sensor_msgs.msg import JointState

from ballplate_control.errors import Malformed
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import BaseNode
from ballplate_control.nodes.common.frames import allow_large_messages
from ballplate_control.nodes.common.running import run_node
from ballplate_sim.nodes.camera_output import CameraOutput
from ballplate_sim.nodes.twin_node import SCENE
from ballplate_sim.world import QPOS


class CameraNode(BaseNode):
    """Renders each scene that ``twin_node`` publishes."""

    def __init__(self) -> None:
        super().__init__("camera_node")
        self._output = CameraOutput(self)
        self.subscribe(SCENE, self._on_scene, m.NEWEST)

    def _on_scene(self, scene: JointState) -> None:
        qpos, shift = np.asarray(scene.position), np.asarray(scene.effort)
        if (len(qpos), len(shift)) != (QPOS.stop - QPOS.start, 2) or not (abs(qpos) < 1e6).all():
            raise Malformed("it is not a scene as twin_node publishes it")
        self._output.publish(scene.header, qpos, shift)


def main() -> None:
    """Run the node."""
    # Mesa's software renderer would otherwise take every core from the nodes under test.
    os.environ.setdefault("LP_NUM_THREADS", "0")
    allow_large_messages()
    run_node(CameraNode)
