"""``residual_node``: adds a correction to tilt/pid, and publishes tilt/command."""

from pydantic import ValidationError
from std_msgs.msg import String

from ballplate_control.controllers.factory import blueprint
from ballplate_control.controllers.pid import PidSettings
from ballplate_control.controllers.policy import mismatch
from ballplate_control.controllers.registry import PIDS
from ballplate_control.errors import Malformed, unknown
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.running import run_node
from ballplate_control.nodes.controller_node import ControllerNode


class ResidualNode(ControllerNode):
    """It takes the PID from ``pid_node``. Under other gains than the policy's, it ramps to zero."""

    def __init__(self) -> None:
        super().__init__("residual_node", "residual", [m.TILT_PID])
        self.base = self.option("gains", "pid", "The same as pid_node's.")
        if self.base not in PIDS:
            raise unknown("gains", self.base, PIDS)
        self.subscribe(m.PID_GAINS, self._on_gains, polled=True)

    def _on_gains(self, message: String, _: m.Info) -> None:
        try:
            gains = PidSettings.model_validate_json(message.data)
        except ValidationError:
            raise Malformed("it is not a PID's gains as JSON") from None
        if self.base == "pid":
            base = blueprint("pid", self.rig.model_copy(update={"pid": gains}))
            bound = self.rig.section("residual").bound
            self.other_gains = mismatch(self.policy, base.conditions(self.rig, bound))


def main() -> None:
    """Run the node."""
    run_node(ResidualNode)
