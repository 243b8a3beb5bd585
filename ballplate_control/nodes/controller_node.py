"""``controller_node``: runs any controller that is one class, and publishes tilt/command."""

from collections.abc import Sequence

from std_msgs.msg import Header

from ballplate_control.controllers.factory import blueprint
from ballplate_control.controllers.named import expand
from ballplate_control.controllers.policy import policy_in, policy_label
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

#: The observer's estimates that are published, once in so many ticks.
LEARNT, LEARNT_EVERY = ("latency_s", "delay_s", "lag_s", "gain"), 10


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
        self.policy, self._own_label = policy_in(file), policy_label(file)
        self._switch: Switch | None = None
        self._command, self._fail = self.publisher(m.TILT_COMMAND), self.timing.failure_handler()
        self._announce = self.timing.announcer()
        self.live(Selection(controller=controller), self._select)
        self.live(self.rig.section("residual"), self._set_scale, only=["scale"])
        topics = [m.BALL_STATE, m.PLATE_STATE, m.REFERENCE, *more]
        self._learnt = self.publisher(m.OBSERVER)
        self.listen(topics, self._answer, takes_part=lambda each: each == self._chosen.name)

    def restart(self) -> None:
        """The next tick makes a new controller."""
        self._switch = None

    def health(self) -> Health:
        """Says what runs, and why a correction is off."""
        name = self._chosen.name
        if self._switch and self._switch.failed:
            return (
                WARN,
                "the residual is off and the PID goes on: the policy's output is not finite",
            )
        if self._is_unsuited():
            return WARN, f"the residual is off and the PID goes on: {self.other_gains}"
        level, text = super().health()
        detail = "" if built_in(name) == "residual" else f" {name}"
        detail += f", scale {self._scale:g}" if self._chosen.policy else ""
        return level, text + detail if level == OK else text

    def _select(self, selection: Selection) -> None:
        name = selection.controller
        own = built_in(name) == "residual"
        chosen = blueprint(name, self.rig, self.policy if own else None)
        label = self._own_label if own else ""
        if chosen.policy and not own:
            label = policy_label(expand(name, self.rig.controllers)[1].get("policy", ""))
        if self._switch:
            self._switch.select(chosen)
            if selection.afresh:
                self._switch.forget()
        self._chosen, self._policy_label = chosen, label

    def _is_unsuited(self) -> bool:
        """Whether the policy would correct a PID with other gains than it was trained for."""
        return bool(self.other_gains) and built_in(self._chosen.name) == "residual"

    def _set_scale(self, settings: ResidualSettings) -> None:
        self._scale = settings.scale

    def _answer(self, header: Header, inputs: Inputs) -> None:
        tick, given = tick_of(inputs), inputs.get(m.TILT_PID)
        pid: PidOutput | None = (m.pairs(given.position), m.pairs(given.effort)) if given else None
        try:
            if not (switch := self._switch):
                switch = Switch(self.rig, self.timing.lanes, self.timing.live, self.base)
                switch.select(self._chosen)
            self._switch, switch.scale = switch, 0.0 if self._is_unsuited() else self._scale
            tilt = switch.step(tick, pid)
        except ControllerError as error:
            self._fail(error.of(self._chosen.name))
            return
        self._command.publish(m.joint_state(header, self.timing.names(m.TILT), position=tilt))
        switch.learn(tick, tilt)
        self._announce(header, self._labels(switch))
        if (
            switch.estimate
            and round(switch.estimate.age_s[0, 0] / self.rig.control.dt) % LEARNT_EVERY == 1
        ):
            values = [getattr(switch.estimate, name)[0, 0] for name in LEARNT]
            self._learnt.publish(m.joint_state(header, list(LEARNT), position=values))

    def _labels(self, switch: Switch) -> Labels:
        name = self._chosen.name
        if not self._chosen.policy:
            return {"controller": name, "policy": "", "scale": ""}
        scale = 0.0 if switch.failed else switch.scale_of(name)
        return {"controller": name, "policy": self._policy_label, "scale": scale}


def main() -> None:
    """Run the node."""
    run_node(ControllerNode)
