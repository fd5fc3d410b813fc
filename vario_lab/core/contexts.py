"""The same variables, measured in several contexts."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from . import columns
from .names import Name, check_option, in_order, known_names, listing
from .origin import Origin
from .results import Result

MAX_VARIABLES = 1_000
MAX_CONTEXTS = 10_000
MAX_CROSS_PRODUCTS = 50_000_000  # contexts x variables², 400 MB


@dataclass(frozen=True, eq=False, repr=False)
class Contexts(Result):
    """Checked, immutable data from two or more contexts.

    Build one with `from_frame`, `from_arrays` or `read_contexts`. ``data[name]`` gives the rows of
    one context as a DataFrame. The arrays below follow the order of `contexts` and `variables`.

    Attributes
    ----------
    variables, contexts
        The names, in the order given.
    rows
        One array per context.
    counts, means, scatter
        Each context's number of rows, column means and centred cross-products. The searches work
        on these, so their cost does not grow with the rows.
    dropped
        The rows lost to ``missing="drop"``, by context. Rows without a label count under None.
    label
        The name of the column that holds the contexts.
    origin
        The files and the steps that made the data, for a report.

    Examples
    --------
    >>> frame = pd.DataFrame({"site": list("aaabbb"), "X": [1, 2, 3, 4, 6, 8]})
    >>> data = Contexts.from_frame(frame, context="site")
    >>> data.contexts, data.means.ravel().tolist()
    (('a', 'b'), [2.0, 6.0])
    """

    variables: tuple[Name, ...]
    contexts: tuple[Name, ...]
    rows: tuple[np.ndarray, ...]
    counts: np.ndarray
    means: np.ndarray
    scatter: np.ndarray
    dropped: Mapping[Name, int] = field(default_factory=dict)
    label: Name = "context"
    origin: Origin = field(default_factory=Origin)

    def __post_init__(self) -> None:
        for array in (*self.rows, self.counts, self.means, self.scatter):
            array.flags.writeable = False

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        context: Name = "context",
        variables: Iterable[Name] | None = None,
        missing: str = "raise",
    ) -> Contexts:
        """Split a table by its context column.

        Parameters
        ----------
        context
            The column that says where each row comes from.
        variables
            The columns to analyse; by default all others.
        missing
            "raise" refuses missing and infinite values. "drop" drops their rows and counts them
            in `dropped`.
        """
        check_option("missing", missing, ["raise", "drop"])
        if not isinstance(context, Hashable):
            raise ValueError("context= names one column. Join several into one column first.")
        columns.check_header(frame, [context])
        if variables is None:
            variables = [name for name in frame.columns if name != context]
        names = _as_names(variables)
        if context in names:
            raise ValueError(f"'{context}' names the contexts. Take it out of variables=.")
        codes, uniques = pd.factorize(frame[context])
        blank = [code for code, label in enumerate(uniques) if not str(label).strip()]
        if blank:
            codes, uniques = pd.factorize(frame[context].mask(np.isin(codes, blank)))
        labels = uniques.tolist()
        if len(frame) and not labels:
            raise ValueError(f"Column '{context}' holds no labels. Fill it in, or choose another.")
        _check_size(len(labels), len(names))
        values = columns.as_numbers(frame, names)
        columns.check_labels(labels)

        dropped = {}
        if codes.min() < 0 or not np.isfinite(values).all():
            complete = _complete_rows(values, codes, names, labels, context, missing)
            lost = np.bincount(codes[~complete] + 1, minlength=len(labels) + 1)
            dropped = {name: int(n) for name, n in zip([None, *labels], lost, strict=True) if n}
            values, codes = np.asfortranarray(values[complete]), codes[complete]

        codes = codes.astype(np.int16)  # 16 bits sort by radix
        if (codes[1:] < codes[:-1]).any():
            order = np.argsort(codes, kind="stable")
            codes = codes.take(order)
            for column in values.T:  # in place, as a second copy costs more than the sorting
                column[:] = column.take(order)
        starts = codes.searchsorted(np.arange(1, len(labels), dtype=np.int16))
        blocks = np.split(values, starts)
        return cls._from_blocks(blocks, labels, names, dropped, context)

    @classmethod
    def from_arrays(
        cls,
        arrays: Mapping[Name, ArrayLike] | Sequence[ArrayLike],
        variables: Iterable[Name] | None = None,
        missing: str = "raise",
    ) -> Contexts:
        """Collect one table per context: a mapping by name, or a list (contexts 0, 1, ...).

        `variables` names the columns of arrays (by default X1, X2, ...). DataFrames are matched
        by their headers, and `variables` then chooses among them.
        """
        if isinstance(arrays, pd.DataFrame) or not isinstance(arrays, Iterable):
            raise ValueError("Give one table per context, or a single table to from_frame.")
        named = dict(arrays) if isinstance(arrays, Mapping) else dict(enumerate(arrays))
        names = None if variables is None else _as_names(variables)
        frames = [table for table in named.values() if isinstance(table, pd.DataFrame)]
        if names is None and frames:
            names = list(dict.fromkeys(name for table in frames for name in table.columns))
        blocks = []
        for context, table in named.items():
            try:
                blocks.append(_as_block(table, names))
            except (TypeError, ValueError) as error:
                raise ValueError(f"In context '{context}': {error}") from None
            names = names or [f"X{j + 1}" for j in range(blocks[0].shape[1])]
        names = names or []
        _check_size(len(named), len(names))
        known_names(names, names, "variable")
        columns.check_labels(named)
        label = "context"
        while label in names:
            label += "_"
        if missing == "raise" and all(np.isfinite(block).all() for block in blocks):
            return cls._from_blocks(blocks, list(named), names, {}, label)
        return cls.from_frame(_stack(blocks, list(named), names, label), label, missing=missing)

    @classmethod
    def _from_blocks(
        cls,
        blocks: Sequence[np.ndarray],
        contexts: Sequence[Name],
        variables: Sequence[Name],
        dropped: Mapping[Name, int],
        label: Name,
    ) -> Contexts:
        """Check finite rows, and compute their moments."""
        _check_size(len(contexts), len(variables))
        counts = np.array([len(block) for block in blocks])
        if tiny := [name for name, count in zip(contexts, counts, strict=True) if count < 2]:
            raise ValueError(
                f"Context {listing(tiny)} has fewer than two complete rows. Remove it or merge it "
                f"with another, and check that '{label}' is the column that names the contexts."
            )
        means, scatter = map(np.array, zip(*map(columns.moments, blocks), strict=True))
        columns.check_independent(blocks, scatter.sum(axis=0), variables)
        names = tuple(variables), tuple(contexts)
        return cls(*names, tuple(blocks), counts, means, scatter, dropped, label)

    def __getitem__(self, context: Name) -> pd.DataFrame:
        known_names([context], self.contexts, "context")
        rows = self.rows[self.contexts.index(context)]
        return pd.DataFrame(rows, columns=list(self.variables), copy=True)

    def __contains__(self, context: object) -> bool:
        return context in self.contexts

    def positions(self, variables: Name | Iterable[Name]) -> list[int]:
        """Give the column numbers of variables, refusing unknown names."""
        return [self.variables.index(v) for v in known_names(variables, self.variables, "variable")]

    def to_frame(self) -> pd.DataFrame:
        """Stack all rows into one table, with the context column first."""
        return _stack(self.rows, self.contexts, self.variables, self.label)

    def select(
        self, variables: Iterable[Name] | None = None, contexts: Iterable[Name] | None = None
    ) -> Contexts:
        """Keep some variables and contexts, in the order given."""
        wanted = self.contexts if contexts is None else contexts
        names = known_names(wanted, self.contexts, "context")
        kept = self.positions(self.variables if variables is None else variables)
        blocks = [self.rows[self.contexts.index(name)][:, kept] for name in names]
        dropped = {name: n for name, n in self.dropped.items() if name is None or name in names}
        chosen = [self.variables[j] for j in kept]
        data = self._from_blocks(blocks, names, chosen, dropped, self.label)
        step = {
            "variables": None if variables is None else chosen,
            "contexts": None if contexts is None else names,
        }
        return replace(data, origin=self.origin.then("data.select", **step))

    def transform(
        self,
        function: str | Callable[[np.ndarray], np.ndarray],
        variables: Iterable[Name] | None = None,
    ) -> Contexts:
        """Apply "log", "log1p", "sqrt", "standardise" or a function to columns, by default all.

        The function sees each column with all contexts pooled. Standardising context by context
        would alter the very slopes that are compared.
        """
        chosen = self.positions(self.variables if variables is None else variables)
        origin = self.origin.then("data.transform", function, [self.variables[j] for j in chosen])
        if not callable(function):
            check_option("transform", function, TRANSFORMS)
            function = TRANSFORMS[function]
        values = np.vstack(self.rows)
        with np.errstate(all="ignore"):  # refused below
            for j in chosen:
                values[:, j] = function(values[:, j])
        remedy = "The transform is undefined there. Choose another, or leave that column as it is."
        columns.check_finite(values, self.variables, remedy)
        blocks = np.split(values, self.counts.cumsum()[:-1])
        data = self._from_blocks(blocks, self.contexts, self.variables, self.dropped, self.label)
        return replace(data, origin=origin)

    @cached_property
    def in_name_order(self) -> Contexts:
        """The same data with variables and contexts sorted. Methods start here to break ties."""
        variables, contexts = in_order(self.variables), in_order(self.contexts)
        across = [self.variables.index(name) for name in variables]
        down = [self.contexts.index(name) for name in contexts]
        rows = tuple(self.rows[c] for c in down)
        return replace(
            self,
            variables=variables,
            contexts=contexts,
            rows=rows if variables == self.variables else tuple(r[:, across] for r in rows),
            counts=self.counts[down],
            means=self.means[np.ix_(down, across)],
            scatter=self.scatter[np.ix_(down, across, across)],
        )

    def standardised(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give `means` and `scatter` as if each pooled column had mean 0 and variance 1.

        The third array holds the pooled standard deviations that were divided out.
        """
        total = self.counts.sum()
        offsets = self.means - self.means[0]
        offsets -= self.counts @ offsets / total
        spread = np.sqrt((np.einsum("cjj->j", self.scatter) + self.counts @ offsets**2) / total)
        return offsets / spread, self.scatter / np.outer(spread, spread), spread

    def summary(self) -> str:
        """State the size of the data."""
        lost = f" ({sum(self.dropped.values()):,} dropped)" if self.dropped else ""
        return (
            f"{len(self.variables)} variables in {len(self.contexts)} contexts, "
            f"{self.counts.sum():,} rows{lost}"
        )

    def _details(self) -> pd.DataFrame:
        names = [f"mean {name}" for name in self.variables]
        index = pd.Index(self.contexts, name=self.label, tupleize_cols=False)
        table = pd.DataFrame(self.means, index, names)
        if self.dropped:
            table.insert(0, "dropped", [self.dropped.get(name, 0) for name in self.contexts])
        table.insert(0, "rows", self.counts)
        return table


TRANSFORMS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "log": np.log,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
    "standardise": lambda column: (column - column.mean()) / column.std(),
}


def as_contexts(data: object) -> Contexts:
    """Check a method's first argument, and put it in name order."""
    if not isinstance(data, Contexts):
        raise ValueError(
            f"Expected Contexts, not {type(data).__name__}. "
            'Build them with Contexts.from_frame(frame, context="...").'
        )
    return data.in_name_order


def _check_size(n_contexts: int, n_variables: int) -> None:
    if n_contexts < 2:
        raise ValueError(
            f"Invariance needs at least two contexts, and these data have {n_contexts}. "
            "Add data from another context, or choose another context column."
        )
    if not n_variables:
        raise ValueError("There is no variable to analyse. Add a numeric column.")
    too_many = n_contexts > MAX_CONTEXTS or n_variables > MAX_VARIABLES
    if too_many or n_contexts * n_variables**2 > MAX_CROSS_PRODUCTS:
        raise ValueError(
            f"{n_variables:,} variables in {n_contexts:,} contexts pass the limits: "
            f"{MAX_VARIABLES:,} variables, {MAX_CONTEXTS:,} contexts, and {MAX_CROSS_PRODUCTS:,} "
            "for contexts x variables². Check the context column, or choose fewer variables."
        )


def _as_names(given: Name | Iterable[Name]) -> list[Name]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _complete_rows(
    values: np.ndarray,
    codes: np.ndarray,
    names: list[Name],
    labels: list[Name],
    context: Name,
    missing: str,
) -> np.ndarray:
    """Mark the rows with a label and finite values, unless the others cannot be dropped."""
    finite = np.isfinite(values)
    if empty := [name for name, used in zip(names, finite.any(axis=0), strict=True) if not used]:
        raise ValueError(
            f"Column {listing(empty)} has only missing values. Leave it out: {columns.LEAVE_OUT}."
        )
    complete = finite.all(axis=1) & (codes >= 0)
    hit = np.unique(codes[~complete])
    if missing == "raise":
        remedy = 'Fill them in, or pass missing="drop" to drop those rows.'
        if unlabelled := np.count_nonzero(codes < 0):
            raise ValueError(f"Missing labels in column '{context}' ({unlabelled}). {remedy}")
        where = listing(labels[code] for code in hit)
        columns.check_finite(values, names, f"They lie in context {where}. {remedy}")
    left = np.bincount(codes[complete], minlength=len(labels))
    for code in np.intersect1d(hit, np.flatnonzero(left < 2)):
        remedy = f"Context '{labels[code]}' keeps under two rows. Remove it, or "
        columns.check_finite(values[codes == code], names, f"{remedy}{columns.LEAVE_OUT}.")
    return complete


def _as_block(table: ArrayLike, names: list[Name] | None) -> np.ndarray:
    """Copy one context's table into floats."""
    if isinstance(table, pd.DataFrame):
        return columns.as_numbers(table, names or [])
    block = np.array(table, dtype=float, order="F")
    if block.ndim != 2 or (names is not None and block.shape[1] != len(names)):
        wanted = f" of {listing(names)}" if names else ""
        raise ValueError(f"the shape is {block.shape}. Give rows, one column per variable{wanted}.")
    return block


def _stack(
    blocks: Sequence[np.ndarray], contexts: Sequence[Name], variables: Sequence[Name], label: Name
) -> pd.DataFrame:
    frame = pd.DataFrame(np.vstack(blocks), columns=list(variables))
    labels = pd.Index(contexts, tupleize_cols=False)
    frame.insert(0, label, labels.repeat([len(block) for block in blocks]))
    return frame
