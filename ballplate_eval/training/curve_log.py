"""Curves for TensorBoard.

Its own writer has a thread, which dies on a full disk and then blocks the training for ever.
"""

import io
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from ballplate_eval.runtime.files import append_whole


class CurveLog:
    """A new event file."""

    def __init__(self, folder: Path, steps_done: int) -> None:
        folder.mkdir(exist_ok=True)
        self._path = folder / f"events.out.tfevents.{time.time():.6f}"
        self._write(file_version="brain.Event:2")
        # TensorBoard then drops what a killed run logged after its last checkpoint.
        self._write(step=steps_done + 1, session_log=SessionLog(status=SessionLog.START))

    def add(self, step: int, values: Mapping[str, float]) -> None:
        """A point of each curve."""
        points = [Summary.Value(tag=name, simple_value=value) for name, value in values.items()]
        self._write(step=step, summary=Summary(value=points))

    def _write(self, **fields: Any) -> None:
        event = Event(wall_time=time.time(), **fields)
        RecordWriter(record := io.BytesIO()).write(event.SerializeToString())
        append_whole(self._path, record.getvalue())
