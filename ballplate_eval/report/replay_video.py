"""An episode as a video or a still, the controllers side by side."""

import math
from collections.abc import Mapping
from contextlib import ExitStack, closing
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from ballplate_control.errors import UserError, unknown
from ballplate_control.vision.images import Image
from ballplate_eval.benchmark.trace import Replay
from ballplate_eval.report.fonts import font_for
from ballplate_eval.runtime.files import replace_file
from ballplate_eval.runtime.progress import progress
from ballplate_eval.runtime.video import VIDEOS, gif, video
from ballplate_sim.rendering.playback import Clip, Stage

#: Each controller's picture. The title above them is a tenth as high.
PANEL, GIF_PANEL = (640, 480), (440, 330)
#: A GIF shows every second tick, and is held in memory, so its length is limited.
GIF_STRIDE, MAX_GIF_S = 2, 120.0
KINDS = (*VIDEOS, ".gif", ".png")
MAX_PANELS = 25


def clips_of(replay: Replay) -> dict[str, Clip]:
    """By controller."""
    return {
        name: Clip(trace.ball[:, 0], trace.reference[:, 0], trace.tilt[:, 0])
        for name, trace in replay.traces.items()
    }


def check_kind(out: Path) -> None:
    """Refuse a file that :func:`render` cannot write."""
    if out.suffix.lower() not in KINDS:
        raise unknown("kind of file", out.name, KINDS)


def render(replay: Replay, out: Path, seconds: float) -> None:
    """Write the first so many seconds; for a ``.png``, the moment after them."""
    clips, kind, rate = clips_of(replay), out.suffix.lower(), replay.rig.control.rate_hz
    length = len(next(iter(clips.values())).ball)
    ticks = math.ceil(min(length, seconds * rate))
    if kind == ".gif" and ticks > MAX_GIF_S * rate:
        raise UserError(f"a GIF can last {MAX_GIF_S:g} s; give --seconds, or write an .mp4")
    if len(clips) > MAX_PANELS:
        raise UserError(f"a replay can show {MAX_PANELS} controllers; choose with --controllers")
    with ExitStack() as stack:
        stage = stack.enter_context(
            closing(Stage(replay.rig, GIF_PANEL if kind == ".gif" else PANEL))
        )
        if kind == ".png":
            still = _frame(replay, clips, stage, min(ticks, length - 1))
            replace_file(out, cv2.imencode(".png", still)[1].tobytes())
            return
        stride = GIF_STRIDE if kind == ".gif" else 1
        add = stack.enter_context((gif if kind == ".gif" else video)(out, rate / stride))
        report = stack.enter_context(progress(ticks))
        for tick in range(0, ticks, stride):
            add(_frame(replay, clips, stage, tick))
            report(tick, "rendering")


def _frame(replay: Replay, clips: Mapping[str, Clip], stage: Stage, tick: int) -> Image:
    (width, height), rate = stage.size, replay.rig.control.rate_hz
    columns = len(clips) if len(clips) < 4 else math.ceil(math.sqrt(len(clips)))
    line = height // 20 * 2
    frame = np.full(
        (line + height * math.ceil(len(clips) / columns), width * columns, 3), 32, np.uint8
    )
    _write(frame[:line], f"{replay.domain}, seed {replay.seed}", f"{tick / rate:.1f} s")
    for index, (name, clip) in enumerate(clips.items()):
        top, left = line + index // columns * height, index % columns * width
        panel = frame[top : top + height, left : left + width]
        panel[:], error = stage.draw(clip, tick), clip.error_m(tick)
        dropped = f"dropped at {np.isfinite(clip.ball[:, 0]).sum() / rate:.1f} s"
        panel[:line] //= 2
        _write(panel[:line], name, dropped if math.isnan(error) else f"{1000 * error:.1f} mm")
        panel[:, -1] = 32
    return frame


def _write(strip: Image, left: str, right: str) -> None:
    """White text at both ends. The left one shrinks to fit."""
    height, margin = len(strip), len(strip) // 4
    end = _lettering(right, height, strip.shape[1])
    start = _lettering(left, height, strip.shape[1] - 6 * height)
    for letters, x in ((start, margin), (end, strip.shape[1] - margin - end.shape[1])):
        place = strip[:, x : x + letters.shape[1]]
        np.maximum(place, letters[..., None], out=place)


@lru_cache(maxsize=2 * MAX_PANELS + 2)
def _lettering(text: str, height: int, most: int) -> Image:
    text, entry = font_for(text)
    font = ImageFont.truetype(entry.fname, height // 2)
    font = font.font_variant(size=max(1, int(font.size * min(1, most / font.getlength(text)))))
    picture = Pillow.new("L", (math.ceil(font.getlength(text)), height))
    ImageDraw.Draw(picture).text((0, height / 2), text, 255, font, anchor="lm")
    return np.asarray(picture)
