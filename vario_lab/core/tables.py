"""From the bytes of a CSV, TSV or Excel file to a table: its header, and the rows below it."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from io import BytesIO, TextIOWrapper
from itertools import islice
from unicodedata import normalize

import pandas as pd
from charset_normalizer import from_bytes

from .columns import spelling
from .names import Name, known_names
from .numerals import GAPS, decimal_mark, is_number

SEPARATORS = "\t;|,"  # on a tie the first wins, so a decimal comma does not pass for a separator
PREVIEW_ROWS = 100  # the header must stand among these


@dataclass(frozen=True)
class Table:
    """The rows of a file or a sheet, indexed by the row numbers that a spreadsheet would show."""

    frame: pd.DataFrame
    decimal: str | None = None  # the decimal mark, if the file has settled it


def read_text(content: bytes, context: Name | None, decimal: str | None) -> Table:
    """Read delimited text. The `context` column stays text, so "NA" and "007" keep their names."""
    decoded = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if decoded is None:
        raise ValueError("this is not text in a known encoding. Save it as CSV UTF-8.")
    content = str(decoded).encode()
    previews = {separator: _preview(content, separator) for separator in SEPARATORS}
    separator = max(previews, key=lambda separator: _regularity(previews[separator]))
    rows = previews[separator]
    top = _header_row(rows)
    header, body = rows[top], rows[top + 1 :]
    if body and all(len(row) == len(header) + 1 and row[-1].strip() for row in body if row):
        header = ["", *header] if all(row[0].isdigit() for row in body if row) else header  # R's
    positions = range(max(len(row) for row in [header, *body]))
    labels = [j for j, name in enumerate(header) if spelling(name) == spelling(context)]

    cells = (cell.strip() for row in body for j, cell in enumerate(row) if j not in labels)
    decimal = decimal or decimal_mark(cells) or ("." if separator == "," else None)
    in_doubt = decimal is None and (b"." in content or b"," in content)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # text among numbers is named later
        frame = pd.read_csv(
            BytesIO(content),
            sep=separator,
            names=positions,
            skiprows=top + 1,
            skipinitialspace=True,
            skip_blank_lines=False,
            decimal=decimal or ".",
            dtype=dict.fromkeys(positions if in_doubt else (), object)
            | dict.fromkeys(labels, "category"),
            keep_default_na=False,
            na_values={j: [""] if j in labels else GAPS for j in positions},
        )
    frame.index += top + 2
    if (beyond := frame.iloc[:, len(header) :].notna().any(axis=1)).any():
        raise ValueError(
            f"row {beyond.idxmax()} has more cells than the header. Name every column, and put "
            f"quotes around a cell that holds {separator!r}."
        )
    return Table(_named(frame.iloc[:, : len(header)], header), decimal)


def read_sheets(content: bytes, sheets: Iterable[str] | None) -> dict[str, Table]:
    """Read the chosen sheets of a workbook, or else all that hold a number."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which do not matter here
        try:
            book = pd.ExcelFile(BytesIO(content), engine="openpyxl")
        except Exception as error:  # a damaged workbook can fail in zip, XML or openpyxl
            raise ValueError(f"this is no workbook ({error}). Save it again as .xlsx.") from None
        with book:
            names = known_names(sheets or book.sheet_names, book.sheet_names, "sheet")
            grids = book.parse(names, header=None, dtype=object, na_filter=False)
    tables = {}
    for name, grid in grids.items():
        rows = grid.head(PREVIEW_ROWS).map(str).to_numpy().tolist()
        if sheets or any(is_number(cell) for row in rows for cell in row):
            top = _header_row(rows)
            body = grid.iloc[top + 1 :].set_axis(range(top + 2, len(grid) + 1))
            tables[name] = Table(_named(body.mask(body == ""), rows[top]))
    if not tables:
        raise ValueError("no sheet holds numbers. Check that it is the right file.")
    return tables


def _preview(content: bytes, separator: str) -> list[list[str]]:
    lines = islice(TextIOWrapper(BytesIO(content), "utf-8", newline=""), PREVIEW_ROWS)
    try:
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:  # an endless cell: this is not the separator
        return []


def _regularity(rows: Sequence[Sequence[str]]) -> int:
    """Count the rows that a separator splits into the commonest number of cells."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.values(), default=0)


def _header_row(rows: Sequence[Sequence[str]]) -> int:
    """Find the first of the rows with the most distinct words. A title or a note has fewer.

    >>> _header_row([["Trial of 2024"], [], ["site", "dose"], ["Bonn", "1.5"]])
    2
    """
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    if not any(filled):
        raise ValueError("the file is empty. Export it again.")
    usual = Counter(len(cells) for cells in filled if cells).most_common(1)[0][0]
    words = [
        len({c for c in cells if c not in GAPS and not is_number(c)})
        if 2 * len(cells) > usual
        else -1
        for cells in filled
    ]
    top = words.index(max(words))
    if sum(is_number(cell) and not cell.isdigit() for cell in filled[top]) > words[top]:
        raise ValueError("there is no header. Add a first row that names the columns.")
    return top


def _named(body: pd.DataFrame, header: Sequence[str]) -> pd.DataFrame:
    """Name the columns. Leave out empty rows, and nameless columns that are empty or count rows."""
    names = [re.sub(r"^Unnamed: [\d.]+$", "", normalize("NFC", name).strip()) for name in header]
    if (empty := body.isna().all(axis=1)).any():
        body = body[~empty]
    first_named = next((j for j, name in enumerate(names) if name), 0)
    kept = {
        j: name or f"(column {j + 1})"
        for j, name in enumerate(names)
        if name or not _is_filler(body[j].dropna(), leading=j < first_named)
    }
    return body[list(kept)].set_axis(list(kept.values()), axis=1)


def _is_filler(cells: pd.Series, leading: bool) -> bool:
    """Tell whether a column is empty or holds row numbers, perhaps filtered or sorted since."""
    numbers = pd.to_numeric(cells, errors="coerce")
    counts_on = (numbers.diff().abs() == 1).mean() > 0.5 or (leading and numbers.is_unique)
    return cells.empty or bool((numbers % 1 == 0).all() and counts_on)
