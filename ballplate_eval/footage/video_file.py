"""Footage in a video file, in any format that FFmpeg reads."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import av
import av.logging

from ballplate_control.errors import UserError
from ballplate_control.vision.images import check_limits
from ballplate_eval.footage.source import Footage, Frame


@contextmanager
def video_footage(path: Path) -> Iterator[Footage]:
    """The sensor's own rows and columns, as a calibration has them: a rotation tag is ignored."""
    av.logging.set_level(av.logging.ERROR)
    av.logging.set_skip_repeated(False)
    unreadable = UserError(f"{path} is truncated, or not a video, an image or a bag; copy it again")
    with av.logging.Capture() as log:
        try:
            # So that neither "10:30.mp4" nor a playlist's line is taken for an address.
            container = av.open(
                f"file:{path.absolute()}",
                options={"protocol_whitelist": "file"},
            )
        except av.FFmpegError:
            raise unreadable from None
        with closing(container):
            if not container.streams.video or not container.streams.video[0].codec_context:
                raise unreadable
            stream = container.streams.video[0]
            check_limits(stream.codec_context.width, stream.codec_context.height)
            # Without these a decoder patches damage over, and says nothing.
            stream.codec_context.options = {"err_detect": "explode"}
            stream.codec_context.thread_count = 1
            rate = float(stream.average_rate or stream.guessed_rate or 0)
            count = stream.frames or round(rate * (container.duration or 0) / av.time_base)
            yield Footage(_frames(path, container, rate, log), count, rate)


def _frames(path: Path, container: Any, rate: float, log: list[Any]) -> Iterator[Frame]:
    """Up to the first damage that the decoder or the demuxer reports."""
    done, damage = 0, ""
    try:
        for packet in container.demux(video=0):
            if damage := "a frame is cut short" * packet.is_corrupt:
                break
            for frame in _decoded(packet, is_first=not done):
                if frame.is_corrupt:
                    raise ValueError("a frame could not be decoded whole")
                check_limits(frame.width, frame.height)
                yield (
                    done / (rate or 30) if frame.time is None else frame.time,
                    frame.to_ndarray(format="bgr24"),
                )
                done += 1
    except (av.FFmpegError, ValueError) as error:
        damage = getattr(error, "strerror", str(error))
    # A decoder also logs harmless things, such as a webcam's notes in each JPEG.
    damage = damage or next((text for _, name, text in log if name == container.format.name), "")
    if damage or not done:
        cause = damage.strip() or "it is empty"
        raise UserError(
            f"{path} is truncated or damaged after {done} frames ({cause}); copy it again"
        )


def _decoded(packet: Any, is_first: bool) -> list[Any]:
    try:
        return packet.decode()
    except av.InvalidDataError:
        if is_first:  # a stream's recording may begin between two key frames
            return []
        raise
