r"""The exact search: the graph and the partitions with the shortest code of all.

Every graph has a variable without children. So if best(y, U) is the least cost of y with parents
from the set U, the best graph on U costs

.. math:: F(U) = \min_{y \in U} \; F(U - y) + \mathrm{best}(y, U - y)

The same recursion from the other end gives B(U), the least cost of the variables outside U, and
the best graph that gives y the parents S costs

.. math:: \mathrm{through}(y, S) = \mathrm{cost}(y, S) + \min_{U \supseteq S} F(U) + B(U + y)

A cost(y, S) needs a search over partitions. Most are never needed: the search starts from lower
bounds, and replaces them by true costs until every graph near the best rests on true costs alone.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..mechanisms.dynamic import TIE, all_groups, least_costs
from ..mechanisms.likelihood import penalties, varying_groups
from ..mechanisms.moments import Moments
from .knowledge import Knowledge

HORIZON = 20.0  # margins are exact up to this many nats, and lower bounds beyond
FIRST_BATCH = 1024  # parent sets; up to 8 variables, that is all of them
BATCH = 100_000  # group costs in one table


def is_quick(n_variables: int, n_contexts: int) -> bool:
    """Tell whether the exact search applies. Its tables hold 2^(variables + contexts) numbers."""
    return n_contexts <= 12 and n_variables <= 15 and n_variables + n_contexts <= 22


@dataclass
class Table:
    """All that is known at one dispersion. The arrays are indexed by parent set and variable."""

    dispersion: float
    costs: np.ndarray
    known: np.ndarray  # a true cost, and not a lower bound
    through: np.ndarray
    parents: list[int]


class ExactSearch:
    """Dynamic programming over the subsets of the variables, and of the contexts."""

    def __init__(self, moments: Moments, knowledge: Knowledge) -> None:
        m, d = moments.means.shape
        groups = all_groups(m)[1:]
        counts, covariances = moments.pool(groups)
        self.groups = counts, groups.sum(axis=1)
        self.varying = varying_groups(moments)
        self.sizes = all_groups(d).sum(axis=1)
        # fit(g) for y given S is the difference of two log-determinants, those of S + y and of S.
        self.excess = _log_minors(covariances)
        self.excess *= counts / 2
        alone = self.excess[:, (1 << np.arange(m)) - 1]
        self.excess -= alone @ groups.T
        sets = np.arange(2**d)[:, None]
        self.with_target = sets | 1 << np.arange(d)
        within = alone @ ~moments.held
        required, allowed = np.array(knowledge.required), np.array(knowledge.allowed)
        possible = (sets & required == required) & (sets & ~allowed == 0)
        self.free = np.where(possible, within[self.with_target, np.arange(d)] - within, np.inf)
        self.tables: dict[float, Table] = {}

    def solve(self, dispersion: float) -> tuple[float, list[int]]:
        """Give the shortest code at a dispersion, and each variable's parents."""
        bounds = self._bounds(dispersion)
        table = self.tables[dispersion] = Table(dispersion, bounds, np.isinf(bounds), bounds, [])
        table.parents = _trace(table.costs, *self._settle(table, 2 * TIE))
        return float(table.through.min()), table.parents

    def edges(self, dispersion: float) -> dict[tuple[int, int], tuple[float, float]]:
        """Give the gain and the margin of each arrow of the best graph."""
        table = self.tables[dispersion]
        if not table.known.all():
            self._settle(table, HORIZON)
        inside = all_groups(len(table.parents))
        y, x = np.nonzero(inside[table.parents])
        margins = np.where(inside[:, x], np.inf, table.through[:, y]).min(axis=0)
        sets = np.array(table.parents)[y]
        self._evaluate(table, sets ^ 1 << x, y)
        gains = table.costs[sets ^ 1 << x, y] - table.costs[sets, y]
        facts = zip(gains.tolist(), (margins - table.through.min()).tolist(), strict=True)
        return dict(zip(zip(x.tolist(), y.tolist(), strict=True), facts, strict=True))

    def _settle(self, table: Table, horizon: float) -> tuple[np.ndarray, np.ndarray]:
        """Evaluate parent sets until no bound takes part in a graph within `horizon` of the best."""
        batch = FIRST_BATCH
        if table.through is table.costs and np.count_nonzero(~table.known) <= batch:
            self._evaluate(table, *np.nonzero(~table.known))
        while True:
            best, forward, table.through = _recursion(table.costs, self.with_target)
            waiting = table.through[~table.known]
            if not len(waiting) or waiting.min() > forward[-1] + horizon:
                return best, forward
            batch = min(batch, len(waiting))
            bar = np.partition(waiting, batch - 1)[batch - 1] + TIE
            self._evaluate(table, *np.nonzero(~table.known & (table.through <= bar)))
            batch += batch // 2

    def _penalties(self, dispersion: float) -> np.ndarray:
        """Tabulate the penalty by the number of parents and by the group."""
        return penalties(*self.groups, np.arange(len(self.varying))[:, None], dispersion)

    def _evaluate(self, table: Table, sets: np.ndarray, targets: np.ndarray) -> None:
        """Replace bounds by the cost of the best partition."""
        price = self._penalties(table.dispersion)
        width = max(BATCH // price.shape[1], 1)
        for start in range(0, len(sets), width):
            s, y = sets[start : start + width], targets[start : start + width]
            rows = self.excess[self.with_target[s, y]] - self.excess[s]
            rows /= table.dispersion
            rows += price[self.sizes[s]]
            least = self._least(rows, y)
            table.costs[s, y], table.known[s, y] = self.free[s, y] + least, True

    def _least(self, rows: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Partition the contexts in which each target varies, given rows of group costs."""
        by_mask = np.zeros((rows.shape[1] + 1, len(rows)))
        by_mask[1:] = rows.T
        if (self.varying[targets] < rows.shape[1]).any():
            kept = np.arange(len(by_mask))[:, None] & self.varying[targets]
            by_mask = np.take_along_axis(by_mask, kept, axis=0)
        return least_costs(by_mask, every_set=False)[-1]

    def _bounds(self, dispersion: float) -> np.ndarray:
        """Bound each cost from below: one true group, or several groups that fit perfectly."""
        if np.isfinite(self.free).sum() <= FIRST_BATCH:
            return self.free.copy()
        d, whole = len(self.varying), self.varying - 1
        sizes, price = np.minimum(self.sizes, d - 1), self._penalties(dispersion)
        excess = self.excess[self.with_target, whole] - self.excess[:, whole]
        one = excess / dispersion + price[:, whole][sizes]
        bounds = self.free + np.minimum(one, self._least_of_several(price)[sizes])
        if smaller := [table for table in self.tables.values() if table.dispersion < dispersion]:
            # The excess shrinks by a known ratio, so the last table bounds this one too.
            last = max(smaller, key=lambda table: table.dispersion)
            ratio = last.dispersion / dispersion
            rest = self._least_of_several(price - ratio * self._penalties(last.dispersion))
            several = (1 - ratio) * self.free + ratio * last.costs + rest[sizes]
            bounds = np.maximum(bounds, np.minimum(self.free + one, several))
        return bounds

    def _least_of_several(self, price: np.ndarray) -> np.ndarray:
        """Give the least price of two or more groups, by the number of parents and the target."""
        wholes, kind = np.unique(self.varying, return_inverse=True)
        table = np.vstack([np.zeros(len(price)), price.T])
        best, masks = least_costs(table), np.arange(1, len(table))
        least = []
        for whole in wholes:
            parts = masks[(masks & ~whole == 0) & (masks != whole)]
            least.append((table[parts] + best[whole ^ parts]).min(axis=0, initial=np.inf))
        return np.array(least)[kind].T


def _log_minors(covariances: np.ndarray) -> np.ndarray:
    """Give the log-determinant of every subset of the variables, by bit mask, for each group.

    Each step takes one variable, and keeps what is left both without and with regressing on it.
    """
    d, _, n_groups = covariances.shape
    minors, left = np.zeros((2**d, n_groups)), covariances[:, :, None]
    for j in range(d):
        half, row = 2**j, left[0, 1:]
        np.add(minors[:half], np.log(left[0, 0]), out=minors[half : 2 * half])
        both = np.empty((len(row), len(row), 2 * half, n_groups))
        for i, slope in enumerate(row / left[0, 0]):  # upper triangles suffice
            both[i, i:, :half] = rest = left[i + 1, i + 1 :]
            np.subtract(rest, slope * row[i:], out=both[i, i:, half:])
        left = both
    return minors


def _recursion(costs: np.ndarray, with_target: np.ndarray) -> tuple[np.ndarray, ...]:
    """Give best(y, U), F(U) and through(y, S) of the module's formulas."""
    n_sets, d = costs.shape
    best = _running_minimum(costs.copy(), 1)
    forward, backward = np.zeros(n_sets), np.zeros(n_sets)
    for sets, last, others in _layers(d):
        forward[sets] = (forward[others] + best.take(others * d + last)).min(axis=0)
        # The same step for the complements: `last` is then the first of the variables left.
        backward[sets] = (backward[others] + best.take((n_sets - 1 - sets) * d + last)).min(axis=0)
    around = forward[:, None] + backward[::-1][with_target]
    around[with_target == np.arange(n_sets)[:, None]] = np.inf
    return best, forward, costs + _running_minimum(around, 0)


def _running_minimum(table: np.ndarray, side: int) -> np.ndarray:
    """Overwrite each set's row by the minimum over its subsets (side 1) or supersets (side 0)."""
    d = table.shape[1]
    for j in range(d):
        halves = table.reshape(-1, 2, 2**j * d)
        np.minimum(halves[:, 0], halves[:, 1], out=halves[:, side])
    return table


@cache
def _layers(d: int) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each size, list the sets, each one's members, and the set without that member."""
    inside, layers = all_groups(d), []
    for size in range(1, d + 1):
        sets = np.flatnonzero(inside.sum(axis=1) == size)
        last = np.nonzero(inside[sets])[1].reshape(-1, size).T.copy()
        layers.append((sets, last, sets ^ 1 << last))
    return layers


def _trace(costs: np.ndarray, best: np.ndarray, forward: np.ndarray) -> list[int]:
    """Read the best graph off the tables. Among tied graphs, later names come later."""
    n_sets, d = costs.shape
    parents, left, sets = [0] * d, n_sets - 1, np.arange(n_sets)
    while left:
        y = next(
            y
            for y in reversed(range(d))
            if left >> y & 1
            and forward[left ^ 1 << y] + best[left ^ 1 << y, y] <= forward[left] + TIE
        )
        left ^= 1 << y
        parents[y] = int(((sets & ~left == 0) & (costs[:, y] <= best[left, y] + TIE)).argmax())
    return parents
