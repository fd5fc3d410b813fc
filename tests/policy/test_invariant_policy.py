import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings, strategies as st
from scipy import stats

import vario_lab as vl
from benchmarks.policy import awkward_log


@pytest.fixture(scope="module")
def log():
    return vl.simulate_bandit(3000).data


@pytest.mark.parametrize("n_environments", [2, 6])
def test_the_invariant_set_is_chosen_and_has_the_smaller_worst_regret(n_environments):
    logs = (vl.simulate_bandit(30_000, n_environments, seed=seed).data for seed in range(6))
    results = [vl.invariant_policy(log, seed=seed) for seed, log in enumerate(logs)]
    right = [result for result in results if result.features == ("X2",)]
    assert len(right) >= 5
    new = vl.simulate_bandit(40_000, np.random.default_rng(0).normal(0, 4, (100, 2)))
    policies = right[0], right[0].policy_on(["X1", "X2"])
    invariant, everything = (new.regret(policy.predict(new.data)).max() for policy in policies)
    assert invariant < everything / 2


@pytest.mark.parametrize("reward", ["normal", "binary", "unequal noise", "skewed"])
def test_the_level_holds_on_awkward_logs(reward):
    tests = (vl.off_policy_test(awkward_log(reward, 2000, 4, s), ["X2"], seed=s) for s in range(60))
    assert sum(test.pvalue < 0.05 for test in tests) <= 6


def test_without_resampling_the_invariant_set_is_rejected():
    log = vl.simulate_bandit(9000).data
    verdicts = [vl.off_policy_test(log, ["X2"], sampling=s) for s in ("none", "rejection", "sqrt")]
    assert [test.accepted for test in verdicts] == [False, True, True]
    assert [len(test.rows) for test in verdicts[::2]] == [9000, 2 * 67]


@settings(max_examples=8)
@given(st.integers(0, 1000), st.integers(2, 4))
def test_pvalues_equal_statsmodels_and_scipy_on_the_resampled_rows(seed, n_environments):
    log = vl.simulate_bandit(600, [(1, 0)] * n_environments, bias=0.3, seed=seed).data
    means, ranks = (vl.off_policy_test(log, ["X1", "X2"], test=t) for t in ("means", "ranks"))
    for action, rows in log.iloc[means.rows].groupby("A"):
        design = sm.add_constant(rows[["X1", "X2"]]).to_numpy()
        pooled = sm.OLS(rows.R.to_numpy(), design).fit()
        flags = pd.get_dummies(rows.e, drop_first=True).to_numpy(dtype=float)
        extra = np.c_[flags, flags * pooled.fittedvalues[:, None]]
        classical = sm.OLS(rows.R, np.c_[design, extra]).fit().compare_f_test(pooled)[1]
        # Wooldridge's robust score test regresses ones on these products.
        products = (extra - design @ np.linalg.lstsq(design, extra)[0]) * pooled.resid[:, None]
        statistic = len(rows) - sm.OLS(np.ones(len(rows)), products).fit().ssr
        robust = stats.chi2.sf(statistic, extra.shape[1])
        assert means.table.pvalue[action] == pytest.approx(max(classical, robust))
        kruskal = stats.kruskal(*(pooled.resid[rows.e == e] for e in set(rows.e)))
        assert ranks.table.pvalue[action] == pytest.approx(kruskal.pvalue)
    assert means.pvalue == pytest.approx(min(1, 3 * means.table.pvalue.min()))


def test_a_slope_that_changes_without_moving_any_mean_is_found():
    rng = np.random.default_rng(0)
    e, action, x = *rng.integers(2, size=(2, 2000)), rng.normal(size=2000)
    log = pd.DataFrame({"e": e, "A": action, "X": x, "R": (1 + e) * x + rng.normal(size=2000)})
    assert vl.off_policy_test(log.assign(p=0.5), ["X"]).pvalue < 1e-6


def test_one_tiny_propensity_does_not_blind_the_test():
    log = vl.simulate_bandit(1500).data
    log.loc[3, "p"] = 1e-9
    kept = log.iloc[vl.off_policy_test(log, ["X1"]).rows]
    assert kept.groupby(["e", "A"]).size().min() >= 3
    assert vl.invariant_policy(log).features == ("X2",)


def test_rewards_are_weighted_least_squares(log):
    policy = vl.learn_policy(log, ["X2", "X1"])
    for action, rows in log.groupby("A"):
        fit = sm.WLS(rows.R, sm.add_constant(rows[["X1", "X2"]]), weights=1 / rows.p).fit()
        assert policy.coefficients.loc[action].to_dict() == pytest.approx(fit.params.to_dict())


@pytest.mark.parametrize("value", ["weighted", "fitted"])
def test_the_value_estimates_the_true_reward(value):
    sim = vl.simulate_bandit(20_000)
    policy = vl.learn_policy(sim.data, ["X2"], value=value)
    assert policy.value == pytest.approx(sim.reward(policy.predict(sim.data)).mean(), abs=0.04)


@pytest.mark.parametrize(("factor", "offset"), [(1e9, 0), (1e-9, 0), (1, 1e9)])
def test_order_units_and_offsets_do_not_matter(log, factor, offset):
    moved = log.sample(frac=1, random_state=0).iloc[:, ::-1]
    moved[["X2", "R"]] = moved[["X2", "R"]] * factor + offset
    before, after = vl.invariant_policy(log), vl.invariant_policy(moved)
    assert after.set_pvalues == pytest.approx(before.set_pvalues, rel=1e-3)
    assert list(after.table.features) == list(before.table.features)
    assert after.predict(moved).sort_index().equals(before.predict(log))


def test_copies_and_constants_do_not_join_the_chosen_set(log):
    assert vl.invariant_policy(log.assign(X3=2 * log.X2, K=1.0)).features == ("X2",)


def test_text_features_groups_and_labels_keep_their_names(log):
    names = {0: "$x_$", 1: "<b>x</b>", 2: "β"}
    odd = log.assign(
        A=log.A.map(names), e=log.e.map(names), band=np.where(log.X2 > 3, "old", "new")
    )
    result = vl.invariant_policy(odd, features={"<b>age</b>": ["X2", "band"], "$lab_$": ["X1"]})
    assert result.features == ("<b>age</b>",)
    assert set(result.predict(odd[["band", "X2"]])) <= set(names.values())
    for shown in (result, result.policy, vl.off_policy_test(odd, ["band"])):
        assert "<b>" not in shown._repr_html_()
        shown.plot().figure.canvas.draw()
    with pytest.raises(ValueError, match="'band' holds 'teen'"):
        result.predict(odd.assign(band="teen"))


def test_no_policy_is_returned_when_no_set_is_accepted(log):
    result = vl.invariant_policy(log.assign(R=log.R + 3 * log.e))
    assert (result.rejected, result.features, result.policy) == (True, (), None)
    with pytest.raises(ValueError, match="No set of features was accepted"):
        result.predict(log)


def test_what_cannot_be_tested_is_not_accepted(log):
    apart = log.assign(e=log.A)
    assert "could not be tested" in vl.off_policy_test(apart, ["X2"]).summary()
    assert "No set could be tested" in vl.invariant_policy(apart).summary()
    assert not vl.off_policy_test(log.assign(site=log.e), ["site"]).accepted


def test_the_summary_says_when_the_data_cannot_tell(log):
    alike = vl.simulate_bandit(2000, [(1, 0), (1, 0)]).data
    assert "cannot tell" in vl.invariant_policy(alike).summary()
    assert "hardly ever tried" in vl.learn_policy(log.assign(p=1.0), ["X2"]).summary()
    assert "hardly ever tried" not in vl.learn_policy(log, ["X2"]).summary()


def test_the_empty_set_gives_one_action_to_all(log):
    result = vl.invariant_policy(log.assign(R=log.A + log.index % 2), candidates=[[]])
    assert (result.rejected, set(result.predict(log))) == (False, {2})


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        *[
            (lambda f, p=p: f.assign(p=f.p.mask(f.index == 5, p)), {}, r"'p'.*outside \(0, 1\]")
            for p in (0.0, -0.1, 1.5)
        ],
        (lambda f: f.assign(p=f.p.mask(f.index == 5)), {}, "Missing.*'p'"),
        (lambda f: f.assign(X1=f.X1.mask(f.index == 5)), {}, "Missing.*'X1'"),
        (lambda f: f.assign(A=f.A.mask(f.index == 5)), {}, "Missing labels in column 'A'"),
        (lambda f: f.assign(e=f.e.map({0: "a", 1: " "})), {}, "Missing labels in column 'e'"),
        (lambda f: f.assign(R=f.R * 1e-170), {}, "'R' is too small"),
        (lambda f: f.assign(A=f.A.mask(f.index == 5, 9)), {}, "Action '9' has too few rows"),
        (lambda f: f.assign(X1=f.X1 * 1e160), {}, "'X1' is too large"),
        (lambda f: f.assign(e=0), {}, "at least two contexts"),
        (lambda f: f.assign(A=0), {}, "one action only"),
        (lambda f: f.assign(A=f.X1), {}, "3,000 different values"),
        (lambda f: f.assign(R=1), {}, "'R' is constant"),
        (lambda f: f.assign(id=f.index.astype(str)), {}, "'id' has 3,000 different values"),
        (lambda f: f.assign(**{f"Z{j}": f.X1 for j in range(20)}), {}, "22 features"),
        (lambda f: f[:0], {}, "no rows"),
        (lambda f: f, {"features": ["R"]}, "another role"),
        (lambda f: f, {"candidates": [["X3"]]}, "no feature 'X3'"),
        (lambda f: f, {"alpha": 5}, "no level"),
    ],
)
def test_bad_input_gets_a_clear_message(log, change, options, message):
    with pytest.raises(ValueError, match=message):
        vl.invariant_policy(change(log), **options)
