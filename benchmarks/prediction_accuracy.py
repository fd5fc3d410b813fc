"""Errors in new contexts, and the level of tests: ``python -m benchmarks.prediction_accuracy``."""

from collections.abc import Callable

import numpy as np
import pandas as pd

import vario_lab as vl

RUNS = 100
CAUSES = vl.LinearSCM({"X1": {}, "X2": {"X1": 0.5}, "Y": {"X1": 1, "X2": -1}})
EFFECTS = vl.LinearSCM({**CAUSES.slopes, "X3": {"Y": 1}, "X4": {"Y": 1}})
CONFOUNDED = vl.LinearSCM({"H": {}, "X1": {"H": 1}, "X2": {"H": 1}, "Y": {"X1": 1, "H": 2}})
METHODS: dict[str, Callable] = {
    "least squares": lambda data: vl.anchor_regression(data, "Y", gamma=1),
    "choose_gamma": lambda data: vl.choose_gamma(data, "Y"),
    "pulse": lambda data: vl.pulse(data, "Y"),
    "invariant": lambda data: vl.invariant_regression(data, "Y"),
    "pooled": lambda data: vl.pooled_regression(data, "Y"),
}
SETTINGS = {  # the model, the variables that shift, and the groups of Y's mechanism
    "causes shift": (EFFECTS, ["X1", "X2"], 1),
    "an effect shifts too": (EFFECTS, ["X1", "X2", "X3"], 1),
    "2 mechanisms": (CAUSES, ["X1", "X2"], 2),
    "3 mechanisms": (CAUSES, ["X1", "X2"], 3),
    "4 mechanisms": (CAUSES, ["X1", "X2"], 4),
    "2 mechanisms, an effect shifts": (EFFECTS, ["X1", "X2", "X3"], 2),
    "hidden confounder": (CONFOUNDED, ["X1", "X2"], 1),
}


def new_context_errors(
    model: vl.LinearSCM, moved: list[str], n_groups: int, seed: int
) -> dict[str, float]:
    """Train on five contexts, and test on one whose shifts are three times as large."""
    rng = np.random.default_rng(seed)

    def rows(mechanism: vl.LinearSCM, scale: float, n_rows: int) -> pd.DataFrame:
        shifted = mechanism.shift(**{name: scale * rng.normal() for name in moved})
        return shifted.sample(n_rows, rng).drop(columns="H", errors="ignore")

    changed = [{"X1": 0, "X2": -1}, {"X1": 1, "X2": 0}, {"X1": 0, "X2": 0}][: n_groups - 1]
    models = [model] * (6 - n_groups) + [model.change("Y", slopes=slopes) for slopes in changed]
    data = vl.Contexts.from_arrays([rows(models[c], 1, 500) for c in rng.permutation(5)])
    test, errors = rows(model, 3, 2000), {}
    for name, method in METHODS.items():
        try:
            fit = method(data)
        except ValueError:
            errors[name] = np.nan
            continue
        errors[name] = np.mean((test["Y"] - fit.predict(test)) ** 2)
        if name == "pooled":
            errors["pool doubtful"] = float(fit.maybe_confounded)
    return errors


def rejection_rate(strength: float, tails: float, runs: int = 2000) -> float:
    """Count how often the Anderson-Rubin test rejects the true slope at level 0.05."""
    rng, rejections = np.random.default_rng(0), 0
    for _ in range(runs):
        anchors = rng.normal(size=(100, 3))
        hidden, noise_x, noise_y = rng.standard_t(tails, size=(3, 100))
        x = strength * anchors.sum(axis=1) + hidden + noise_x
        frame = pd.DataFrame(np.c_[anchors, x, x + 2 * hidden + noise_y], columns=[*"ABCXY"])
        rejections += vl.anderson_rubin(frame, "Y", [*"ABC"], {"X": 1}).rejected
    return rejections / runs


if __name__ == "__main__":
    print(f"Squared error in a new context: median / mean (runs with an answer, of {RUNS})")
    table = {}
    for name, setting in SETTINGS.items():
        errors = pd.DataFrame([new_context_errors(*setting, seed) for seed in range(RUNS)])
        table[name] = {
            method: f"{e.median():.2f} / {e.mean():.2f} ({e.count()})"
            for method, e in errors.items()
        }
    print(pd.DataFrame(table).T.to_string())
    for strength, tails in [(1.0, 1e6), (0.0, 1e6), (0.0, 3)]:
        noise = "t(3)" if tails == 3 else "normal"
        rate = rejection_rate(strength, tails)
        print(f"Anderson-Rubin, strength {strength}, {noise} noise: rejects {rate:.3f}")
