"""``bridge_node``: runs a user's own controller node, and shows it only its own episodes.

That node is written for one ball and always answers, so it lives in a namespace of its own.
"""

import os
import shlex
import subprocess
from dataclasses import replace

from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from ballplate_control.controllers.registry import OWN_NODE
from ballplate_control.controllers.user_class import ControllerError, checked_command
from ballplate_control.errors import UserError
from ballplate_control.graphs.graph import PARENT_VARIABLE
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import Health
from ballplate_control.nodes.common.running import run_node
from ballplate_control.nodes.common.synchronizer import Inputs
from ballplate_control.nodes.common.tick_node import TickNode
from ballplate_eval.runtime.supervisor import ending, stop

#: The plate comes first, so that a node that takes the latest has this tick's.
FORWARDED = (m.PLATE_STATE, m.BALL_STATE, m.REFERENCE)


def _inside(topic: m.Topic) -> m.Topic:
    return replace(topic, name=f"{OWN_NODE}/{topic.name}")


class BridgeNode(TickNode):
    """Forwards a tick's inputs, and checks the answer before it reaches the plant."""

    def __init__(self) -> None:
        super().__init__("bridge_node")
        self._command_line = self.option("command", "", "What starts the user's node.")
        self._forward = {topic: self.publisher(_inside(topic)) for topic in FORWARDED}
        self._command, self._fail = self.publisher(m.TILT_COMMAND), self.timing.failure_handler()
        self._asked: JointState | None = None
        self.subscribe(_inside(m.TILT_COMMAND), self._on_answer)
        self.listen(FORWARDED, self._pass_on, takes_part=lambda controller: controller == OWN_NODE)

    def run(self, executor: SingleThreadedExecutor) -> None:
        """Keep the user's node alive for as long as this one."""
        namespace = ["--ros-args", "-r", f"__ns:={self.get_namespace().rstrip('/')}/{OWN_NODE}"]
        environment = {key: value for key, value in os.environ.items() if key != PARENT_VARIABLE}
        try:
            command = [*map(os.path.expanduser, shlex.split(self._command_line)), *namespace]
            self._process = subprocess.Popen(command, env=environment, start_new_session=True)
        except (OSError, ValueError) as error:
            raise UserError(f"cannot start --node {self._command_line!r}: {error}") from None
        try:
            super().run(executor)
        finally:
            stop([self._process], grace_s=1.5)

    def _pass_on(self, header: Header, inputs: Inputs) -> None:
        self._asked = inputs[m.BALL_STATE]
        for topic, publisher in self._forward.items():
            publisher.publish(inputs[topic])

    def health(self) -> Health:
        """Also reports the user's node, if it has ended."""
        if self._process.poll() is not None:
            self._fail(ControllerError(OWN_NODE, ending(f"({self._command_line})", self._process)))
        return super().health()

    def _on_answer(self, answer: JointState) -> None:
        asked = self._asked
        if asked is None or answer.header.stamp != asked.header.stamp:
            return
        self._asked = None
        try:
            if not set(answer.name[: len(answer.position)]) >= set(m.TILT):
                raise ControllerError(OWN_NODE, "must give a position for tilt_x and tilt_y")
            tilt = checked_command(
                OWN_NODE, m.by_name(answer, m.TILT)[None], m.pairs(asked.position)
            )
        except ControllerError as error:
            self._fail(error)
        else:
            self._command.publish(m.joint_state(asked.header, list(m.TILT), position=tilt))


def main() -> None:
    """Run the node."""
    run_node(BridgeNode)
