"""Heavy tails: a few wild rows look like a change of the noise level, so they are pulled in."""

from collections.abc import Sequence

import numpy as np

from ..core.columns import centre

CLIP = 2.5 * 1.4826  # in median absolute deviations: 2.5 standard deviations of normal noise
HEAVY = 3.0  # standard errors by which the kurtosis must pass that of normal noise
MAX_TIED = 0.25  # with more rows than this at the median, a target is a count or a flag


def clip_target(
    blocks: Sequence[np.ndarray], target: int, covariates: Sequence[int]
) -> list[np.ndarray] | None:
    """Clip the residuals of each context's own regression, if their tails are heavy.

    Returns
    -------
    list or None
        For each context, the covariates and then the clipped target, for `Moments.from_rows`.
        None if the tails are light, or the target is discrete: score the data as they are.

    Examples
    --------
    >>> rows = np.r_[np.linspace(-1, 1, 100), 50][:, None]
    >>> float(clip_target([rows], 0, [])[0].max().round(1))
    1.9
    """
    chosen = [block[:, [*covariates, target]] for block in blocks]
    residuals = [_residuals(block) for block in chosen]
    varying = [c for c, own in enumerate(residuals) if own.any()]
    if not varying or not is_heavy([residuals[c] for c in varying]):
        return None
    if is_discrete([chosen[c][:, -1] for c in varying]):
        return None
    for c in varying:
        chosen[c][:, -1] += clip(residuals[c]) - residuals[c]
    return chosen


def is_heavy(residuals: Sequence[np.ndarray]) -> bool:
    """Test whether the kurtosis within contexts is above 3, that of normal noise."""
    squares = [own * own for own in residuals]
    n = sum(map(len, squares))
    kurtosis = sum((own @ own) / own.mean() ** 2 for own in squares) / n
    return bool(kurtosis > 3 + HEAVY * np.sqrt(24 / n))


def is_discrete(values: Sequence[np.ndarray]) -> bool:
    """Tell whether many rows share their context's median. Clipping would erase the others."""
    tied = sum(np.count_nonzero(own == _middle(own)) - 1 for own in values)
    return bool(tied > MAX_TIED * sum(map(len, values)))


def clip(residuals: np.ndarray) -> np.ndarray:
    """Pull values in to within `CLIP` median absolute deviations of their median."""
    middle = (_middle(residuals) - _middle(-residuals)) / 2
    reach = CLIP * _middle(np.abs(residuals - middle))
    return residuals.clip(middle - reach, middle + reach) if reach else residuals


def _middle(values: np.ndarray) -> float:
    """Give the upper median, which is several times quicker than `np.median`."""
    return np.partition(values, len(values) // 2)[len(values) // 2]


def _residuals(block: np.ndarray) -> np.ndarray:
    """Regress the last column on a constant and the others."""
    centred = centre(block)[1]
    scatter = centred.T @ centred
    lengths = np.sqrt(np.diag(scatter)[:-1])
    lengths[lengths == 0] = np.inf
    correlations = scatter[:-1, :-1] / np.outer(lengths, lengths)
    slopes = np.linalg.lstsq(correlations, scatter[:-1, -1] / lengths, rcond=1e-12)[0] / lengths
    return centred @ np.r_[-slopes, 1.0]
