"""The baselines' networks and intervention targets on the Sachs data: Figs. 4 and 8."""

import signal
import time
from collections.abc import Callable
from itertools import combinations

import networkx as nx
import pandas as pd

import vario_lab as vl
from vario_lab import Estimate, each_target
from vario_lab.core.graphs import is_arrow

from .study_graphs import PEERS, release

MAX_CPU_SECONDS = 240


def pairwise_parents(data: vl.Contexts, target: str) -> set[str]:
    """Collect the parents that ICP finds in any pair of contexts."""
    pairs = (data.select(contexts=pair) for pair in combinations(data.contexts, 2))
    return {parent for pair in pairs for parent in vl.icp(pair, target, test="normal").parents}


# causalicp would need a quarter of an hour for the pairs. `test="normal"` is its test.
METHODS: dict[str, tuple[Callable[[vl.Contexts], Estimate], str]] = {
    "ICP": (each_target(vl.icp, test="normal"), "vario-lab"),
    "pairwise ICP": (each_target(pairwise_parents), "vario-lab"),
    **{n: (e.method, e.package) for n, e in PEERS.items() if e.package != "causalicp"},
}


def run(name: str) -> dict[str, pd.DataFrame]:
    """Run one method. Give its rows of the three tables, by file name."""
    (method, package), data = METHODS[name], vl.datasets.sachs()
    start = time.process_time()
    estimate = _within_limit(method, data)
    found = estimate or Estimate(nx.DiGraph())
    seconds = found.seconds or time.process_time() - start
    edges = [(name, *edge, is_arrow(found.graph, *edge)) for edge in found.graph.edges]
    targets = [(name, c, v) for v, contexts in (found.intervened or {}).items() for c in contexts]
    return {
        "sachs_baselines": pd.DataFrame(
            [(name, release(package), 0, seconds, estimate is not None)],
            columns=["method", "package", "seed", "seconds", "finished"],
        ),
        "sachs_baseline_edges": pd.DataFrame(
            edges, columns=["method", "source", "target", "decided"]
        ),
        "sachs_baseline_targets": pd.DataFrame(
            targets, columns=["method", "condition", "variable"]
        ),
    }


def _within_limit(method: Callable[[vl.Contexts], Estimate], data: vl.Contexts) -> Estimate | None:
    def stop(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, MAX_CPU_SECONDS)
    try:
        return method(data)
    except TimeoutError:
        return None
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
