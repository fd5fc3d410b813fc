from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import vario_lab as vl
from vario_lab.core.graphs import mark_edges

NAMES = ["p44/42", "dose (mg)", "β", r"$\x$", "<b>x</b>", "=1+1", "_low"]
PARTITION = vl.Partition([NAMES[:3], NAMES[3:]])


def named_data():
    rng = np.random.default_rng(0)
    return vl.Contexts.from_arrays({name: rng.normal(size=(20, 7)) for name in NAMES}, NAMES)


def collection(ax, name):
    return next(item for item in ax.collections if item.get_gid() == name)


@pytest.mark.parametrize(
    "plot",
    [
        lambda: vl.plot_network(nx.path_graph(NAMES, nx.DiGraph)),
        lambda: vl.plot_partitions(dict.fromkeys(NAMES, PARTITION)),
        lambda: vl.plot_fits(named_data(), NAMES[3], NAMES[4], partition=PARTITION),
        lambda: vl.plot_coefficients(pd.DataFrame(np.eye(7), NAMES, NAMES), PARTITION),
    ],
)
def test_names_are_drawn_as_typed(plot):
    figure = plot().figure
    figure.canvas.draw()  # the name with dollars is no valid formula, and would raise
    assert set(NAMES) <= {text.get_text().replace(r"\$", "$") for text in figure.findobj(Text)}


def test_an_undecided_edge_has_no_arrowhead():
    graph = nx.DiGraph([("A", "B", {"decided": True}), ("B", "C", {"decided": False})])
    ax = vl.plot_network(graph)
    assert len(collection(ax, "edges").get_paths()) == 2
    assert len(collection(ax, "arrowheads").get_paths()) == 1


def test_an_edge_bends_round_a_node_in_its_way():
    places = {"A": (0, 0), "B": (1, 0), "C": (2, 0)}
    graph = nx.DiGraph(["AC"])
    graph.add_node("B")
    ax = vl.plot_network(graph, positions=places)
    middle = next(text.get_position() for text in ax.texts if text.get_text() == "B")
    assert np.hypot(*(collection(ax, "edges").get_paths()[0].vertices - middle).T).min() > 10


@pytest.mark.parametrize("size", [1, 2, 11, 30, 100])
def test_node_labels_do_not_overlap(size):
    ax = vl.plot_network(nx.path_graph([f"X{i}" for i in range(size)], nx.DiGraph))
    ax.figure.canvas.draw()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) == size
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_an_undecided_edge_is_never_marked_reversed():
    graph = nx.DiGraph([("Y", "X", {"decided": False}), ("Z", "X", {"decided": False}), ("X", "W")])
    marks = mark_edges(graph, nx.DiGraph(["XY", "YZ"]))
    assert marks == {("Y", "X"): "correct", ("Z", "X"): "ancestral", ("X", "W"): "spurious"}


def test_the_fitted_lines_are_least_squares():
    data = named_data()
    lines = [line for line in vl.plot_fits(data, "β", "=1+1").lines if len(line.get_xdata()) == 2]
    for line, name in zip(lines, data.contexts, strict=True):
        expected = np.polyfit(data[name]["=1+1"], data[name]["β"], 1)
        np.testing.assert_allclose(np.polyfit(*line.get_data(), 1), expected)
