"""Subscriptions that do not wake the executor.

Waking it costs far more than reading a message, so a node wakes for the one input that it must
answer, and reads the others then.
"""

from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.subscription import Subscription


class Polled(CallbackGroup):
    """Its callbacks take a message and its info. They run in :meth:`drain`."""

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
