import numpy as np
import pandas as pd
import pytest
from scipy import stats

import vario_lab as vl
from vario_lab.invariance.segments import Segments
from vario_lab.invariance.sequential import SeriesModel, _with_lags


def series(seed=0, n_rows=200, tails=None):
    rng = np.random.default_rng(seed)
    late = np.arange(n_rows) >= n_rows // 2
    x = rng.normal(size=n_rows) + 2 * late
    y = x + (rng.standard_t(tails, n_rows) if tails else rng.normal(size=n_rows))
    return pd.DataFrame({"X": x, "Y": y, "Z": y + rng.normal(size=n_rows) - 3 * late})


def test_the_statistics_equal_those_of_the_authors_program(seqicp_case):
    case = seqicp_case
    names = list(case["frame"].columns.drop("y"))
    values = _with_lags(case["frame"], names, "y", case["lags"])
    model = SeriesModel(values, len(names), Segments(case["grid"], case["complements"]), 1, 0)
    rows = {
        "coefficient": ("decoupled", 2),
        "variance": ("decoupled", 1),
        "combined": ("combined", 0),
    }
    for kind, by_set in case["set_statistics"].items():
        test, row = rows[kind]
        for key, expected in by_set.items():
            subset = [names.index(name) for name in key.split(",") if name]
            statistic = model.statistics(subset, test, case["link"])[row, 0]
            assert statistic == pytest.approx(expected, rel=1e-8)


def test_the_pvalues_agree_with_the_authors_program(seqicp_case):
    case = seqicp_case
    options = {key: case[key] for key in ("grid", "test", "link", "complements", "lags")}
    result = vl.sequential_icp(case["frame"], "y", n_draws=4999, **options)
    top = 2 if case["test"] == "decoupled" else 1

    def near(p):
        return pytest.approx(p, abs=5 * np.sqrt(p * (top - p) * 2 / 4999) + 10 / 4999)

    assert dict(result.set_pvalues) == {names: near(p) for names, p in case["sets"].items()}
    if case["decisions_clear_of_alpha"]:
        assert (list(result.parents), result.rejected) == (
            case["parent_set"],
            case["model_rejected"],
        )
        assert list(result.table["pvalue"]) == [near(p) for p in case["variable_p_values"]]


@pytest.mark.parametrize("alpha", [0.01, 0.001])
def test_the_default_draws_can_reject_at_small_levels(alpha):
    assert vl.sequential_icp(series(), "Y", alpha=alpha).parents == ("X",)


@pytest.mark.parametrize("tails", [None, 3])
def test_it_keeps_its_level(tails):
    runs = (
        vl.sequential_icp(series(seed, 120, tails), "Y", predictors="X", n_draws=79)
        for seed in range(150)
    )
    rejections = sum(result.set_pvalues[frozenset("X")] <= 0.05 for result in runs)
    assert rejections <= stats.binom.ppf(0.99, 150, 0.05)


def test_column_order_and_the_targets_unit_do_not_matter():
    frame = series()
    other = frame.assign(Y=frame["Y"] * 1e-9 + 1e-3).iloc[:, ::-1]
    assert vl.sequential_icp(other, "Y").set_pvalues == vl.sequential_icp(frame, "Y").set_pvalues


def test_standardising_removes_the_predictors_units():
    frame = series()
    other = frame.assign(X=frame["X"] + 1e9, Z=frame["Z"] * 1e-9)
    first, second = (vl.sequential_icp(f, "Y", lags=1, standardise=True) for f in (frame, other))
    assert first.set_pvalues == second.set_pvalues


@pytest.mark.parametrize(("unit", "offset"), [(1, 1e9), (1e-9, 0), (1e9, 0)])
def test_the_default_keeps_its_power_in_any_unit(unit, offset):
    frame = series()
    assert vl.sequential_icp(frame * unit + offset, "Y").set_pvalues == pytest.approx(
        dict(vl.sequential_icp(frame, "Y", standardise=True).set_pvalues)
    )


@pytest.mark.parametrize(("x_unit", "w_unit", "offset"), [(1, 1, 0), (3, 0.6, 0), (1, 1, 1.8)])
def test_everyday_units_never_change_the_accepted_sets(x_unit, w_unit, offset):
    """The published statistic misses this change of slope once X is wider than W."""
    for seed in range(5):
        x, w, noise = np.random.default_rng(seed).normal(size=(3, 200))
        plain = pd.DataFrame({"X": x, "W": w, "Y": x * np.repeat([1, 1.6], 100) + noise})
        frame = plain.assign(X=x * x_unit, W=w * w_unit + offset)
        result = vl.sequential_icp(frame, "Y", n_draws=199)
        assert result.accepted == vl.sequential_icp(plain, "Y", n_draws=199).accepted
        explicit = vl.sequential_icp(frame, "Y", n_draws=199, standardise=result.standardised)
        assert explicit.set_pvalues == result.set_pvalues


def test_one_predictor_may_be_named_without_a_list():
    frame = series().rename(columns={"X": "dose"})
    assert vl.sequential_icp(frame, "Y", predictors="dose").parents == ("dose",)


def test_the_seed_decides_the_draws():
    first, again, other = (vl.sequential_icp(series(), "Y", seed=s).set_pvalues for s in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("standardise", [False, True])
def test_a_parent_that_is_held_constant_for_a_while_is_found(standardise):
    frame = series(1)
    frame.loc[100:, "Y"] += 2.1 - frame["X"]
    frame.loc[100:, "X"] = 2.1
    assert vl.sequential_icp(frame[["X", "Y"]], "Y", standardise=standardise).parents == ("X",)


def test_a_target_that_is_held_constant_for_a_while_rejects_the_model():
    frame = series()
    frame.loc[100:, "Y"] = 0.3
    result = vl.sequential_icp(frame, "Y")
    assert (result.rejected, result.parents) == (True, ())


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (series(), {"n_draws": 100, "alpha": 0.01}, "at least 199 draws"),
        (series(), {"n_draws": 10**9}, "too many"),
        (series(), {"grid": 1}, "2 to 20 blocks"),
        (series(), {"grid": [3]}, "A block of 3 rows"),
        (series(), {"grid": 2.5}, "whole number"),
        (series(), {"grid": ["2020-01-01"]}, "row positions"),
        (series(), {"seed": 0.05}, "whole number"),
        (series(), {"n_draws": "many"}, "whole number"),
        (series(), {"alpha": "5%"}, "between 0 and 1"),
        (series(), {"standardise": "no"}, "Choose from"),
        (series(), {"lags": 200}, "none of the 200 rows"),
        (series(), {"lags": -1}, "whole number"),
        (series(), {"predictors": ["Y"]}, "itself"),
        (series().assign(day=range(200)), {"lags": 1}, r"'day \(lag 1\)'"),
        (series().assign(site="a"), {}, "'site'.*predictors="),
        (series().shift(), {}, "Missing"),
        (series().to_numpy(), {}, "DataFrame"),
    ],
)
def test_bad_input_is_refused(frame, options, message):
    with pytest.raises(ValueError, match=message):
        vl.sequential_icp(frame, "Y", **options)


def test_keeping_the_shuffles_changes_nothing(monkeypatch):
    kept = vl.sequential_icp(series(tails=3), "Y")
    monkeypatch.setattr("vario_lab.invariance.sequential.MAX_KEPT", 0)
    assert vl.sequential_icp(series(tails=3), "Y").set_pvalues == kept.set_pvalues


def test_the_draws_do_not_repeat_data_made_with_the_same_seed():
    values = series(seed=0)[["X", "Y"]].to_numpy()
    model = SeriesModel(values, 1, Segments([0, 100, 200], False), 9, seed=0)
    real, *drawn = model.statistics([0], "combined", "sum")[0]
    assert not np.isclose(drawn, real).any()
