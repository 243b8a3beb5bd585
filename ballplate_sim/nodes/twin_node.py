"""``twin_node``: the simulated arm behind the UR driver's own topics, in real time."""

import time
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from pydantic import create_model
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from ballplate_control.errors import UserError, unknown
from ballplate_control.nodes.common import driver_topics as ur
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import OK, WARN, BaseNode, Health
from ballplate_control.nodes.common.running import run_node
from ballplate_control.settings import Settings, setting
from ballplate_sim.domains import LIMITS, Domain, draw, load_domains
from ballplate_sim.twin.driver_model import PERIOD_S, Pendant
from ballplate_sim.twin.simulation import Twin

#: For ``camera_node``: ``qpos`` as position, and the drawn ball's displacement as effort.
SCENE = m.Topic("twin/scene", JointState, QoSProfile(depth=1))
#: After a longer hold-up the simulation goes on from where it was, and does not catch up.
MAX_CATCH_UP_S = 0.25
#: The speed scaling goes out at every so many updates.
SPEED_EVERY = 5


class TwinOptions(Settings):
    """What is fixed at the start."""

    domain: str = setting("standard", "", "The simulated physics.")
    seed: int = setting(0, "", "The seed of the draws and the noise.", ge=0, le=2**62)
    camera_hz: float = setting(30.0, "Hz", "The camera's frame rate.", ge=10, le=120)
    sensing: str = setting("camera", "", "`position` publishes ball/measured as well.")


_KEYS: dict[str, Any] = {
    key: (float, setting(0.0, "", str(field.description), ge=LIMITS[key][0], le=LIMITS[key][1]))
    for key, field in Domain.model_fields.items()
}
#: One number for each domain key.
Physics = create_model("Physics", __base__=Settings, **_KEYS)


class TwinNode(BaseNode):
    """The pendant's settings and the domain's keys are live parameters."""

    def __init__(self) -> None:
        super().__init__("twin_node")
        if self.get_namespace() == "/":
            raise UserError("the twin needs a namespace: add --ros-args -r __ns:=/twin")
        options = self.fixed(TwinOptions())
        domains = load_domains(self.config_path)
        if options.domain not in domains:
            raise unknown("domain", options.domain, domains)
        drawn = draw(domains[options.domain], options.seed)
        self._twin = twin = Twin(self.rig, drawn, options.camera_hz)
        self.live(Physics(**drawn.values), lambda physics: twin.change(dict(physics)))
        for name, action in (("push", twin.push), ("new_ball", twin.new_ball)):
            self.create_service(Trigger, f"twin/{name}", partial(self._serve, action))
        self._positions = options.sensing == "position"
        topics = (
            ur.JOINT_STATES,
            ur.SPEED_SCALING,
            ur.PROGRAM_RUNNING,
            SCENE,
            m.BALL_TRUTH,
            m.BALL_MEASURED,
        )
        self._outputs = {topic: self.publisher(topic) for topic in topics}
        self._running: bool | None = None
        self.live(Pendant(), self._set_pendant)
        # The real controller reads at once. This one may be held up, and must not lose any then.
        trajectories = ur.trajectory_topic(self.rig.driver)
        self.subscribe(trajectories, self._on_trajectory, QoSProfile(depth=10), polled=True)
        # The real driver does not list the joints from the base out either.
        names = self.rig.driver.joint_names()
        self._order, self._names = np.argsort(names), sorted(names)
        self._zero_time = time.monotonic()

    def run(self, executor: SingleThreadedExecutor) -> None:
        """Update at the driver's rate until asked to stop."""
        for update in count():
            if self.stopping:
                return
            self.sleep(executor, PERIOD_S - (time.monotonic() - self._zero_time) % PERIOD_S)
            self._update()
            if update % SPEED_EVERY == 0:
                self._publish_speed()

    def health(self) -> Health:
        """Says why a trajectory was rejected, which the real driver only logs."""
        if self._twin.driver.popup:
            return WARN, f"the pendant shows a popup: {self._twin.driver.popup}"
        if self._twin.rejection:
            return WARN, f"rejected a trajectory: {self._twin.rejection}"
        return (
            (WARN, "the ball has dropped")
            if np.isnan(self._twin.world.ball).any()
            else (OK, "running")
        )

    def _serve(self, action: Callable[[], None], *_: object) -> Trigger.Response:
        action()
        return Trigger.Response(success=True)

    def _set_pendant(self, pendant: Pendant) -> None:
        self._twin.driver.pendant = pendant
        if pendant.program_running != self._running:
            self._running = pendant.program_running
            self._outputs[ur.PROGRAM_RUNNING].publish(Bool(data=self._running))

    def _on_trajectory(self, trajectory: JointTrajectory, info: m.Info) -> None:
        self._twin.receive(trajectory, m.arrival(info) - self._zero_time)

    def _publish_speed(self) -> None:
        self._outputs[ur.SPEED_SCALING].publish(Float64(data=self._twin.driver.speed_percent))

    def _update(self) -> None:
        twin, now = self._twin, time.monotonic()
        self._zero_time = max(self._zero_time, now - twin.time_s - MAX_CATCH_UP_S)
        while twin.time_s + PERIOD_S <= now - self._zero_time:
            if twin.update():
                self._publish_frame(
                    self.now_ns() - round(1e9 * (now - self._zero_time - twin.frame_s))
                )
        joints = twin.driver.joints[self._order]
        self._outputs[ur.JOINT_STATES].publish(
            m.joint_state(m.make_header(self.now_ns(), ""), self._names, position=joints)
        )

    def _publish_frame(self, stamp_ns: int) -> None:
        header, ball = m.make_header(stamp_ns, ""), self._twin.world.ball
        qpos, shift = self._twin.scene()
        if self._positions:
            self._outputs[m.BALL_MEASURED].publish(
                m.joint_state(header, list(m.BALL), position=self._twin.measure())
            )
        self._outputs[SCENE].publish(m.joint_state(header, [], position=qpos, effort=shift))
        self._outputs[m.BALL_TRUTH].publish(m.joint_state(header, list(m.BALL), position=ball))


def main() -> None:
    """Run the node."""
    run_node(TwinNode)
