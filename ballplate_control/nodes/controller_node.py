"""``controller_node``: runs any controller that is one class, and publishes tilt/command."""

from std_msgs.msg import Header

from ballplate_control.controllers.factory import check_controller, make_controller
from ballplate_control.controllers.user_class import ControllerError
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.running import run_node
from ballplate_control.nodes.common.synchronizer import Inputs
from ballplate_control.nodes.common.tick_node import TickNode, tick_of
from ballplate_control.tick import Controller


class ControllerNode(TickNode):
    """A controller that fails ends the node on a rig, and only its own cells in a benchmark."""

    def __init__(self, name: str = "controller_node") -> None:
        super().__init__(name)
        self._name = self.option("controller", "mpc", "A controller's name, or `module:Class`.")
        check_controller(self._name)
        self._controller: Controller | None = None
        self._command, self._fail = self.publisher(m.TILT_COMMAND), self.timing.failure_handler()
        topics = [m.BALL_STATE, m.PLATE_STATE, m.REFERENCE]
        self.listen(topics, self._answer, takes_part=lambda controller: controller == self._name)

    def restart(self) -> None:
        """The next tick makes a new controller."""
        self._controller = None

    def _answer(self, header: Header, inputs: Inputs) -> None:
        seeds = self.timing.seeds
        try:
            if self._controller is None:
                self._controller = make_controller(self._name, self.rig, len(seeds))
            tilt = self._controller.step(tick_of(inputs))
        except ControllerError as error:
            self._fail(error)
        else:
            self._command.publish(m.joint_state(header, m.lane_names(seeds, m.TILT), position=tilt))


def main() -> None:
    """Run the node."""
    run_node(ControllerNode)
