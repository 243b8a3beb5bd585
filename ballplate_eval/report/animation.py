"""Showing an episode: of a run's folder, or simulated on the spot."""

import math
from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path

import cv2
import mujoco
import numpy as np

from ballplate_control.errors import UserError, unknown
from ballplate_control.rig import Rig
from ballplate_control.vision.images import Image
from ballplate_eval.benchmark.metrics import Trace
from ballplate_eval.benchmark.plan import make_plan
from ballplate_eval.benchmark.request import Request, split
from ballplate_eval.benchmark.run import simulate
from ballplate_eval.benchmark.run_folder import RunFolder
from ballplate_eval.runtime.progress import progress
from ballplate_eval.runtime.video import CODECS, gif, video
from ballplate_sim.rendering.gl import Canvas
from ballplate_sim.rendering.playback import Playback

PANEL = (360, 300)
#: A GIF shows every second tick, and is held in memory, so its length is limited.
GIF_STRIDE, MAX_GIF_S = 2, 120.0

Traces = Mapping[str, Trace]


def stored(path: Path, domain: str, seed: int | None, controllers: str) -> tuple[Rig, Traces]:
    """An episode of a run. By default its first domain and seed, and all its controllers."""
    run = RunFolder.open(path)
    plan = run.plan
    domain, seed = domain or plan.domains[0], plan.seeds[0] if seed is None else seed
    if domain not in plan.domains:
        raise unknown("domain", domain, plan.domains)
    if seed not in plan.seeds:
        raise UserError(f"the run has seeds {plan.seeds[0]} to {plan.seeds[-1]}, not {seed}")
    present = [name for name in plan.controllers if run.trace_path(domain, name).exists()]
    if not present:
        raise UserError(f"the run ended before it reached {domain}")
    for name in split(controllers):
        if name not in present:
            raise unknown("controller", name, present)
    return plan.config, {
        name: run.trace(domain, name, seed) for name in split(controllers) or present
    }


def simulated(request: Request) -> tuple[Rig, Traces]:
    """The first episode of a request."""
    plan, policies = make_plan(request)
    batches = {name: next(plan.batches(name, by_cell=True)) for name in plan.controllers}
    return plan.config, {
        name: simulate(b, plan.config, policies.get(name)) for name, b in batches.items()
    }


def playback_of(rig: Rig, trace: Trace) -> Playback:
    """A trace's first lane."""
    return Playback(rig, trace.ball[:, 0], trace.reference[:, 0], trace.tilt[:, 0])


def render(rig: Rig, traces: Traces, out: Path, seconds: float) -> None:
    """Write the controllers side by side."""
    playbacks = {name: playback_of(rig, trace) for name, trace in traces.items()}
    first, rate, as_gif = (
        next(iter(playbacks.values())),
        rig.control.rate_hz,
        out.suffix.lower() == ".gif",
    )
    ticks = math.ceil(min(first.ticks, seconds * rate))
    if out.suffix.lower() not in (".gif", *CODECS):
        raise unknown("kind of file", out.name, [".gif", *CODECS])
    if as_gif and ticks > MAX_GIF_S * rate:
        raise UserError(f"a GIF can last {MAX_GIF_S:g} s; give --seconds, or write an .mp4")
    camera, size = mujoco.MjvCamera(), (PANEL[0] * len(playbacks), PANEL[1])
    first.aim(camera)
    with ExitStack() as stack:
        canvas = stack.enter_context(closing(Canvas(first.model, *PANEL)))
        add = stack.enter_context(gif(out, rate / GIF_STRIDE) if as_gif else video(out, size, rate))
        report = stack.enter_context(progress(ticks))
        for tick in range(0, ticks, GIF_STRIDE if as_gif else 1):
            add(
                np.hstack(
                    [
                        _panel(canvas, camera, playback, name, tick)
                        for name, playback in playbacks.items()
                    ]
                )
            )
            report(tick, "rendering")


def _panel(
    canvas: Canvas, camera: mujoco.MjvCamera, playback: Playback, name: str, tick: int
) -> Image:
    playback.pose(tick)
    canvas.update(playback.data, camera)
    playback.draw_paths(canvas.scene, tick)
    picture, error = canvas.draw(), playback.error_m(tick)
    text = f"{name}: dropped" if math.isnan(error) else f"{name}: {1000 * error:.0f} mm"
    cv2.putText(
        picture, text, (12, 24), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 255), 1, cv2.LINE_AA
    )
    return picture
