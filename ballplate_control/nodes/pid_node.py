"""``pid_node``: ball/state and reference to tilt/pid, and to tilt/command when it is selected."""

from std_msgs.msg import Header, String

from ballplate_control.controllers.pid import Pid, PidSettings
from ballplate_control.controllers.registry import PIDS, uses_pid
from ballplate_control.errors import unknown
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.running import run_node
from ballplate_control.nodes.common.synchronizer import Inputs
from ballplate_control.nodes.common.tick_node import TickNode, tick_of


class PidNode(TickNode):
    """Its gains are live parameters."""

    def __init__(self) -> None:
        super().__init__("pid_node")
        self._configured = self.option(
            "controller", "residual", f"{' or '.join(PIDS)} to command the plate; else residual."
        )
        if self._configured not in (*PIDS, "residual"):
            raise unknown("controller", self._configured, [*PIDS, "residual"])
        self._base = self.option("gains", "pid", "Whose gains it has under residual_node.")
        if self._base not in PIDS:
            raise unknown("gains", self._base, PIDS)
        self._announce = self.timing.announcer()
        self._output, self._gains_out = self.publisher(m.TILT_PID), self.publisher(m.PID_GAINS)
        # The arm stops if a second publisher of the command appears, even a silent one.
        if self._configured in PIDS:
            self._command = self.publisher(m.TILT_COMMAND)
        self._gains = {name: self.rig.section(name) for name in PIDS}
        self._pid = Pid(self.rig, 1, self._gains[self._section(self._configured)])
        self.live(self._pid.gains, self._set_gains)
        self.listen([m.BALL_STATE, m.REFERENCE], self._answer, takes_part=uses_pid)

    def restart(self) -> None:
        """Empty the integrator, and take the selected controller's gains."""
        self._selected = self.timing.selected(self._configured)
        self._pid = Pid(self.rig, self.timing.lanes, self._gains[self._section(self._selected)])

    def _answer(self, header: Header, inputs: Inputs) -> None:
        names, tilt = self.timing.names(m.TILT), self._pid.step(tick_of(inputs))
        if self._selected in PIDS:
            self._command.publish(m.joint_state(header, names, position=tilt))
        self._output.publish(m.joint_state(header, names, position=tilt, effort=self._pid.integral))
        own = {"controller": self._selected} if self._selected in PIDS else {}
        self._announce(header, {"gains": self._label, **own})

    def _set_gains(self, gains: PidSettings) -> None:
        self._pid.gains = self._gains[self._section(self._configured)] = gains
        self._label = ", ".join(f"{name} {value:g}" for name, value in gains)
        self._gains_out.publish(String(data=gains.model_dump_json()))

    def _section(self, controller: str) -> str:
        """Whose gains the PID has while this controller is selected."""
        return controller if controller in PIDS else self._base


def main() -> None:
    """Run the node."""
    run_node(PidNode)
