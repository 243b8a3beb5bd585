"""The report's figures. ``style.images`` draws them."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ballplate_control.controllers.policy import PolicyInfo
from ballplate_eval.benchmark.metrics import Metric
from ballplate_eval.benchmark.trace import Trace
from ballplate_eval.report.style import MARKERS, WIDTH, legend_above, legible, plain_log

#: A chart shows at most this many domains; the table holds them all.
MAX_DOMAINS = 60
#: A drawn line has at most about this many points.
MAX_POINTS = 3000


def by_domain(rows: pd.DataFrame, column: str, metric: Metric, colour: Mapping[str, str]) -> Figure:
    """One column of a summary, with its intervals."""
    domains = list(rows["domain"].unique()[:MAX_DOMAINS])
    ticks, labels, (heading,) = legible(domains, 18), legible(colour), legible([metric.heading], 45)
    band = max(0.11 + 0.075 * len(colour), 0.14 * max(len(t.splitlines()) for t in ticks))
    figure = Figure(figsize=(WIDTH, min(40, 0.65 + band * len(domains))))
    axes, handles = figure.subplots(), []
    for index, ((name, shade), marker) in enumerate(zip(colour.items(), cycle(MARKERS))):
        own = rows[rows["controller"] == name].set_index("domain").reindex(domains)
        value, low, high = metric.factor * own[[column + e for e in ("", "_low", "_high")]].values.T
        place = np.arange(len(domains)) + 0.76 * ((index + 0.5) / len(colour) - 0.5)
        if (known := np.isfinite(low) & np.isfinite(high)).any():  # one episode has no interval
            axes.hlines(place[known], low[known], high[known], color=shade, linewidth=1.1)
        handles += axes.plot(value, place, marker, color=shade, markersize=4, clip_on=False)
    for row in range(1, len(domains), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#f4f4f4", linewidth=0, zorder=0)
    values = metric.factor * rows[column].dropna()
    if metric.spans_decades and values.min() > 0:
        axes.set_xlim(values.min() / 1.5, values.max() * 1.5)
        axes.set_xscale("log")
        plain_log(axes.xaxis)
    elif rows[f"{column}_low"].min() >= 0:
        axes.set_xlim(left=0)
    axes.set(xlabel=heading, ylim=(len(domains) - 0.5, -0.5))
    axes.set_yticks(range(len(domains)), ticks)
    axes.tick_params(axis="y", length=0, pad=6)
    axes.grid(axis="x")
    legend_above(figure, handles, labels)
    return figure


def paths(traces: Mapping[str, Trace], colour: Mapping[str, str], rate_hz: float) -> Figure:
    """Each path over the reference, and its distance from it over time. A cross is a drop."""
    labels, figure = legible(["reference", *traces]), Figure(figsize=(WIDTH, 5.4))
    plane, timeline = figure.subplots(2, height_ratios=(1.7, 1))
    reference = 1000 * next(iter(traces.values())).reference[:, 0]
    stride = len(reference) // MAX_POINTS + 1
    dot = {"marker": "+", "markevery": [0]}
    handles = plane.plot(*reference[::stride].T, color="#cfcfcf", linewidth=3.5, mec="black", **dot)
    for name, trace in traces.items():
        ball = 1000 * trace.ball[:, 0]
        distance, times = np.hypot(*(ball - reference).T), np.arange(len(ball)) / rate_hz
        handles += plane.plot(*ball[::stride].T, color=colour[name], linewidth=1.1)
        timeline.plot(times[::stride], distance[::stride], color=colour[name], linewidth=0.9)
        if (last := np.isfinite(distance).sum() - 1) < len(ball) - 1:
            plane.plot(*ball[last], "x", color=colour[name])
            timeline.plot(times[last], distance[last], "x", color=colour[name])
    plane.set(xlabel="x, mm", ylabel="y, mm")
    plane.set_aspect("equal", adjustable="datalim")
    timeline.set(xlabel="Time, s", ylabel="Distance, mm", xlim=(0, len(reference) / rate_hz))
    timeline.set(ylim=(0.3, 500), yscale="log")
    plain_log(timeline.yaxis)
    timeline.grid()
    legend_above(figure, handles, labels)
    return figure


def training(policies: Mapping[str, PolicyInfo], colour: Mapping[str, str]) -> Figure:
    """Each policy's reward as it trained."""
    labels, figure = legible(policies), Figure(figsize=(WIDTH, 2.2))
    axes = figure.subplots()
    for name, info in policies.items():
        steps, reward = np.reshape(info.curve, (-1, 2)).T
        axes.plot(steps / 1e6, reward, color=colour[name], linewidth=1.2)
    axes.set(xlabel="Training steps, millions", ylabel="Mean reward a tick", xlim=(0, None))
    axes.grid()
    legend_above(figure, list(axes.lines), labels)
    return figure
