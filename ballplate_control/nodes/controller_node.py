"""``controller_node``: runs the MPC, or a user's class, and publishes tilt/command."""

from std_msgs.msg import Header, String

from ballplate_control.controllers import ControllerError, load_class, make_controller
from ballplate_control.episode import Episode
from ballplate_control.nodes import messages as m
from ballplate_control.nodes.base import run_node
from ballplate_control.nodes.tick_node import Inputs, TickNode, tick_of
from ballplate_control.tick import Controller


class ControllerNode(TickNode):
    """A controller that fails ends the node on a rig, and only its own cells in a benchmark."""

    def __init__(self, name: str = "controller_node") -> None:
        super().__init__(name)
        self._name = self.option("controller", "mpc", "`mpc`, or `module:Class`.")
        if self._name != "mpc":
            load_class(self._name)
        self._controller: Controller | None = None
        self._command, self._error = self.publisher(m.TILT_COMMAND), self.publisher(m.EPISODE_ERROR)
        self.listen([m.BALL_STATE, m.PLATE_STATE, m.REFERENCE])

    def wanted(self, episode: Episode) -> bool:
        """Its own cells."""
        return episode.controller == self._name

    def restart(self) -> None:
        """The next tick makes a new controller."""
        self._controller = None

    def answer(self, header: Header, inputs: Inputs) -> None:
        """Publish the controller's command."""
        try:
            if self._controller is None:
                self._controller = make_controller(self._name, self.rig, len(self.seeds))
            tilt = self._controller.step(tick_of(inputs))
        except ControllerError as error:
            if not self.lock_step:
                raise
            self._error.publish(String(data=error.to_json()))
        else:
            names = m.lane_names(self.seeds, m.TILT)
            self._command.publish(m.joint_state(header, names, position=tilt))


def main() -> None:
    """Run the node."""
    run_node(ControllerNode)
