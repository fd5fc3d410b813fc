"""The peers that run in this environment: causalicp, causal-learn and gnies."""

import io
from collections.abc import Callable, Iterable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from itertools import combinations

import causalicp
import gnies
import networkx as nx
import numpy as np
from causallearn.graph.GraphNode import GraphNode
from causallearn.search.ConstraintBased.CDNOD import cdnod
from causallearn.search.ConstraintBased.FCI import fci
from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge

from vario_lab import Contexts
from vario_lab.core.names import Name
from vario_lab.simulation.settings import Simulation
from vario_lab.studies.estimates import Estimate

ARROWHEAD = 1  # in causal-learn's matrices, entry [j, i] is the mark at j on the edge from i


def icp(data: Contexts) -> Estimate:
    """Run ICP (Peters, Bühlmann and Meinshausen 2016) on all contexts, for every target."""
    return _icp_on(data, lambda _: [data.rows])


def pairwise_icp(data: Contexts) -> Estimate:
    """Keep the edges that ICP finds in any pair of contexts: ICP* of the Vario paper."""
    return _icp_on(data, lambda _: combinations(data.rows, 2))


def merged_icp(data: Contexts, truth: Simulation) -> Estimate:
    """Set the target's intervened contexts against the rest, as the Vario paper does for ICP.

    A target that is never intervened on keeps all contexts apart.
    """

    def merge(target: Name) -> list[Sequence[np.ndarray]]:
        hit = np.repeat(np.isin(data.contexts, truth.intervened[target]), data.counts)
        pooled = np.vstack(data.rows)
        return [(pooled[hit], pooled[~hit]) if hit.any() else data.rows]

    return _icp_on(data, merge)


def jci_fci(data: Contexts, alpha: float = 0.05) -> Estimate:
    """Run FCI with an indicator for each context but the first (Mooij et al. 2020).

    No variable may cause an indicator. An indicator's neighbours are its intervention targets.
    """
    size, n_contexts = len(data.variables), len(data.contexts)
    indicators = np.repeat(np.eye(n_contexts)[:, 1:], data.counts, axis=0)
    nodes = [GraphNode(f"X{j + 1}") for j in range(size + n_contexts - 1)]
    knowledge = BackgroundKnowledge()
    for variable in nodes[:size]:
        for indicator in nodes[size:]:
            knowledge.add_forbidden_by_node(variable, indicator)
    pooled = np.c_[np.vstack(data.rows), indicators]
    with redirect_stdout(io.StringIO()):
        pag, _ = fci(pooled, alpha=alpha, background_knowledge=knowledge, show_progress=False)
    intervened = {
        name: [c for c, mark in zip(data.contexts[1:], marks, strict=True) if mark]
        for name, marks in zip(data.variables, pag.graph[:size, size:], strict=True)
    }
    return Estimate(_from_marks(pag.graph[:size, :size], data.variables), intervened=intervened)


def cd_nod(data: Contexts, alpha: float = 0.05) -> Estimate:
    """Run CD-NOD (Huang et al. 2020) with Fisher's z test, and the context's number as index."""
    index = np.repeat(np.arange(len(data.contexts), dtype=float), data.counts)[:, None]
    with redirect_stderr(io.StringIO()):  # it draws bars whatever show_progress says
        found = cdnod(np.vstack(data.rows), index, alpha=alpha)
    return Estimate(_from_marks(found.G.graph[:-1, :-1], data.variables))


def gn_ies(data: Contexts) -> Estimate:
    """Run GnIES (Gamella et al. 2022) with its defaults, which look for changes of noise level."""
    _, claims, _ = gnies.fit([np.array(rows) for rows in data.rows])
    return Estimate(_from_claims(claims != 0, data.variables))


def _icp_on(data: Contexts, splits: Callable[[Name], Iterable[Sequence[np.ndarray]]]) -> Estimate:
    claims = np.zeros((len(data.variables),) * 2, dtype=bool)
    for j, target in enumerate(data.variables):
        for blocks in splits(target):
            claims[list(causalicp.fit(list(blocks), j).estimate or ()), j] = True
    return Estimate(_from_claims(claims, data.variables))


def _from_marks(marks: np.ndarray, names: Sequence[Name]) -> nx.DiGraph:
    """Read an edge with exactly one arrowhead as an arrow, and any other as undecided."""
    points_back = (marks == ARROWHEAD) & (marks.T != ARROWHEAD)
    return _from_claims((marks != 0) & ~points_back, names)


def _from_claims(claims: np.ndarray, names: Sequence[Name]) -> nx.DiGraph:
    """Make a graph with one edge per pair; it is undecided if both arrows are claimed."""
    graph = nx.empty_graph(names, create_using=nx.DiGraph)
    for i, j in np.argwhere(claims):
        if i < j or not claims[j, i]:
            graph.add_edge(names[i], names[j], decided=not claims[j, i])
    return graph
