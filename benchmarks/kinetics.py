"""CausalKinetiX: the reference cases beside the R package, large searches, and accuracy."""

import json
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import vario_lab as vl

from .timing import cpu_seconds, peak_megabytes

REFERENCE = Path(__file__).parents[1] / "tests" / "kinetics" / "reference"
N_DRAWS = 5


def rank(frame: pd.DataFrame, target: str, **options: Any) -> pd.DataFrame:
    """Run the method up to its ranking of the species."""
    return vl.causal_kinetix(frame, target, **options).ranking


def auroc(pvalues: pd.Series, parents: tuple[str, ...]) -> float:
    """Give the share of (parent, other species) pairs in the right order. A tie counts half."""
    gaps = np.subtract.outer(pvalues.drop(list(parents)).array, pvalues[list(parents)].array)
    return float(np.mean(np.sign(gaps) + 1) / 2)


def main() -> None:
    """Print the figures."""
    for name, case in json.loads((REFERENCE / "expected.json").read_text())["cases"].items():
        work = partial(rank, pd.read_csv(REFERENCE / name), case["target"], **case["options"])
        seconds, peer = cpu_seconds(work), case["peer_cpu_seconds"]
        first = sorted(work().index[: len(case["true_parents"])])
        print(f"{name}: first {first}, true {sorted(case['true_parents'])}")
        print(f"  {seconds:.3f} CPU s (the R package: {peer:.0f} s, stored from another machine)")

    for label, design, n_terms in [
        ("45,760 models, 15 series of 11 times", {}, 2),
        ("45,760 models, 60 series of 200 times", {"n_experiments": 20, "n_times": 200}, 2),
        ("720,720 models, 15 series of 11 times", {}, 3),
    ]:
        frame = vl.simulate_maillard("Amadori", **design)
        work = partial(rank, frame, "Amadori", n_terms=n_terms, interactions=True)
        seconds = cpu_seconds(work, repeats=1, warm_up=False)
        print(f"{label}: {seconds:.2f} CPU s, peak of the process {peak_megabytes():.0f} MB")

    print(f"AUROC of the ranking for the true parents, mean of {N_DRAWS} draws:")
    warnings.filterwarnings("ignore", "The free curve fits")  # the relative score's known flaw
    areas: dict[str, dict[str, float]] = {"absolute": {}, "relative": {}}
    for target in vl.MAILLARD.species:
        frames = [vl.simulate_maillard(target, seed=seed) for seed in range(N_DRAWS)]
        for score, by_target in areas.items():
            rankings = [rank(frame, target, interactions=True, score=score) for frame in frames]
            parents = vl.MAILLARD.parents(target)
            by_target[target] = float(np.mean([auroc(r["pvalue"], parents) for r in rankings]))
    table = pd.DataFrame(areas)
    print(pd.concat([table, table.agg(["mean"])]).round(2))


if __name__ == "__main__":
    main()
