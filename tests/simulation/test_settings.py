from itertools import combinations

import networkx as nx
import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, strategies as st
from scipy import stats

import vario_lab as vl
from vario_lab.simulation.settings import SETTINGS

LEVEL = 1e-5  # 2,400 tests in all


def residual_sum(rows, target, parents):
    design = np.c_[np.ones(len(rows)), rows[:, parents]]
    return np.linalg.lstsq(design, rows[:, target])[1][0]


def same_mechanism(first, second, target, parents):
    """Chow's test of equal coefficients, and the F test of equal noise levels."""
    q, n = len(parents) + 1, len(first)
    one, two = (residual_sum(rows, target, parents) for rows in (first, second))
    pooled = residual_sum(np.r_[first, second], target, parents)
    chow = stats.f.sf((pooled - one - two) / q / ((one + two) / (2 * n - 2 * q)), q, 2 * n - 2 * q)
    spread = 2 * stats.f.sf(max(one / two, two / one), n - q, n - q)
    return chow > LEVEL, spread > LEVEL


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("seed", range(4))
def test_partitions_agree_with_chow_tests(setting, seed):
    sim = vl.simulate(setting, n_rows=3_000, density=0.7, seed=seed, standardise=seed == 3)
    rows = dict(zip(sim.data.contexts, sim.data.rows, strict=True))
    for target, name in enumerate(sim.data.variables):
        parents = sim.data.positions(sim.graph.predecessors(name))
        for a, b in combinations(rows, 2):
            together = b in sim.partitions[name].group_of(a)
            coefficients, noise = same_mechanism(rows[a], rows[b], target, parents)
            assert (coefficients and noise) == together
            assert noise == (together or setting != "noise")


@pytest.mark.parametrize("setting", SETTINGS)
def test_the_graph_agrees_with_regressions_on_all_earlier_variables(setting):
    sim = vl.simulate(setting, n_variables=6, n_rows=5_000, density=0.5, seed=1)
    rows, order = sim.data["c1"], list(nx.topological_sort(sim.graph))
    for rank, name in enumerate(order[1:], 1):
        fit = sm.OLS(rows[name], sm.add_constant(rows[order[:rank]])).fit()
        found = {parent for parent in order[:rank] if fit.pvalues[parent] < LEVEL}
        assert found == set(sim.graph.predecessors(name))


@given(
    st.sampled_from(SETTINGS),
    st.integers(2, 5),
    st.integers(2, 9),
    st.integers(1, 9),
    st.sampled_from([0.0, 0.3, 1.0, 2.0]),
    st.integers(0, 99),
)
def test_contexts_share_a_group_exactly_if_they_share_the_equation(
    setting, n_variables, n_contexts, max_groups, effect, seed
):
    sim = vl.simulate(
        setting, n_variables, n_contexts, 20, 0.7, seed, effect=effect, max_groups=max_groups
    )
    for name, partition in sim.partitions.items():
        equations = [
            (*model.slopes[name].values(), model.intercepts[name], model.noise[name])
            for model in sim.models.values()
        ]
        assert partition == vl.Partition.from_labels(sim.models, equations)
        calm = [context for context in sim.models if context not in sim.intervened[name]]
        assert tuple(calm) in partition.groups


def test_single_shifts_fall_in_different_contexts():
    shifted = list(vl.simulate("single-shift", 4, 5).intervened.values())
    assert sorted(shifted) == [("c2",), ("c3",), ("c4",), ("c5",)]


def test_a_seed_fixes_the_rows():
    first, again, other = (vl.simulate(seed=seed).data.to_frame() for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize(
    "option", [{"confounding": 1.0}, {"tails": 3}, {"curvature": 1.0}, {"n_rows": 50}]
)
def test_an_option_leaves_the_graph_its_slopes_and_the_partitions_alone(option):
    plain, changed = vl.simulate(density=0.5), vl.simulate(density=0.5, **option)
    assert changed.partitions == plain.partitions
    assert set(changed.graph.edges) == set(plain.graph.edges)
    for name in plain.graph:
        assert plain.models["c2"].slopes[name].items() <= changed.models["c2"].slopes[name].items()


def test_the_confounder_joins_one_pair_and_stays_hidden():
    data = vl.simulate("none", n_rows=5_000, density=0, confounding=1.0).data
    correlations = np.sort(np.corrcoef(data.rows[0].T)[np.triu_indices(5, 1)])
    np.testing.assert_allclose(correlations, [0] * 9 + [0.5], atol=0.05)


def test_curvature_follows_its_formula():
    sim = vl.simulate("none", 2, n_rows=5_000, curvature=1.0)
    [(cause, effect)] = sim.graph.edges
    x, y = sim.data["c1"][cause], sim.data["c1"][effect]
    slope = sim.models["c1"].slopes[effect][cause]
    fit = sm.OLS(y, np.c_[x, np.sqrt(1 + x**2) - 1]).fit()
    np.testing.assert_allclose(fit.params, slope, atol=0.08)


def test_names_do_not_betray_the_causal_order():
    forward = [vl.simulate("none", 2, 2, 5, seed=s).graph.has_edge("X1", "X2") for s in range(100)]
    assert 35 < sum(forward) < 65


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"setting": "soft"}, "setting='soft'"),
        ({"density": 2}, "density"),
        ({"effect": np.inf}, "effect"),
        ({"curvature": np.nan}, "curvature"),
        ({"n_contexts": 1}, "n_contexts"),
        ({"n_rows": 2.5}, "n_rows"),
        ({"n_rows": 10**9}, "limit"),
        ({"n_variables": 5_000, "n_rows": 2}, "limit"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        vl.simulate(**options)
