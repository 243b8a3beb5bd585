"""The topics, and arrays to and from their standard messages."""

import struct
import time
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration, Time
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped
from numpy.typing import ArrayLike
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, JointState
from std_msgs.msg import Header, String
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from ballplate_control.arrays import Array
from ballplate_control.message_values import BALL as BALL
from ballplate_control.message_values import TILT as TILT
from ballplate_control.tick import PREVIEW_S, Preview

#: The most ticks that the simulator runs ahead of the recorder. Queues hold twice as many.
MAX_LAG_TICKS = 120

RELIABLE = QoSProfile(depth=2 * MAX_LAG_TICKS)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
#: Takes reliable and best-effort publishers alike, and builds no backlog.
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
FEW = QoSProfile(depth=4, reliability=ReliabilityPolicy.BEST_EFFORT)
DEEP_LATCHED = QoSProfile(depth=50, durability=DurabilityPolicy.TRANSIENT_LOCAL)
DEEP_BEST_EFFORT = QoSProfile(depth=RELIABLE.depth, reliability=ReliabilityPolicy.BEST_EFFORT)
#: What the middleware says of a received message.
Info = dict[str, int]


@dataclass(frozen=True, eq=False)
class Topic:
    """A name, relative to the node's namespace, with its type and QoS."""

    name: str
    type: Any
    qos: QoSProfile

    @property
    def type_name(self) -> str:
        """Such as ``sensor_msgs/msg/JointState``."""
        return f"{self.type.__module__.partition('.')[0]}/msg/{self.type.__name__}"


BALL_MEASURED = Topic("ball/measured", JointState, RELIABLE)
BALL_STATE = Topic("ball/state", JointState, RELIABLE)
BALL_TRUTH = Topic("ball/truth", JointState, RELIABLE)
PLATE_STATE = Topic("plate/state", JointState, RELIABLE)
REFERENCE = Topic("reference", JointTrajectory, RELIABLE)
TILT_PID = Topic("tilt/pid", JointState, RELIABLE)
TILT_COMMAND = Topic("tilt/command", JointState, RELIABLE)
PID_GAINS = Topic("pid/gains", String, LATCHED)
RUNNING = Topic("running", String, DEEP_LATCHED)
OBSERVER = Topic("observer/estimate", JointState, QoSProfile(depth=1))
RIG = Topic("rig", String, LATCHED)
CLICKED_POINT = Topic("clicked_point", PointStamped, RELIABLE)
IMAGE = Topic("camera/image_raw", Image, QoSProfile(depth=2))
COMPRESSED_IMAGE = Topic("camera/image_raw/compressed", CompressedImage, NEWEST)
CAMERA_INFO = Topic("camera/camera_info", CameraInfo, QoSProfile(depth=2))
OVERLAY = Topic("camera/overlay", Image, QoSProfile(depth=1))
EPISODE = Topic("episode", String, LATCHED)
EPISODE_DOMAIN = Topic("episode/domain", String, LATCHED)
EPISODE_RECORDED = Topic("episode/recorded", Header, LATCHED)
EPISODE_ERROR = Topic("episode/error", String, LATCHED)
CLOCK = Topic("clock", Clock, QoSProfile(depth=1))
DIAGNOSTICS = Topic("diagnostics", DiagnosticArray, QoSProfile(depth=50))

_AHEAD = [Duration(sec=int(s), nanosec=round(s % 1 * 1e9)) for s in PREVIEW_S]


def make_header(stamp_ns: int, frame_id: str) -> Header:
    """A header. On the tick's topics ``frame_id`` is the epoch."""
    sec, nanosec = divmod(stamp_ns, 10**9)
    return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=frame_id)


def stamp_ns(header: Header) -> int:
    """A header's stamp in nanoseconds."""
    return header.stamp.sec * 10**9 + header.stamp.nanosec


def arrival(info: Info) -> float:
    """When a message came, on the steady clock. It may have waited in its queue since."""
    waited_ns = time.time_ns() - (info["received_timestamp"] or time.time_ns())
    return time.monotonic() - max(waited_ns, 0) * 1e-9


def raw_stamp_ns(serialized: bytes) -> int:
    """The stamp of a serialized message that begins with a header."""
    sec, nanosec = struct.unpack_from("<iI", serialized, 4)
    return sec * 10**9 + nanosec


def joint_state(header: Header, names: list[str], **fields: ArrayLike) -> JointState:
    """A message with ``position``, ``velocity`` or ``effort`` from arrays."""
    values = {field: doubles(value) for field, value in fields.items()}
    return JointState(header=header, name=names, **values)


def pairs(values: Any) -> Array:
    """A message's field as ``(lanes, 2)``."""
    return np.asarray(values, np.float64).reshape(-1, 2)


def by_name(message: JointState, names: Sequence[str]) -> Array:
    """The named positions, in this order; NaN for any that the message lacks."""
    if message.name == names and len(message.position) == len(names):
        return np.asarray(message.position, np.float64)
    given = dict(zip(message.name, message.position, strict=False))
    return np.array([given.get(name, np.nan) for name in names])


def doubles(values: ArrayLike) -> "array[float]":
    """An array in the form that a message takes without converting each number."""
    return array("d", np.asarray(values, np.float64).tobytes())


def trajectory(header: Header, names: list[str], preview: Preview) -> JointTrajectory:
    """A preview as a message."""
    points = [
        JointTrajectoryPoint(
            positions=doubles(preview.position[:, index]),
            velocities=doubles(preview.velocity[:, index]),
            accelerations=doubles(preview.acceleration[:, index]),
            time_from_start=ahead,
        )
        for index, ahead in enumerate(_AHEAD)
    ]
    return JointTrajectory(header=header, joint_names=names, points=points)


def preview_of(message: JointTrajectory) -> Preview:
    """The preview in a message."""
    fields = [(each.positions, each.velocities, each.accelerations) for each in message.points]
    values = np.array(fields).reshape(len(fields), 3, -1, 2)
    return Preview(*np.ascontiguousarray(values.transpose(1, 2, 0, 3)))


def image_message(header: Header, bgr: np.ndarray) -> Image:
    """An OpenCV image as a message."""
    height, width, _ = bgr.shape
    data = array("B", bgr.tobytes())
    return Image(
        header=header, height=height, width=width, encoding="bgr8", step=3 * width, data=data
    )
