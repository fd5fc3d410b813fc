from collections import Counter
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import vario_lab as vl
from benchmarks.policy import chain, correlation_test
from vario_lab.policy.shift import draw_successively


def rejection_rate(n_runs, direct=0.0, **options):
    tests = (
        vl.shifted_test(*chain(direct, run), correlation_test, seed=run, **options)
        for run in range(n_runs)
    )
    return np.mean([test.pvalue < 0.05 for test in tests])


@pytest.mark.parametrize("sampler", ["successive", "rejection"])
def test_the_level_holds_at_the_default_size(sampler):
    assert 0.02 <= rejection_rate(300, sampler=sampler) <= 0.08


def test_a_direct_effect_is_found_and_too_large_a_resample_finds_a_false_one():
    assert rejection_rate(60, direct=0.4) > 0.4
    assert rejection_rate(60, size=3162) > 0.5


def test_pairs_are_drawn_with_their_exact_chances():
    weights, rng = np.array([1.0, 2.0, 5.0]), np.random.default_rng(0)
    seen = Counter(frozenset(draw_successively(weights, 2, rng)) for _ in range(3000))
    for pair in seen:
        expected = sum(a / 8 * b / (8 - a) for a, b in permutations(weights[list(pair)]))
        assert seen[pair] / 3000 == pytest.approx(expected, abs=0.025)


def test_a_large_resample_has_no_repeats_and_is_called_unsafe():
    found = vl.shifted_test(np.zeros(50), np.ones(50), max, size=45)
    assert len(set(found.rows)) == 45
    assert "may reject a true hypothesis" in found.summary()


def test_the_draw_is_independent_of_data_simulated_with_the_same_seed():
    data = np.random.default_rng(0).random(2000)
    found = vl.shifted_test(data, np.r_[2, np.ones(1999)], np.mean, sampler="rejection", seed=0)
    assert found.pvalue == pytest.approx(0.5, abs=0.05)


def test_the_default_size_respects_uneven_weights():
    assert vl.shifted_test(np.zeros(10_000), np.ones(10_000), max).size == 63
    assert (
        vl.shifted_test(np.zeros(10_000), np.r_[np.ones(10), np.full(9990, 1e-9)], max).size == 10
    )


def test_frames_take_functions_aligned_weights_and_scipys_results():
    frame = pd.DataFrame({"x": np.linspace(-1, 1, 200)}, index=np.arange(200)[::-1])
    for weights in (lambda rows: rows.x > 0, (frame.x > 0).sort_index()):
        found = vl.shifted_test(frame, weights, lambda rows: stats.ttest_1samp(rows.x, 0))
        assert (frame.x.iloc[found.rows] > 0).all()
        assert found.pvalue < 0.01
        assert found.effective_size == 100
    assert found.plot().patches


@pytest.mark.parametrize(
    ("weights", "options", "message"),
    [
        ([1] * 19, {}, "one a row"),
        ([-1] + [1] * 19, {}, "negative"),
        ([np.nan] + [1] * 19, {}, "missing"),
        ([0] * 20, {}, "overlap"),
        ([1e9] + [1] * 19, {}, "too few"),
        ([0] * 15 + [1] * 5, {"size": 6}, "from 1 to 5"),
        ([1] * 20, {"size": 5, "sampler": "rejection"}, "its own size"),
        ([1] * 20, {"test": lambda _: np.nan}, "must return one p-value"),
        ([1] * 20, {"test": lambda _: True}, "must return one p-value"),
        ([1] * 20, {"test": 0.5}, "no function"),
        ([1e9] + [1] * 19, {"sampler": "rejection"}, "too few"),
        ("w", {}, "weights themselves"),
    ],
)
def test_bad_input_gets_a_clear_message(weights, options, message):
    with pytest.raises(ValueError, match=message):
        vl.shifted_test(np.zeros(20), weights, **{"test": max, **options})
