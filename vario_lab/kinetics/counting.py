"""Step 5 of CausalKinetiX: a ranking of models becomes a ranking of what they contain."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
import pandas as pd


def count_in_best(
    models: np.ndarray,
    scores: np.ndarray,
    n_best: int,
    contents: Sequence[Sequence[int]],
    names: pd.Index,
) -> pd.DataFrame:
    """Rank names by how surprisingly often the best models use them. Ties keep their order.

    Parameters
    ----------
    models, scores
        A row of terms for each model, and its score.
    contents
        For each term, the positions of the names in it.

    Returns
    -------
    DataFrame
        "score" is the share of the best models that use the name. "pvalue" is the chance that as
        many do among models drawn at random. A name that no model uses comes last.
    """
    best = np.argsort(scores, kind="stable")[:n_best]
    # The position len(names) fills gaps: in short terms, in short models, and for repeats.
    padded = np.array(list(zip_longest(*contents, (), fillvalue=len(names))), np.int32).T
    used = np.sort(padded[models].reshape(len(models), -1))
    used[:, 1:][used[:, 1:] == used[:, :-1]] = len(names)
    counts, totals = (_count(rows, len(names)) for rows in (used[best], used))
    pairs = zip(counts, totals, strict=True)
    pvalues = np.array([chance_of_as_many(k, total, len(models), n_best) for k, total in pairs])
    table = pd.DataFrame({"score": counts / n_best, "pvalue": pvalues}, names)
    return table.iloc[np.lexsort([totals == 0, -counts, pvalues])]


def _count(used: np.ndarray, n_names: int) -> np.ndarray:
    return np.sum([np.bincount(column, minlength=n_names + 1)[:-1] for column in used.T], axis=0)


def chance_of_as_many(count: int, n_marked: int, n_models: int, n_drawn: int) -> float:
    r"""Give the hypergeometric tail: draw K of M models, of which M_j are marked.

    .. math:: P(H \ge k) = \sum_{h \ge k} \binom{M_j}{h} \binom{M - M_j}{K - h} \Big/ \binom{M}{K}

    >>> round(chance_of_as_many(2, n_marked=2, n_models=4, n_drawn=2), 4)  # one pair of six
    0.1667
    """
    from scipy.special import gammaln

    marked = np.arange(max(0, n_drawn - (n_models - n_marked)), min(n_drawn, n_marked) + 1)
    cells = [marked, n_marked - marked, n_drawn - marked, n_models - n_marked - n_drawn + marked]
    logs = -gammaln(np.add(cells, 1)).sum(axis=0)  # up to a constant
    chances = np.exp(logs - logs.max())
    return float(chances[marked >= count].sum() / chances.sum())
