"""The checks that columns pass before any method sees them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from unicodedata import normalize

import numpy as np
import pandas as pd

from .names import Name, known_names, listing
from .rounding import only_rounding

LEAVE_OUT = "name the columns to keep in variables="
EXACT_FIT = 1e-10  # a share of unexplained variance that only floating point can leave
CLOSE_FIT = 3e-2  # below this share, rounding may be all that is left
NUMBER_KINDS = {"boolean", "decimal", "floating", "integer", "integer-na", "mixed-integer-float"}


def check_header(frame: pd.DataFrame, names: Iterable[Name]) -> list[Name]:
    """Check that `frame` is a table that has each of the named columns once."""
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f"Expected a pandas DataFrame, not {type(frame).__name__}.")
    names, header = list(names), frame.columns.tolist()
    if not frame.columns.is_unique and (clashes := [n for n in names if header.count(n) > 1]):
        raise ValueError(
            f"Several columns are called {listing(dict.fromkeys(clashes))}. Rename or remove one."
        )
    return known_names(names, dict.fromkeys(header), "column")


def check_numeric(frame: pd.DataFrame, names: Iterable[Name], remedy: str = LEAVE_OUT) -> None:
    """Refuse columns of text or dates."""
    if text := [name for name in names if not _is_numeric(frame[name])]:
        cells = frame[text[0]].dropna().astype(object)
        cells = pd.concat([cells[[isinstance(cell, str) for cell in cells]], cells]).astype(str)
        odd = pd.concat([cells[pd.to_numeric(cells, errors="coerce").isna()], cells]).head(1)
        raise ValueError(
            f"Not numeric: column {listing(text)} ('{text[0]}' holds {odd.iloc[0][:40]!r} in row "
            f"{odd.index[0]}). Convert it to numbers, or leave it out: {remedy}."
        )


def as_numbers(frame: pd.DataFrame, names: Iterable[Name], remedy: str = LEAVE_OUT) -> np.ndarray:
    """Take the named columns as floats, with NaN for gaps. Text and dates are refused."""
    names = check_header(frame, names)
    block = frame.take([frame.columns.get_loc(name) for name in names], axis=1)
    if all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in block.dtypes):
        return np.asfortranarray(block.to_numpy(dtype=float, copy=True))
    check_numeric(block, names, remedy)
    floats = [column.to_numpy(dtype=float, na_value=np.nan) for _, column in block.items()]
    return np.array(floats).T


def _is_numeric(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column) in NUMBER_KINDS or bool(column.isna().all())


def check_finite(
    values: np.ndarray, names: Sequence[Name], remedy: str = "Fill them in, or drop those rows."
) -> None:
    """Refuse missing and infinite values, naming their columns."""
    gaps = len(values) - np.count_nonzero(np.isfinite(values), axis=0)
    if gaps.any():
        where = ", ".join(f"'{name}' ({n})" for name, n in zip(names, gaps, strict=True) if n)
        raise ValueError(f"Missing or infinite values in column {where}. {remedy}")


def spelling(name: Name) -> str:
    """Reduce a name to what is left without letter case and spaces."""
    return "".join(normalize("NFKC", str(name)).casefold().split())


def check_labels(labels: Iterable[Name]) -> None:
    """Refuse context labels that differ only in letter case or spaces."""
    spellings = defaultdict(list)
    for label in labels:
        spellings[spelling(label)].append(label)
    if twins := [listing(group) for group in spellings.values() if len(group) > 1]:
        raise ValueError(
            f"These contexts differ only in letter case or spaces: {'; '.join(twins)}. "
            "Spell them alike if they are one context, or give them distinct names."
        )


def centre(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the column means and the centred rows. A constant column becomes exactly zero."""
    centred = values - values[0]
    shift = centred.mean(axis=0)
    centred -= shift
    return values[0] + shift, centred


def moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the column means and the centred cross-products."""
    with np.errstate(over="ignore", invalid="ignore"):  # `check_independent` refuses the result
        means, centred = centre(values)
        return means, centred.T @ centred


def check_independent(
    blocks: Sequence[np.ndarray],
    scatter: np.ndarray,
    names: Sequence[Name],
    remedy: str = LEAVE_OUT,
) -> None:
    """Refuse constant columns, and columns that follow from others up to rounding.

    Parameters
    ----------
    blocks
        The rows: one array per context, or a single array.
    scatter
        The sum of the blocks' centred cross-products.
    """
    spread = np.sqrt(np.diag(scatter))
    if huge := [name for name, s in zip(names, spread, strict=True) if not np.isfinite(s)]:
        raise ValueError(f"Column {listing(huge)} is too large to square. Change its unit.")
    size = np.max([np.abs(block[0]) for block in blocks], axis=0)
    n_rows = sum(map(len, blocks))
    is_flat = spread / np.sqrt(n_rows) <= 4 * np.spacing(size)
    if flat := [name for name, constant in zip(names, is_flat, strict=True) if constant]:
        where = " within every context" if len(blocks) > 1 else ""
        raise ValueError(f"Column {listing(flat)} is constant{where}. Leave it out: {remedy}.")
    if n_rows - len(blocks) < len(names):
        raise ValueError(
            f"{n_rows} rows are too few for {len(names)} columns. Add rows, or {remedy}."
        )

    shares, directions = np.linalg.eigh(scatter / np.outer(spread, spread))
    close = directions.T[shares < CLOSE_FIT]
    tight = shares[: len(close)] < EXACT_FIT
    if len(close) and not tight.any():
        tight = only_rounding(blocks, close / spread, spread / np.sqrt(n_rows))
    if tight.any():
        first = tight.argmax()
        # A column belongs to the relation if its weight stands clear of the weights' own error.
        loose = np.setdiff1d(range(len(names)), np.flatnonzero(tight))
        inflation = directions[:, loose] ** 2 @ (1 / shares[loose])
        error = np.sqrt(abs(shares[first]) / n_rows * inflation)
        involved = np.abs(close[first]) > np.clip(6 * error, 1e-9, 0.3)
        tied = listing(name for name, inside in zip(names, involved, strict=True) if inside)
        raise ValueError(
            f"The columns {tied} are collinear: one is a copy, a multiple or a sum of the "
            f"others, up to rounding. Leave one out: {remedy}."
        )


def checked_columns(
    frame: pd.DataFrame, names: Iterable[Name], remedy: str = "drop it from the table"
) -> np.ndarray:
    """Take the named columns as floats after every check, for methods that take a frame."""
    names = list(names)
    values = as_numbers(frame, names, remedy)
    if not len(values):
        raise ValueError("The table has no rows. Check the filter or the file that made it.")
    check_finite(values, names)
    check_independent([values], moments(values)[1], names, remedy)
    return values
