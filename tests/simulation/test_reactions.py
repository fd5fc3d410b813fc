import numpy as np
import pytest

import vario_lab as vl

TIMES = np.linspace(0, 5, 6)


@pytest.mark.parametrize(
    ("rates", "exact"),
    [
        ({"A -> B": 0.7}, 3 * np.exp(-0.7 * TIMES)),
        ({"2 A -> B": 0.2}, 3 / (1 + 2 * 0.2 * 3 * TIMES)),
        ({"-> A": 2.0, "A ->": 1.0}, 2 + np.exp(-TIMES)),
    ],
)
def test_curves_equal_their_closed_forms(rates, exact):
    assert vl.ReactionNetwork(rates).solve({"A": 3}, TIMES)["A"].to_numpy() == pytest.approx(exact)


def test_a_catalyst_is_a_parent_but_does_not_change():
    network = vl.ReactionNetwork({"H+ + S -> H+ + P": 1.0})
    assert (network.parents("P"), network.rate_law("H+")) == (("H+", "S"), {})
    assert network.block("H+ + S -> H+ + P").parents("P") == ()


def test_the_maillard_reaction_conserves_lysine():
    frame = vl.simulate_maillard("Amadori", noise=0.0, n_repetitions=1)
    total = frame[["lys_R", "Amadori", "AMP", "Melanoidin"]].sum(axis=1)
    assert total.groupby(frame["experiment"]).std().max() < 1e-5


def test_every_experiment_keeps_the_targets_rate_law():
    frame = vl.simulate_maillard("Triose", noise=0.0, n_repetitions=1, n_times=200, seed=3)
    for _, run in frame.groupby("experiment"):
        slopes = np.gradient(run.Triose, run.time)[1:-1]
        assert slopes == pytest.approx((0.01424 * run.Fru - 0.00439 * run.Triose)[1:-1], abs=0.01)


def test_the_noise_is_a_share_of_each_curves_range():
    exact = vl.ReactionNetwork({"A -> 5 B": 9.0}).solve({"A": 2}, TIMES)
    frame = vl.measure_curves({"only": exact}, n_repetitions=400, noise=0.1)
    assert frame.groupby("time")[["A", "B"]].std().mean().tolist() == pytest.approx([0.2, 1], 0.05)


@pytest.mark.parametrize(
    ("rates", "initial", "message"),
    [
        ({"A = B": 1}, {}, "one arrow"),
        ({"A <-> B": 1}, {}, "one arrow"),
        ({"A+B -> C": 1}, {}, "Space it"),
        ({"A -> 2B": 1}, {}, "Space it"),
        ({"A -> B": -1}, {}, "from 0 up"),
        ({"A -> B": 1}, {"C": 1}, "no species 'C'"),
        ({"A -> B": 1}, {"A": -1}, "from 0 up"),
        ({"2 A -> 3 A": 1}, {"A": 1}, "without bound"),
    ],
)
def test_bad_networks_get_a_clear_message(rates, initial, message):
    with pytest.raises(ValueError, match=message):
        vl.ReactionNetwork(rates).solve(initial, TIMES)


@pytest.mark.parametrize("count", ["n_experiments", "n_repetitions", "n_times"])
def test_counts_must_be_whole_numbers(count):
    with pytest.raises(ValueError, match=f"{count}=2.5 is no count"):
        vl.simulate_maillard(**{count: 2.5})
