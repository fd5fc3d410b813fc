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
    # Working on the distinct values gives equal rows to equal values, to the last digit.
    centred = values - np.median(values)
    x, rows, counts = np.unique(centred, return_inverse=True, return_counts=True)
    shares = counts / len(values)
    knots = np.quantile(centred, np.linspace(0, 1, max(n_columns - DEGREE, 0) + 2)[1:-1])
    powers = np.cumprod([x] * min(n_columns, DEGREE), axis=0)
    # Each knot bends its own side of the median, which keeps the columns well apart.
    bends = [np.maximum(x - knot if knot > 0 else knot - x, 0) ** DEGREE for knot in knots]

    basis = np.ones((1, len(x)))
    for column in (*powers, *bends):
        new = column
        for _ in range(2):  # Gram-Schmidt; the second pass removes the first one's rounding
            new = new - basis @ (shares * new) @ basis
        if (spread := np.sqrt(shares @ new**2)) > NEW_SHARE * np.sqrt(shares @ column**2):
            basis = np.vstack([basis, new / spread])
    return basis[1:, rows].T
