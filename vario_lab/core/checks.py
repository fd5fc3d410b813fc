"""Checks of numeric options, and of the long tables that some methods take for `Contexts`."""

from collections.abc import Sequence
from numbers import Real

import numpy as np
import pandas as pd

from .columns import check_header
from .names import Name, listing, name_key

LARGEST = 1e50  # its sixth power is still a float, and so is that of its inverse


def check_table(frame: pd.DataFrame, names: Sequence[Name]) -> None:
    """Check that `frame` is a table with rows, and has each of the named columns once."""
    check_header(frame, names)
    if not len(frame):
        raise ValueError("The table has no rows. Check the filter or the file that made it.")


def numbered(column: pd.Series) -> tuple[tuple[Name, ...], np.ndarray]:
    """Give a column's labels in name order, and each row's position among them.

    >>> labels, codes = numbered(pd.Series(["Rome", "Bonn", "Rome"]))
    >>> labels, codes.tolist()
    (('Bonn', 'Rome'), [1, 0, 1])
    """
    codes, uniques = pd.factorize(column)
    labels = uniques.tolist()
    blank = [code for code, label in enumerate(labels) if not str(label).strip()]
    if gaps := np.count_nonzero(np.isin(codes, [-1, *blank])):
        raise ValueError(
            f"Missing labels in column '{column.name}' ({gaps}). Fill them in, or drop those rows."
        )
    order = sorted(range(len(labels)), key=lambda code: name_key(labels[code]))
    return tuple(labels[code] for code in order), np.argsort(order)[codes]


def check_magnitudes(values: np.ndarray, names: Sequence[Name]) -> None:
    """Refuse columns whose products would overflow, or vanish."""
    sizes = np.abs(values).max(axis=0)
    for word, beyond in ("large", sizes > LARGEST), ("small", (sizes > 0) & (sizes < 1 / LARGEST)):
        if beyond.any():
            extreme = listing(names[j] for j in np.flatnonzero(beyond).tolist())
            raise ValueError(f"Column {extreme} is too {word} to square. Change its unit.")


def check_count(name: str, value: object, least: int = 1) -> None:
    """Refuse a keyword's value unless it is a whole number, at least `least`."""
    if not (isinstance(value, int | np.integer) and value >= least):
        raise ValueError(f"{name}={value!r} is no count. Give a whole number from {least} up.")


def check_level(alpha: float) -> None:
    """Refuse a level that is no probability."""
    if not (isinstance(alpha, Real) and 0 < float(alpha) < 1):
        raise ValueError(f"alpha={alpha!r} is no level. Choose one between 0 and 1, such as 0.05.")
