"""What all figures share."""

import io
import textwrap
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from ballplate_eval.report.fonts import DEFAULT, font_for

#: Okabe and Ito's colours and two of Tol's, which stay apart for colour-blind readers.
COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333", "#882255")
MARKERS = "osD^vP*X<>p"
#: In inches. It suits a phone, and a column of a paper.
WIDTH = 4.4
_STYLE: Any = {
    "font.size": 9,
    "font.family": [DEFAULT],
    "pdf.fonttype": 42,
    "text.parse_math": False,
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}

#: A figure's files, by their ending.
Images = dict[str, bytes]


def images(draw: Callable[[], Figure], kinds: Iterable[str] = ("png", "pdf")) -> Images:
    """Draw a figure in this style."""
    files = {}
    with matplotlib.rc_context(_STYLE):
        figure = draw()
        for kind in kinds:
            figure.savefig(file := io.BytesIO(), format=kind, dpi=150)
            figure.set_layout_engine("none")  # it takes most of the time, and is done
            files[kind] = file.getvalue()
    return files


def legible(names: Iterable[str], width: int = 24) -> list[str]:
    """Users' names as labels. Call it before the figure is made, as it adds their fonts."""
    labels = []
    for name in names:
        text, font = font_for(name)
        if font.name not in (families := matplotlib.rcParams["font.family"]):
            # Only Type 3 can embed every kind of font.
            matplotlib.rcParams.update({"font.family": [*families, font.name], "pdf.fonttype": 3})
        # A legend leaves out a label that begins with an underscore.
        labels.append(" " * text.startswith("_") + textwrap.fill(text, width))
    return labels


def colours(controllers: Sequence[str]) -> dict[str, str]:
    """Each controller's colour, the same in every figure."""
    return dict(zip(controllers, cycle(COLOURS)))


def legend_above(figure: Figure, handles: Sequence[Any], labels: list[str]) -> None:
    """A legend, for which the figure grows. Matplotlib 3.6 has no ``loc="outside ..."``."""
    longest = max(len(line) for label in labels for line in label.splitlines())
    columns = max(1, int(13 * figure.get_figwidth() / (longest + 5)))
    legend = figure.legend(
        handles, labels, loc="upper center", ncols=columns, columnspacing=1, handlelength=1.4
    )
    height, more = figure.get_figheight(), legend.get_window_extent().height / figure.dpi + 0.05
    figure.set_figheight(height + more)
    layout: Any = figure.get_layout_engine()
    layout.set(rect=(0, 0, 1, height / (height + more)))


def plain_log(axis: Any) -> None:
    """Label a logarithmic axis with ordinary numbers."""
    low, high = sorted(axis.get_view_interval())
    steps = (1,) if high > 300 * low else (1, 2, 5) if high > 4 * low else range(1, 10)
    axis.set_major_locator(LogLocator(subs=steps) if high > 2 * low else MaxNLocator(5))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())
