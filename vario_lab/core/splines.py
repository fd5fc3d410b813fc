"""A few columns whose linear combinations are smooth curves."""

import numpy as np

DEGREE = 3
NEW_SHARE = 1e-7  # a column that keeps less of its length adds nothing to the earlier ones


def spline_columns(values: np.ndarray, n_columns: int = 5) -> np.ndarray:
    r"""Expand one variable into a basis of cubic splines, for an additive regression.

    .. math:: x,\; x^2,\; x^3,\; (x - t_1)_+^3,\; \dots,\; (x - t_K)_+^3

    The K = `n_columns` - 3 knots t lie at evenly spaced quantiles. Pass the pooled values of all
    contexts, so that a coefficient means the same in each. With a constant, the columns span the
    same curves whatever the unit and offset of x.

    Returns
    -------
    np.ndarray
        Uncorrelated columns of mean 0 and variance 1. The first is the straight line, x
        standardised. A variable with u distinct values has at most u - 1 columns.

    Examples
    --------
    >>> spline_columns(np.arange(10.0)).shape
    (10, 5)
    >>> spline_columns(np.array([0.0, 0.0, 4.0, 4.0])).ravel().tolist()
    [-1.0, -1.0, 1.0, 1.0]
    """
    x = values - np.median(values)
    knots = np.quantile(x, np.linspace(0, 1, max(n_columns - DEGREE, 0) + 2)[1:-1])
    powers = [x**power for power in range(1, min(n_columns, DEGREE) + 1)]
    # Each knot bends its own side of the median, which keeps the columns well apart.
    bends = [np.maximum(x - knot if knot > 0 else knot - x, 0) ** DEGREE for knot in knots]

    basis = np.ones((len(x), 1))
    for column in (*powers, *bends):
        new = column
        for _ in range(2):  # Gram-Schmidt; the second pass removes the first one's rounding
            new = new - basis @ (new @ basis / len(x))
        if np.linalg.norm(new) > NEW_SHARE * np.linalg.norm(column):
            basis = np.column_stack([basis, new / new.std()])
    return basis[:, 1:]
