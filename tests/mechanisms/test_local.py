from html import escape

import numpy as np
import pytest
from more_itertools import powerset

import vario_lab as vl
from vario_lab.mechanisms import survey

RULES = ("average", "strict", "intersection")
CHAIN = vl.LinearSCM({"X": {}, "Y": {"X": 1}, "Z": {"Y": 1}})


def sample(*models, n_rows=400):
    rng = np.random.default_rng(1)
    return vl.Contexts.from_arrays([model.sample(n_rows, rng) for model in models])


def chain(changed=None):
    changed = changed or CHAIN.shift(Y=2)
    return sample(CHAIN, CHAIN.shift(X=1.5), changed, CHAIN.shift(Z=4), CHAIN)


def brute_force(data, target):
    """Give L less that of all singletons, for each subset and partition."""
    grid = {}
    for subset in powerset(v for v in data.variables if v != target):
        fits = vl.fit_contexts(data, target, subset)
        apart = vl.mdl_score(fits, [[c] for c in data.contexts])
        lengths = {p: vl.mdl_score(fits, p) - apart for p in vl.all_partitions(data.contexts)}
        grid[subset] = dict(sorted(lengths.items(), key=lambda item: item[1]))
    return grid


@pytest.mark.parametrize("setting", ["single-shift", "group-shift", "mechanism"])
def test_the_printed_rules_equal_brute_force_on_statsmodels_fits(setting):
    data = vl.simulate(setting, 4, 4, 200, seed=2).data
    grid = brute_force(data, "X1")
    best = {subset: next(iter(row)) for subset, row in grid.items()}

    result = vl.vario(data, "X1", rule="intersection", screen=False)
    for row in result.subsets.itertuples():
        assert row.partition == best[row.covariates]
        assert row.confidence == pytest.approx(-grid[row.covariates][row.partition], abs=1e-8)
    assert result.partition == best[min(best, key=lambda s: (len(best[s]), grid[s][best[s]]))]
    agreeing = [set(subset) for subset in best if best[subset] == result.partition]
    assert set(result.parents) == set.intersection(*agreeing)

    expected = {}
    for name in ("X2", "X3", "X4"):
        top = [set(list(row)[:3]) for subset, row in grid.items() if name in subset]
        for partition in set.intersection(*top):
            expected[partition] = (*expected.get(partition, ()), name)
    assert vl.vario(data, "X1", rule="strict", screen=False).admitted == expected


@pytest.mark.parametrize("score", ["mdl", "elbow"])
@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("sigma", ["auto", 0.1])
def test_batches_equal_one_search_per_subset(monkeypatch, score, rule, sigma):
    data = vl.simulate("group-shift", 4, 5, 200, seed=3).data
    batched = vl.vario(data, "X1", score, rule=rule, sigma=sigma)
    monkeypatch.setattr(survey, "MAX_BATCHED", 0)
    single = vl.vario(data, "X1", score, rule=rule, sigma=sigma)
    assert list(single.admitted.items()) == list(batched.admitted.items())
    assert single.subsets["confidence"].tolist() == pytest.approx(batched.subsets["confidence"])


@pytest.mark.parametrize("score", ["mdl", "elbow"])
@pytest.mark.parametrize("slope", [None, -1, 0, 2])
def test_a_parent_is_told_from_a_child_whatever_the_change(score, slope):
    changed = None if slope is None else CHAIN.change("Y", slopes={"X": slope})
    result = vl.vario(chain(changed), "Y", score)
    assert (result.parents, result.intervened()) == (("X",), (2,))
    assert result.intervened(reference=2) == (0, 1, 3, 4)


def test_a_root_has_no_parents_whether_it_changes_or_not():
    assert vl.vario(chain(), "X").parents == ()
    result = vl.vario(sample(CHAIN, CHAIN.shift(Y=2), CHAIN), "X")
    assert (result.parents, result.intervened()) == ((), ())


def test_a_change_of_slope_is_found_although_the_mean_stays():
    result = vl.vario(sample(CHAIN, CHAIN, CHAIN.change("Y", slopes={"X": 2})), "Y")
    assert "X" in result.parents
    assert result.intervened() == (2,)


def test_a_child_that_never_changes_is_marked_as_unsure():
    result = vl.vario(sample(CHAIN, CHAIN.shift(X=2), CHAIN.shift(Y=3), CHAIN), "Y")
    assert (result.parents, result.common) == (("X", "Z"), ("X",))
    assert "Sets without {Z}" in result.summary()


@pytest.mark.parametrize("rule", ["average", "intersection"])
def test_without_any_invariance_no_parent_is_named(rule):
    result = vl.vario(sample(CHAIN, CHAIN.shift(Y=2), CHAIN.shift(Y=4)), "Y", rule=rule)
    assert (result.parents, len(result.partition)) == ((), 3)
    assert "cannot name" in result.summary()


def test_parents_are_found_in_the_papers_settings():
    scores = []
    for setting in ("single-shift", "group-shift", "hard", "mechanism"):
        for seed in range(5):
            sim = vl.simulate(setting, seed=seed)
            found = {(x, y) for y in sim.graph for x in vl.vario(sim.data, y).parents}
            scores.append(2 * len(found & set(sim.graph.edges)) / (len(found) + 10))
    assert np.mean(scores) > 0.65


def test_many_contexts_and_many_idle_variables():
    wide = vl.LinearSCM({**CHAIN.slopes, **{f"W{j}": {} for j in range(30)}})
    result = vl.vario(sample(*[wide] * 10, wide.shift(X=2), wide.shift(Y=3), wide.shift(Z=4)), "Y")
    assert (result.parents, result.intervened()) == (("X",), (11,))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("change", [lambda x: x * 1e9, lambda x: x * -1e-9, lambda x: x + 1e9])
def test_order_units_and_offsets_do_not_matter(rule, change):
    data = vl.simulate("group-shift", 4, seed=1).data
    frame = data.transform(change, ["X1", "X3"]).to_frame().iloc[::-1, ::-1]
    moved = vl.vario(vl.Contexts.from_frame(frame), "X1", rule=rule)
    assert list(moved.admitted.items()) == list(vl.vario(data, "X1", rule=rule).admitted.items())


def test_the_screen_holds_its_level_in_small_contexts():
    rng = np.random.default_rng(0)
    data = [vl.Contexts.from_arrays(rng.normal(size=(6, 14, 11))) for _ in range(100)]
    kept = [survey.choose_covariates(d, "X1", d.variables[1:], True, None) for d in data]
    assert sum(map(len, kept)) < 0.025 * 1000


def test_options_narrow_the_search():
    assert vl.vario(chain(), "Z").covariates == ("Y",)
    assert vl.vario(chain(), "Y", covariates=[]).subsets["covariates"].tolist() == [()]
    assert len(vl.vario(chain(), "Y", max_size=1).subsets) == 3


def test_names_stay_text():
    names = ["$x$", "<b>y</b>", "const"]
    result = vl.vario(vl.Contexts.from_arrays(chain().rows, names), "<b>y</b>")
    assert result.parents == ("$x$",)
    assert escape("<b>y</b>") in result._repr_html_()
    assert result.plot().get_yticklabels()[0].get_text() == r"{\$x\$}"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "y"}, "Did you mean 'Y'"),
        ({"score": "likelihood"}, "find_parents"),
        ({"rule": "best"}, "rule='best'"),
        ({"sigma": -1}, "sigma=-1"),
        ({"max_size": 0}, "max_size=0"),
        ({"covariates": ["Y"]}, "cannot explain itself"),
        ({"data": chain().to_frame()}, "Expected Contexts"),
        ({"data": sample(CHAIN, CHAIN), "score": "elbow"}, "three contexts"),
        ({"data": sample(CHAIN, CHAIN.do(X=1), CHAIN)}, "'X' is constant in context '1'"),
        ({"data": sample(CHAIN, CHAIN, CHAIN, n_rows=3)}, "too few rows"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        vl.vario(**{"data": chain(), "target": "Y"} | options)


def test_too_large_a_search_is_refused_with_a_remedy_that_works():
    causes = {f"X{j}": {} for j in range(25)}
    scm = vl.LinearSCM({**causes, "Y": dict.fromkeys(causes, 1.0)})
    data = sample(scm, scm, scm)
    with pytest.raises(ValueError, match=r"25 covariates of 'Y'.*max_size"):
        vl.vario(data, "Y")
    assert len(vl.vario(data, "Y", max_size=1).subsets) == 26
