"""The report's figures."""

import io
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, ParamSpec

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ballplate_control.controllers.policy import PolicyInfo
from ballplate_eval.benchmark.metrics import Row, Trace

P = ParamSpec("P")

#: Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555")
#: A bar chart shows at most this many domains; the table holds them all.
MAX_DOMAINS = 60
_STYLE: Any = {
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}


def png(draw: Callable[P, Figure]) -> Callable[P, bytes]:
    """Draw in the report's style, and give the image."""

    @wraps(draw)
    def render(*arguments: P.args, **keywords: P.kwargs) -> bytes:
        image = io.BytesIO()
        with matplotlib.rc_context(_STYLE):
            draw(*arguments, **keywords).savefig(image, format="png", dpi=110)
        return image.getvalue()

    return render


def colours(controllers: Sequence[str]) -> dict[str, str]:
    """Each controller's colour, the same in every figure."""
    return {name: COLOURS[index % len(COLOURS)] for index, name in enumerate(controllers)}


def legend_above(
    figure: Figure, handles: Sequence[Any], labels: list[str], columns: int = 5
) -> None:
    """A legend with room of its own. Matplotlib 3.6 has no ``loc="outside ..."``."""
    legend = figure.legend(handles, labels, loc="upper center", ncols=columns)
    layout: Any = figure.get_layout_engine()
    layout.set(rect=(0, 0, 1, legend.get_window_extent().y0 / figure.bbox.height))


@png
def bars(summary: Sequence[Row], colour: Mapping[str, str]) -> Figure:
    """Drop rate and RMSE per domain, with their intervals."""
    domains = list(dict.fromkeys(str(row["domain"]) for row in summary))[:MAX_DOMAINS]
    figure = Figure(figsize=(9, min(40, 1.3 + len(domains) * (0.12 + 0.15 * len(colour)))))
    left, right = figure.subplots(1, 2, sharey=True)
    height = 0.8 / len(colour)
    for axes, metric, factor, label in (
        (left, "drop_rate", 100, "Dropped balls, %"),
        (right, "rmse_m", 1000, "RMSE, mm"),
    ):
        for index, (name, shade) in enumerate(colour.items()):
            rows = [
                row for row in summary if row["controller"] == name and row["domain"] in domains
            ]
            place = [
                domains.index(str(row["domain"])) - 0.4 + (index + 0.5) * height for row in rows
            ]
            value, low, high = (
                factor * np.array([row[metric + end] for row in rows])
                for end in ("", "_low", "_high")
            )
            axes.barh(place, value, height, color=shade, label=name)
            axes.hlines(place, low, high, color="#333333", linewidth=0.9)
        axes.set(xlabel=label, xlim=(0, None))
        axes.grid(axis="x")
    left.set_yticks(range(len(domains)), domains)
    left.invert_yaxis()
    legend_above(figure, left.containers, list(colour), columns=4)
    return figure


@png
def paths(traces: Mapping[str, Trace], colour: Mapping[str, str], rate_hz: float) -> Figure:
    """Each path over the reference, and its distance from it over time."""
    figure = Figure(figsize=(9, 4))
    plane, timeline = figure.subplots(1, 2, width_ratios=(1, 1.25))
    reference = 1000 * next(iter(traces.values())).reference[:, 0]
    plane.plot(
        *reference.T, color="black", linestyle="--", linewidth=1, label="reference", zorder=3
    )
    for name, trace in traces.items():
        plane.plot(*(1000 * trace.ball[:, 0]).T, color=colour[name], linewidth=1.3, label=name)
        distance = 1000 * np.linalg.norm(trace.ball - trace.reference, axis=2)[:, 0]
        timeline.plot(
            np.arange(len(distance)) / rate_hz, distance, color=colour[name], linewidth=1.1
        )
    plane.set(xlabel="x, mm", ylabel="y, mm")
    plane.set_aspect("equal", adjustable="datalim")
    timeline.set(xlabel="Time, s", ylabel="Distance to the reference, mm", ylim=(0, None))
    _finish(figure, timeline, plane)
    return figure


@png
def training(policies: Mapping[str, PolicyInfo], colour: Mapping[str, str]) -> Figure:
    """Each policy's reward as it trained."""
    figure = Figure(figsize=(9, 2.8))
    axes = figure.subplots()
    for name, info in policies.items():
        steps, reward = np.reshape(info.curve, (-1, 2)).T
        axes.plot(steps / 1e6, reward, color=colour[name], linewidth=1.2, label=name)
    axes.set(xlabel="Training steps, millions", ylabel="Mean reward a tick", xlim=(0, None))
    _finish(figure, axes, axes)
    return figure


def _finish(figure: Figure, gridded: Axes, labelled: Axes) -> None:
    gridded.grid()
    labels = [str(line.get_label()) for line in labelled.lines]
    legend_above(figure, labelled.lines, labels)
