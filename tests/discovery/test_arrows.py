from itertools import combinations, permutations

import networkx as nx
import numpy as np
from hypothesis import given, strategies as st

import vario_lab as vl
from vario_lab.discovery.arrows import clear_arrows, supported_arrows
from vario_lab.discovery.knowledge import Knowledge


def colliders(graph):
    skeleton = graph.to_undirected()
    pairs = ((x, z, y) for y in graph for x, z in combinations(sorted(graph.pred[y]), 2))
    return {(x, z, y) for x, z, y in pairs if not skeleton.has_edge(x, z)}


@given(st.sets(st.sampled_from(list(combinations(range(5), 2)))))
def test_without_changes_the_supported_arrows_are_those_of_every_equivalent_graph(arrows):
    shared, expected = set(arrows), colliders(nx.DiGraph(list(arrows)))
    for rank in permutations(range(5)):
        turned = [(x, y) if rank[x] < rank[y] else (y, x) for x, y in arrows]
        if shared - set(turned) and colliders(nx.DiGraph(turned)) == expected:
            shared &= set(turned)
    parents = [sum(1 << x for x, y in arrows if y == child) for child in range(5)]
    free = Knowledge.of(range(5), None, None)
    assert supported_arrows(arrows, parents, np.zeros((5, 2), int), free) == shared


def test_changes_in_step_raise_the_bar():
    margins, labels = {(0, 1): 5.0, (2, 1): 8.0}, np.array([[0, 1, 0], [0, 0, 0], [0, 0, 1]])
    assert clear_arrows(margins, labels, 1000) == set(margins)
    assert clear_arrows(margins, labels[[0, 1, 0]], 1000) == {(2, 1)}


def test_dense_graphs_without_changes_get_no_arrows():
    results = [vl.find_graph(vl.simulate("none", seed=seed).data) for seed in range(40)]
    lucky = [r for r in results if (r.edges["margin"] >= 3).any()]
    assert len(lucky) >= 5
    assert sum(result.edges["decided"].sum() for result in results) == 0
