import numpy as np
import pytest
from scipy import signal, stats

import vario_lab as vl
from vario_lab.reporting.checks import check_assumptions

FAULTS = {
    None: lambda x, noise, rng: x + noise,
    "curvature": lambda x, noise, rng: x + 0.2 * x**2 + noise,
    "heavy tails": lambda x, noise, rng: x + rng.standard_t(3, len(x)),
    "dependent rows": lambda x, noise, rng: x + signal.lfilter([1], [1, -0.6], noise),
}


def checked(mechanism, sizes=(300, 300, 300), gaps=0):
    rng, rows = np.random.default_rng(0), []
    for n_rows in sizes:
        x, noise = rng.normal(size=(2, n_rows))
        rows.append(np.c_[x, mechanism(x, noise, rng)])
    rows[0][:gaps] = np.nan
    data = vl.Contexts.from_arrays(rows, ["X", "Y"], missing="drop")
    return data, check_assumptions(data, {"X": [], "Y": ["X"]})


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_trips_its_own_check_alone(fault):
    warnings = checked(FAULTS[fault])[1].warnings
    assert list(warnings) == ([fault] if fault else [])
    assert all("'Y'" in text and "'X'" not in text for text in warnings.values())


def test_small_contexts_and_lost_rows_are_named():
    warnings = checked(FAULTS[None], (300, 20, 300), gaps=30)[1].warnings
    assert list(warnings) == ["small contexts", "dropped rows"]
    assert warnings["small contexts"].startswith("Under 30 rows: '1'. ")
    assert "dropped in '0'. " in warnings["dropped rows"]


def test_the_kurtosis_is_that_of_the_statsmodels_residuals():
    data, checks = checked(FAULTS["heavy tails"])
    each = [stats.kurtosis(fit.resid) for fit in vl.fit_contexts(data, "Y").values()]
    assert checks.table.loc["Y", "excess kurtosis"] == pytest.approx(np.mean(each))
