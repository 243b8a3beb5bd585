"""``arm_node``: tilt/command to the UR driver's joint trajectory, through the safety logic."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from ballplate_control.arm.safety import Safety, State
from ballplate_control.errors import UserError
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import ERROR, OK, WARN, BaseNode, Health
from ballplate_control.nodes.common.checks import checked
from ballplate_control.nodes.common.driver_topics import follow_driver, is_heard, trajectory_topic
from ballplate_control.nodes.common.running import run_node

WATCHDOG_S = 0.01
#: After Ctrl-C the node stays until the plate is this level (rad), for at most this long.
LEVEL_RAD, SHUTDOWN_S = 0.002, 2.0


class ArmNode(BaseNode):
    """Offers the services arm/enable, arm/disable and arm/home."""

    def __init__(self) -> None:
        super().__init__("arm_node")
        self._safety = safety = Safety(self.rig)
        self._told = safety.state
        self._trajectory = self.publisher(trajectory_topic(self.rig.driver))
        self._plate = self.publisher(m.PLATE_STATE)
        self.subscribe(m.TILT_COMMAND, self._on_command, m.FEW)
        self.subscribe(m.BALL_STATE, self._on_ball, m.FEW, polled=True)
        self.publisher(m.RIG).publish(String(data=self.rig.model_dump_json()))
        follow_driver(self, safety.driver)
        actions = {
            "enable": safety.enable,
            "home": safety.home,
            "disable": lambda _: safety.disable(),
        }
        for name, action in actions.items():
            self.create_service(Trigger, f"arm/{name}", partial(self._serve, action))
        self.every(WATCHDOG_S, self._watch)

    def run(self, executor: SingleThreadedExecutor) -> None:
        """Work until asked to stop, and level the plate before leaving."""
        try:
            super().run(executor)
        finally:
            self._safety.disable()
            tilted, deadline = self._safety.state is State.STOPPING, time.monotonic() + SHUTDOWN_S
            while tilted and time.monotonic() < deadline:
                executor.spin_once()
                tilted = self._safety.state is State.STOPPING or self._is_tilted()

    def health(self) -> Health:
        """The state, and why."""
        safety = self._safety
        if safety.state is not State.DISABLED:
            return (
                (WARN, f"levelling: {safety.levelling}")
                if safety.levelling
                else (OK, safety.state.value)
            )
        missing = safety.missing_input(time.monotonic())
        but = f", but {missing}" if missing else ""
        if safety.latch:
            stop = "" if safety.latch.endswith("?") else "."
            return ERROR, f"stopped: {safety.latch}{stop} Call arm/enable to go on{but}"
        safety.driver.subscribed = is_heard(self, self.rig.driver)
        if problem := safety.driver_problem(time.monotonic()) or safety.driver.subscriber_problem():
            return WARN, f"disabled; waiting: {problem}"
        return WARN, f"disabled; waiting for arm/enable{but}"

    def _serve(
        self, action: Callable[[float], None], _: Trigger.Request, response: Trigger.Response
    ) -> Trigger.Response:
        if self.stopping:
            return Trigger.Response(success=False, message="the node is shutting down")
        self._safety.driver.subscribed = is_heard(self, self.rig.driver)
        self.polled.drain()
        try:
            action(time.monotonic())
        except UserError as error:
            return Trigger.Response(success=False, message=str(error))
        return Trigger.Response(success=True, message=self._safety.state.value)

    def _on_ball(self, state: JointState, info: m.Info) -> None:
        state = checked(m.BALL_STATE, state, self.rig.plate.size_m)
        self._safety.note_ball(m.arrival(info), np.array(state.effort))

    def _on_command(self, command: JointState, info: m.Info) -> None:
        command = checked(m.TILT_COMMAND, command, self.rig.plate.size_m)
        self.polled.drain()
        safety, now, stamp_ns = self._safety, time.monotonic(), m.stamp_ns(command.header)
        safety.publishers.note_command(now, stamp_ns, info.get("publication_sequence_number"))
        age_s = (self.now_ns() - stamp_ns) * 1e-9
        if safety.note_command(now, np.array(command.position), command.header.frame_id, age_s):
            self._send(now)

    def _watch(self) -> None:
        self.polled.drain()
        safety, now = self._safety, time.monotonic()
        safety.publishers.note_count(now, self.count_publishers(m.TILT_COMMAND.name))
        if safety.due(now):
            self._send(now)
        if safety.state is not self._told:  # an operator should not wait a second to hear of it
            self._told = safety.state
            self._report()
        if not safety.driver.joints_problem(now, self.rig.safety.joints_timeout_s):
            tilt, header = safety.measured_tilt(), m.make_header(self.now_ns(), safety.epoch)
            self._plate.publish(
                m.joint_state(header, list(m.TILT), position=tilt, effort=safety.commanded_tilt())
            )

    def _send(self, now: float) -> None:
        if not self._safety.step(now):
            return
        leg = self._safety.leg(time.monotonic())
        ahead = Duration(nanoseconds=round(1e9 * leg.duration_s)).to_msg()
        points = [
            JointTrajectoryPoint(positions=m.doubles(leg.start)),
            JointTrajectoryPoint(positions=m.doubles(leg.end), time_from_start=ahead),
        ]
        names = self.rig.driver.joint_names()
        self._trajectory.publish(JointTrajectory(joint_names=names, points=points))

    def _is_tilted(self) -> bool:
        moving = not self._safety.driver_problem(time.monotonic())
        return moving and abs(self._safety.measured_tilt()).max() > LEVEL_RAD


def main() -> None:
    """Run the node."""
    run_node(ArmNode)
