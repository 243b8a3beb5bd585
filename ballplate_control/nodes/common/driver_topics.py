"""The UR driver's topics."""

from rclpy.qos import QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64
from trajectory_msgs.msg import JointTrajectory

from ballplate_control.arm.driver_state import DriverSettings, DriverState
from ballplate_control.nodes.common.base import BaseNode
from ballplate_control.nodes.common.messages import (
    DEEP_LATCHED,
    FEW,
    LATCHED,
    NEWEST,
    Info,
    Topic,
    arrival,
    stamp_ns,
)

JOINT_STATES = Topic("joint_states", JointState, QoSProfile(depth=5))
SPEED_SCALING = Topic("speed_scaling_state_broadcaster/speed_scaling", Float64, QoSProfile(depth=1))
PROGRAM_RUNNING = Topic("io_and_status_controller/robot_program_running", Bool, LATCHED)
_ONLOOKERS = ("recorder_node", "rosbag2_recorder", "_ros2cli", "_NODE_NAME_UNKNOWN_")


def trajectory_topic(settings: DriverSettings) -> Topic:
    """Where the driver takes its commands."""
    return Topic(f"{settings.controller}/joint_trajectory", JointTrajectory, QoSProfile(depth=1))


def follow_driver(node: BaseNode, state: DriverState) -> None:
    """Keep ``state`` up to date, as of the node's last ``polled.drain()``."""

    def on_joints(message: JointState, info: Info) -> None:
        state.note_joints(arrival(info), stamp_ns(message.header), message.name, message.position)

    def on_speed(message: Float64, info: Info) -> None:
        state.note_speed(arrival(info), message.data)

    # A few deep, so that a gripper's messages on the same topic cannot crowd out the arm's.
    node.subscribe(JOINT_STATES, on_joints, FEW, polled=True)
    node.subscribe(SPEED_SCALING, on_speed, NEWEST, polled=True)
    # Deep, so that a stop is seen even when the program plays again at once.
    node.subscribe(PROGRAM_RUNNING, lambda running: state.note_program(running.data), DEEP_LATCHED)


def is_heard(node: BaseNode, settings: DriverSettings) -> bool:
    """Whether anything but a recorder, or ``ros2 topic``, subscribes to the trajectory."""
    name = node.resolve_topic_name(trajectory_topic(settings).name)
    subscribers = node.get_subscriptions_info_by_topic(name)
    return any(not each.node_name.startswith(_ONLOOKERS) for each in subscribers)
