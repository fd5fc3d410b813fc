"""What all fitted linear predictors share, and the result of the K-class estimators."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..core.columns import as_numbers, check_finite
from ..core.contexts import Contexts
from ..core.names import Name
from ..core.results import Result
from ..plots.style import BLUE, GREY, axes_or_new, plain
from .moments import Moments

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WEAK = 10  # the usual rule of thumb for a first-stage F statistic


@dataclass(frozen=True, eq=False, repr=False)
class LinearPredictor(Result):
    """A fitted linear function. `params` holds ``const``, and then the slopes by name."""

    target: Name
    params: pd.Series

    @property
    def predictors(self) -> tuple[Name, ...]:
        """The columns that `predict` needs."""
        return tuple(self.params.index[1:])

    def predict(self, frame: pd.DataFrame | Contexts) -> pd.Series:
        """Predict the target for each row. Neither anchors nor contexts are needed."""
        table = frame.to_frame() if isinstance(frame, Contexts) else frame
        values = as_numbers(table, self.predictors, "fit again without it")
        check_finite(values, self.predictors)
        params = self.params.to_numpy()
        return pd.Series(params[0] + values @ params[1:], table.index, name=self.target)

    def _details(self) -> pd.DataFrame:
        return self.params.to_frame("coefficient")


def named_params(moments: Moments, gamma: float) -> pd.Series:
    """Label the intercept and the slopes at one gamma."""
    return pd.Series(moments.params(gamma), param_names(moments), copy=False)


def param_names(moments: Moments) -> pd.Index:
    """List ``const`` and the predictors."""
    return pd.Index(["const", *moments.predictors], dtype=object, tupleize_cols=False)


@dataclass(frozen=True, eq=False, repr=False)
class KClassFit(LinearPredictor):
    """One point on the path from least squares to instrumental variables.

    Attributes
    ----------
    kappa, gamma
        Two names for that point: kappa = 1 - 1 / gamma. Beyond kappa = 1, gamma is negative and
        has no reading as a size of shift.
    method, note
        The estimator, and how it came to stop here.
    """

    kappa: float
    gamma: float
    method: str
    moments: Moments
    note: str = ""

    @classmethod
    def at(
        cls, moments: Moments, kappa: float, gamma: float, method: str, note: str = ""
    ) -> KClassFit:
        """Fit at one point of the path."""
        params = named_params(moments, gamma)
        return cls(moments.target, params, float(kappa), float(gamma), method, moments, note)

    @property
    def statistic(self) -> float:
        """The statistic of PULSE's test that the residuals are uncorrelated with the anchors."""
        return float(self.moments.pulse_statistic(self.params.to_numpy()[1:]))

    @property
    def pvalue(self) -> float:
        """The p-value of that test. A small one says that the residuals are not invariant."""
        return float(self.moments.pulse_pvalue(self.params.to_numpy()[1:]))

    @property
    def identified(self) -> bool:
        """Whether the anchors move the predictors in every direction."""
        return self.moments.identified

    @property
    def strength(self) -> float:
        """The first-stage F statistic in the weakest direction (Cragg and Donald's)."""
        share = float(self.moments.shares[0]) if self.identified else 0.0
        along, rest = self.moments.degrees
        return rest / along * share / (1 - share) if share < 1 else np.inf

    def summary(self) -> str:
        """Name the estimator, and say what the anchors can and cannot tell."""
        gamma = f"gamma = {self.gamma:.4g}, " if self.kappa < 1 else ""
        sentences = [f"{self.method} of {self.target} at {gamma}kappa = {self.kappa:.4g}."]
        if self.note:
            sentences.append(self.note)
        elif self.pvalue < 0.05:
            sentences.append(f"The residuals depend on the anchors (p = {self.pvalue:.2g}).")
            if self.kappa >= 1:
                sentences.append("So the model is rejected: the slopes are not causal effects.")
        if not self.identified:
            sentences.append(
                f"{under_identified(self.moments)} The slopes serve to predict, and are not "
                "causal effects."
            )
        elif self.strength < WEAK:
            sentences.append(
                f"The anchors are weak (first-stage F = {self.strength:.2g}), so the slopes say "
                "little about causal effects."
            )
        return " ".join(sentences)

    def _details(self) -> pd.DataFrame:
        return super()._details().assign(**{"least squares": self.moments.params(1)})

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each slope beside that of least squares, per standard deviation of its predictor."""
        rows = np.arange(len(self.predictors))
        ax = axes_or_new(ax, (6.4, max(2.4, 1.2 + 0.3 * len(rows))))
        before = self.moments.slopes(1) * self.moments.spreads
        after = self.params.to_numpy()[1:] * self.moments.spreads
        ax.axvline(0, color=GREY, lw=0.8)
        ax.hlines(rows, before, after, color=GREY, lw=1)
        ax.plot(before, rows, "s", color=GREY, label="least squares")
        ax.plot(after, rows, "o", color=BLUE, label=self.method)
        ax.set_yticks(rows, [plain(name) for name in self.predictors])
        ax.set(ylim=(len(rows) - 0.5, -0.5), xlabel=per_deviation(self.target))
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
        return ax


def under_identified(moments: Moments) -> str:
    """Say how far the anchors fall short."""
    return (
        f"The model is under-identified: the anchors move the predictors in {len(moments.shares)} "
        f"of {len(moments.predictors) - moments.n_controls} directions."
    )


def require_identified(moments: Moments, method: str) -> None:
    """Refuse an estimator that needs the anchors to move every direction, if they do not."""
    if not moments.identified:
        raise ValueError(
            f"{under_identified(moments)} {method} needs all of them. Add anchors, move "
            "unconfounded predictors to controls=, or use pulse, or a finite gamma."
        )


def per_deviation(target: Name) -> str:
    """Label an axis on which predictors in different units can be compared."""
    return f"change in {plain(target)} per standard deviation"
