"""A causal graph, with its edges marked against a reference if there is one."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import lru_cache
from textwrap import fill
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np

from ..core.graphs import is_arrow, mark_edges
from ..core.names import Name, in_order, name_key
from .style import BLACK, BLUE, GREY, RED, SKY, axes_or_new, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MARK_LOOKS: dict[str, tuple[str, Any, float]] = {  # colour, dashes and width
    "correct": (BLUE, "solid", 2.0),
    "ancestral": (SKY, (0, (4, 1.5)), 1.5),
    "reversed": (RED, (0, (5, 1, 1, 1)), 1.5),
    "spurious": (GREY, (0, (1, 1.5)), 1.5),
    "missed": ("#D5D5D5", "solid", 1.0),
}
PLAIN_LOOK = BLACK, "solid", 1.3
BENDS = np.array([0.0, 0.16, -0.16, 0.32, -0.32, 0.5, -0.5])  # tried in turn, to pass by the nodes
HEAD_LENGTH, HEAD_WIDTH = 8.0, 3.2  # points


def plot_network(
    graph: nx.DiGraph,
    reference: nx.DiGraph | None = None,
    *,
    positions: Mapping[Any, tuple[float, float]] | None = None,
    highlight: Collection[Name] = (),
    missed: bool = False,
    key: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a graph. An edge with ``decided=False`` gets no arrowhead.

    Parameters
    ----------
    reference
        Mark each edge as correct, ancestral, reversed or spurious against this graph.
    positions
        Where each variable stands, on any scale. By default they stand on a ring.
    highlight
        Variables to shade, such as those intervened on.
    missed
        Also draw the reference's edges that the graph lacks, faintly.
    key
        Explain the marks under the graph.
    """
    ax = axes_or_new(ax, (max(6.4, len(graph) / 3.2), max(4.2, len(graph) / 3.6)))
    if not len(graph):
        return ax
    width, height = np.array(ax.bbox.size) * 72 / ax.figure.dpi  # everything below is in points
    ax.set(xlim=(0, width), ylim=(0, height))
    ax.set_axis_off()
    marks = {} if reference is None else mark_edges(graph, reference)
    edges = {edge: is_arrow(graph, *edge) for edge in graph.edges}
    if missed and reference is not None:
        for edge in reference.subgraph(graph).edges:
            if edge not in edges and edge[::-1] not in edges:
                edges[edge], marks[edge] = True, "missed"
    shown = [mark for mark in MARK_LOOKS if mark != "missed" or missed]
    key_height = _draw_key(ax, shown, width) if key and reference is not None else 0

    places = positions or _ring(graph)
    names = list(graph)
    labels = [fill(str(name), 18) for name in names]
    font_size = 10 if len(names) <= 20 else 8
    halves = np.array([_half_size(label, font_size) for label in labels])
    spots = np.array([places[name] for name in names], dtype=float)
    span = np.ptp(spots, axis=0)
    shares = np.divide(
        spots - spots.min(axis=0), span, out=np.full_like(spots, 0.5), where=span > 1e-9
    )
    margin = halves.max(axis=0) + 5
    centres = (
        margin + np.array([0, key_height]) + shares * ([width, height - key_height] - 2 * margin)
    )

    room = np.array([[0, key_height], [width, height]])
    curves, looks, arrows = [], [], []
    for edge in sorted(edges, key=lambda e: (marks.get(e) != "missed", [*map(name_key, e)])):
        two_way = edges[edge] and edge[::-1] in edges
        ends = [names.index(name) for name in edge]
        curves.append(_route(centres, halves, ends, two_way, room))
        looks.append(MARK_LOOKS.get(marks.get(edge, ""), PLAIN_LOOK))
        arrows.append(edges[edge])
    _draw_edges(ax, curves, looks, arrows)
    _draw_nodes(ax, centres, halves, [name in highlight for name in names])
    for label, (x, y) in zip(labels, centres, strict=True):
        ax.text(
            x,
            y,
            plain(label),
            size=font_size,
            ha="center",
            va="center_baseline" if "\n" not in label else "center",
            zorder=4,
        )
    return ax


def _ring(graph: nx.DiGraph) -> dict[Name, tuple[float, float]]:
    """Put the variables on a ring, with neighbours near each other and ties broken by name."""
    skeleton = nx.Graph()
    skeleton.add_nodes_from(in_order(graph))
    skeleton.add_edges_from(sorted(map(in_order, graph.edges), key=lambda e: [*map(name_key, e)]))
    angles = np.pi / 2 - 2 * np.pi * np.arange(len(graph)) / len(graph) + np.pi / len(graph)
    order = nx.dfs_preorder_nodes(skeleton)
    return {name: (np.cos(angle), np.sin(angle)) for name, angle in zip(order, angles, strict=True)}


@lru_cache(maxsize=1024)
def _half_size(label: str, font_size: float) -> tuple[float, float]:
    """Measure half the width and height of a label's box."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font, lines = FontProperties(size=font_size), label.split("\n")
    width = max(text_to_path.get_text_width_height_descent(line, font, False)[0] for line in lines)
    return max(width / 2 + 5, 10), 0.6 * font_size * len(lines) + 3.5


def _route(
    centres: np.ndarray, halves: np.ndarray, ends: list[int], two_way: bool, room: np.ndarray
) -> np.ndarray:
    """Find the least bent curve between two boxes that passes by all the others."""
    start, end = ends
    along = np.linspace(0, 1, 120)[:, None]
    line = centres[end] - centres[start]
    for_each_bend = (BENDS[BENDS > 0] if two_way else BENDS)[:, None, None]
    curves = (
        centres[start]
        + along * line
        + for_each_bend * 2 * along * (1 - along) * [-line[1], line[0]]
    )
    reach = halves + 2.5
    best, fewest = curves[0], np.inf
    for curve in curves:
        inside = (np.abs(curve[:, None] - centres) < reach).all(axis=2)
        visible = ~inside[:, ends].any(axis=1)
        outside = (curve < room[0]) | (curve > room[1])
        collisions = inside[visible].sum() + outside.sum()
        if collisions < fewest:
            best, fewest = curve[visible] if visible.sum() > 1 else curve, collisions
        if not fewest:
            break
    return best


def _draw_edges(ax: Axes, curves: list[np.ndarray], looks: list[tuple], arrows: list[bool]) -> None:
    from matplotlib.collections import LineCollection, PolyCollection

    if not curves:
        return
    shafts, heads, head_colors = [], [], []
    for curve, (color, _, _), arrow in zip(curves, looks, arrows, strict=True):
        if arrow:
            tip = curve[-1]
            curve = curve[: max(1, np.sum(np.hypot(*(curve - tip).T) > 0.7 * HEAD_LENGTH))]
            back = (curve[-1] - tip) / np.hypot(*(curve[-1] - tip))
            base, side = tip + HEAD_LENGTH * back, HEAD_WIDTH * np.array([-back[1], back[0]])
            heads.append([tip, base + side, base - side])
            head_colors.append(color)
        shafts.append(curve)
    colors, dashes, widths = map(list, zip(*looks, strict=True))
    lines = LineCollection(shafts, colors=colors, linestyles=dashes, linewidths=widths, gid="edges")
    tips = PolyCollection(heads, facecolors=head_colors, linewidths=0, zorder=2.5, gid="arrowheads")
    for collection in (lines, tips):
        collection.set_clip_on(False)
        ax.add_collection(collection, autolim=False)


def _draw_nodes(ax: Axes, centres: np.ndarray, halves: np.ndarray, shaded: list[bool]) -> None:
    from matplotlib.collections import PathCollection
    from matplotlib.patches import BoxStyle

    rounded: Any = BoxStyle("round", pad=0, rounding_size=6)
    boxes = [
        rounded(*(at - half), *(2 * half), 1) for at, half in zip(centres, halves, strict=True)
    ]
    fills = ["#FBE3B0" if shade else "#F4F4F4" for shade in shaded]
    nodes = PathCollection(boxes, facecolors=fills, edgecolors="#555555", linewidths=0.8, zorder=3)
    ax.add_collection(nodes, autolim=False)


def _draw_key(ax: Axes, marks: list[str], width: float) -> float:
    """Explain the marks along the bottom, and return the height used."""
    step = min(90.0, width / len(marks))
    lefts = (width - step * len(marks)) / 2 + step * np.arange(len(marks))
    strokes = [np.array([[left, 6], [left + step / 4, 6]]) for left in lefts]
    _draw_edges(ax, strokes, [MARK_LOOKS[mark] for mark in marks], [False] * len(marks))
    for left, mark in zip(lefts, marks, strict=True):
        ax.text(left + step / 4 + 3, 6, mark, size=min(9, step / 7.5), va="center_baseline")
    return 20.0
