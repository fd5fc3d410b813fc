"""Anchor regression (Rothenhäusler, Meinshausen, Bühlmann and Peters, 2021)."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..core.columns import EXACT_FIT, check_header
from ..core.contexts import Contexts, as_contexts
from ..core.names import Name, in_order, known_names
from ..core.progress import progress
from ..core.results import Result
from ..plots.style import BLACK, BLUE, GREY, axes_or_new, legend, look, plain
from .linear import (
    KClassFit,
    LinearPredictor,
    named_params,
    param_names,
    per_deviation,
    require_identified,
)
from .moments import Moments, context_errors, kappa_of
from .projection import Names, anchored_moments

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GAMMAS = np.logspace(-1, 3, 101)


def anchor_regression(
    frame: pd.DataFrame | Contexts,
    target: Name,
    anchors: Names | None = None,
    gamma: float = 5.0,
    *,
    predictors: Names | None = None,
    controls: Names = (),
) -> KClassFit:
    r"""Fit a linear predictor that withstands shifts in the directions that the anchors moved.

    .. math:: \hat a = \arg\min_a \lVert (I - P) r \rVert^2 + \gamma \lVert P r \rVert^2,
              \qquad r = Y - Xa

    P projects on the anchors, and all columns are centred. In a linear model, this loss is the
    worst squared error under shifts up to :math:`\sqrt\gamma` times those seen in training.

    Parameters
    ----------
    frame
        A table, or `Contexts`, whose contexts are then the anchor.
    anchors
        Columns that nothing else in the table causes. A text or categorical column is a set of
        contexts. Anchors that follow from others, like a full set of dummies, do no harm.
    gamma
        0 adjusts for the anchors, 1 is least squares, and infinity is two-stage least squares.
    predictors
        By default, all other columns.
    controls
        Predictors that are not confounded with the target. They count as anchors too.

    Examples
    --------
    The slope is 0 within the sites and 2 between them, and both have the same spread of X:

    >>> frame = pd.DataFrame({"site": list("aabb"), "X": [0, 2, 2, 4], "Y": [0, 0, 4, 4]})
    >>> anchor_regression(frame, "Y", anchors=["site"], gamma=3).params.round(6).to_dict()
    {'const': -1.0, 'X': 1.5}
    """
    moments = anchored_moments(frame, target, anchors, predictors, controls)
    if np.ndim(gamma):
        raise ValueError("gamma must be one number. For several, use anchor_path.")
    gamma = float(_checked_gammas(moments, gamma)[0])
    return KClassFit.at(moments, kappa_of(gamma), gamma, "Anchor regression")


def _checked_gammas(moments: Moments, gammas: ArrayLike) -> np.ndarray:
    values = np.ravel(gammas)
    if values.dtype.kind not in "iuf" or not values.size or not (values >= 0).all():
        raise ValueError(f"gamma must be a number of at least 0, not {gammas!r}.")
    if values.max() == np.inf:
        require_identified(moments, "An infinite gamma")
    if values.min() < EXACT_FIT and (moments.shares > 1 - EXACT_FIT).any():
        raise ValueError(
            "gamma=0 adjusts for the anchors, but they explain a predictor, or a sum of "
            "predictors, exactly. Choose a gamma above 0, or leave that predictor out."
        )
    return values.astype(float)


@dataclass(frozen=True, eq=False, repr=False)
class AnchorPath(Result):
    """Anchor regression at many gammas. `params` has a row for each."""

    params: pd.DataFrame
    moments: Moments

    @property
    def table(self) -> pd.DataFrame:
        """The trade at each gamma.

        "mse" is the training error, "anchor_mse" the part of it that the anchors explain, and
        "pvalue" that of PULSE's test that they explain nothing.
        """
        slopes = self.params.to_numpy()[:, 1:]
        total, explained = self.moments.squares(slopes)
        table = {
            "mse": total / self.moments.n_rows,
            "anchor_mse": explained / self.moments.n_rows,
            "pvalue": self.moments.pulse_pvalue(slopes),
        }
        return pd.DataFrame(table, self.params.index)

    def summary(self) -> str:
        """State the range of the path."""
        gammas = self.params.index
        return (
            f"Anchor regression of {self.moments.target} at {len(gammas)} values of gamma, "
            f"from {gammas.min():.4g} to {gammas.max():.4g}."
        )

    def _details(self) -> pd.DataFrame:
        return pd.concat([self.params, self.table], axis=1).iloc[:: 1 + len(self.params) // 11]

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the slopes against gamma, per standard deviation of each predictor."""
        ax = axes_or_new(ax)
        slopes = self.params.sort_index().iloc[:, 1:] * self.moments.spreads
        lines = [
            ax.plot(slopes.index, column, markevery=0.2, **look(position))[0]
            for position, column in enumerate(slopes.to_numpy().T)
        ]
        _gamma_axis(ax, slopes.index)
        ax.set_ylabel(per_deviation(self.moments.target))
        if len(lines) <= 16:
            legend(ax, lines, slopes.columns, loc="upper left", bbox_to_anchor=(1, 1))
        return ax


def anchor_path(
    frame: pd.DataFrame | Contexts,
    target: Name,
    anchors: Names | None = None,
    gammas: ArrayLike | None = None,
    *,
    predictors: Names | None = None,
    controls: Names = (),
) -> AnchorPath:
    """Fit `anchor_regression` at many gammas, for little more than the cost of one.

    By default, `gammas` are 101 values from 0.1 to 1000.

    >>> frame = pd.DataFrame({"site": list("aabb"), "X": [0, 2, 2, 4], "Y": [0, 0, 4, 4]})
    >>> anchor_path(frame, "Y", ["site"], [1, 3, np.inf]).params["X"].round(6).to_dict()
    {1.0: 1.0, 3.0: 1.5, inf: 2.0}
    """
    moments = anchored_moments(frame, target, anchors, predictors, controls)
    grid = _checked_gammas(moments, GAMMAS if gammas is None else gammas)
    index = pd.Index(grid, name="gamma")
    return AnchorPath(pd.DataFrame(moments.params(grid), index, param_names(moments)), moments)


@dataclass(frozen=True, eq=False, repr=False)
class GammaChoice(LinearPredictor):
    """Anchor regression on all contexts, at the chosen `gamma`.

    `errors` holds the mean squared error for each gamma (rows) and left-out context (columns).
    """

    gamma: float
    errors: pd.DataFrame

    @property
    def kappa(self) -> float:
        """The same choice on the K-class scale."""
        return kappa_of(self.gamma)

    def summary(self) -> str:
        """State the choice, and the context that decided it."""
        errors = self.errors.loc[self.gamma]
        at_edge = self.gamma in (self.errors.index.min(), self.errors.index.max())
        edge = " It is at an end of the values tried." if at_edge else ""
        return (
            f"gamma = {self.gamma:.3g} predicts {self.target} best in the worst left-out context: "
            f"mean squared error {errors.max():.3g}, in {errors.idxmax()}.{edge}"
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each left-out context's error against gamma, and the worst of them."""
        ax = axes_or_new(ax)
        worst = self.errors.max(axis=1)
        each = ax.plot(worst.index, self.errors.to_numpy(), color=GREY, lw=0.8)
        top = ax.plot(worst.index, worst, color=BLUE, lw=2)
        best = ax.plot(self.gamma, worst.loc[self.gamma], "o", color=BLACK)
        _gamma_axis(ax, worst.index)
        ax.set_ylabel(f"mean squared error of {plain(self.target)}")
        ax.legend([each[0], *top, *best], ["a left-out context", "the worst", "chosen"])
        return ax


def choose_gamma(
    frame: pd.DataFrame | Contexts,
    target: Name,
    anchors: Names | None = None,
    gammas: ArrayLike | None = None,
    *,
    predictors: Iterable[Name] | None = None,
) -> GammaChoice:
    r"""Choose gamma by the worst error in a context that the fit has not seen.

    .. math:: \hat\gamma = \arg\min_\gamma \max_c \mathrm{MSE}_c(\hat a_{-c}(\gamma))

    Folds of random rows would favour least squares, because they hold no shift. Among equally
    good values, the one nearest to 1 wins.

    Parameters
    ----------
    frame, anchors
        Three or more contexts: `Contexts`, or a table and the one column that names them.
    gammas
        By default, 101 values from 0.1 to 1000.
    """
    if not isinstance(frame, Contexts):
        check_header(frame, [target])
        label = known_names(() if anchors is None else anchors, list(frame.columns), "column")
        if len(label) != 1:
            raise ValueError("Name one column in anchors=: the one that holds the contexts.")
        if predictors is not None:
            predictors = known_names(predictors, list(frame.columns), "column")
        kept = None if predictors is None else check_header(frame, [*predictors, target])
        frame = Contexts.from_frame(frame, label[0], kept)
    elif anchors is not None:
        raise ValueError("The contexts are the anchor here. Leave out anchors=.")
    data = as_contexts(frame)
    if len(data.contexts) < 3:
        raise ValueError(
            "Choosing gamma needs three contexts: one to leave out, and two to show a shift. "
            "Add a context, or set gamma from the size of shift that you expect."
        )
    moments = anchored_moments(frame, target, None, predictors)
    grid = np.unique(_checked_gammas(moments, GAMMAS if gammas is None else gammas))
    names = in_order(moments.predictors)
    positions = np.arange(len(data.contexts))
    errors = np.empty((len(grid), len(positions)))
    for c in progress(positions, "Leaving out contexts"):
        rest = Moments.of_contexts(data, target, names, keep=positions != c)
        params = rest.params(_checked_gammas(rest, grid))
        errors[:, c] = context_errors(data, c, [*names, target], params)
    worst = errors.max(axis=1)
    best = grid[worst <= worst.min() * (1 + 1e-9)]
    gamma = float(best[np.abs(best - 1).argmin()])
    contexts = pd.Index(data.contexts, name=data.label, tupleize_cols=False)
    table = pd.DataFrame(errors, pd.Index(grid, name="gamma"), contexts)
    return GammaChoice(target, named_params(moments, gamma), gamma, table)


def _gamma_axis(ax: Axes, gammas: pd.Index) -> None:
    ax.axvline(1, color=GREY, lw=0.8, ls=":")
    ax.set(xscale="log" if gammas.min() > 0 else "symlog", xlabel="γ (1 is least squares)")
