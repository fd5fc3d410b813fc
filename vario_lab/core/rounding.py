"""Is a nearly exact linear relation between columns exact, but for their rounding?"""

from collections.abc import Sequence

import numpy as np

SAMPLE_ROWS = 2_000
MAX_DIGITS = 13  # significant ones; a column that has more was not rounded


def rounding_steps(column: np.ndarray) -> np.ndarray:
    """Find the step to which each value is written: fixed decimals, or significant digits.

    >>> rounding_steps(np.array([1.25, 30.5, 7.0])).round(6).tolist()
    [0.01, 0.1, 0.01]
    >>> rounding_steps(np.array([np.pi, np.e])).tolist()
    [0.0, 0.0]
    """
    size = np.abs(column)
    with np.errstate(over="ignore"):
        is_single = (column.astype(np.float32) == column).all()
    slack = size.max() * (1e-7 if is_single else 1e-15)
    written = size > slack
    if not written.any():
        return np.zeros(len(column))
    first = np.floor(np.log10(np.where(written, size + slack, size[written].min())))
    for sample in (np.flatnonzero(written)[:8], written):  # a few values settle most columns
        steps = 10.0 ** (first[sample, None] - np.arange(MAX_DIGITS))
        values = size[sample, None]
        fits = np.abs(values - steps * np.round(values / steps)) <= slack
        if not fits[:, -1].all():
            return np.zeros(len(column))
    further_digits = fits.argmax(axis=1)
    finest = (first[written] - further_digits).min()
    return 10.0 ** np.maximum(finest, first - further_digits.max())


def only_rounding(
    blocks: Sequence[np.ndarray], relations: np.ndarray, spread: np.ndarray
) -> np.ndarray:
    r"""Tell, for each weighted sum of the columns, whether rounding is all that varies in it.

    Rounding column j to the step h_j adds a uniform error. So a sum with weights w errs by e, with

    .. math:: \mathrm{Var}(e) = \sum_j (w_j h_j)^2 / 12,
              \qquad |e| \le \sum_j |w_j| h_j / 2.

    Either one column was computed from the stored others and then rounded, or all were rounded
    last. Real noise has another variance, or tails that pass the bound.

    Parameters
    ----------
    blocks
        The rows of each context.
    relations
        One row of weights per sum.
    spread
        The columns' standard deviations.
    """
    stride = 1 + sum(map(len, blocks)) // SAMPLE_ROWS
    samples = [block[:: max(1, min(stride, len(block) // 20))] for block in blocks[:500]]
    rows = np.vstack(samples)
    steps = np.column_stack([rounding_steps(column) for column in rows.T])
    freedom = len(rows) - len(samples) - len(spread) + 1
    verdicts = np.zeros(len(relations), dtype=bool)
    if freedom < 8 or not steps.any():
        return verdicts

    # A column of few levels may be an exact dose or count. Only many rows can show otherwise.
    many = freedom >= 200
    fine = steps.mean(axis=0) * (4 if many else 8) <= spread
    suspects = [np.flatnonzero(fine), *np.flatnonzero(fine | many)[:, None]]
    counts = np.array([len(sample) for sample in samples])
    starts = counts.cumsum() - counts
    centred = np.vstack([sample - sample.mean(axis=0) for sample in samples])
    leeway = 1.5 + 4 / np.sqrt(freedom)
    for position, weights in enumerate(relations):
        errors, reach = centred @ weights, np.abs(weights) * steps
        variance, expected = errors @ errors / freedom, np.mean(reach**2, axis=0) / 12
        for rounded in suspects:
            if variance / leeway <= expected[rounded].sum() <= variance * leeway:
                fitting_error = 3 * np.sqrt(variance * len(spread) / len(rows))
                bound = reach[:, rounded].sum(axis=1) / 2 + fitting_error
                low = np.maximum.reduceat(errors - bound, starts)
                high = np.minimum.reduceat(errors + bound, starts)
                middle = np.repeat((low + high) / 2, counts)  # of each context's errors
                verdicts[position] |= np.mean(np.abs(errors - middle) > bound) <= 0.005
    return verdicts
