"""A first look at the data: rows per context, and each variable by context."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import ceil
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..core.contexts import Contexts, as_contexts
from ..core.results import Result
from ..plots.style import axes_or_new, look, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PERCENTILES = (5, 25, 50, 75, 95)
MAX_PANELS, ACROSS = 24, 5  # variables in one figure, and in one row of it
MAX_NAMED = 40  # contexts along an axis
NO_LABEL = "(no label)"


@dataclass(frozen=True, eq=False, repr=False)
class Description(Result):
    """The result of `describe`."""

    data: Contexts

    @property
    def table(self) -> pd.DataFrame:
        """The rows kept and the rows dropped, by context."""
        data = self.data
        counts = dict(zip(data.contexts, data.counts, strict=True))
        counts |= {None: 0} if None in data.dropped else {}
        names = [NO_LABEL if name is None else name for name in counts]
        lost = [data.dropped.get(name, 0) for name in counts]
        index = pd.Index(names, name=data.label, tupleize_cols=False)
        return pd.DataFrame({"rows": list(counts.values()), "dropped": lost}, index)

    @cached_property
    def statistics(self) -> pd.DataFrame:
        """The mean and the standard deviation of each variable in each context."""
        data = self.data
        spread = np.sqrt(np.einsum("cjj->cj", data.scatter) / (data.counts[:, None] - 1))
        pairs = [(name, context) for name in data.variables for context in data.contexts]
        index = pd.MultiIndex.from_tuples(pairs, names=["variable", "context"])
        return pd.DataFrame({"mean": data.means.T.ravel(), "sd": spread.T.ravel()}, index)

    def summary(self) -> str:
        """State the size of the data, and of its contexts."""
        low, high = self.data.counts.min(), self.data.counts.max()
        sizes = f"{low:,}" if low == high else f"{low:,} to {high:,}"
        return f"{self.data.summary()}. Each context has {sizes} rows."

    def _details(self) -> pd.DataFrame:
        return self.table

    @property
    def figure_size(self) -> tuple[float, float]:
        """The inches that `plot` needs."""
        down, across = self._grid
        panel_height = 0.85 + 0.22 * min(len(self.data.rows), MAX_NAMED)
        return 1.4 + 1.55 * max(across, 2), down * panel_height

    @property
    def _grid(self) -> tuple[int, int]:
        n_panels = min(len(self.data.variables), MAX_PANELS)
        down = ceil(n_panels / ACROSS)
        return down, ceil(n_panels / down)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each context's median, middle half (thick) and middle 90% (thin).

        There is one panel for each of the first 24 variables, and each is a child of `ax`.
        """
        from matplotlib.ticker import MaxNLocator

        data, (down, across) = self.data, self._grid
        ax = axes_or_new(ax, self.figure_size)
        ax.set_axis_off()
        marks = np.array([np.percentile(r[:, :MAX_PANELS], PERCENTILES, axis=0) for r in data.rows])
        places = np.arange(len(data.contexts))
        colors = [look(c)["color"] for c in places.tolist()]
        named = places[:: ceil(len(places) / MAX_NAMED)]
        gap = 0.75 * down / self.figure_size[1]  # the share of a row that labels take
        height = 1 / (down - gap)
        for j, name in enumerate(data.variables[:MAX_PANELS]):
            row, column = divmod(j, across)
            corner = column / across, (down - 1 - row) * height
            panel = ax.inset_axes((*corner, 0.84 / across, (1 - gap) * height))
            lowest, low, median, high, highest = marks[:, :, j].T
            panel.hlines(places, lowest, highest, colors=colors, lw=1)
            panel.hlines(places, low, high, colors=colors, lw=6 if len(places) <= MAX_NAMED else 2)
            panel.scatter(median, places, s=14, c="white", edgecolors=colors, zorder=3)
            panel.set(ylim=(len(places) - 0.5, -0.5), xlabel=plain(fill(str(name), 20)))
            panel.set_yticks(named, [plain(data.contexts[c]) for c in named])
            panel.xaxis.set_major_locator(MaxNLocator(3))
            panel.tick_params(labelsize=9, left=False, labelleft=column == 0)
            panel.spines[["top", "right"]].set_visible(False)
        return ax


def describe(data: Contexts) -> Description:
    """Count the rows kept and dropped in each context, and picture each variable by context.

    Examples
    --------
    >>> rows = {"a": [[1], [3], [None]], "b": [[2], [4], [9]]}
    >>> describe(Contexts.from_arrays(rows, ["X"], missing="drop")).table.to_dict("index")
    {'a': {'rows': 2, 'dropped': 1}, 'b': {'rows': 3, 'dropped': 0}}
    """
    return Description(as_contexts(data))
