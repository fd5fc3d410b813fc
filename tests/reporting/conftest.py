import numpy as np
import pandas as pd
import pytest

import vario_lab as vl

FORK = vl.LinearSCM({"A": {}, "B": {}, "Y": {"A": 1.0, "B": -0.8}, "C": {"Y": 0.9}})
SITES = [FORK, FORK.shift(A=2), FORK.shift(B=2), FORK.shift(C=2)]


@pytest.fixture(scope="session")
def study():
    """Make a table of A -> Y <- B, Y -> C, in which A, B and C are each shifted at one site."""

    def make(sizes=(300,) * 4, seed=0):
        rng = np.random.default_rng(seed)
        models = SITES + [FORK] * (len(sizes) - 4)
        parts = (models[c].sample(n, rng).assign(site=f"s{c}") for c, n in enumerate(sizes))
        return pd.concat(parts, ignore_index=True)

    return make
