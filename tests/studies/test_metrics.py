from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, strategies as st

import vario_lab as vl

PAIRS = list(permutations("ABCD", 2))
edge_sets = st.sets(st.sampled_from(PAIRS))


def graph_of(edges):
    graph = nx.empty_graph("ABCD", create_using=nx.DiGraph)
    graph.add_edges_from(edges)
    return graph


@given(edge_sets, edge_sets, edge_sets)
def test_edge_scores_equal_those_of_adjacency_matrices(decided, undecided, true):
    graph, truth = graph_of(decided), graph_of(true)
    graph.add_edges_from(undecided, decided=False)
    loose = nx.to_numpy_array(graph_of(undecided)) > 0
    claimed, real = (nx.to_numpy_array(graph) > 0) | loose.T, nx.to_numpy_array(truth) > 0

    scores = vl.edge_scores(graph, truth)

    assert (scores.right, scores.wrong) == ((claimed & real).sum(), (claimed & ~real).sum())
    assert scores.missed == (real & ~claimed).sum()
    if scores.right:
        assert 2 / scores.f1 == pytest.approx(1 / scores.precision + 1 / scores.recall)


@pytest.mark.parametrize(
    "graph",
    [nx.DiGraph([("B", "A", {"decided": False})]), nx.DiGraph(["AB", "BA"]), nx.Graph(["BA"])],
)
def test_an_edge_without_a_direction_is_once_right_and_once_wrong(graph):
    scores = vl.edge_scores(graph, graph_of(["AB"]))
    assert (scores.right, scores.wrong, scores.missed) == (1, 1, 0)


def test_silence_is_precise_and_is_perfect_only_without_true_edges():
    silent = vl.edge_scores(nx.DiGraph(), graph_of(["AB"]))
    assert (silent.precision, silent.recall, silent.f1) == (1, 0, 0)
    assert vl.edge_scores(nx.DiGraph(), graph_of([])).f1 == 1


def test_a_single_name_is_not_read_letter_by_letter():
    assert vl.set_scores("X1", ["X1"]).f1 == 1
    assert vl.target_scores({"X": "c2"}, {"X": ["c2"]}).f1 == 1


@pytest.mark.parametrize("n_claimed", range(7))
def test_chance_is_the_mean_over_all_guesses(n_claimed):
    guesses = combinations(range(6), n_claimed)
    expected = np.mean([vl.set_scores(guess, [0, 1]).f1 for guess in guesses])
    assert vl.chance_f1(2, 6, n_claimed) == pytest.approx(expected)
    assert vl.chance_f1(2, 6) >= expected


@pytest.mark.parametrize("n_contexts", [2, 5, 8])
def test_chance_of_a_partition_is_one_in_all(n_contexts):
    assert vl.chance_partition(n_contexts) == 1 / len(vl.all_partitions(range(n_contexts)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: vl.edge_scores([("A", "B")], graph_of([])), "networkx graph, not list"),
        (lambda: vl.edge_scores(nx.DiGraph(["AZ"]), graph_of([])), "no variable 'Z'"),
        (lambda: vl.chance_f1(3, 2), "n_possible"),
        (lambda: vl.partition_accuracy({}, {}), "no partition"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
