"""Cutting some lanes out of a batch's serialized messages, without decoding each one."""

from typing import Any

import numpy as np

from ballplate_control.episode import Episode
from ballplate_control.nodes.common import messages as m
from ballplate_eval.bags.storage import typestore

#: CDR aligns doubles to 8 bytes, counted from the end of its own header. The stamp comes first.
_CDR_HEADER = 4
#: As 8 bytes, it is neither text nor lengths.
_MARK = np.uint64(0xC0000000_FFFFFFFF)


class LaneCutter:
    """Within a batch, a topic's messages differ only in their stamps and their doubles."""

    def __init__(self, lanes: slice, cell: Episode) -> None:
        """``cell`` describes those lanes as a batch of their own."""
        self._pairs, self._cell = slice(2 * lanes.start, 2 * lanes.stop), cell
        self._layouts: dict[m.Topic, tuple[bytearray, np.ndarray, np.ndarray]] = {}

    def cut(self, topic: m.Topic, serialized: bytes) -> bytes:
        """The message as it would be with these lanes alone."""
        if topic not in self._layouts:
            message = typestore().deserialize_cdr(serialized, topic.type_name)
            self._layouts[topic] = self._layout(topic, message)
        part, sources, targets = self._layouts[topic]
        _words(part)[targets] = _words(serialized)[sources]
        return bytes(part)

    def _layout(self, topic: m.Topic, message: Any) -> tuple[bytearray, np.ndarray, np.ndarray]:
        """Put a mark in place of each double, and see where it lies before and after the cut."""
        if topic is m.REFERENCE:
            names, fields = "joint_names", ("positions", "velocities", "accelerations")
            arrays = [(point, field) for point in message.points for field in fields]
        else:
            names, arrays = "name", [(message, each) for each in ("position", "velocity", "effort")]
        arrays = [each for each in arrays if len(getattr(*each))]
        every = getattr(message, names)
        numbers = np.arange(len(arrays) * len(every), dtype=np.uint64).reshape(len(arrays), -1)
        marks = (_MARK + (numbers << np.uint64(32))).view(np.float64)

        def serialized(values: np.ndarray) -> tuple[bytearray, np.ndarray]:
            for (owner, field), row in zip(arrays, values, strict=True):
                setattr(owner, field, np.ascontiguousarray(row))
            # rclpy would leave stale bytes in the padding, and after the end.
            data = bytearray(typestore().serialize_cdr(message, topic.type_name))
            found = np.flatnonzero(np.isin(_words(data), marks[:, self._pairs].view(np.uint64)))
            return data, np.union1d([0], found)

        _, sources = serialized(marks)
        setattr(
            message,
            names,
            self._cell.names(m.BALL if every[0].split("/")[-1] == m.BALL[0] else m.TILT),
        )
        part, targets = serialized(marks[:, self._pairs])
        return part, sources, targets


def _words(data: bytes | bytearray) -> np.ndarray:
    return np.frombuffer(data, np.uint64, (len(data) - _CDR_HEADER) // 8, _CDR_HEADER)
