"""Checking a rig's messages, which anyone may have published. Each comes out in its usual form."""

from collections.abc import Sequence
from typing import Any

from sensor_msgs.msg import JointState

from ballplate_control.message_values import picker, resampled_reference
from ballplate_control.nodes.common import messages as m

#: The fields that each topic must have, those that it may have, and whether they may be NaN.
_JOINT_STATES: dict[m.Topic, tuple[tuple[str, str], Sequence[str], Sequence[str], bool]] = {
    m.BALL_MEASURED: (m.BALL, ["position"], [], True),
    m.BALL_STATE: (m.BALL, ["position", "velocity", "effort"], [], True),
    m.PLATE_STATE: (m.TILT, ["position"], ["effort"], False),
    m.TILT_PID: (m.TILT, ["position", "effort"], [], False),
    m.TILT_COMMAND: (m.TILT, ["position"], [], False),
}


def checked(topic: m.Topic, message: Any, side_m: float) -> Any:
    """The message with its x before its y, and nothing else. Raises ``Malformed``."""
    if topic is m.REFERENCE:
        preview = resampled_reference(message, side_m)
        return m.trajectory(message.header, list(m.BALL), preview) if preview else message
    if topic not in _JOINT_STATES:
        return message
    axes, needed, optional, may_be_nan = _JOINT_STATES[topic]
    pick = picker(message.name, axes, may_be_nan)
    fields = [*needed, *(name for name in optional if len(getattr(message, name)))]
    values = {name: pick(name, getattr(message, name)) for name in fields}
    if message.name == list(axes) and len(fields) == len(needed) + len(optional):
        return message
    fresh: JointState = m.joint_state(message.header, list(axes), **values)
    return fresh
