"""Tables as CSV and graphs as GraphML, written so that nothing is misread or overwritten."""

import csv
import os
from collections.abc import Iterable, Mapping
from io import BytesIO
from pathlib import Path

import networkx as nx
import pandas as pd

from ..core.graphs import is_arrow
from ..core.names import Name
from ..core.partition import Partition

FORMULA_STARTS = ("=", "+", "-", "@")


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse to write to an input, under whatever name or link."""
    present = [path for path in inputs if path.exists()]
    for output in outputs:
        real = Path(os.path.realpath(output))
        if real.exists() and any(map(real.samefile, present)):
            raise ValueError(f"Writing '{output}' would overwrite an input. Choose another place.")


def check_page(path: Path, inputs: Iterable[Path]) -> None:
    """Check where a report is to go. The ending protects data that were named there by mistake."""
    check_outputs([path], inputs)
    if path.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"The report is a web page, so '{path}' must end in .html. Rename it.")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """Write a table for a spreadsheet: UTF-8 with a mark, and no text that runs as a formula.

    >>> csv_bytes(pd.DataFrame({"name": ["=1+1"], "slope": [-2]})).decode("utf-8-sig").split()
    ['"name","slope"', '"\\'=1+1",-2']
    """
    if any(name is not None for name in table.index.names):
        table = table.reset_index(allow_duplicates=True)
    safe = table.map(_as_text).set_axis([_as_text(name) for name in table.columns], axis=1)
    return safe.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC).encode("utf-8-sig")


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell


def graphml_bytes(graph: nx.DiGraph, partitions: Mapping[Name, Partition]) -> bytes:
    """Write a graph. An undecided edge runs both ways, as many readers know no mixed graphs."""
    written = nx.DiGraph()
    for name in graph:
        written.add_node(str(name), label=str(name), partition=str(partitions[name]))
    for source, target, facts in graph.edges(data=True):
        decided = is_arrow(graph, source, target)
        for ends in [(source, target)] if decided else [(source, target), (target, source)]:
            written.add_edge(*map(str, ends), gain=float(facts["gain"]), decided=decided)
    file = BytesIO()
    nx.write_graphml(written, file)
    return file.getvalue()
