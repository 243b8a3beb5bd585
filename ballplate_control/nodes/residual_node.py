"""``residual_node``: adds the policy's correction to tilt/pid, and publishes tilt/command."""

from pathlib import Path

from std_msgs.msg import Header, String

from ballplate_control.controllers.pid import PidSettings
from ballplate_control.controllers.policy import SHIPPED, load_policy, mismatch
from ballplate_control.controllers.residual import PolicyResidual, ResidualSettings
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import OK, WARN, Health
from ballplate_control.nodes.common.running import run_node
from ballplate_control.nodes.common.synchronizer import Inputs
from ballplate_control.nodes.common.tick_node import TickNode, tick_of


class ResidualNode(TickNode):
    """Its ``scale`` is a live parameter. Under other gains than the policy's, it ramps to zero."""

    def __init__(self) -> None:
        super().__init__("residual_node")
        name = self.option("controller", "residual", "Its name in a benchmark.")
        policy = self.option("policy", "", "A policy file; the shipped one if empty.")
        self._policy, self._settings = (
            load_policy(Path(policy or SHIPPED)),
            self.rig.section("residual"),
        )
        self._other_gains = ""
        self._residual = self._make(1)
        self._command = self.publisher(m.TILT_COMMAND)
        self.live(self._settings, self._set_scale, only=["scale"])
        self.subscribe(m.PID_GAINS, self._on_gains, polled=True)
        topics = [m.BALL_STATE, m.REFERENCE, m.PLATE_STATE, m.TILT_PID]
        self.listen(topics, self._answer, takes_part=lambda controller: controller == name)

    def restart(self) -> None:
        """Forget the ball and the rig."""
        self._residual = self._make(len(self.timing.seeds))

    def health(self) -> Health:
        """Says why the correction is off, if it is."""
        if self._other_gains or self._residual.failed.any():
            cause = self._other_gains or "the policy gave a value that is not finite"
            return WARN, f"the residual is off and the PID goes on: {cause}"
        level, text = super().health()
        return level, f"{text}, scale {self._settings.scale:g}" if level == OK else text

    @property
    def _scale(self) -> float:
        return 0.0 if self._other_gains else self._settings.scale

    def _make(self, lanes: int) -> PolicyResidual:
        settings = self._settings.model_copy(update={"scale": self._scale})
        return PolicyResidual(self.rig, lanes, settings, self._policy)

    def _answer(self, header: Header, inputs: Inputs) -> None:
        pid, self._residual.scale = inputs[m.TILT_PID], self._scale
        tilt = self._residual.step(tick_of(inputs), (m.pairs(pid.position), m.pairs(pid.effort)))
        self._command.publish(m.joint_state(header, pid.name, position=tilt))

    def _set_scale(self, settings: ResidualSettings) -> None:
        self._settings = settings

    def _on_gains(self, message: String, _: m.Info) -> None:
        gains = PidSettings.model_validate_json(message.data)
        self._other_gains = mismatch(self._policy, self.rig.model_copy(update={"pid": gains}))


def main() -> None:
    """Run the node."""
    run_node(ResidualNode)
