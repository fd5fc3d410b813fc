"""CPU time of find_partition, find_parents and the bootstrap, on usual and on large data.

Run ``python -m benchmarks.partition_speed``.
"""

from collections.abc import Callable
from functools import partial

import vario_lab as vl

from .timing import cpu_seconds, peak_megabytes

SIZES = [(5, 5, 500), (11, 8, 500), (50, 20, 500), (100, 40, 500), (5, 300, 100), (11, 8, 125_000)]


def main() -> None:
    """Time each call on the variable with the most parents."""
    for d, m, n in SIZES:
        sim = vl.simulate("group-shift", d, m, n, density=min(1, 3 / (d - 1)), seed=7)
        y = max(sim.graph, key=sim.graph.in_degree)
        group = partial(vl.find_partition, sim.data, y, list(sim.graph.pred[y]))
        calls: dict[str, Callable[[], object]] = {
            "find_partition": group,
            "with its report": lambda group=group: group()._repr_html_(),  # type: ignore[misc]
            "spline": partial(group, basis="spline"),
            "find_parents": partial(vl.find_parents, sim.data, y),
        }
        if (d, m, n) == SIZES[0]:
            calls["bootstrap"] = partial(vl.bootstrap, sim.data)
            calls["mdl"] = partial(group, score="mdl")
            calls["mdl by brute force"] = partial(brute_force, sim.data, y, list(sim.graph.pred[y]))
        usual = (d, m, n) in SIZES[:2]
        times = [
            f"{name} {cpu_seconds(call, 3 if usual else 1, warm_up=usual):.3f}"
            for name, call in calls.items()
        ]
        print(f"{d} variables, {m} contexts, {n:,} rows each (s): {', '.join(times)}", flush=True)
    print(f"Peak memory: {peak_megabytes():.0f} MB")


def brute_force(data: vl.Contexts, target: str, covariates: list[str]) -> vl.Partition:
    """Score every partition on statsmodels fits."""
    fits = vl.fit_contexts(data, target, covariates)
    return min(vl.all_partitions(data.contexts), key=partial(vl.mdl_score, fits))


if __name__ == "__main__":
    main()
