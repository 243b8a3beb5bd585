"""Running the twin as real processes, and talking to it as a user's own node would."""

import os
import time
from contextlib import contextmanager
from functools import partial

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"

import numpy as np
import rclpy
from commands import config_file
from rcl_interfaces.srv import ListParameters, SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from ballplate_control.arm.driver_state import DriverSettings
from ballplate_control.graphs.graph import private_namespace
from ballplate_control.nodes.common import driver_topics as ur
from ballplate_control.nodes.common import messages as m
from ballplate_control.rig import Rig
from ballplate_eval.runtime.supervisor import started
from ballplate_sim.twin.twin_graph import ARGUMENTS, twin_graph

TRAJECTORY = ur.trajectory_topic(DriverSettings())
HOME = np.radians(Rig().arm.home_deg)
#: The longest timeouts that the settings allow, so that a busy computer stops no arm. The tests of
#: ``Safety`` hold the default ones on a virtual clock. On a level plate this ball comes to rest.
PATIENT = """
safety: {command_timeout_s: 0.5, ball_timeout_s: 1, joints_timeout_s: 0.5}
controllers: {most: {use: residual, scale: 0.8, policy: shipped}}
domains:
  standard: {tilt_bias_rad: 0, rolling_resistance: 0.005}
  leaning: {tilt_bias_rad: 0.04}
"""


class Client:
    """A node of the test's own. ``heard`` holds each watched topic's messages."""

    def __init__(self, namespace):
        self.context = rclpy.Context()
        self.context.init(args=[])
        self.node = rclpy.create_node("client", namespace=namespace, context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self.heard, self.sent_ns, self.health = {}, {}, {}
        self.node.create_subscription(m.DIAGNOSTICS.type, m.DIAGNOSTICS.name, self._on_health, 50)

    def _on_health(self, report):
        self.health |= {status.name: status.message for status in report.status}

    def watch(self, *topics):
        for topic in topics:
            self.heard[topic] = []
            self.node.create_subscription(
                topic.type, topic.name, partial(self._keep, topic), topic.qos
            )

    def _keep(self, topic, message, info):
        self.heard[topic].append(message)
        self.sent_ns[topic] = info["source_timestamp"]

    def after(self, topic, seconds=0.0):
        """A message that was sent at least this long from now, however late it is read."""
        time_ns = time.time_ns() + 1e9 * seconds
        self.until(lambda: self.sent_ns.get(topic, 0) > time_ns)
        return self.heard[topic][-1]

    def stop_listening(self):
        for subscription in list(self.node.subscriptions):
            self.node.destroy_subscription(subscription)

    def spin(self, seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.executor.spin_once(timeout_sec=0.01)

    def until(self, condition, timeout_s=60):
        end = time.monotonic() + timeout_s
        while not condition():
            assert time.monotonic() < end, f"timed out; health: {self.health}"
            self.executor.spin_once(timeout_sec=0.02)

    def until_says(self, node, text):
        self.health.pop(node, None)
        self.until(lambda: text in self.health.get(node, ""))

    def call(self, name, kind=Trigger, **fields):
        client = self.node.create_client(kind, name)
        self.until(client.service_is_ready)
        self._greet("arm_node" if name.startswith("arm/") else name.partition("/")[0])
        future = client.call_async(kind.Request(**fields))
        self.until(future.done)
        self.node.destroy_client(client)
        return future.result()

    def _greet(self, node):
        """A server drops the reply to a client that it has not yet discovered.

        Discovery keeps its order, so once a newer client gets a reply, the older one will.
        """
        client = self.node.create_client(ListParameters, f"{node}/list_parameters")
        replies = []

        def answered():
            replies.append(client.call_async(ListParameters.Request()))
            self.spin(0.05)
            return any(each.done() for each in replies)

        self.until(answered)
        self.node.destroy_client(client)

    def set(self, node, **values):
        parameters = [Parameter(k, value=v).to_parameter_msg() for k, v in values.items()]
        name = f"{node}/set_parameters_atomically"
        return self.call(name, SetParametersAtomically, parameters=parameters).result

    def enable(self):
        reply = self.call("arm/enable")
        assert reply.success, reply.message

    def close(self):
        self.executor.shutdown()
        self.node.destroy_node()
        self.context.shutdown()


@contextmanager
def client_in(namespace):
    client = Client(namespace)
    try:
        yield client
    finally:
        client.close()


@contextmanager
def running_twin(bags, **arguments):
    """A client of a twin that is ready to be enabled, with its ``graph`` and ``processes``."""
    defaults = {name: default for name, (default, _) in ARGUMENTS.items()}
    graph = twin_graph(defaults | {"namespace": private_namespace(), "bags": str(bags)} | arguments)
    with started(graph) as processes, client_in(graph.namespace) as client:
        client.graph, client.processes = graph, processes
        client.until(
            lambda: (
                client.health.keys() >= processes.keys()
                and "waiting for arm/enable" in client.health["arm_node"]
                and sum("waiting" in text for text in client.health.values()) == 1
            )
        )
        yield client


@contextmanager
def watched_twin(folder, **arguments):
    with running_twin(folder, config=str(config_file(folder, PATIENT)), **arguments) as twin:
        twin.watch(
            TRAJECTORY, m.PLATE_STATE, m.REFERENCE, m.BALL_STATE, m.BALL_TRUTH, m.TILT_COMMAND
        )
        twin.start = twin.after(m.BALL_TRUTH).position
        yield twin


def enable(twin):
    """Wait until the twin holds the ball at its start, enable once, and wait for a tilt."""
    twin.until(lambda: twin.after(m.BALL_TRUTH).position == twin.start)
    twin.until(lambda: np.allclose(twin.after(m.BALL_STATE).position, twin.start, atol=0.01))
    # Each node discovers a new one in its own time, so the arm must say that it hears all.
    twin.health.pop("arm_node", None)
    twin.until(lambda: twin.health.get("arm_node", "").endswith(("arm/enable", "to go on")))
    twin.enable()
    twin.until(lambda: not is_home(twin.after(TRAJECTORY)))
    epoch = twin.after(m.PLATE_STATE, 0.3).header.frame_id
    assert epoch.startswith("run_")
    return epoch


def is_home(trajectory):
    """But for the last joint, which only spins the plate."""
    return np.allclose(trajectory.points[-1].positions[:5], HOME[:5], atol=1e-9, rtol=0)
