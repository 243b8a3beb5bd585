"""A node's process, from its start to a quiet end."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

import rclpy
from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from ballplate_control.errors import UserError, explained
from ballplate_control.nodes.common.base import BaseNode
from ballplate_control.signals import termination_signals


def run_node(
    make: Callable[[], BaseNode], arguments: list[str] | None = None, last: bool = True
) -> None:
    """Run a node until a signal ends it. A ``UserError`` ends it with a message and status 1.

    If it is the ``last`` work of its process, later signals are ignored.
    """
    handlers = {each: signal.getsignal(each) for each in (signal.SIGINT, *termination_signals())}
    # rclpy's own handler would close the context at once, and the arm could not be levelled.
    try:
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        sys.exit(f"Error: {error}")
    try:
        node = make()
        node.check_parameters()
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        _stop_on_signal(node)
        gc.freeze()  # a full collection of all that was imported would take a whole tick
        node.run(executor)
        node.destroy_node()
    except (UserError, OSError) as error:
        sys.exit(f"Error: {explained(error)}")
    finally:
        for number in handlers:
            signal.signal(number, signal.SIG_IGN)
        rclpy.shutdown()
    for number, handler in () if last else handlers.items():
        signal.signal(number, handler)


def _stop_on_signal(node: BaseNode) -> None:
    # Python runs a handler only once the executor's wait returns, so a thread cuts that short.
    receiver, sender = os.pipe()
    os.set_blocking(sender, False)
    signal.set_wakeup_fd(sender)
    guard = node.create_guard_condition(lambda: None)

    def wake() -> None:
        os.read(receiver, 1)
        with suppress(InvalidHandle):  # the node has ended meanwhile
            guard.trigger()

    for number in (signal.SIGINT, *termination_signals()):
        signal.signal(number, lambda *_: setattr(node, "stopping", True))
    threading.Thread(target=wake, daemon=True).start()
