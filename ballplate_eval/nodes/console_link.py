"""A running rig, for the console. It only polls, so no node ever waits for it."""

import asyncio
import math
import time
from collections import deque
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters, SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from ballplate_control.arm.driver_state import DriverState
from ballplate_control.arm.preflight import Finding, check_arm
from ballplate_control.episode import RUN_PREFIX, Labels
from ballplate_control.errors import UserError
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import OK, BaseNode
from ballplate_control.nodes.common.checks import checked
from ballplate_control.nodes.common.driver_topics import follow_driver, is_heard
from ballplate_eval.console.history import History, Sample
from ballplate_eval.nodes.remote_parts import Announcements, require_set, set_request, values_of

#: A node reports once a second. After this long it counts as silent, and so does a camera.
SILENT_S = 2.5
#: The longest wait for a service's reply, and the time between looks for it.
PATIENCE_S, REPLY_POLL_S = 2.0, 0.004
#: The time between polls, about; and from ball/state to the end of its tick.
FRAME_S, TICK_S = 1 / 30, 0.007
_TRIGGERS = ("arm/enable", "arm/disable", "arm/home", "twin/push", "twin/new_ball")
_SET = ("residual_node", "reference_node", "estimator_node", "twin_node")


class ConsoleLink:
    """A ``RigLink``. Call :meth:`poll` about once a tick."""

    def __init__(self, node: BaseNode, images: m.Topic | None) -> None:
        self._node, self._images, self.namespace = node, images, node.get_namespace()
        self.history, self.epoch = History(node.rig.control.rate_hz), ""
        self.learnt: dict[str, float] = {}
        self.executor: SingleThreadedExecutor | None = None
        self._announced, self._driver = Announcements(node), DriverState(node.rig.driver)
        self._reports: dict[str, tuple[float, bool, str]] = {}
        self._tick_epoch, self._tilt, self._judged_s = "", [math.nan] * 2, -math.inf
        self._balls: deque[tuple[int, float, JointState]] = deque(maxlen=16)
        self._frame, self._lens, self._arrivals = b"", b"", deque[float](maxlen=30)
        # Made now, so that each server knows its client before the first request.
        self._clients = {name: node.create_client(Trigger, name) for name in _TRIGGERS}
        for name in _SET:
            for kind, service in (
                (GetParameters, "get_parameters"),
                (SetParametersAtomically, "set_parameters_atomically"),
            ):
                self._clients[f"{name}/{service}"] = node.create_client(kind, f"{name}/{service}")
        follow_driver(node, self._driver)
        node.subscribe(m.DIAGNOSTICS, self._on_reports, m.DEEP_BEST_EFFORT, polled=True)
        node.subscribe(m.OBSERVER, self._on_learnt, m.NEWEST, polled=True)
        node.subscribe(m.PLATE_STATE, self._on_plate, m.NEWEST, polled=True)
        node.subscribe(m.BALL_STATE, self._on_ball, m.FEW, polled=True)
        node.subscribe(m.REFERENCE, self._on_reference, m.FEW, polled=True)
        if images:
            node.subscribe(m.CAMERA_INFO, self._on_lens, m.NEWEST, raw=True, polled=True)
            node.subscribe(images, self._on_frame, m.NEWEST, raw=True, polled=True)

    @property
    def labels(self) -> Labels:
        """What runs now."""
        return self._announced.labels(self._tick_epoch)

    def until_idle(self) -> float:
        """The time until the next poll: when a tick should just have reached the arm."""
        dt, samples = self._node.rig.control.dt, self.history.samples
        period = (
            dt * max(1, round(FRAME_S / dt))
            if dt < 1.25 * FRAME_S
            else dt / math.ceil(dt / FRAME_S)
        )
        wait = ((samples[-1].time_s if samples else 0.0) + TICK_S - time.monotonic()) % period
        return wait + period * (wait < period / 4)

    def poll(self) -> None:
        """Take in what has come."""
        if self.executor:
            self._node.sleep(self.executor, 0)
        now = time.monotonic()
        # A tick that no reference has answered still shows the ball.
        while self._balls and now - self._balls[0][1] > 0.1:
            self._add_sample([math.nan] * 2)
        if not self.history.samples or now - self.history.samples[-1].time_s > SILENT_S:
            self.epoch = ""

    def reports(self) -> dict[str, tuple[bool, str] | None]:
        """Each node's last diagnostics."""
        now = time.monotonic()
        return {
            name: (well, text) if now - heard < SILENT_S else None
            for name, (heard, well, text) in self._reports.items()
        }

    def arm_findings(self) -> list[Finding]:
        """Those of ``ballplate check``."""
        if (now := time.monotonic()) - self._judged_s > 1:
            self._judged_s, self._driver.subscribed = (
                now,
                is_heard(self._node, self._node.rig.driver),
            )
        return check_arm(self._node.rig, self._driver, now)

    def picture(self) -> tuple[Any, Any, list[float]]:
        """The last image and camera_info, or None; and when the last images came."""
        fresh = self._images and self._arrivals and time.monotonic() - self._arrivals[-1] < SILENT_S
        image = (
            deserialize_message(self._frame, self._images.type) if fresh and self._images else None
        )
        lens = deserialize_message(self._lens, m.CAMERA_INFO.type) if self._lens else None
        return image, lens, list(self._arrivals)

    async def trigger(self, service: str) -> None:
        """It is never repeated: an arm must not start later than it was asked to."""
        reply = await self._call(service, Trigger.Request())
        if not reply.success:
            raise UserError(reply.message)

    async def get(self, node: str, *names: str) -> dict[str, Any]:
        """A node's parameters."""
        reply = await self._call(f"{node}/get_parameters", GetParameters.Request(names=names))
        if len(values := values_of(reply)) != len(names):
            raise UserError(f"{node} lacks some of {', '.join(names)}")
        return dict(zip(names, values, strict=True))

    async def set(self, node: str, **values: Any) -> None:
        """Set them together, or raise the node's reason why not."""
        require_set(await self._call(f"{node}/set_parameters_atomically", set_request(values)))

    async def _call(self, name: str, request: Any) -> Any:
        client, deadline = self._clients[name], time.monotonic() + PATIENCE_S
        if not client.service_is_ready():
            raise UserError(f"nothing offers {name}; is its node running?")
        future = client.call_async(request)
        while not future.done() and time.monotonic() < deadline and self.executor:
            await asyncio.sleep(REPLY_POLL_S)
            self.executor.spin_once(timeout_sec=0)
        if not future.done():
            client.remove_pending_request(future)
            raise UserError(f"{name} did not answer")
        return future.result()

    def _on_reports(self, reports: DiagnosticArray, info: m.Info) -> None:
        for each in reports.status:
            if each.hardware_id == "ballplate" and each.name not in ("console_node", "trial_node"):
                self._reports[each.name] = m.arrival(info), each.level == OK, each.message

    def _on_learnt(self, estimate: JointState, _: m.Info) -> None:
        pairs = zip(estimate.name, estimate.position, strict=False)
        self.learnt = {name: round(value, 3) for name, value in pairs if math.isfinite(value)}

    def _on_plate(self, plate: JointState, _: m.Info) -> None:
        self._tilt = list(checked(m.PLATE_STATE, plate, self._node.rig.plate.size_m).position)

    def _on_ball(self, state: JointState, info: m.Info) -> None:
        state = checked(m.BALL_STATE, state, self._node.rig.plate.size_m)
        self._balls.append((m.stamp_ns(state.header), m.arrival(info), state))

    def _on_reference(self, reference: JointTrajectory, _: m.Info) -> None:
        reference, stamp_ns = (
            checked(m.REFERENCE, reference, self._node.rig.plate.size_m),
            m.stamp_ns(reference.header),
        )
        while self._balls and self._balls[0][0] <= stamp_ns:
            self._add_sample(list(reference.points[0].positions))

    def _add_sample(self, target: list[float]) -> None:
        _, time_s, state = self._balls.popleft()
        self._tick_epoch = epoch = state.header.frame_id
        self.epoch = epoch if epoch.startswith(RUN_PREFIX) else ""
        sample = Sample(time_s, *state.position, *target, *self._tilt)
        self.history.add(sample, self.learnt.get("latency_s", 0.0), self.epoch, self.labels)

    def _on_lens(self, serialized: bytes, _: m.Info) -> None:
        self._lens = serialized

    def _on_frame(self, serialized: bytes, info: m.Info) -> None:
        if not self._frame or m.raw_stamp_ns(serialized) != m.raw_stamp_ns(self._frame):
            self._arrivals.append(m.arrival(info))
        self._frame = serialized
