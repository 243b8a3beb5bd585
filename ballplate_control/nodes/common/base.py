"""The base of every node: settings as parameters, topics, and health reports."""

import os
import sys
import time
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile
from rclpy.subscription import Subscription

from ballplate_control.errors import Malformed, UserError, unknown
from ballplate_control.graphs.graph import PARENT_VARIABLE
from ballplate_control.graphs.shared_parameters import shared_parameters
from ballplate_control.nodes.common.messages import DIAGNOSTICS, Topic
from ballplate_control.nodes.common.rclpy_internals import (
    Polled,
    given_parameters,
    start_parameter_services,
)
from ballplate_control.paths import user_path
from ballplate_control.rig import load_rig
from ballplate_control.settings import S

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
Health = tuple[bytes, str]
SPIN_EVERY_S = 0.02
#: How long an ignored message is named in the diagnostics.
IGNORED_S = 5.0


class BaseNode(Node):
    """A node with the rig's settings in ``rig``."""

    def __init__(self, name: str) -> None:
        super().__init__(name, start_parameter_services=False)
        self._quiet = self.option("quiet", False, "No parameter services, and no log of health.")
        config = self.option("config", "", "The rig file.")
        self.config_path = user_path(config) if config else None
        self.rig = load_rig(self.config_path)
        # A benchmark's settings must not change under it, and each service slows the executor.
        if not self._quiet:
            start_parameter_services(self)
        #: Set by Ctrl-C, SIGTERM or SIGHUP.
        self.stopping = False
        self.polled, self._next_spin = Polled(), 0.0
        self._reported: Health = (OK, "")
        self._ignored: dict[Topic, tuple[float, str]] = {}
        self._diagnostics = self.publisher(DIAGNOSTICS)
        self.every(1.0, self._report)

    def option(self, name: str, default: Any, description: str) -> Any:
        """The value of a parameter that is fixed at the start."""
        descriptor = ParameterDescriptor(
            description=description, read_only=True, dynamic_typing=True
        )
        value = self.declare_parameter(name, default, descriptor).value
        if type(value) is not type(default):
            raise UserError(f"parameter {name} should be a {type(default).__name__}, got {value!r}")
        return value

    def fixed(self, settings: S) -> S:
        """Offer settings as parameters that are fixed at the start. Gives their values."""
        return self._declare(settings, list(type(settings).model_fields), read_only=True)

    def live(self, settings: S, apply: Callable[[S], None], only: Iterable[str] = ()) -> None:
        """Offer settings as parameters. ``apply`` gets them now, and after each valid change.

        It may raise ``UserError`` to refuse one.
        """
        names = list(only) or list(type(settings).model_fields)
        settings = self._declare(settings, names, read_only=False)
        apply(settings)

        def change(parameters: list[Parameter]) -> None:
            nonlocal settings
            if values := {each.name: each.value for each in parameters if each.name in names}:
                changed = settings.changed(values, "parameter")
                apply(changed)
                settings = changed

        def on_set(parameters: list[Parameter]) -> SetParametersResult:
            try:
                change(parameters)
            except UserError as error:
                return SetParametersResult(successful=False, reason=str(error))
            return SetParametersResult(successful=True)

        self.add_on_set_parameters_callback(on_set)

    def publisher(self, topic: Topic) -> Publisher:
        """A publisher with the topic's QoS."""
        events = PublisherEventCallbacks(use_default_callbacks=False)
        return self.create_publisher(topic.type, topic.name, topic.qos, event_callbacks=events)

    def subscribe(
        self,
        topic: Topic,
        callback: Callable[..., object],
        qos: QoSProfile | None = None,
        raw: bool = False,
        polled: bool = False,
    ) -> Subscription:
        """Subscribe with the topic's QoS, or another. ``raw`` leaves messages serialized.

        The callback may raise ``Malformed``.
        """

        @wraps(callback)  # rclpy reads from its signature whether to pass the message's info
        def guarded(*arguments: Any) -> None:
            try:
                callback(*arguments)
            except Malformed as problem:
                self.ignore(topic, str(problem))

        subscription = self.create_subscription(
            topic.type,
            topic.name,
            guarded,
            qos or topic.qos,
            callback_group=self.polled if polled else None,
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
            raw=raw,
        )
        if polled:
            self.polled.subscriptions.append(subscription)
        return subscription

    def ignore(self, topic: Topic, reason: str) -> None:
        """Name a message that was ignored in the next reports."""
        self._ignored[topic] = time.monotonic(), reason[:300]

    def short_name(self, topic: Topic) -> str:
        """A topic's name after any remapping, without the node's namespace."""
        name: str = self.resolve_topic_name(topic.name)
        return topic.name if name == f"{self.get_namespace().rstrip('/')}/{topic.name}" else name

    def every(self, period_s: float, callback: Callable[[], None]) -> Any:
        """A timer on the steady clock, which runs whatever ``use_sim_time`` says."""
        return self.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def now_ns(self) -> int:
        """The node's own clock."""
        return self.get_clock().now().nanoseconds

    def health(self) -> Health:
        """A level and a message, asked for once a second."""
        return OK, "running"

    def run(self, executor: SingleThreadedExecutor) -> None:
        """Work until asked to stop."""
        while not self.stopping:
            executor.spin_once()

    def sleep(self, executor: SingleThreadedExecutor, seconds: float) -> None:
        """For a node that keeps its own pace: sleep, then do all that is due."""
        time.sleep(seconds)
        self.polled.drain()
        if time.monotonic() >= self._next_spin:
            self._next_spin = time.monotonic() + SPIN_EVERY_S
            executor.spin_once(timeout_sec=0)

    def check_parameters(self) -> None:
        """Refuse a parameter that it lacks, unless a file shares it with a node that has it."""
        others = shared_parameters(sys.argv)
        for name in given_parameters(self):
            if not self.has_parameter(name) and name not in others:
                raise unknown("parameter", name, self.get_parameters_by_prefix(""))

    def _declare(self, settings: S, names: list[str], read_only: bool) -> S:
        for name in names:
            value, field = getattr(settings, name), type(settings).model_fields[name]
            descriptor = ParameterDescriptor(
                description=field.description, dynamic_typing=True, read_only=read_only
            )
            self.declare_parameter(
                name, list(value) if isinstance(value, tuple) else value, descriptor
            )
        return settings.changed(
            {name: self.get_parameter(name).value for name in names}, "parameter"
        )

    def _report(self) -> None:
        self.polled.drain()
        if os.environ.get(PARENT_VARIABLE, str(os.getppid())) != str(os.getppid()):
            self.stopping = True
        level, text = (
            self.health() if self.now_ns() else (WARN, "waiting for /clock (use_sim_time)")
        )
        for topic, (when, reason) in self._ignored.items():
            if time.monotonic() - when < IGNORED_S:
                level, text = max(level, WARN), f"{text}; ignored a {topic.name}: {reason}"
        if (level, text) != self._reported and not self._quiet:
            if level == OK:
                self.get_logger().info(text)
            else:
                self.get_logger().warning(text)
        self._reported = level, text
        status = DiagnosticStatus(
            level=level, name=self.get_name(), message=text, hardware_id="ballplate"
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)
