r"""The two small matrices from which every K-class estimator follows.

Let W hold the centred predictors and, last, the target, and let P project on the centred anchors.
With :math:`T = W'W`, :math:`Q = W'PW` and :math:`w = (-a, 1)`, the residuals r of the slopes a have

.. math:: \lVert r \rVert^2 = w'Tw, \qquad \lVert Pr \rVert^2 = w'Qw.

So the rows are read once, and the n by n matrix P is never formed.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..core.columns import EXACT_FIT
from ..core.contexts import Contexts
from ..core.names import Name


@dataclass(frozen=True, eq=False)
class Moments:
    """What the K-class estimators need to know about the data.

    Attributes
    ----------
    means, total, explained
        The column means, T and Q. The predictors come first and the target last.
    rank
        The number of independent directions among the centred anchors and controls.
    n_controls
        So many of the last predictors are controls: they count as anchors too.
    """

    target: Name
    predictors: tuple[Name, ...]
    n_rows: int
    means: np.ndarray
    total: np.ndarray
    explained: np.ndarray
    rank: int
    n_controls: int = 0

    @classmethod
    def of_contexts(
        cls,
        data: Contexts,
        target: Name,
        predictors: Iterable[Name],
        keep: ArrayLike | bool = True,
    ) -> Moments:
        r"""Pool the contexts, or those that the mask `keep` marks, with the context as the anchor.

        P then replaces each row by its context's mean, so that :math:`Q = \sum_c n_c m_c m_c'`.
        """
        names = tuple(predictors)
        columns = data.positions([*names, target])
        counts = np.multiply(data.counts, keep)
        origin = data.means[counts.argmax(), columns]  # keeps the digits under a large offset
        offsets = data.means[:, columns] - origin
        middle = counts @ offsets / counts.sum()
        between = (counts * (offsets - middle).T) @ (offsets - middle)
        within = np.tensordot(np.sign(counts), data.scatter, 1)[np.ix_(columns, columns)]
        rank = int(np.count_nonzero(counts)) - 1
        n_rows = int(counts.sum())
        return cls(target, names, n_rows, origin + middle, within + between, between, rank)

    @property
    def spreads(self) -> np.ndarray:
        """The predictors' standard deviations."""
        return np.sqrt(np.diag(self.total)[:-1] / self.n_rows)

    @property
    def degrees(self) -> tuple[int, int]:
        """The degrees of freedom along the anchors, and of the rest."""
        return self.rank - self.n_controls, self.n_rows - self.rank - 1

    @cached_property
    def _diagonal_form(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Give the least-squares slopes, and the directions in which anchors can move them.

        Each direction comes with the share of it that the anchors explain, and with its pull.
        """
        shares, directions = explained_shares(self.explained[:-1, :-1], self.total[:-1, :-1])
        fitted = self.total[-1, :-1] @ directions
        pulls = self.explained[-1, :-1] @ directions - shares * fitted
        first = max(len(shares) - self.rank, np.count_nonzero(shares < EXACT_FIT))
        moved = slice(first, len(shares) - self.n_controls)
        return directions @ fitted, directions[:, moved], shares[moved], pulls[moved]

    @property
    def shares(self) -> np.ndarray:
        """The explained share of each direction that the anchors move, weakest first."""
        return self._diagonal_form[2]

    @property
    def identified(self) -> bool:
        """Whether the anchors move the predictors in every direction."""
        return len(self.shares) == len(self.predictors) - self.n_controls

    def slopes(self, gamma: ArrayLike) -> np.ndarray:
        r"""Solve :math:`(T + (\gamma - 1) Q)_{XX}\, a = (T + (\gamma - 1) Q)_{XY}` for each gamma.

        In directions :math:`v_j` with :math:`V'T_{XX}V = I` and :math:`V'Q_{XX}V =
        \mathrm{diag}(s)`, the system is diagonal, and each gamma costs one division:

        .. math:: a(\gamma) = a(1) + \sum_j v_j \frac{v_j'(Q_{XY} - s_j T_{XY})}
                  {s_j + 1 / (\gamma - 1)}
        """
        least_squares, directions, shares, pulls = self._diagonal_form
        with np.errstate(divide="ignore"):  # infinite at gamma = 1, where nothing moves
            resistance = 1 / (np.asarray(gamma, dtype=float)[..., None] - 1)
        return least_squares + pulls / (shares + resistance) @ directions.T

    def params(self, gamma: ArrayLike) -> np.ndarray:
        """Put the intercept before the `slopes`. It is never penalised."""
        slopes = self.slopes(gamma)
        intercept = self.means[-1] - slopes @ self.means[:-1]
        return np.concatenate([intercept[..., None], slopes], axis=-1)

    def squares(self, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the residuals' sum of squares, and the part of it that the anchors explain."""
        w = residual_weights(slopes)
        return np.vecdot(w @ self.total, w), np.maximum(np.vecdot(w @ self.explained, w), 0)

    def pulse_statistic(self, slopes: np.ndarray) -> np.ndarray:
        r"""Give :math:`(n - k - 1) \lVert Pr \rVert^2 / \lVert r \rVert^2`, for anchor rank k."""
        total, explained = self.squares(slopes)
        return self.degrees[1] * explained / total

    def pulse_pvalue(self, slopes: np.ndarray) -> np.ndarray:
        """Give the upper tail of chi-square at the `pulse_statistic`."""
        from scipy.special import chdtrc

        return chdtrc(self.degrees[0], self.pulse_statistic(slopes))


def kappa_of(gamma: float) -> float:
    """Turn the anchor penalty into the K-class parameter."""
    return 1 - 1 / gamma if gamma else -np.inf


def gamma_of(kappa: float) -> float:
    """Turn the K-class parameter into the anchor penalty."""
    return 1 / (1 - kappa) if kappa != 1 else np.inf


def residual_weights(slopes: np.ndarray) -> np.ndarray:
    """Give w = (-a, 1), which turns predictors and target into residuals."""
    return np.concatenate([-slopes, np.ones((*slopes.shape[:-1], 1))], axis=-1)


def explained_shares(explained: np.ndarray, total: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Solve Qv = sTv with v'Tv = 1, smallest s first. Directions that never vary are left out.

    >>> explained_shares(np.diag([3.0, 1.0]), np.diag([4.0, 4.0]))[0].tolist()
    [0.25, 0.75]
    """
    lengths = np.sqrt(np.diag(total))
    lengths[lengths == 0] = np.inf
    variances, axes = np.linalg.eigh(total / lengths / lengths[:, None])
    varying = variances > len(total) * 1e-14
    whitening = axes[:, varying] / np.sqrt(variances[varying]) / lengths[:, None]
    shares, rotation = np.linalg.eigh(whitening.T @ explained @ whitening)
    return shares, whitening @ rotation


def context_mask(data: Contexts, contexts: Iterable[Name]) -> np.ndarray:
    """Mark some of the contexts."""
    chosen = set(contexts)
    return np.array([context in chosen for context in data.contexts])


def context_errors(
    data: Contexts, context: int, names: Iterable[Name], params: np.ndarray
) -> np.ndarray:
    """Give the mean squared error, in the context at a position, of each row of `params`.

    `names` lists the predictors and then the target.
    """
    columns = data.positions(names)
    w = residual_weights(params[..., 1:])
    bias = w @ data.means[context, columns] - params[..., 0]
    scatter = data.scatter[context][np.ix_(columns, columns)]
    return bias**2 + np.maximum(np.vecdot(w @ scatter, w), 0) / data.counts[context]
