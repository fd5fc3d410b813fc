"""Tests under a shift and invariant policies: level, power, regret and time."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

import vario_lab as vl
from vario_lab.simulation.bandit import log_actions

AUTHORS: dict[str, Any] = {"test": "ranks", "sampling": "sqrt"}


def chain(direct: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Draw (X, Y) from X -> Z -> Y, with weights that cut the arrow from X to Z."""
    x, noise_z, noise_y = np.random.default_rng([seed, 1]).normal(size=(3, 10_000))
    z = x + 2 * noise_z
    return np.column_stack([x, direct * x + z + noise_y]), np.exp((noise_z**2 - z**2) / 2)


def correlation_test(rows: np.ndarray) -> float:
    """Give the p-value of the t test of a correlation."""
    r, spare = np.corrcoef(rows.T)[0, 1], len(rows) - 2
    return float(2 * stdtr(spare, -abs(r) * np.sqrt(spare / (1 - r**2))))


def awkward_log(reward: str, n_rows: int, n_contexts: int, seed: int) -> pd.DataFrame:
    """Draw a bandit with random coefficients and unequal contexts, in which {X2} is invariant."""
    rng = np.random.default_rng([seed, 2])
    sizes = np.arange(1, n_contexts + 1) ** 2
    e = rng.choice(n_contexts, n_rows, p=sizes / sizes.sum())
    gamma, mu = rng.normal(0, 2, (2, n_contexts))[:, e]
    hidden, noise_1, noise_2, noise = rng.normal(size=(4, n_rows))
    x1, x2 = gamma * (hidden - 1) + noise_1, mu + noise_2
    actions, chances = log_actions(np.column_stack([x1, x2]) @ rng.normal(0, 0.6, (2, 3)), rng)
    a, b = rng.normal(size=(2, 3))[:, actions]
    rewards = {
        "normal": a * x2 + b * hidden,
        "binary": rng.random(n_rows) < 0.2 + 0.01 * a * x2 + 0.1 * np.tanh(b * hidden),
        "unequal noise": a * x2 + b * hidden + np.where(e == 0, 3, 1) * noise,
        "skewed": a * x2 + b * hidden + np.exp(noise),
    }
    return pd.DataFrame(dict(e=e, X1=x1, X2=x2, A=actions, R=rewards[reward], p=chances))


def shifted_rates(n_runs: int = 2000) -> pd.DataFrame:
    """Count the rejections of the shifted test, without and with a direct effect."""
    settings: dict[str, dict[str, Any]] = {
        "default": {},
        "rejection sampler": {"sampler": "rejection"},
        "size 316": {"size": 316},
        "size 3162": {"size": 3162},
    }
    rows = []
    for direct, run in ((d, r) for d in (0.0, 0.4) for r in range(n_runs)):
        test = partial(vl.shifted_test, *chain(direct, run), correlation_test, seed=run)
        rows.append({"direct": direct} | {k: test(**o).pvalue < 0.05 for k, o in settings.items()})
    return pd.DataFrame(rows).groupby("direct").mean()


def choices(n_runs: int = 100) -> pd.DataFrame:
    """Count how often {X2} is rejected and chosen, in the authors' environments."""
    rows = []
    for m, n, seed in ((m, n, s) for m in (2, 6) for n in (1000, 30_000) for s in range(n_runs)):
        log = vl.simulate_bandit(n, m, seed=seed).data
        default, authors = (vl.invariant_policy(log, seed=seed, **o) for o in ({}, AUTHORS))
        rejected = default.set_pvalues[frozenset(["X2"])] < 0.05
        rows.append((m, n, rejected, default.features == ("X2",), authors.features == ("X2",)))
    names = ["environments", "rows", "rejected", "chosen", "chosen with ranks and sqrt"]
    return pd.DataFrame(rows, columns=names).groupby(names[:2]).mean()


def regrets(n_runs: int = 10) -> pd.DataFrame:
    """Average the mean and the worst regret in 500 new environments over several logs."""
    new = vl.simulate_bandit(500_000, np.random.default_rng(0).normal(0, 4, (500, 2)).tolist())
    rows = []
    for m, seed in ((m, s) for m in (2, 6) for s in range(n_runs)):
        log = vl.simulate_bandit(30_000, m, seed=seed).data
        for features in (["X2"], ["X1", "X2"]):
            regret = new.regret(vl.learn_policy(log, features).predict(new.data))
            rows.append((m, " ".join(features), regret.mean(), regret.max()))
    names = ["environments", "features", "mean", "worst"]
    return pd.DataFrame(rows, columns=names).groupby(names[:2]).mean()


def levels(n_runs: int = 300) -> pd.DataFrame:
    """Count false rejections of {X2} on logs of 5,000 rows from 2 to 6 environments."""
    rows = []
    for reward in ("normal", "binary", "unequal noise", "skewed"):
        for seed in range(n_runs):
            log = awkward_log(reward, 5000, 2 + seed % 5, seed)
            tests = (vl.off_policy_test(log, ["X2"], seed=seed, **o) for o in ({}, AUTHORS))
            rows.append((reward, *(test.pvalue < 0.05 for test in tests)))
    return (
        pd.DataFrame(rows, columns=["reward", "default", "ranks and sqrt"]).groupby("reward").mean()
    )


def main() -> None:
    """Print the figures."""
    from .timing import cpu_seconds, peak_megabytes  # the tests import this file without the peers

    for n_rows, n_extra in [(30_000, 0), (300_000, 0), (30_000, 6)]:
        log = vl.simulate_bandit(n_rows, 6).data
        log[[f"Z{j}" for j in range(n_extra)]] = np.random.default_rng(1).random((n_rows, n_extra))
        seconds = cpu_seconds(partial(vl.invariant_policy, log), repeats=1)
        size = f"{n_rows:,} rows, {2 ** (2 + n_extra)} sets"
        print(f"invariant_policy, {size}: {seconds:.2f} CPU s, peak {peak_megabytes():.0f} MB")
    for study in (shifted_rates, choices, regrets, levels):
        print(f"\n{study.__doc__}\n{study().round(3)}")


if __name__ == "__main__":
    main()
