"""Many subset regressions at once, from cross-products alone."""

from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np
from more_itertools import chunked

PIVOT_FLOOR = 1e-12  # a column with less than this share of its variance left adds nothing


def subset_batches(
    columns: Iterable[int], sizes: Iterable[int] | None = None, batch: int = 4096
) -> Iterator[np.ndarray]:
    """Yield the subsets of the columns, smallest first, as the rows of arrays.

    >>> [subsets.tolist() for subsets in subset_batches([4, 7])]
    [[[]], [[4], [7]], [[4, 7]]]
    """
    columns = list(columns)
    for size in range(len(columns) + 1) if sizes is None else sizes:
        for chunk in chunked(combinations(columns, size), batch):
            yield np.array(chunk, dtype=np.intp).reshape(len(chunk), size)


def regress_subsets(
    scatter: np.ndarray, target: int, subsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    r"""Regress one column on each of several equally large subsets of the others.

    .. math:: b_S = C_{SS}^{-1} C_{Sy}, \qquad \mathrm{RSS}_S = C_{yy} - C_{yS} b_S

    Sweeping the covariates in turn gives all three results. A covariate that is constant, or
    follows from the earlier ones, is skipped: its slope and its part of the inverse are zero.

    Parameters
    ----------
    scatter
        Centred cross-products C, of shape (..., d, d): one matrix, or one per context.
    target
        The column y.
    subsets
        Column numbers, of shape (s, k).

    Returns
    -------
    slopes, rss, inverse
        Of shapes (..., s, k), (..., s) and (..., s, k, k). The last is the inverse of C_SS.

    Examples
    --------
    >>> slopes, rss, _ = regress_subsets(np.array([[2.0, 4.0], [4.0, 9.0]]), 1, np.array([[0]]))
    >>> slopes.tolist(), rss.tolist()
    ([[2.0]], [1.0])
    """
    size = subsets.shape[1]
    picked = np.vstack([subsets.T, np.full(len(subsets), target)])
    # The two matrix axes go first, so that each step runs over long, contiguous batches.
    blocks = np.moveaxis(scatter[..., picked[:, None], picked[None, :]], (-3, -2), (0, 1)).copy()
    floors = [PIVOT_FLOOR * blocks[j, j] for j in range(size)]
    for j, floor in enumerate(floors):
        pivot = np.where(blocks[j, j] > floor, blocks[j, j], np.inf)
        ratios = blocks[j] / pivot
        blocks -= ratios[:, None] * blocks[j][None, :]
        blocks[j] = blocks[:, j] = ratios
        blocks[j, j] = -1 / pivot
    swept = np.moveaxis(blocks, (0, 1), (-2, -1))
    return swept[..., :size, size], np.maximum(swept[..., size, size], 0), -swept[..., :size, :size]
