"""Anchor regression and PULSE beside ivmodels: ``python -m benchmarks.prediction_speed``.

ivmodels gets ready-made arrays, with one dummy left out, and its own coarse tolerance for PULSE.
Our times include the checks of the input and the labelled result.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from ivmodels import KClass
from ivmodels.models.anchor_regression import AnchorRegression
from ivmodels.models.pulse import PULSE

import vario_lab as vl

from .timing import cpu_seconds

GAMMAS = np.geomspace(1, 1000, 100)
CASES = [  # rows, predictors, anchors, and whether the anchors are contexts
    (2_500, 10, 5, True),
    (2_500, 10, 12, False),
    (300, 2, 3, False),
    (25_000, 20, 40, True),
    (100_000, 5, 8, False),
]


def confounded(n_rows: int, n_predictors: int, anchors: np.ndarray) -> pd.DataFrame:
    """Let the anchors move the predictors, which share a hidden cause with Y."""
    rng = np.random.default_rng(1)
    hidden = rng.normal(size=(n_rows, 1))
    x = anchors @ rng.normal(size=(anchors.shape[1], n_predictors))
    x += hidden + rng.normal(size=x.shape)
    y = x @ rng.normal(size=n_predictors) + 3 * hidden[:, 0] + rng.normal(size=n_rows)
    return pd.DataFrame(np.c_[x, y], columns=[*(f"X{j}" for j in range(n_predictors)), "Y"])


def compare(n_rows: int, n_predictors: int, n_anchors: int, as_contexts: bool) -> None:
    """Print both times, their ratio and the largest difference in a slope."""
    sites = np.arange(n_rows) % n_anchors
    numbers = np.random.default_rng(0).normal(size=(n_rows, n_anchors))
    z = np.eye(n_anchors)[sites, 1:] if as_contexts else numbers
    frame = confounded(n_rows, n_predictors, z)
    x, y = frame.to_numpy()[:, :-1], frame["Y"].to_numpy()
    anchors = pd.DataFrame({"site": sites.astype(str)} if as_contexts else z).add_prefix("A")
    frame = pd.concat([frame, anchors], axis=1)
    inputs: dict[str, tuple] = {"table": (frame, "Y", list(anchors))}
    if as_contexts:
        inputs["Contexts"] = (vl.Contexts.from_frame(frame, "Asite"), "Y", None)
    identified = z.shape[1] >= n_predictors
    tasks: dict[str, tuple[Callable, Callable]] = {
        "100 gammas": (
            partial(vl.anchor_path, gammas=GAMMAS),
            lambda: [AnchorRegression(gamma=gamma).fit(x, y, z).coef_ for gamma in GAMMAS],
        ),
        "PULSE": (
            vl.pulse,
            lambda: PULSE(kappa_max=1 if identified else 0.999999).fit(x, y, z).coef_,
        ),
    }
    if identified:
        tasks["LIML"] = (vl.k_class, lambda: KClass(kappa="liml").fit(x, y, z).coef_)
    kind = "contexts" if as_contexts else "numeric anchors"
    print(f"{n_rows:,} rows, {n_predictors} predictors, {n_anchors} {kind}")
    for task, (ours, theirs) in tasks.items():
        expected = np.array(theirs())
        peer = cpu_seconds(theirs, repeats=1 if task == "100 gammas" else 5, warm_up=False)
        for form, given in inputs.items():
            own = cpu_seconds(partial(ours, *given), repeats=15)
            gap = np.abs(ours(*given).params.to_numpy()[..., 1:] - expected).max()
            print(
                f"  {task:<10} from {form:<8} {1000 * own:7.2f} ms, ivmodels {1000 * peer:8.1f} ms:"
                f" {peer / own:6.1f}x, slopes within {gap:.0e}"
            )


if __name__ == "__main__":
    for case in CASES:
        compare(*case)
