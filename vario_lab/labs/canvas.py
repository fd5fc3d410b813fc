"""A figure that is drawn again and again, quickly.

Most of matplotlib's time goes into axes, ticks and their labels. The canvas keeps those between
frames, and paints only the data over a stored picture of them while they stay the same.
"""

from collections.abc import Callable, Sequence
from io import BytesIO
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from ..plots.style import STYLE

DOTS_PER_INCH = 100
MARGINS = {"left": 0.7, "right": 0.2, "bottom": 0.55, "top": 0.35, "across": 0.8, "down": 0.9}


class Canvas:
    """Panels with fixed margins, in inches, that turn a drawing function into PNG frames."""

    def __init__(
        self,
        panels: int | tuple[int, int],
        size: tuple[float, float],
        widths: Sequence[float] | None,
        margins: dict[str, float],
    ) -> None:
        rows, columns = (1, panels) if isinstance(panels, int) else panels
        (width, height), inches = size, MARGINS | margins
        free_width = width - inches["left"] - inches["right"] - (columns - 1) * inches["across"]
        free_height = height - inches["bottom"] - inches["top"] - (rows - 1) * inches["down"]
        self.size, self.shape = size, (rows, columns)
        self.grid: dict[str, Any] = {
            "left": inches["left"] / width,
            "right": 1 - inches["right"] / width,
            "bottom": inches["bottom"] / height,
            "top": 1 - inches["top"] / height,
            "wspace": inches["across"] * columns / free_width,
            "hspace": inches["down"] * rows / free_height,
            "width_ratios": widths,
        }
        self.axes: list[Axes] = []

    def forget(self) -> None:
        """Start the next frame on new axes."""
        self.axes = []

    def frame(self, draw: Callable[..., str | None]) -> tuple[bytes, str]:
        """Call `draw` with the emptied panels, and return the picture and its sentence."""
        with matplotlib.rc_context(STYLE):
            if not self.axes or self._agg.figure.axes != self.axes:  # a colour bar adds axes
                self._build()
            for ax in self.axes:
                _empty(ax)
            sentence = draw(*self.axes)
            self._paint()
        pixels = Image.frombuffer("RGBA", self._agg.get_width_height(), self._agg.buffer_rgba())  # type: ignore[arg-type]
        png = BytesIO()
        pixels.convert("RGB").save(png, "png", compress_level=1)
        return png.getvalue(), sentence or ""

    def _build(self) -> None:
        figure = Figure(self.size, DOTS_PER_INCH, facecolor="white")
        self._agg = FigureCanvasAgg(figure)
        self.axes = list(figure.subplots(*self.shape, squeeze=False, gridspec_kw=self.grid).flat)
        self._scaffolds: list[tuple] = []
        self._background: Any = None

    def _paint(self) -> None:
        figure = self._agg.figure
        scaffolds = [_scaffold(ax) for ax in figure.axes]
        content = [
            artist
            for ax in figure.axes
            for artist in sorted([*_data(ax), *_titles(ax)], key=Artist.get_zorder)
            if ax.get_visible() and artist.get_visible()
        ]
        if scaffolds == self._scaffolds:
            self._agg.restore_region(self._background)
        else:
            for artist in content:
                artist.set_visible(False)
            self._agg.draw()
            self._background, self._scaffolds = self._agg.copy_from_bbox(figure.bbox), scaffolds
        for artist in content:
            artist.set_visible(True)
            artist.draw(self._agg.get_renderer())


def _data(ax: Axes) -> list[Artist]:
    """List what a drawing function has put into a panel."""
    kinds = ax.images, ax.collections, ax.patches, ax.lines, ax.texts, ax.tables, ax.artists
    added = {id(artist) for kind in kinds for artist in kind}
    children = ax.get_children()
    return [a for a in children if id(a) in added or a is ax.get_legend() or a in ax.child_axes]


def _titles(ax: Axes) -> list[Artist]:
    """List a panel's left, centre and right titles."""
    return [a for a in ax.get_children() if type(a) is type(ax.title) and a not in ax.texts]


def _empty(ax: Axes) -> None:
    """Do the quick part of ``ax.clear()``: keep the ticks, and remove the data."""
    for artist in _data(ax):
        artist.remove()
    for title in _titles(ax):
        title.set(text="")
    ax.containers.clear()
    ax.set_prop_cycle(None)
    ax.relim()
    ax.set_autoscale_on(True)


def _scaffold(ax: Axes) -> tuple:
    """Describe all that the stored picture of a panel depends on."""
    limits = ax.get_xlim(), ax.get_ylim()
    ticks = [(axis, tuple(axis.get_majorticklocs())) for axis in (ax.xaxis, ax.yaxis) if ax.axison]
    return (
        limits,
        ax.get_visible(),
        ax.get_aspect(),
        ax.get_facecolor(),
        [
            (axis.get_label_text(), axis.get_scale(), at, axis.major.formatter.format_ticks(at))  # type: ignore[union-attr, arg-type]
            for axis, at in ticks
        ],
    )
