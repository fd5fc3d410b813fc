from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

import vario_lab as vl


@pytest.fixture
def results():
    design = [["a", "b"], [np.nan, 3.0], range(8)]
    runs = pd.MultiIndex.from_product(design, names=["method", "tails", "seed"]).to_frame(False)
    return runs.assign(f1=np.random.default_rng(0).random(len(runs)), error=None)


def test_intervals_are_students(results):
    summary = vl.summarise(results, level=0.9)
    expected = stats.ttest_1samp(results["f1"][:8], 0).confidence_interval(0.9)
    assert summary.iloc[0][["lower", "upper"]].tolist() == pytest.approx(list(expected))
    assert summary["seeds"].tolist() == [8] * 4


def test_rows_of_one_seed_count_once(results):
    doubled = pd.concat([results, results])
    pd.testing.assert_frame_equal(vl.summarise(doubled), vl.summarise(results))
    assert vl.summarise(results, by="method")["seeds"].tolist() == [8, 8]


def test_a_lead_is_paired_on_the_seeds_that_both_ran(results):
    fewer = results[(results["method"] == "a") | (results["seed"] < 5)]
    lead = vl.summarise(fewer.sort_values(["tails", "f1"], na_position="first"), versus="b")
    expected = stats.ttest_rel(results["f1"][:5], results["f1"][16:21]).confidence_interval()
    assert lead.iloc[0][["lower", "upper"]].tolist() == pytest.approx(list(expected))
    assert lead["seeds"].tolist() == [5, 5]


def test_failures_are_counted_beside_the_mean(results):
    results.loc[:1, ["f1", "error"]] = np.nan, "ValueError: no"
    first = vl.summarise(results).iloc[0]
    assert (first["seeds"], first["failed"]) == (6, 2)
    assert first["mean"] == pytest.approx(results["f1"][2:8].mean())
    with pytest.raises(ValueError, match="first error was: ValueError: no"):
        vl.summarise(results.drop(columns="f1"))


def test_no_groups_give_one_row(results):
    [mean] = vl.summarise(results, by=[])["mean"]
    assert mean == pytest.approx(results["f1"].mean())


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 2)), min_size=1, max_size=5))
def test_accuracy_averages_over_all_orders_of_tied_decisions(decisions):
    table = vl.accuracy_by_confidence(*zip(*decisions, strict=True), percent=[20, 50, 100])
    orders = [sorted(order, key=lambda pair: -pair[1]) for order in permutations(decisions)]
    for row in table.itertuples():
        expected = np.mean([[hit for hit, _ in order[: row.decisions]] for order in orders])
        assert row.accuracy == pytest.approx(expected)


def test_accuracy_has_wilsons_interval():
    row = vl.accuracy_by_confidence(np.arange(40) % 4 > 0, np.arange(40), [50]).loc[50]
    expected = proportion_confint(15, 20, method="wilson")
    assert [row["lower"], row["upper"]] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda runs: vl.summarise(runs, "F1"), "Did you mean 'f1'"),
        (lambda runs: vl.summarise(runs, versus="c"), "no method 'c'"),
        (lambda runs: vl.summarise(runs, level=95), "0.95"),
        (lambda runs: vl.accuracy_by_confidence([1, 0], [1]), "one confidence for each"),
        (lambda runs: vl.accuracy_by_confidence([1, np.nan], [1, 2]), "failed runs"),
        (lambda runs: vl.accuracy_by_confidence([1], [1], [0]), "above 0"),
    ],
)
def test_bad_input_is_named(results, call, message):
    with pytest.raises(ValueError, match=message):
        call(results)
