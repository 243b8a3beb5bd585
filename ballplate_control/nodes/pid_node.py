"""``pid_node``: ball/state and reference to tilt/pid, and to tilt/command when it is selected."""

from std_msgs.msg import Header, String

from ballplate_control.episode import Episode, uses_pid
from ballplate_control.errors import unknown
from ballplate_control.nodes import messages as m
from ballplate_control.nodes.base import run_node
from ballplate_control.nodes.tick_node import Inputs, TickNode, tick_of
from ballplate_control.pid import Pid, PidSettings

OWN = ("pid", "pid_robust")


class PidNode(TickNode):
    """Its gains are live parameters."""

    def __init__(self) -> None:
        super().__init__("pid_node")
        self._selected = self.option(
            "controller", "residual", "`pid` or `pid_robust` to command the plate; else `residual`."
        )
        if self._selected not in (*OWN, "residual"):
            raise unknown("controller", self._selected, [*OWN, "residual"])
        self._output, self._gains_out = self.publisher(m.TILT_PID), self.publisher(m.PID_GAINS)
        # The arm stops if it sees two publishers of the command, even a silent one.
        if self.lock_step or self._selected in OWN:
            self._command = self.publisher(m.TILT_COMMAND)
        self._pid = Pid(self._file_gains(), self.rig.control.dt, 1)
        self.live(self._pid.gains, self._set_gains)
        self.listen([m.BALL_STATE, m.REFERENCE])

    def wanted(self, episode: Episode) -> bool:
        """The PIDs' own cells, and the residuals'."""
        return uses_pid(episode.controller)

    def restart(self) -> None:
        """Empty the integrator, and take the episode's gains."""
        if self.episode:
            self._selected = self.episode.controller
        gains = self._file_gains() if self.episode else self._pid.gains
        self._pid = Pid(gains, self.rig.control.dt, len(self.seeds))

    def answer(self, header: Header, inputs: Inputs) -> None:
        """Publish the PID's output. The plant limits it."""
        names, tilt = m.lane_names(self.seeds, m.TILT), self._pid.step(tick_of(inputs))
        if self._selected in OWN:
            self._command.publish(m.joint_state(header, names, position=tilt))
        self._output.publish(m.joint_state(header, names, position=tilt, effort=self._pid.integral))

    def _file_gains(self) -> PidSettings:
        return self.rig.pid_robust if self._selected == "pid_robust" else self.rig.pid

    def _set_gains(self, gains: PidSettings) -> None:
        self._pid.gains = gains
        self._gains_out.publish(String(data=gains.model_dump_json()))


def main() -> None:
    """Run the node."""
    run_node(PidNode)
