import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.integrate import quad
from scipy.interpolate import make_smoothing_spline

from vario_lab.kinetics.smoother import Smoother


@given(st.integers(0, 1000), st.integers(4, 25), st.floats(-4, 3))
def test_the_batch_equals_plain_constrained_least_squares(seed, n_times, log_penalty):
    rng, penalty = np.random.default_rng(seed), 10**log_penalty
    smoother = Smoother(rng.uniform(0.2, 2, n_times).cumsum())
    y, slopes = rng.normal(size=(2, n_times, 3))
    b, d = smoother.values, smoother.slopes
    lagrange = np.block([[b.T @ b + penalty * smoother.roughness, d.T], [d, 0 * np.eye(n_times)]])
    expected = [np.linalg.solve(lagrange, np.r_[b.T @ y[:, j], slopes[:, j]]) for j in range(3)]

    found = smoother.constrained(y, slopes, penalty)

    np.testing.assert_allclose(found, np.transpose(expected)[: n_times + 2], atol=1e-6)


def test_the_free_curve_is_scipys_smoothing_spline():
    times = np.linspace(0, 3, 12) ** 2
    y, smoother = np.sin(times), Smoother(times)
    expected = make_smoothing_spline(times, y, lam=0.3)(times)
    assert smoother.values @ smoother.free(y, 0.3) == pytest.approx(expected)


def test_the_roughness_is_the_integral_of_the_squared_second_derivative():
    times, c = np.array([0.0, 1, 3, 4, 9]), np.random.default_rng(0).normal(size=7)
    smoother = Smoother(times)
    integral = quad(lambda t: (smoother.basis(t, 2) @ c) ** 2, 0, 9, points=times[1:-1])[0]
    assert c @ smoother.roughness @ c == pytest.approx(integral)


def test_cross_validation_smooths_a_noisy_line_more_than_a_clean_wave():
    times = np.linspace(0, 10, 40)
    y = np.c_[times + np.random.default_rng(0).normal(size=40), np.sin(2 * times)]
    line, wave = Smoother(times).choose_penalties(y)
    assert line > 1000 * wave


@pytest.mark.parametrize(
    "times", [np.r_[0, np.geomspace(1e-3, 1e3, 19)], np.linspace(0, 1, 150) ** 2]
)
def test_very_uneven_times_keep_a_cubic_exact(times):
    smoother, x = Smoother(times), times / times[-1]
    y, slopes = 1 + x - x**3, (1 - 3 * x**2) / times[-1]
    penalty = smoother.choose_penalties(y[:, None])[0]
    assert smoother.values @ smoother.constrained(y, slopes, penalty) == pytest.approx(y, abs=1e-4)
