"""Writing BGR frames to a video or a GIF."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import count, pairwise
from pathlib import Path

import av
import cv2
import PIL.Image

from ballplate_control.errors import UserError, unknown
from ballplate_control.vision.images import Image
from ballplate_eval.runtime.files import replace_file

#: Each holds H.264.
VIDEOS = (".mp4", ".avi", ".mkv")


@contextmanager
def video(path: Path, rate_hz: float) -> Iterator[Callable[[Image], None]]:
    """Gives a function that adds a frame. All have one size. Memory stays constant."""
    if path.suffix.lower() not in VIDEOS:
        raise unknown("kind of video", path.name, VIDEOS)
    try:
        # The prefix keeps FFmpeg from taking a part of the name for a protocol.
        with av.open(f"file:{path.absolute()}", "w") as container:
            rate = Fraction(rate_hz).limit_denominator(1001)
            stream = container.add_stream(
                "libx264", rate, options={"preset": "veryfast", "crf": "20"}
            )
            codec, numbers = stream.codec_context, count()
            codec.pix_fmt = "yuv420p"

            def add(image: Image) -> None:
                # The colour planes have half the size, so the picture's must be even.
                image = cv2.copyMakeBorder(image, 0, len(image) % 2, 0, image.shape[1] % 2, 0)
                frame = av.VideoFrame.from_ndarray(image, "bgr24")
                if not (number := next(numbers)):
                    codec.width, codec.height = frame.width, frame.height
                frame.pts = number
                container.mux(stream.encode(frame))

            try:
                yield add
            finally:  # what was added before any other error stays
                if next(numbers) and not isinstance(sys.exc_info()[1], av.FFmpegError):
                    container.mux(stream.encode())
    except av.FFmpegError as error:
        path.unlink(missing_ok=True)  # without its index it would not play
        raise UserError(f"cannot write the video {path}: {error.strerror}") from None


@contextmanager
def gif(path: Path, rate_hz: float) -> Iterator[Callable[[Image], None]]:
    """The same for a GIF, whose frames are held until the end. They share the first's colours."""
    frames: list[PIL.Image.Image] = []

    def add(frame: Image) -> None:
        rgb = PIL.Image.fromarray(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
        palette = (
            frames[0] if frames else rgb.quantize(63, PIL.Image.Quantize.MAXCOVERAGE, kmeans=2)
        )
        frames.append(rgb.quantize(palette=palette, dither=PIL.Image.Dither.NONE))

    yield add
    # A GIF counts in hundredths of a second, so each frame's time is rounded without drift.
    ends = [10 * round(100 * index / rate_hz) for index in range(len(frames) + 1)]
    durations = [end - start for start, end in pairwise(ends)]
    file = io.BytesIO()
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    replace_file(path, file.getvalue())
