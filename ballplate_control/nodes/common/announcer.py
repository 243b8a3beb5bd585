"""Saying what runs on a rig, so that its bag can be scored stretch by stretch."""

from std_msgs.msg import Header, String

from ballplate_control.episode import Change, Labels
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import BaseNode


class Announcer:
    """Publishes a node's labels on ``running``: in each epoch, and when they change."""

    def __init__(self, node: BaseNode) -> None:
        self._publisher = node.publisher(m.RUNNING)
        self._last: tuple[str, Labels] | None = None

    def __call__(self, header: Header, labels: Labels) -> None:
        """Take the labels that hold for this tick."""
        if (header.frame_id, labels) != self._last:
            self._last = header.frame_id, labels
            change = Change(epoch=header.frame_id, stamp_ns=m.stamp_ns(header), labels=labels)
            self._publisher.publish(String(data=change.model_dump_json()))
