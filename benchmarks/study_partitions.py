"""Partitions when the parents are known: Figs. 2 and 6 of the Vario paper."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import vario_lab as vl
from vario_lab.simulation.settings import Simulation

SEEDS = 50
SCORES: dict[str, dict[str, Any]] = {
    "likelihood": {"score": "likelihood"},
    "mdl": {"score": "mdl"},
    "elbow": {"score": "elbow"},
    "mdl as printed": {"score": "mdl", "sigma": 1.0},
    "elbow as printed": {"score": "elbow", "sigma": 1.0},
}
CAUSES = ["X1", "X2", "X3"]


def decisions(jobs: int) -> pd.DataFrame:
    """Group the contexts for each variable that has parents, and keep each confidence."""
    methods = {name: partial(_group_each, **options) for name, options in SCORES.items()}
    grid = {"n_contexts": [5, 8], "n_rows": [50, 500]}
    simulator = partial(vl.simulate, "mechanism", max_groups=4)
    return vl.run_study(methods, grid, SEEDS, simulator=simulator, score=_judge, n_jobs=jobs)


def _group_each(data: vl.Contexts, truth: Simulation, **options: Any) -> dict[str, Any]:
    parents = {name: list(truth.graph.predecessors(name)) for name in truth.graph}
    return {y: vl.find_partition(data, y, xs, **options) for y, xs in parents.items() if xs}


def _judge(found: dict[str, Any], truth: Simulation) -> list[dict[str, Any]]:
    return [
        {
            "target": target,
            "true_groups": len(truth.partitions[target]),
            "correct": int(result.partition == truth.partitions[target]),
            "confidence": result.confidence,
        }
        for target, result in found.items()
    ]


@dataclass(frozen=True)
class Forecast:
    """Five contexts to learn from, and rows of a sixth that follows the usual mechanism."""

    data: vl.Contexts
    new_rows: pd.DataFrame


def forecast(n_groups: int, shift: float, seed: int) -> Forecast:
    """Give all groups but the usual one a single context. The sixth shifts every cause."""
    rng = np.random.default_rng(seed)
    slopes = rng.uniform(0.25, 1, (5, 3)) * rng.choice([-1, 1], (5, 3))
    causes = {name: {} for name in CAUSES}
    models = [vl.LinearSCM(causes | {"Y": dict(zip(CAUSES, a, strict=True))}) for a in slopes]
    groups = [0] * (5 - n_groups) + list(range(n_groups))
    data = vl.Contexts.from_arrays([models[group].sample(500, rng) for group in groups])
    return Forecast(data, models[0].shift(**dict.fromkeys(CAUSES, shift)).sample(2_000, rng))


def predictions(jobs: int) -> pd.DataFrame:
    """Measure the squared error in the sixth context. The true mechanism would have 1."""
    methods = {
        "all contexts": partial(vl.anchor_regression, target="Y", gamma=1),  # least squares
        "largest group": partial(vl.pooled_regression, target="Y", covariates=CAUSES, score="mdl"),
    }
    grid = {"shift": [0, 2], "n_groups": [2, 3, 4]}
    return vl.run_study(methods, grid, SEEDS, simulator=forecast, score=_error, n_jobs=jobs)


def _error(fit: Any, truth: Forecast) -> dict[str, float]:
    return {"squared_error": np.mean((truth.new_rows["Y"] - fit.predict(truth.new_rows)) ** 2)}
