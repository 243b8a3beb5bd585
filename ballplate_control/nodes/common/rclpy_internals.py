"""All that relies on rclpy's private or undocumented parts. Check it for each new ROS release."""

from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node
from rclpy.parameter_service import ParameterService
from rclpy.subscription import Subscription


class Polled(CallbackGroup):
    """Subscriptions that do not wake the executor. Their callbacks run in :meth:`drain`.

    Waking it costs far more than reading a message, so a node wakes for the one input that it must
    answer, and reads the others then. Each callback takes a message and its info.
    """

    def __init__(self) -> None:
        super().__init__()
        self.subscriptions: list[Subscription] = []
        #: While set, the executor runs them as well.
        self.waking = False

    def drain(self) -> None:
        """Run the callbacks for all that has come."""
        for each in self.subscriptions:
            with each.handle:
                while taken := each.handle.take_message(each.msg_type, each.raw):
                    each.callback(*taken)

    def can_execute(self, entity: Any) -> bool:
        """Whether the executor waits for ``entity``."""
        return self.waking

    def beginning_execution(self, entity: Any) -> bool:
        """Nothing runs beside a callback: the executor has one thread."""
        return True

    def ending_execution(self, entity: Any) -> None:
        """There is nothing to release."""


def start_parameter_services(node: Node) -> None:
    """For a node that was made without them."""
    ParameterService(node)


def given_parameters(node: Node) -> list[str]:
    """The names of the parameters that the command line or a file gives, declared or not."""
    return list(node._parameter_overrides)
