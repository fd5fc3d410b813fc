"""The checks that columns pass before any method sees them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from .names import Name, known_names, listing

LEAVE_OUT = "name the columns to keep in variables="
EXACT_FIT = 1e-10  # a share of unexplained variance that only floating point can leave
CLOSE_FIT = 1e-2  # below this share, rounding may be all that is left
NUMBER_KINDS = {"boolean", "decimal", "empty", "floating", "integer", "mixed-integer-float"}


def check_header(frame: pd.DataFrame, names: Iterable[Name]) -> list[Name]:
    """Check that `frame` is a table that has each of the named columns once."""
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f"Expected a pandas DataFrame, not {type(frame).__name__}.")
    repeated = set(frame.columns[frame.columns.duplicated()])
    names = list(names)
    if clashes := repeated.intersection(names):
        raise ValueError(f"Several columns are called {listing(clashes)}. Rename or remove one.")
    return known_names(names, list(frame.columns), "column")


def as_numbers(frame: pd.DataFrame, names: Iterable[Name], remedy: str = LEAVE_OUT) -> np.ndarray:
    """Take the named columns as floats, with NaN for gaps. Text and dates are refused."""
    names = check_header(frame, names)
    text = [name for name in names if pd.api.types.infer_dtype(frame[name]) not in NUMBER_KINDS]
    if text:
        cells = frame[text[0]].dropna().astype(str)
        odd = pd.concat([cells[pd.to_numeric(cells, errors="coerce").isna()], cells]).head(1)
        raise ValueError(
            f"Not numeric: column {listing(text)} ('{text[0]}' holds {listing(odd)}). "
            f"Convert it to numbers, or leave it out: {remedy}."
        )
    values = np.empty((len(frame), len(names)), order="F")
    for position, name in enumerate(names):
        values[:, position] = frame[name].to_numpy(dtype=float, na_value=np.nan)
    return values


def check_finite(
    values: np.ndarray, names: Sequence[Name], remedy: str = "Fill them in, or drop those rows."
) -> None:
    """Refuse missing and infinite values, naming their columns."""
    gaps = len(values) - np.count_nonzero(np.isfinite(values), axis=0)
    if gaps.any():
        where = ", ".join(f"'{name}' ({n})" for name, n in zip(names, gaps, strict=True) if n)
        raise ValueError(f"Missing or infinite values in column {where}. {remedy}")


def check_labels(labels: Iterable[Name]) -> None:
    """Refuse context labels that differ only in letter case or spaces."""
    spellings = defaultdict(list)
    for label in labels:
        spellings["".join(str(label).casefold().split())].append(label)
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
    for share, direction in zip(shares[shares < CLOSE_FIT], directions.T, strict=False):
        if share < EXACT_FIT or _is_rounding(blocks, direction / spread, spread / np.sqrt(n_rows)):
            involved = np.abs(direction) > max(1e-6, 3 * np.sqrt(abs(share)))
            tied = listing(name for name, inside in zip(names, involved, strict=True) if inside)
            raise ValueError(
                f"The columns {tied} are collinear: one is a copy, a multiple or a sum of the "
                f"others, up to rounding. Leave one out: {remedy}."
            )


def _is_rounding(blocks: Sequence[np.ndarray], weights: np.ndarray, spread: np.ndarray) -> bool:
    """Tell whether the rounding of the columns explains all that varies in their weighted sum.

    Rounding to a step moves a value by at most half the step, and so moves the sum by at most
    sum(|weight| step) / 2. Real noise, having tails, passes that bound in some row.
    """
    samples = [block[:: 1 + len(block) // 1000] for block in blocks]
    rows = np.vstack(samples)
    step = np.array([_last_digit(column) for column in rows.T])
    step[step > spread / 5] = 0.0  # counts and flags are exact, not rounded
    residuals = np.concatenate([centre(sample)[1] @ weights for sample in samples])
    rounding_variance = np.sum((weights * step) ** 2) / 12
    within_bound = np.abs(residuals).max() <= 0.6 * np.abs(weights) @ step
    return bool(within_bound and residuals.var() <= 1.5 * rounding_variance)


def _last_digit(column: np.ndarray) -> float:
    """Find the decimal step to which a column's largest values are written; 0 if there is none."""
    largest = np.sort(np.abs(column))[-50:]
    if largest[-1] == 0:
        return 0.0
    steps = 10.0 ** (np.floor(np.log10(largest[-1])) - np.arange(13))
    in_steps = largest[:, None] / steps
    whole = (np.abs(in_steps - in_steps.round()) <= 1e-15 * in_steps + 1e-4).all(axis=0)
    return float(steps[whole.argmax()]) if whole.any() else 0.0


def checked_columns(
    frame: pd.DataFrame, names: Iterable[Name], remedy: str = "drop it from the table"
) -> np.ndarray:
    """Take the named columns as floats after every check, for methods that take a frame."""
    names = list(names)
    values = as_numbers(frame, names, remedy)
    if not len(values):
        raise ValueError("The table has no rows. Check the filter or the file that made it.")
    check_finite(values, names)
    centred = centre(values)[1]
    check_independent([values], centred.T @ centred, names, remedy)
    return values
