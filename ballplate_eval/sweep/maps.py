"""A sweep's picture: drop rate and RMSE over the grid, for each controller."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from ballplate_control.arrays import Array
from ballplate_eval.benchmark.metrics import Row
from ballplate_eval.report.figures import colours, legend_above, png
from ballplate_eval.sweep.grid import Axis

#: Each residual's training ranges.
Ranges = Mapping[str, Mapping[str, tuple[float, float]]]

_METRICS = (("drop_rate", 100, "Dropped balls, %"), ("rmse_m", 1000, "RMSE, mm"))
_TRAINED: dict[str, Any] = {"color": "#0072B2", "linestyle": "--", "linewidth": 1.6}


@png
def draw_maps(summary: Sequence[Row], axes: Sequence[Axis], ranges: Ranges) -> Figure:
    """Curves for one axis, and maps for two. Dashes mark where a policy's training ends."""
    names = list(dict.fromkeys(str(row["controller"]) for row in summary))
    shape = (len(names), *(len(axis.values) for axis in axes))
    values = [
        factor * np.reshape([row[key] for row in summary], shape) for key, factor, _ in _METRICS
    ]
    figure = (_curves if len(axes) == 1 else _maps)(names, values, axes, ranges)
    if ranges:
        figure.supxlabel("Dashes: the edge of the policy's training range", fontsize="small")
    return figure


def _curves(names: list[str], values: list[Array], axes: Sequence[Axis], ranges: Ranges) -> Figure:
    figure, (axis,) = Figure(figsize=(9, 3.6)), axes
    for plot, metric, (_, _, label) in zip(figure.subplots(1, 2), values, _METRICS, strict=True):
        shades = colours(names).values()
        lines = [
            plot.plot(axis.values, y, "o-", color=c, ms=4)[0]
            for y, c in zip(metric, shades, strict=True)
        ]
        plot.set(xlabel=axis.key, ylabel=label, xlim=plot.get_xlim())
        plot.grid()
        for end in (end for trained in ranges.values() for end in trained[axis.key]):
            plot.axvline(end, **_TRAINED)
    legend_above(figure, lines, names)
    return figure


def _maps(names: list[str], values: list[Array], axes: Sequence[Axis], ranges: Ranges) -> Figure:
    figure, (x, y) = Figure(figsize=(1.4 + 2.4 * len(names), 5.2)), axes
    plots = figure.subplots(2, len(names), sharex=True, sharey=True, squeeze=False)
    norms = (Normalize(0, 100), LogNorm(0.95 * values[1].min(), 1.05 * values[1].max()))
    for row, metric, norm, (_, _, label) in zip(plots, values, norms, _METRICS, strict=True):
        for plot, name, grid in zip(row, names, metric, strict=True):
            mesh = plot.pcolormesh(x.values, y.values, grid.T, norm=norm, cmap="YlOrRd")
            plot.set(xlabel=x.key, ylabel=y.key, xlim=plot.get_xlim(), ylim=plot.get_ylim())
            plot.label_outer()
            if name in ranges:
                _outline(plot, ranges[name][x.key], ranges[name][y.key])
        bar = figure.colorbar(mesh, ax=row, label=label, format=StrMethodFormatter("{x:g}"))
    bar.locator = LogLocator(subs=(1, 2, 3, 5))
    bar.ax.yaxis.set_minor_formatter(NullFormatter())
    for plot, name in zip(plots[0], names, strict=True):
        plot.set_title(name)
    return figure


def _outline(plot: Axes, x: tuple[float, float], y: tuple[float, float]) -> None:
    plot.add_patch(Rectangle((x[0], y[0]), x[1] - x[0], y[1] - y[0], fill=False, **_TRAINED))
