import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import median_abs_deviation

from vario_lab.mechanisms.tails import clip_target


def sites(noise, scales=(1, 1, 1)):
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(len(scales), 400))
    return [np.c_[2 * x + s * noise(rng), x] for x, s in zip(causes, scales, strict=True)]


def test_normal_noise_is_left_alone():
    assert clip_target(sites(lambda rng: rng.normal(size=400), (1, 9, 1)), 0, [1]) is None


def test_a_rare_flag_is_left_alone():
    flags = [(np.arange(400) % k == 0).astype(float)[:, None] for k in (10, 20)]
    assert clip_target(flags, 0, []) is None


def test_residuals_end_within_their_own_context_s_reach():
    rows = sites(lambda rng: rng.standard_t(3, 400), (1, 10))
    for block, clipped in zip(rows, clip_target(rows, 0, [1]), strict=True):
        fit = sm.OLS(block[:, 0], sm.add_constant(block[:, 1])).fit()
        middle, reach = np.median(fit.resid), 2.5 * 1.4826 * median_abs_deviation(fit.resid)
        expected = fit.fittedvalues + fit.resid.clip(middle - reach, middle + reach)
        assert clipped[:, 1] == pytest.approx(expected)


def test_contexts_of_one_noise_level_share_a_reach():
    rows = sites(lambda rng: rng.standard_t(3, 400))
    ranges = [
        np.ptp(block) for block in clip_target([r[:, :1] - 2 * r[:, 1:] for r in rows], 0, [])
    ]
    assert ranges == pytest.approx([ranges[0]] * 3)


def test_a_constant_context_stays_constant():
    rows = sites(lambda rng: rng.standard_t(3, 400))
    rows[1][:, 0] = 0.3
    assert (clip_target(rows, 0, [1])[1][:, 1] == 0.3).all()
