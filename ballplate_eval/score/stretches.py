"""A rig's run, cut wherever what ran was changed, with the ball where it was at each tick."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.episode import Labels
from ballplate_control.rig import Rig
from ballplate_eval.bags.recording import Segment
from ballplate_eval.benchmark.trace import Trace
from ballplate_eval.identify.ball_fit import GAIN, LATENCY, fit_ball
from ballplate_eval.identify.ball_path import FEWEST, BallPath
from ballplate_eval.identify.fit import MAX_LATENCY_ERROR_S

#: A ball has dropped if it was last seen within this time of the edge. Else it was lifted off.
FALLING_S = 0.2


@dataclass(frozen=True)
class Stretch:
    """Ticks over which nothing was changed."""

    #: Seconds from the segment's first tick.
    start_s: float
    labels: Labels
    trace: Trace


@dataclass(frozen=True)
class Response:
    """What it takes to tell from late pictures where the ball was."""

    gain: float
    latency_s: float
    fitted: bool

    def note(self) -> str:
        """What to say of figures that rest on it."""
        origin = "fitted" if self.fitted else "camera.latency_s, as the ball rolled too little"
        return (
            "The figures come from the estimate: a rig has no ground truth. "
            f"It allows for a camera latency of {1000 * self.latency_s:.0f} ms ({origin})."
        )


def response_of(rig: Rig, segments: Sequence[Segment]) -> Response:
    """Fitted to the segments that have no truth, if the ball rolled enough."""
    fit = fit_ball(rig, [BallPath(rig, each) for each in segments if not each.truth])
    if fit and fit.errors[LATENCY] < MAX_LATENCY_ERROR_S:
        return Response(fit.values[GAIN], fit.values[LATENCY], True)
    return Response(6.0, rig.camera.latency_s, False)


def stretches(rig: Rig, segment: Segment, response: Response) -> list[Stretch]:
    """A rig's segment, up to where the ball dropped or was lifted off."""
    ball = segment.trace.ball if segment.truth else _estimate(rig, segment, response)
    starts: dict[int, Labels] = {0: {}}
    for time_s, labels in sorted(segment.changes, key=lambda change: change[0]):
        last = next(reversed(starts))
        # The nodes may first speak at different ticks. That changes nothing.
        changed = any(starts[last].get(key, value) != value for key, value in labels.items())
        tick = int(np.searchsorted(segment.times, time_s - 1e-6)) if changed else last
        starts[tick] = starts[last] | labels
    found = []
    for start, end in zip(starts, [*list(starts)[1:], len(ball)], strict=True):
        part = slice(start, min(end, len(ball)))
        if np.isfinite(ball[part]).any():
            trace = replace(segment.trace[part], ball=ball[part])
            found.append(Stretch(float(segment.times[start]), starts[start], trace))
    return found


def _estimate(rig: Rig, segment: Segment, response: Response) -> Array:
    """``(ticks, 1, 2)``. It ends early if the ball was lifted off, and in NaN if it dropped."""
    path = BallPath(rig, segment)
    if path.seen.sum() < FEWEST:
        return np.zeros((0, 1, 2))
    smooth, last = path.smooth(response.gain, response.latency_s), path.times[path.seen][-1]
    times = path.times + response.latency_s
    ball = smooth(times[times <= last + 1e-3])[:, None]
    earlier, latest = np.flatnonzero(path.seen)[[-4, -1]]
    way = path.measured[latest] - path.measured[earlier]
    ahead = path.measured[latest] + FALLING_S * way / (last - path.times[earlier])
    if not path.seen[-1] and np.abs(ahead).max() > rig.plate.size_m / 2:
        return np.concatenate([ball, np.full((1, 1, 2), np.nan)])[: len(times)]
    return ball
