"""Anchors as instruments: K-class estimators, PULSE, and the Anderson-Rubin test."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from math import isfinite
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..core.checks import check_level
from ..core.columns import EXACT_FIT
from ..core.contexts import Contexts
from ..core.names import Name, check_option, listing
from ..core.results import Result
from ..plots.style import BLACK, BLUE, GREY, axes_or_new
from .linear import KClassFit, require_identified
from .moments import Moments, explained_shares, gamma_of, residual_weights
from .projection import Names, anchored_moments

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def k_class(
    frame: pd.DataFrame | Contexts,
    target: Name,
    anchors: Names | None = None,
    kappa: float | str = "liml",
    *,
    predictors: Names | None = None,
    controls: Names = (),
) -> KClassFit:
    r"""Estimate slopes with the anchors as instruments.

    .. math:: \hat a = \arg\min_a (1 - \kappa) \lVert r \rVert^2 + \kappa \lVert P r \rVert^2,
              \qquad r = Y - Xa

    Near kappa = 1 the slopes are causal if the anchors act on the target through the predictors
    alone, and share no cause with it. The other parameters are those of `anchor_regression`.

    Parameters
    ----------
    kappa
        A number, or the name of one:

        - "ols": 0, least squares;
        - "tsls": 1, two-stage least squares;
        - "liml": :math:`\min_a \lVert r \rVert^2 / \lVert (I - P) r \rVert^2`, limited
          information maximum likelihood;
        - "fuller" or "fuller(4)": that of LIML, less 1 or 4 over n - k - 1, for anchor rank k.

    Examples
    --------
    The instrument raises the mean of X by 2 and that of Y by 4:

    >>> frame = pd.DataFrame({"A": [0, 0, 1, 1], "X": [0, 2, 2, 4], "Y": [0, 0, 4, 4]})
    >>> k_class(frame, "Y", anchors=["A"], kappa="tsls").params.round(6).to_dict()
    {'const': -2.0, 'X': 2.0}
    """
    return _k_class(anchored_moments(frame, target, anchors, predictors, controls), kappa)


def _k_class(moments: Moments, kappa: float | str, note: str = "") -> KClassFit:
    name = str(kappa).lower()
    fuller = re.fullmatch(r"fuller(?:\((\d+\.?\d*)\))?", name)
    if name in ("ols", "tsls"):
        method, value = name.upper(), float(name == "tsls")
    elif name == "liml" or fuller:
        discount = float(fuller[1] or 1) if fuller else 0.0
        method = f"Fuller({discount:g})" if fuller else "LIML"
        require_identified(moments, method)
        value = _liml_kappa(moments) - discount / moments.degrees[1]
    elif isinstance(kappa, Real) and isfinite(kappa):
        method, value = "K-class estimate", float(kappa)
    else:
        raise ValueError(
            f"kappa={kappa!r} is unknown. Give a finite number, or 'ols', 'tsls', 'liml', "
            "'fuller' or 'fuller(4)'."
        )
    if value >= 1:
        require_identified(moments, f"kappa = {value:g}")
        if value * (1 - moments.shares[0]) >= 1:
            raise ValueError(
                f"The loss has no minimum at kappa = {value:g}. With these anchors, choose a "
                f"kappa below {1 / (1 - moments.shares[0]):.6g}."
            )
    return KClassFit.at(moments, value, gamma_of(value), method, note)


def _liml_kappa(moments: Moments) -> float:
    if moments.rank == len(moments.predictors):
        return 1.0
    least_share = explained_shares(moments.explained, moments.total)[0][0]
    if least_share > 1 - EXACT_FIT:
        raise ValueError(
            f"The anchors explain '{moments.target}' and its predictors exactly, so LIML is "
            "undefined. Use kappa='tsls', or other anchors."
        )
    return 1 / (1 - max(least_share, 0.0))


def pulse(
    frame: pd.DataFrame | Contexts,
    target: Name,
    anchors: Names | None = None,
    alpha: float = 0.05,
    *,
    predictors: Names | None = None,
    controls: Names = (),
    fallback: str | None = None,
) -> KClassFit:
    r"""Find the best predictor whose residuals pass a test of no correlation with the anchors.

    .. math:: \hat\kappa = \min \left\{ \kappa \in [0, 1] : (n - k - 1)
              \frac{\lVert P r_\kappa \rVert^2}{\lVert r_\kappa \rVert^2}
              \le \chi^2_{k, 1 - \alpha} \right\}

    This is the p-uncorrelated least squares estimator of Jakobsen and Peters (2022), for anchor
    rank k. The statistic falls along the path, so one search for a root finds kappa. It also works
    with fewer anchors than predictors. The other parameters are those of `anchor_regression`.

    Parameters
    ----------
    alpha
        The level of the test. A higher one asks for more invariance.
    fallback
        If the test rejects the whole path, return this `k_class` estimate ("tsls", "liml" or
        "fuller"), labelled as such. By default that case raises ValueError.

    Examples
    --------
    Four rows are too few to reject least squares:

    >>> frame = pd.DataFrame({"A": [0, 0, 1, 1], "X": [0, 2, 2, 4], "Y": [0, 0, 4, 4]})
    >>> pulse(frame, "Y", anchors=["A"]).kappa
    0.0
    """
    from scipy.optimize import brentq
    from scipy.special import chdtri

    check_level(alpha)
    if fallback is not None:
        check_option("fallback", fallback, ["tsls", "liml", "fuller"])
    moments = anchored_moments(frame, target, anchors, predictors, controls)
    critical = chdtri(moments.degrees[0], alpha)

    def excess(kappa: float) -> float:
        return float(moments.pulse_statistic(moments.slopes(gamma_of(kappa))) - critical)

    if excess(0) <= 0:
        note = f"Least squares already passes the test at level {alpha:g}."
        return KClassFit.at(moments, 0, 1, "PULSE", note)
    if excess(1) > 0:
        verdict = (
            f"The model is rejected at level {alpha:g}: the residuals depend on the anchors all "
            f"the way to two-stage least squares (p = "
            f"{moments.pulse_pvalue(moments.slopes(np.inf)):.2g}), so there is no PULSE. An anchor "
            f"may act on '{target}' directly, or the relation may not be linear."
        )
        if fallback is None:
            raise ValueError(f"{verdict} Leave out that anchor, or use anchor_regression.")
        return _k_class(moments, fallback, f"This is the fallback. {verdict}")
    kappa = brentq(excess, 0, 1, xtol=1e-15)
    note = f"This is the first point on the path that passes the test at level {alpha:g}."
    return KClassFit.at(moments, kappa, gamma_of(kappa), "PULSE", note)


@dataclass(frozen=True, eq=False, repr=False)
class AndersonRubin(Result):
    """The test of one set of slopes.

    Attributes
    ----------
    statistic, degrees, pvalue
        The F statistic, its degrees of freedom and its upper tail: exact for normal noise.
    pvalue_chi2
        The p-value from the chi-square limit.
    confidence_set
        With one predictor, the intervals of slopes that pass at level `alpha`; otherwise None.
        Weak anchors make it unbounded, and invalid ones can make it empty.
    """

    statistic: float
    degrees: tuple[int, int]
    pvalue: float
    pvalue_chi2: float
    alpha: float
    confidence_set: tuple[tuple[float, float], ...] | None

    @property
    def rejected(self) -> bool:
        """Whether the slopes fail at level `alpha`."""
        return self.pvalue <= self.alpha

    def summary(self) -> str:
        """Give the verdict, and the slopes that pass."""
        subject = "slopes are" if self.confidence_set is None else "slope is"
        verdict = (
            f"The tested {subject} {'' if self.rejected else 'not '}rejected at level "
            f"{self.alpha:g} (F = {self.statistic:.3g}, p = {self.pvalue:.3g})."
        )
        if self.confidence_set is None:
            return verdict
        if not self.confidence_set:
            return f"{verdict} No slope passes, so the model itself is rejected."
        spans = " and ".join(f"from {low:.3g} to {high:.3g}" for low, high in self.confidence_set)
        unbounded = np.isinf(self.confidence_set).any()
        weak = " The anchors are too weak to bound the slope." if unbounded else ""
        return f"{verdict} Slopes {spans} pass.{weak}"

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the p-value that each statistic would get, and mark the one observed."""
        from scipy.special import fdtrc, fdtri

        ax = axes_or_new(ax)
        end = 1.2 * max(self.statistic, fdtri(*self.degrees, 1 - self.alpha))
        statistics = np.linspace(0, end, 400)
        ax.plot(statistics, fdtrc(*self.degrees, statistics), color=BLUE)
        ax.axhline(self.alpha, color=GREY, ls="--", label=f"level {self.alpha:g}")
        ax.plot(self.statistic, self.pvalue, "o", color=BLACK, label="observed")
        ax.set(xlabel="Anderson-Rubin statistic", ylabel="p-value")
        ax.legend()
        return ax


def anderson_rubin(
    frame: pd.DataFrame | Contexts,
    target: Name,
    anchors: Names | None = None,
    slopes: Mapping[Name, float] | pd.Series | KClassFit | None = None,
    alpha: float = 0.05,
    *,
    controls: Names = (),
) -> AndersonRubin:
    r"""Test that given slopes leave residuals that are uncorrelated with the anchors.

    .. math:: F = \frac{\lVert P r \rVert^2 / k}{\lVert (I - P) r \rVert^2 / (n - k - 1)},
              \qquad r = Y - Xa

    This is the F test of a regression of r on anchors of rank k. Nothing is estimated from the
    anchors' effect on X, so the level holds however weak they are (Anderson and Rubin, 1949).

    Parameters
    ----------
    slopes
        By predictor, or a fit. By default every other column gets the slope 0.
    controls
        Predictors whose slopes are fitted, not tested.

    Examples
    --------
    The residuals 0, -2, 2, 0 have the group means -1 and 1, so F = (4 / 1) / (4 / 2):

    >>> frame = pd.DataFrame({"A": [0, 0, 1, 1], "X": [0, 2, 2, 4], "Y": [0, 0, 4, 4]})
    >>> round(anderson_rubin(frame, "Y", anchors=["A"], slopes={"X": 1}).statistic, 6)
    2.0
    """
    from scipy.special import chdtrc, fdtrc, fdtri

    check_level(alpha)
    given = None if slopes is None else _as_slopes(slopes)
    moments = anchored_moments(
        frame, target, anchors, None if given is None else [*given], controls
    )
    n_tested = len(moments.predictors) - moments.n_controls
    # The columns of T and Q: the tested predictors with the target, and the controls.
    tested, fitted = np.r_[:n_tested, -1], np.arange(n_tested, len(moments.predictors))
    cross = moments.total[np.ix_(fitted, tested)]
    by_controls = cross.T @ np.linalg.solve(moments.total[np.ix_(fitted, fitted)], cross)
    along = moments.explained[np.ix_(tested, tested)] - by_controls
    rest = (moments.total - moments.explained)[np.ix_(tested, tested)]

    values = [0.0 if given is None else given[name] for name in moments.predictors[:n_tested]]
    w = residual_weights(np.array(values))
    explained, unexplained = max(w @ along @ w, 0.0), w @ rest @ w
    if unexplained <= EXACT_FIT * explained:
        raise ValueError(
            f"The anchors explain the residuals of '{target}' exactly, which leaves no noise to "
            "test against. Check that no anchor is computed from the target."
        )
    k, free = moments.degrees
    statistic = float(explained / k / (unexplained / free))
    passing = None
    if n_tested == 1:
        passing = _where_negative(along / k - fdtri(k, free, 1 - alpha) * rest / free)
    pvalues = float(fdtrc(k, free, statistic)), float(chdtrc(k, k * statistic))
    return AndersonRubin(statistic, (k, free), *pvalues, alpha, passing)


def _as_slopes(slopes: Mapping[Name, float] | pd.Series | KClassFit) -> dict[Name, float]:
    """Take slopes by name, without the intercept that heads a fit's `params`."""
    given = slopes.params if isinstance(slopes, KClassFit) else slopes
    if isinstance(given, pd.Series):
        given = dict(given.iloc[1:] if given.index[:1].tolist() == ["const"] else given)
    if not isinstance(given, Mapping):
        raise ValueError('Give the slopes by name, as in slopes={"X": 1.5}.')
    if bad := [name for name, a in given.items() if not (isinstance(a, Real) and isfinite(a))]:
        raise ValueError(f"The slope of {listing(bad)} is not a finite number. Give one.")
    return dict(given)


def _where_negative(form: np.ndarray) -> tuple[tuple[float, float], ...]:
    """Find the intervals of a on which the quadratic w' form w, with w = (-a, 1), is below 0."""
    curvature, tilt, height = form[0, 0], form[0, 1], form[1, 1]
    discriminant = tilt**2 - curvature * height
    if discriminant <= 0:
        return () if curvature > 0 else ((-np.inf, np.inf),)
    low, high = sorted(((tilt + np.sqrt(discriminant) * np.array([-1, 1])) / curvature).tolist())
    return ((low, high),) if curvature > 0 else ((-np.inf, low), (high, np.inf))
