"""How often `find_graph` is right: ``python -m benchmarks.joint_accuracy``."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

import vario_lab as vl
from vario_lab.simulation.settings import SETTINGS

CHANGES, NONE = SETTINGS[:-1], SETTINGS[-1:]
FIRST_SEED = 1000


def study(
    settings: Sequence[str], d: int, m: int, density: float, repeats: int, **options: Any
) -> dict[str, object]:
    """Run the search on simulated graphs, each with a seed of its own."""
    f1, partitions, right = [], [], []
    for seed, setting in enumerate(list(settings) * repeats, FIRST_SEED):
        sim = vl.simulate(setting, d, m, 500, density, seed, standardise=True, **options)
        result = vl.find_graph(sim.data)
        f1.append(vl.edge_scores(result.graph, sim.graph).f1)
        partitions += [result.partitions[name] == sim.partitions[name] for name in sim.graph]
        edges = result.graph.edges(data="decided")
        right += [sim.graph.has_edge(x, y) for x, y, decided in edges if decided]
    return {
        "case": f"{d} x {m}",
        "settings": "with changes" if settings == CHANGES else settings[0],
        "options": options or "",
        "neighbours": round(density * (d - 1), 1),
        "graphs": len(f1),
        "F1": f"{np.mean(f1):.3f} ± {np.std(f1) / np.sqrt(len(f1)):.3f}",
        "wrong arrows": f"{right.count(False)} of {len(right)}",
        "exact partitions": f"{np.mean(partitions):.3f}",
    }


def main() -> None:
    """Print the simulated cases, and then Sachs."""
    rows = [
        study(CHANGES, 5, 5, 1.0, 60),
        study(CHANGES, 5, 5, 0.5, 60),
        study(CHANGES, 11, 8, 3 / 10, 20),
        study(CHANGES, 50, 20, 3 / 49, 4),
        study(CHANGES, 100, 40, 3 / 99, 1),
        study(CHANGES, 20, 6, 7 / 19, 2),
        study(CHANGES, 5, 5, 0.5, 40, tails=3),
        study(["group-shift"], 5, 5, 1.0, 100, effect=0.5),
        study(CHANGES, 5, 3, 0.5, 40),
        study(CHANGES, 5, 2, 0.5, 40),
        study(CHANGES, 5, 2, 1.0, 40),
        study(NONE, 5, 5, 1.0, 300),
        study(NONE, 5, 5, 0.5, 300),
        study(NONE, 11, 8, 3 / 10, 50),
    ]
    print(pd.DataFrame(rows).to_string(index=False))
    result = vl.find_graph(vl.datasets.sachs())
    known = vl.datasets.sachs_network("bnlearn").to_undirected()
    print(
        f"Sachs: {sum(known.has_edge(*edge) for edge in result.graph.edges)} of "
        f"{len(result.edges)} adjacencies are in the bnlearn network, "
        f"{result.edges['decided'].sum()} are decided; the dispersion is {result.dispersion:g}."
    )


if __name__ == "__main__":
    main()
