"""An estimated graph beside a reference graph."""

import networkx as nx

from .names import Name


def is_arrow(graph: nx.DiGraph, source: Name, target: Name) -> bool:
    """Tell whether an edge claims a direction. One with ``decided=False`` does not."""
    return bool(graph.edges[source, target].get("decided", True))


def mark_edges(graph: nx.DiGraph, reference: nx.DiGraph) -> dict[tuple[Name, Name], str]:
    """Say how each edge from X to Y relates to the reference.

    It is "correct" if the reference has it, "reversed" if the reference has a path from Y to X,
    "ancestral" if it has a longer path from X to Y, and "spurious" otherwise. An edge without a
    direction gets the better mark of its two readings.

    >>> chain = nx.DiGraph(["XY", "YZ"])
    >>> list(mark_edges(nx.DiGraph(["XY", "XZ", "ZY"]), chain).values())
    ['correct', 'ancestral', 'reversed']
    """
    below = {name: nx.descendants(reference, name) for name in reference}
    marks = {}
    for edge in graph.edges:
        readings = [edge] if is_arrow(graph, *edge) else [edge, edge[::-1]]
        if any(reference.has_edge(*reading) for reading in readings):
            marks[edge] = "correct"
        elif any(effect in below.get(cause, ()) for cause, effect in readings):
            marks[edge] = "ancestral"
        else:
            marks[edge] = "reversed" if edge[0] in below.get(edge[1], ()) else "spurious"
    return marks
