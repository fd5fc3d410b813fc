"""The ICP family's CPU time, beside causalicp, and the memory of 18 predictors."""

from functools import partial

import numpy as np

import vario_lab as vl

from .timing import cpu_seconds, peak_megabytes


def shifted(n_predictors: int, n_contexts: int = 5, n_rows: int = 500) -> vl.Contexts:
    """Draw a random graph in which the contexts shift every variable but the target X1."""
    scm = vl.simulate("none", n_predictors + 1, density=0.3, seed=1).models["c1"]
    rng = np.random.default_rng(0)
    others = [name for name in scm.slopes if name != "X1"]
    models = [scm.shift(**{name: rng.normal() for name in others}) for _ in range(n_contexts)]
    return vl.Contexts.from_arrays([model.sample(n_rows, rng) for model in models])


def from_rows(rows: list[np.ndarray], test: str) -> object:
    """Start from plain arrays, as the peer does."""
    return vl.icp(vl.Contexts.from_arrays(rows), "X1", test=test)


def main() -> None:
    """Print the figures."""
    data = shifted(18)
    for test in ("robust", "normal", "exact"):
        seconds = cpu_seconds(partial(vl.icp, data, "X1", test=test), repeats=1, warm_up=False)
        print(f"18 predictors, {test}: {seconds:.1f} s, peak so far {peak_megabytes():.0f} MB")

    import causalicp

    for shape in [(10, 5, 500), (3, 2, 100), (6, 20, 5000)]:
        rows = [np.array(block) for block in shifted(*shape).rows]
        peer = cpu_seconds(partial(causalicp.fit, rows, 0), repeats=1, warm_up=False)
        print("{} predictors, {} contexts of {} rows:".format(*shape), f"causalicp {peer:.3f} s")
        for test in ("robust", "normal", "exact"):
            own = cpu_seconds(partial(from_rows, rows, test))
            print(f"  {test}: {1000 * own:.1f} ms, {peer / own:.0f}x")

    for shape in [(3, 3, 200), (8, 5, 2000)]:
        data = shifted(*shape)
        series = data.to_frame().drop(columns="context")
        print("{} predictors, {} contexts of {} rows:".format(*shape))
        for name in ("hidden_icp", "nonlinear_icp", "sequential_icp"):
            work = partial(getattr(vl, name), series if name == "sequential_icp" else data, "X1")
            print(f"  {name}: {1000 * cpu_seconds(work, repeats=1):.0f} ms")


if __name__ == "__main__":
    main()
