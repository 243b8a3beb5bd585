"""The printable sheet of markers. Every length here is in millimetres on the paper."""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path

from ballplate_control.errors import UserError
from ballplate_control.rig import Rig
from ballplate_control.vision import aruco

PAPERS = {"a4": (210.0, 297.0), "letter": (215.9, 279.4), "a3": (297.0, 420.0)}
_MARGIN, _GAP, _RULER = 15.0, 10.0, 100
#: Heights of the ruler's strip at the foot of each page, and of the placement drawing.
_FOOT, _GUIDE = 20.0, 100.0
_GREY = "0.6"


def marker_sheet(rig: Rig, paper: str) -> bytes:
    """A PDF with the four markers at their true size, a ruler on each page, and their placement."""
    rig.require_markers_on_plate()
    width, height = PAPERS[paper]
    size = 1000 * rig.markers.size_m
    # A marker needs a white border, so it is cut out one cell wider on every side.
    tile = size * (aruco.CELLS + 2) / aruco.CELLS
    if tile > width - 2 * _MARGIN:
        raise UserError(
            f"a {size:g} mm marker with its border does not fit on {paper} paper; "
            "choose a larger --paper, or lower markers.size_m"
        )
    pages, columns = _Pages(width, height), 2 if 2 * tile + _GAP <= width - 2 * _MARGIN else 1
    # As on the plate: the markers at +y are on top.
    for row in np.reshape([2, 3, 0, 1], (-1, columns)):
        page, y = pages.strip(tile)
        for column, marker in enumerate(row.tolist()):
            x = width / 2 + (column - (columns - 1) / 2) * (tile + _GAP)
            _draw_tile(page, marker, (x, y), size, tile)
    _draw_guide(*pages.strip(_GUIDE), rig)
    return pages.pdf()


class _Pages:
    """Pages that are filled from the top, a strip at a time."""

    def __init__(self, width: float, height: float) -> None:
        self._width, self._height, self._top = width, height, 0.0
        self._figures: list[Figure] = []

    def strip(self, height: float) -> tuple[Axes, float]:
        """A page with room for a strip this high, and the y of the strip's middle."""
        if self._top - height < _MARGIN + _FOOT:
            figure = Figure(figsize=(self._width / 25.4, self._height / 25.4))
            page = figure.add_axes((0, 0, 1, 1), xlim=(0, self._width), ylim=(0, self._height))
            page.set_axis_off()
            _draw_ruler(page)
            self._figures.append(figure)
            self._top = self._height - _MARGIN
        self._top -= height + _GAP
        return self._figures[-1].axes[0], self._top + _GAP + height / 2

    def pdf(self) -> bytes:
        """The pages as one file."""
        content = io.BytesIO()
        with PdfPages(content, metadata={"Title": "ballplate markers"}) as pdf:
            for figure in self._figures:
                # A user's matplotlibrc may ask for tight cropping, which would change the page.
                pdf.savefig(figure, bbox_inches=figure.bbox_inches)
        return content.getvalue()


def _draw_marker(page: Axes, marker: int, centre: tuple[float, float], size: float) -> None:
    """All black cells are one path, so that no hairlines show between them."""
    rows, columns = np.nonzero(~aruco.pattern(marker))
    middles = np.column_stack([columns, -rows]) + np.array([-1, 1]) * (aruco.CELLS - 1) / 2
    cells = (middles[:, None] + aruco.SQUARE[:, :2] / 2) * size / aruco.CELLS + centre
    path = Path.make_compound_path_from_polys(cells)
    page.add_patch(PathPatch(path, facecolor="black", linewidth=0, snap=False))


def _draw_tile(
    page: Axes, marker: int, centre: tuple[float, float], size: float, tile: float
) -> None:
    x, y = centre
    _draw_marker(page, marker, centre, size)
    corner = x - tile / 2, y - tile / 2
    page.add_patch(Rectangle(corner, tile, tile, fill=False, color=_GREY, lw=0.4, linestyle="--"))
    label = f"id {marker}     ↑ +y"
    page.text(x, y + 0.48 * tile, label, ha="center", va="top", size=size / 7, color=_GREY)


def _draw_ruler(page: Axes) -> None:
    ticks = np.arange(_RULER + 1)
    lengths = 2 + 1.5 * (ticks % 5 == 0) + 1.5 * (ticks % 10 == 0)
    page.vlines(_MARGIN + ticks, _MARGIN, _MARGIN + lengths, "black", lw=0.4, snap=False)
    for tick in ticks[::10]:
        page.text(_MARGIN + tick, _MARGIN + 6, str(tick), ha="center", size=7)
    advice = (
        f'Print at 100 %, not "fit to page", on matt paper. This ruler must be {_RULER} mm long.'
    )
    page.text(_MARGIN, _MARGIN + 12, advice, size=9)


def _draw_guide(page: Axes, y: float, rig: Rig) -> None:
    plate, size, offset = (
        1000 * length for length in (rig.plate.size_m, rig.markers.size_m, rig.markers.offset_m)
    )
    scale, x = 0.9 * _GUIDE / max(plate, 2 * offset + size), _MARGIN + 0.45 * _GUIDE
    side = plate * scale
    page.add_patch(Rectangle((x - side / 2, y - side / 2), side, side, fill=False, lw=0.8))
    for marker, (dx, dy) in enumerate(scale * offset * aruco.QUADRANTS):
        # Plain squares: a real pattern here would be a second marker with the same id.
        half = size * scale / 2
        page.add_patch(Rectangle((x + dx - half, y + dy - half), 2 * half, 2 * half, color="0.8"))
        page.text(x + dx, y + dy, f"{marker}↑", ha="center", va="center", size=9)
    for name, (dx, dy) in {"+x": (18, 0), "+y": (0, 18)}.items():
        page.arrow(x, y, dx, dy, head_width=1.5, color="black", lw=0.6)
        page.text(x + 1.35 * dx, y + 1.35 * dy, name, ha="center", va="center", size=9)
    lines = (
        "Placement, seen from above (not to scale)",
        "",
        f"Plate: {plate:g} mm square",
        f"Black squares: {size:g} mm",
        f"Centres: ±{offset:g} mm in x and y",
        f"Between neighbours' black squares: {2 * offset - size:g} mm",
        f"From black square to plate's edge: {plate / 2 - offset - size / 2:g} mm",
        "",
        "Cut along the dashed lines.",
        "Glue flat, with every arrow towards +y.",
    )
    page.text(_MARGIN + _GUIDE, y, "\n".join(lines), va="center", size=9, linespacing=1.5)
