"""From an analyst's files to `Contexts`."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import BinaryIO
from unicodedata import normalize

import numpy as np
import pandas as pd

from . import columns
from .contexts import Contexts
from .names import Name, check_option, listing
from .numerals import parse_numbers
from .origin import Origin, call_text
from .tables import Table, read_sheets, read_text

File = str | os.PathLike | BinaryIO
MAX_BYTES = 2_000_000_000  # a file; reading takes about four times its size in memory
WORKBOOKS = {".xlsx", ".xlsm"}
OTHER_FORMATS = {".xls", ".xlsb", ".ods", ".numbers", ".parquet", ".sav", ".dta", ".gz", ".zip"}


def read_contexts(
    files: File | Iterable[File],
    context: str | None = None,
    variables: Iterable[str] | None = None,
    missing: str = "raise",
    *,
    decimal: str | None = None,
    sheets: Iterable[str] | None = None,
) -> Contexts:
    """Read CSV, TSV or Excel files: with a context column, or one file or sheet per context.

    Columns are matched by their header. Titles above it, empty rows and a nameless column of row
    numbers are left out. The names of contexts are text, as typed.

    Parameters
    ----------
    files
        A path or an open binary file, or several.
    context
        The column that names the contexts. Without one, the names of the files or sheets do.
    variables, missing
        As in `Contexts.from_frame`.
    decimal
        "." or ",". Needed only if a number such as 1,234 can be read in two ways.
    sheets
        The sheets of a workbook to read; by default all that hold a number.

    Examples
    --------
    >>> from io import BytesIO
    >>> file = BytesIO(b"My trial\\nsite;dose\\nNA;1,5\\nNA;2,5\\n007;3\\n007;5\\n")
    >>> data = read_contexts(file, context="site")
    >>> data.contexts, data.means.ravel().tolist()
    (('NA', '007'), [2.0, 4.0])
    """
    check_option("missing", missing, ["raise", "drop"])
    if decimal is not None:
        check_option("decimal", decimal, [".", ","])
    variables, sheets = _as_list(variables), _as_list(sheets)
    given = _as_list(files) or []
    paths = [Path(str(getattr(f, "name", "data.csv")) if hasattr(f, "read") else f) for f in given]
    shown = _short_names(paths)
    tables = _read_all(given, paths, shown, context or "context", decimal, sheets)
    frame, label = _stack(tables, context, variables, decimal)
    data = Contexts.from_frame(frame, label, missing=missing)

    options = {"context": context, "variables": variables, "decimal": decimal, "sheets": sheets}
    options["missing"] = None if missing == "raise" else missing
    code = call_text("vl.read_contexts", shown if len(shown) > 1 else shown[0], **options)
    return replace(
        data, origin=Origin(tuple(path.absolute() for path in paths), (f"data = {code}",))
    )


def _as_list(given: object) -> list | None:
    if isinstance(given, Mapping | pd.DataFrame):
        raise ValueError("Give files or names in a list. For tables, use Contexts.from_frame.")
    several = (
        isinstance(given, Iterable) and not isinstance(given, str) and not hasattr(given, "read")
    )
    return None if given is None else list(given) if several else [given]  # type: ignore[call-overload]


def _short_names(paths: Sequence[Path]) -> list[str]:
    """Name files from the working folder if it holds them, or else from their common folder."""
    if not paths:
        raise ValueError("There is no file to read. Check the folder or the pattern.")
    full = [Path(os.path.abspath(path)) for path in paths]
    inside = all(path.is_relative_to(Path.cwd()) for path in full)
    root = Path.cwd() if inside else os.path.commonpath([path.parent for path in full])
    names = [path.relative_to(root).as_posix() for path in full]
    if twice := {name for name in names if names.count(name) > 1}:
        raise ValueError(f"The file {listing(sorted(twice))} is given twice. Give it once.")
    return names


@contextmanager
def _reading(place: str) -> Iterator[None]:
    """Put the file's name in front of whatever goes wrong."""
    try:
        yield
    except OSError as error:
        raise ValueError(f"Cannot read {place}: {error.strerror}. Check the path.") from None
    except ValueError as error:
        raise ValueError(f"In {place}: {error}") from None


def _read_all(
    files: Sequence[File],
    paths: Sequence[Path],
    shown: Sequence[str],
    context: str,
    decimal: str | None,
    sheets: list[str] | None,
) -> list[tuple[str, str, Table]]:
    """List each table with its place, for messages, and its name, should it be a context."""
    stems = [path.stem for path in paths]
    tables = []
    for file, path, name in zip(files, paths, shown, strict=True):
        stem = normalize("NFC", path.stem if len(set(stems)) == len(stems) else name)
        with _reading(f"'{name}'"):
            if path.suffix.lower() in OTHER_FORMATS:
                raise ValueError("this format is not read. Save the table as .csv or .xlsx.")
            if not hasattr(file, "read") and path.stat().st_size > MAX_BYTES:
                raise ValueError(f"the limit is {MAX_BYTES:,} bytes. Split or thin the file.")
            content = file.read() if hasattr(file, "read") else path.read_bytes()
            if isinstance(content, str):
                content = content.encode()
            if path.suffix.lower() not in WORKBOOKS:
                tables.append((f"'{name}'", stem, read_text(content, context, decimal)))
                continue
            book = read_sheets(content, sheets)
        for sheet, table in book.items():
            own = sheet if len(files) == 1 else stem if len(book) == 1 else f"{stem}/{sheet}"
            tables.append((f"sheet '{sheet}' of '{name}'", own, table))
    return tables


def _stack(
    tables: Sequence[tuple[str, str, Table]],
    context: str | None,
    variables: list[str] | None,
    decimal: str | None,
) -> tuple[pd.DataFrame, Name]:
    """Match the tables' columns, and stack their numbers beside one column of labels."""
    label: Name = context or "context"
    names = [label, *(variables or [])]
    frames = []
    for _, _, table in tables:
        frames.append(_respelled(table.frame, names))
        names += [n for n in frames[-1].columns.unique() if variables is None and n not in names]
    headers = [str(name) for frame in frames for name in frame.columns]
    if len(tables) == 1 and context is None and label not in headers:
        raise ValueError(
            f"Say which column of {tables[0][0]} names the contexts, with context=. "
            f"Choose from {listing(headers)}. Or give one file or sheet per context."
        )
    misspelt = context is not None and get_close_matches(context, headers, cutoff=0.75)
    labelled = len(tables) == 1 or label in headers or misspelt
    if label in names[1:]:
        raise ValueError(f"'{label}' names the contexts. Take it out of variables=.")

    parts = []
    for (place, own, table), frame in zip(tables, frames, strict=True):
        with _reading(place):
            if labelled:
                columns.check_header(frame, [label])
            if len(tables) > 1 and (lacking := [n for n in names[1:] if n not in frame]):
                choose = ", or the sheets in sheets=" if place.startswith("sheet") else ""
                raise ValueError(
                    f"there is no column {listing(lacking)}. Add or rename it, or name the "
                    f"columns to keep in variables={choose}."
                )
            part = _numbers(frame, names[1:], decimal or table.decimal, decimal is not None)
            part[label] = _labels(frame[label]) if labelled else own
            parts.append(part)
    stacked = pd.concat(parts) if len(parts) > 1 else parts[0]
    return stacked, label


def _respelled(frame: pd.DataFrame, names: Sequence[Name]) -> pd.DataFrame:
    """Give a column the known name from which its own differs only in letter case or spaces."""
    absent = {columns.spelling(name): name for name in names if name not in frame}
    header = [n if n in names else absent.get(columns.spelling(n), n) for n in frame.columns]
    return frame.set_axis(header, axis=1)


def _numbers(
    frame: pd.DataFrame, names: Sequence[Name], decimal: str | None, certain: bool
) -> pd.DataFrame:
    """Take one table's variables as numbers."""
    if frame.empty:
        raise ValueError("there are no rows below the header. Export it again.")
    columns.check_header(frame, names)
    if nameless := [name for name in names if str(name).startswith("(column ")]:
        raise ValueError(f"{listing(nameless)} has no name. Give it one, or {columns.LEAVE_OUT}.")
    numbers = parse_numbers(frame[names], decimal, certain)
    columns.check_numeric(numbers, names)
    if _ends_in_totals(numbers):
        raise ValueError(f"row {frame.index[-1]} holds the totals of the others. Remove it.")
    return numbers


def _ends_in_totals(numbers: pd.DataFrame) -> bool:
    """Tell whether two or more cells of the last row are filled, each with its column's sum."""
    filled = [c for _, c in numbers.items() if 0 < abs(c.iloc[-1]) < np.inf]
    sums = (np.isclose(c.iloc[:-1].sum(), c.iloc[-1], rtol=1e-3, atol=0) for c in filled)
    return len(numbers) > 5 and len(filled) > 1 and all(sums)


def _labels(cells: pd.Series) -> pd.Categorical:
    """Take labels as text without their padding, unless only the padding tells two apart."""
    typed = cells.astype("category").cat
    texts = [normalize("NFC", str(label)).removesuffix(" 00:00:00") for label in typed.categories]
    columns.check_labels(dict.fromkeys(text for text in texts if text.strip()))
    merged, names = pd.factorize(pd.Index([text.strip() for text in texts], dtype=object))
    return pd.Categorical.from_codes(np.append(merged, -1).astype(np.int32)[typed.codes], names)
