"""Which arrows the data decide. The others are edges whose direction is open."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from .knowledge import Knowledge, members

MARGIN = 3.0  # nats: odds of 20 to 1

Arrow = tuple[int, int]


def neighbours(parents: Sequence[int]) -> list[int]:
    """Give the set of each variable's parents and children."""
    near = list(parents)
    for y, own in enumerate(parents):
        for x in members(own):
            near[x] |= 1 << y
    return near


def clear_arrows(
    margins: Mapping[Arrow, float], graphs: Sequence[Sequence[int]], labels: np.ndarray, n_rows: int
) -> set[Arrow]:
    """Keep the arrows that win clearly, and that every smaller dispersion has too.

    Where both ends share a partition, the direction rests on the edges that are absent. In a
    dense part of a graph, paths can cancel in so many ways that some edge seems absent by luck.
    Such an arrow must also win by the price of an edge for each triangle that it lies in.

    Parameters
    ----------
    graphs
        Each variable's parents at every dispersion up to the one in use, which comes last.
    labels
        Each variable's partition.
    """
    near, clear = neighbours(graphs[-1]), set()
    for (x, y), margin in margins.items():
        triangles = (near[x] & near[y]).bit_count() * np.array_equal(labels[x], labels[y])
        needed = MARGIN + triangles * np.log(n_rows) / 2
        if margin >= needed and all(parents[y] >> x & 1 for parents in graphs):
            clear.add((x, y))
    return clear


def supported_arrows(
    clear: set[Arrow], parents: Sequence[int], labels: np.ndarray, knowledge: Knowledge
) -> set[Arrow]:
    """Keep the arrows that have a reason, as a local search can overstate a margin.

    The reasons are the user's knowledge, different partitions at the two ends, a collider, and
    the first three rules of Meek (1995), which pass a direction on to the edges nearby.
    """
    near, settled = neighbours(parents), [0] * len(parents)

    def has_reason(x: int, y: int) -> bool:
        others = members(parents[y] ^ 1 << x)
        return bool(
            not knowledge.allowed[x] >> y & 1
            or not np.array_equal(labels[x], labels[y])
            or parents[y] & ~near[x] & ~(1 << x)  # x → y ← z
            or settled[x] & ~near[y]  # z → x, and the reverse would make a new collider
            or any(settled[z] >> x & 1 for z in members(settled[y]))  # x → z → y
            or any(  # a collider u → y ← z, of which x is no second child
                not near[u] >> z & 1 and (1 << u | 1 << z) & ~parents[x]
                for u, z in combinations(others, 2)
            )
        )

    waiting = set(clear)
    while found := {arrow for arrow in waiting if has_reason(*arrow)}:
        waiting -= found
        for x, y in found:
            settled[y] |= 1 << x
    return clear - waiting
