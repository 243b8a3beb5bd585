"""``controller_node``: runs any controller that is one class, and publishes tilt/command."""

from collections.abc import Sequence
from pathlib import Path

from std_msgs.msg import Header

from ballplate_control.controllers.factory import check_controller
from ballplate_control.controllers.policy import SHIPPED, load_policy, policy_label, require_match
from ballplate_control.controllers.registry import built_in
from ballplate_control.controllers.residual import PidOutput, ResidualSettings
from ballplate_control.controllers.switch import Switch
from ballplate_control.controllers.user_class import ControllerError
from ballplate_control.episode import Labels
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import OK, WARN, Health
from ballplate_control.nodes.common.running import run_node
from ballplate_control.nodes.common.synchronizer import Inputs
from ballplate_control.nodes.common.tick_node import TickNode, tick_of
from ballplate_control.settings import Settings, setting


class Selection(Settings):
    """The live choice of a controller."""

    controller: str = setting("", "", "A controller's name, or `module:Class`.")
    afresh: bool = setting(False, "", "Whether each such choice makes the observer forget the rig.")


class ControllerNode(TickNode):
    """``controller`` and the residual's ``scale`` are live parameters.

    A controller that fails ends the node on a rig, and only its own cells in a benchmark.
    """

    #: The PID whose output comes on tilt/pid, and why the policy does not suit its gains.
    base = other_gains = ""

    def __init__(
        self, name: str = "controller_node", controller: str = "mpc", more: Sequence[m.Topic] = ()
    ) -> None:
        """``more`` are inputs beside the ball, the plate and the reference."""
        super().__init__(name)
        file = self.option("policy", "", "The residual's policy file; the shipped one if empty.")
        self.policy = load_policy(Path(file or SHIPPED).expanduser())
        self._policy_label = policy_label(file)
        self._switch: Switch | None = None
        self._command, self._fail = self.publisher(m.TILT_COMMAND), self.timing.failure_handler()
        self._announce = self.timing.announcer()
        self.live(Selection(controller=controller), self._select)
        self.live(self.rig.section("residual"), self._set_scale, only=["scale"])
        topics = [m.BALL_STATE, m.PLATE_STATE, m.REFERENCE, *more]
        self.listen(topics, self._answer, takes_part=lambda each: each == self._name)

    def restart(self) -> None:
        """The next tick makes a new controller."""
        self._switch = None

    def health(self) -> Health:
        """Says what runs, and why a correction is off."""
        residual = built_in(self._name) == "residual"
        if self._switch and self._switch.failed:
            return (
                WARN,
                "the residual is off and the PID goes on: the policy's output is not finite",
            )
        if residual and self.other_gains:
            return WARN, f"the residual is off and the PID goes on: {self.other_gains}"
        level, text = super().health()
        detail = f", scale {self._scale:g}" if residual else f" {self._name}"
        return level, text + detail if level == OK else text

    def _select(self, selection: Selection) -> None:
        name = selection.controller
        if built_in(name) == "residual":
            require_match(self.policy, self.rig)
        else:
            check_controller(name)
        if self._switch:
            self._switch.select(name)
            if selection.afresh:
                self._switch.forget()
        self._name = name

    def _set_scale(self, settings: ResidualSettings) -> None:
        self._scale = settings.scale

    def _answer(self, header: Header, inputs: Inputs) -> None:
        seeds, tick, given = self.timing.seeds, tick_of(inputs), inputs.get(m.TILT_PID)
        pid: PidOutput | None = (m.pairs(given.position), m.pairs(given.effort)) if given else None
        try:
            if not (switch := self._switch):
                switch = Switch(self.rig, len(seeds), self.policy, self.timing.live, self.base)
                switch.select(self._name)
            self._switch, switch.scale = switch, 0.0 if self.other_gains else self._scale
            tilt = switch.step(tick, pid)
        except ControllerError as error:
            self._fail(error)
            return
        self._command.publish(m.joint_state(header, m.lane_names(seeds, m.TILT), position=tilt))
        switch.learn(tick, tilt)
        self._announce(header, self._labels(switch))

    def _labels(self, switch: Switch) -> Labels:
        if built_in(self._name) != "residual":
            return {"controller": self._name, "policy": "", "scale": ""}
        scale = 0.0 if switch.failed else switch.scale
        return {"controller": self._name, "policy": self._policy_label, "scale": scale}


def main() -> None:
    """Run the node."""
    run_node(ControllerNode)
