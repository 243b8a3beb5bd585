"""A sweep's pictures: curves over one axis, or a map for each controller over two."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from ballplate_control.arrays import Array
from ballplate_eval.benchmark.metrics import METRICS
from ballplate_eval.benchmark.statistics import difference_name, mean_name
from ballplate_eval.report.style import MARKERS, WIDTH, colours, legend_above, legible, plain_log
from ballplate_eval.sweep.grid import Axis

MAPS_A_ROW = 4
_TRAINED: dict[str, Any] = {"color": "#0072B2", "linestyle": "--", "linewidth": 1.4}


@dataclass(frozen=True)
class Maps:
    """A summary that has a column for each axis."""

    summary: pd.DataFrame
    axes: Sequence[Axis]
    #: Each residual's training ranges. Dashes mark their edge.
    ranges: Mapping[str, Mapping[str, tuple[float, float]]]

    def draw(self, metrics: Sequence[str], baseline: str = "") -> Figure:
        """These metrics; or with a ``baseline``, their paired differences from it."""
        colour = colours(list(self.summary["controller"].unique()))
        shown = {name: shade for name, shade in colour.items() if name != baseline}
        minus = f"\nminus {legible([baseline])[0]}" if baseline else ""
        layers = {
            METRICS[key].heading + minus: self._values(key, list(shown), bool(baseline))
            for key in metrics
        }
        names, keys = legible(shown, 20), legible((axis.key for axis in self.axes), 30)
        if len(self.axes) == 1:
            return self._curves(layers, shown, names, keys[0], bool(baseline))
        return self._maps(layers, list(shown), names, keys, bool(baseline))

    def _values(self, key: str, names: list[str], paired: bool) -> Array:
        """The figure and its interval's ends: ``(3, controllers, *grid)``."""
        column = difference_name(key) if paired else mean_name(key)
        index = ["controller", *(axis.key for axis in self.axes)]
        grid = pd.MultiIndex.from_product([names, *(axis.values for axis in self.axes)])
        table = self.summary.drop_duplicates(index).set_index(index)[
            [column, f"{column}_low", f"{column}_high"]
        ]
        values = METRICS[key].factor * table.reindex(grid).to_numpy(np.float64).T
        return values.reshape(3, len(names), *(len(axis.values) for axis in self.axes))

    def _curves(
        self,
        layers: Mapping[str, Array],
        colour: Mapping[str, str],
        names: list[str],
        key: str,
        paired: bool,
    ) -> Figure:
        figure, (axis,) = Figure(figsize=(WIDTH * len(layers), 2.8)), self.axes
        plots = figure.subplots(1, len(layers), squeeze=False)[0]
        for plot, (label, values) in zip(plots, layers.items(), strict=True):
            lines, styles = [], zip(colour.values(), cycle(MARKERS))
            for (value, low, high), (shade, mark) in zip(
                values.swapaxes(0, 1), styles, strict=True
            ):
                lines += plot.plot(axis.values, value, marker=mark, color=shade, ms=3.5, lw=1.2)
                plot.fill_between(axis.values, low, high, color=shade, alpha=0.13, linewidth=0)
            if paired:
                plot.axhline(0, color="black", linewidth=0.8)
            elif isinstance(norm := _norm(label, values[0], paired), LogNorm):
                plot.set(ylim=(norm.vmin / 1.3, norm.vmax * 1.3), yscale="log")  # type: ignore[operator]
                plain_log(plot.yaxis)
            if 0 < 50 * axis.values[0] <= axis.values[-1] and len(axis.values) > 2 > np.ptp(
                np.diff(np.log(axis.values))
            ):
                plot.set_xscale("log")
                plain_log(plot.xaxis)
            plot.set(xlabel=key, ylabel=label, xlim=plot.get_xlim())
            plot.grid()
            for end in (end for each in self.ranges.values() for end in each.get(axis.key, ())):
                plot.axvline(end, **_TRAINED)
        legend_above(figure, lines, names)
        return figure

    def _maps(
        self,
        layers: Mapping[str, Array],
        controllers: list[str],
        names: list[str],
        keys: list[str],
        paired: bool,
    ) -> Figure:
        (x, y), columns = self.axes, min(len(names), MAPS_A_ROW)
        rows = math.ceil(len(names) / columns)
        figure = Figure(figsize=(1.4 + 2.2 * columns, 0.4 + 2.3 * rows * len(layers)))
        plots = figure.subplots(rows * len(layers), columns, squeeze=False).reshape(len(layers), -1)
        for block, (label, (value, low, high)) in zip(plots, layers.items(), strict=True):
            style = {"norm": _norm(label, value, paired), "cmap": "RdBu_r" if paired else "YlOrRd"}
            for index, plot in enumerate(block[: len(names)]):
                mesh = plot.pcolormesh(_edges(x), _edges(y), value[index].T, **style)
                plot.set(title=names[index], xlabel=keys[0], facecolor="#bbbbbb")
                plot.set(xlim=plot.get_xlim(), ylim=plot.get_ylim())
                plot.set(ylabel="" if index % columns else keys[1])
                for side, axis in ((plot.xaxis, x), (plot.yaxis, y)):
                    _mark_values(side, axis.values)
                plot.tick_params(labelleft=not index % columns)
                if paired:
                    across, up = np.nonzero(
                        ~((low[index] > 0) | (high[index] < 0)) & np.isfinite(value[index])
                    )
                    plot.plot(np.take(x.values, across), np.take(y.values, up), "k.", ms=2)
                self._outline(plot, controllers[index])
            for plot in block[len(names) :]:
                plot.set_axis_off()
            bar = figure.colorbar(mesh, ax=block, label=label, aspect=20 * rows)
            if isinstance(style["norm"], LogNorm):
                plain_log(bar.ax.yaxis)
        return figure

    def _outline(self, plot: Axes, controller: str) -> None:
        if trained := self.ranges.get(controller):
            # A parameter has no training range, so its sides lie off the map.
            (left, right), (bottom, top) = (
                trained.get(axis.key, (2 * low - high, 2 * high - low))
                for axis, (low, high) in zip(
                    self.axes, (plot.get_xlim(), plot.get_ylim()), strict=True
                )
            )
            plot.add_patch(
                Rectangle((left, bottom), right - left, top - bottom, fill=False, **_TRAINED)
            )


def _norm(label: str, values: Array, paired: bool) -> Normalize:
    known = values[np.isfinite(values)]
    if paired:
        return CenteredNorm(0, np.abs(known).max(initial=0) or 1)
    if label.endswith("%") or not known.size or known.min() <= 0:
        return Normalize(0, 100)
    return LogNorm(0.95 * known.min(), 1.05 * known.max())


def _edges(axis: Axis) -> Array:
    """Halfway between its values."""
    values = np.array(axis.values)
    steps = np.diff(values) if len(values) > 1 else np.array([abs(values[0]) or 1.0])
    padded = np.array([values[0] - steps[0], *values, values[-1] + steps[-1]])
    return (padded[1:] + padded[:-1]) / 2


def _mark_values(side: Any, values: Sequence[float]) -> None:
    """Ticks at values that were run, as many as have room."""
    marked, least = [values[0]], (values[-1] - values[0]) / 5.5
    for value in values[1:]:
        marked += [value] * (value - marked[-1] >= least)
    side.set_ticks(marked, [f"{value:.3g}" for value in marked])
