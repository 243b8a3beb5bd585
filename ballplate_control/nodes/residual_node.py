"""``residual_node``: adds the policy's correction to tilt/pid, and publishes tilt/command."""

from pathlib import Path

from std_msgs.msg import Header, String

from ballplate_control.episode import Episode
from ballplate_control.live_residual import LiveResidual
from ballplate_control.nodes import messages as m
from ballplate_control.nodes.base import OK, WARN, Health, run_node
from ballplate_control.nodes.tick_node import Inputs, TickNode, tick_of
from ballplate_control.pid import PidSettings
from ballplate_control.policy import SHIPPED, load_policy
from ballplate_control.rig import ResidualSettings


class ResidualNode(TickNode):
    """Its ``scale`` is a live parameter."""

    def __init__(self) -> None:
        super().__init__("residual_node")
        self._name = self.option("controller", "residual", "Its name in a benchmark.")
        policy = self.option("policy", "", "A policy file; the shipped one if empty.")
        self._residual = LiveResidual(self.rig, load_policy(Path(policy or SHIPPED)))
        self._command = self.publisher(m.TILT_COMMAND)
        self.live(self.rig.residual, self._set_scale, only=["scale"])
        if not self.lock_step:
            self.subscribe(m.PID_GAINS, self._on_gains)
        self.listen([m.BALL_STATE, m.REFERENCE, m.PLATE_STATE, m.TILT_PID])

    def wanted(self, episode: Episode) -> bool:
        """Its own cells."""
        return episode.controller == self._name

    def restart(self) -> None:
        """Forget the ball and the rig."""
        self._residual.restart(len(self.seeds))

    def answer(self, header: Header, inputs: Inputs) -> None:
        """Publish the corrected command."""
        pid = inputs[m.TILT_PID]
        tilt = self._residual.step(tick_of(inputs), m.pairs(pid.position), m.pairs(pid.effort))
        self._command.publish(m.joint_state(header, pid.name, position=tilt))

    def health(self) -> Health:
        """Says why the correction is off, if it is."""
        if self._residual.fault:
            return WARN, f"the residual is off and the PID goes on: {self._residual.fault}"
        level, text = super().health()
        return level, f"{text}, scale {self._residual.scale:g}" if level == OK else text

    def _set_scale(self, settings: ResidualSettings) -> None:
        self._residual.scale = settings.scale

    def _on_gains(self, message: String) -> None:
        self._residual.note_gains(PidSettings.model_validate_json(message.data))


def main() -> None:
    """Run the node."""
    run_node(ResidualNode)
