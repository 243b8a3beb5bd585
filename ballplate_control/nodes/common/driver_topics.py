"""The UR driver's topics."""

from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64
from trajectory_msgs.msg import JointTrajectory

from ballplate_control.arm.driver_state import DriverSettings, DriverState
from ballplate_control.nodes.common.base import BaseNode
from ballplate_control.nodes.common.messages import LATCHED, NEWEST, Info, Topic, arrival

JOINT_STATES = Topic("joint_states", JointState, QoSProfile(depth=5))
SPEED_SCALING = Topic("speed_scaling_state_broadcaster/speed_scaling", Float64, QoSProfile(depth=1))
PROGRAM_RUNNING = Topic("io_and_status_controller/robot_program_running", Bool, LATCHED)


def trajectory_topic(settings: DriverSettings) -> Topic:
    """Where the driver takes its commands."""
    return Topic(f"{settings.controller}/joint_trajectory", JointTrajectory, QoSProfile(depth=1))


def follow_driver(node: BaseNode, state: DriverState) -> None:
    """Keep ``state`` up to date, as of the node's last ``polled.drain()``."""

    def on_joints(message: JointState, info: Info) -> None:
        state.note_joints(arrival(info), message.name, message.position)

    def on_speed(message: Float64, _: Info) -> None:
        state.speed_percent = message.data

    # A few deep, so that a gripper's messages on the same topic cannot crowd out the arm's.
    few = QoSProfile(depth=4, reliability=ReliabilityPolicy.BEST_EFFORT)
    node.subscribe(JOINT_STATES, on_joints, few, polled=True)
    node.subscribe(SPEED_SCALING, on_speed, NEWEST, polled=True)
    # Deep, so that a stop is seen even when the program plays again at once.
    deep = QoSProfile(depth=10, durability=LATCHED.durability)
    node.subscribe(PROGRAM_RUNNING, lambda running: state.note_program(running.data), deep)
