import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, strategies as st

import vario_lab as vl
from vario_lab.core.ols import fit_ols
from vario_lab.core.subsets import regress_subsets, subset_batches


def table(seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(80, 3)) @ rng.normal(size=(3, 3)), columns=["A", "B", "Y"])


@given(st.integers(0, 1000))
def test_a_fit_equals_that_of_statsmodels(seed):
    frame = table(seed) + 3
    ours = fit_ols(frame, "Y", ["A", "B"])
    theirs = sm.OLS(frame["Y"], sm.add_constant(frame[["A", "B"]])).fit()
    assert type(ours) is type(theirs)
    for name in ["params", "bse", "pvalues", "resid", "llf", "fvalue", "df_resid", "HC3_se"]:
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-5, atol=1e-9)
    assert ours.summary().tables[1].as_text() == theirs.summary().tables[1].as_text()


@pytest.mark.parametrize(("unit", "offset"), [(1e9, 0), (1e-9, 0), (1, 1e9)])
def test_units_and_offsets_leave_the_t_values(unit, offset):
    frame = table()
    moved = frame * [unit, 1 / unit, 1] + offset
    before, after = (fit_ols(rows, "Y", ["A", "B"]).tvalues[1:] for rows in (frame, moved))
    np.testing.assert_allclose(after, before, rtol=1e-4)


def test_a_constant_covariate_adds_nothing():
    frame = table().assign(A=0.1)
    fit, without = fit_ols(frame, "Y", ["A", "B"]), fit_ols(frame, "Y", ["B"])
    assert (fit.params["A"], fit.df_resid) == (0, without.df_resid)
    assert fit.ssr == pytest.approx(without.ssr)


def test_batched_subsets_equal_statsmodels_in_every_context():
    data = vl.simulate(n_variables=4, n_contexts=3, n_rows=50).data
    for subsets in subset_batches(range(3), batch=2):
        slopes, rss, inverse = regress_subsets(data.scatter, 3, subsets)
        for c, rows in enumerate(data.rows):
            for s, subset in enumerate(subsets):
                fit = sm.OLS(rows[:, 3], np.c_[np.ones(50), rows[:, subset]]).fit()
                np.testing.assert_allclose(slopes[c, s], fit.params[1:])
                np.testing.assert_allclose(inverse[c, s], fit.normalized_cov_params[1:, 1:])
                assert rss[c, s] == pytest.approx(fit.ssr)


def test_the_sweep_skips_constant_and_copied_columns():
    frame = table().assign(C=0.0, D=lambda rows: 3 * rows["A"])
    slopes, rss, _ = regress_subsets(79 * frame.cov().to_numpy(), 2, np.array([[0, 3, 4]]))
    expected = fit_ols(frame, "Y", ["A"])
    np.testing.assert_allclose(slopes, [[expected.params["A"], 0, 0]])
    assert rss[0] == pytest.approx(expected.ssr)


@pytest.mark.parametrize(
    ("target", "covariates", "message"),
    [("Z", [], "no variable 'Z'"), ("X1", ["X1"], "itself"), ("X1", ["X2", "X2"], "twice")],
)
def test_wrong_names_are_refused(target, covariates, message):
    with pytest.raises(ValueError, match=message):
        vl.fit_contexts(vl.simulate().data, target, covariates)


def test_a_list_in_place_of_a_name_or_an_option_is_refused():
    data = vl.simulate().data
    with pytest.raises(ValueError, match="There is no"):
        vl.k_class(data.to_frame(), ["X1"], ["context"])
    with pytest.raises(ValueError, match="is unknown"):
        vl.icp(data, "X1", test=["robust"])
