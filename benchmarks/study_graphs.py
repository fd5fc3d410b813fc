"""Graphs, partitions and targets from data alone: Figs. 3 and 7 of the Vario paper, and beyond."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import pandas as pd

import vario_lab as vl
from vario_lab.simulation.settings import SETTINGS

from .baselines import peers, ut_igsp

OUR_SEEDS, PEER_SEEDS = 50, 20
PAPER = [{"setting": SETTINGS[:4], "density": 1.0}]  # for causalicp, at 2 s a graph
MAIN = [{"setting": SETTINGS, "density": [1.0, 0.5]}]
SWEEPS = {
    "n_variables": [3, 8, 10],
    "n_contexts": [2, 3, 8, 12],
    "n_rows": [20, 50, 150, 2000],
    "effect": [0.1, 0.25, 0.5],
    "tails": [3, 5],
    "curvature": [0.5, 1.0],
    "confounding": [0.5, 1.0],
}
# One change at a time. Slopes stay the same across contexts, as most of the peers assume.
ALL = MAIN + [
    {"setting": "group-shift", "density": 0.5, key: value}
    for key, values in SWEEPS.items()
    for value in values
]
FEW_CONTEXTS = [part for part in ALL if part.get("n_contexts") != 12]  # FCI: over 10 s a graph
FEW_VARIABLES = [part for part in ALL if part.get("n_variables") != 10]  # keeps a rebuild short
DEFAULTS = {"n_variables": 5, "n_contexts": 5, "n_rows": 500, "effect": 1.0}
DEFAULTS |= {"tails": None, "curvature": 0.0, "confounding": 0.0}


@dataclass(frozen=True)
class Entrant:
    """A method, the package that it comes from, and the settings that it is run on."""

    method: Callable[..., Any]
    package: str
    grid: list[dict[str, Any]]


def release(package: str) -> str:
    """Name a package with its installed version."""
    if package == "causaldag":  # installed in another environment
        return ut_igsp.VERSION.replace("==", " ")
    return f"{package} {version(package)}"


OURS = {
    "find_graph": Entrant(vl.find_graph, "vario-lab", ALL),
    "find_parents": Entrant(vl.each_target(vl.find_parents), "vario-lab", FEW_VARIABLES),
    "Vario mdl": Entrant(vl.each_target(vl.vario, score="mdl"), "vario-lab", ALL),
    "Vario elbow": Entrant(vl.each_target(vl.vario, score="elbow"), "vario-lab", MAIN),
}
PEERS = {
    "UT-IGSP": Entrant(ut_igsp.ut_igsp, "causaldag", ALL),
    "CD-NOD": Entrant(peers.cd_nod, "causal-learn", ALL),
    "JCI-FCI": Entrant(peers.jci_fci, "causal-learn", FEW_CONTEXTS),
    "GnIES": Entrant(peers.gn_ies, "gnies", FEW_VARIABLES),
    "ICP": Entrant(peers.icp, "causalicp", PAPER),
    "merged ICP": Entrant(peers.merged_icp, "causalicp", PAPER),
    "pairwise ICP": Entrant(peers.pairwise_icp, "causalicp", PAPER),
}


def run(name: str, jobs: int) -> pd.DataFrame:
    """Run one method on its settings."""
    entrant, seeds = (PEERS[name], PEER_SEEDS) if name in PEERS else (OURS[name], OUR_SEEDS)
    grid = [{"setting": None, "density": None} | DEFAULTS | part for part in entrant.grid]
    results = vl.run_study({name: entrant.method}, grid, seeds, n_jobs=jobs)
    results["version"] = release(entrant.package)
    return results
