"""The pieces of the report's page. All text is escaped, and nothing is loaded from elsewhere."""

import warnings
from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import resources
from io import BytesIO
from typing import Any

import pandas as pd
from jinja2 import Environment
from markupsafe import Markup

from ..core.results import html_table
from ..plots.style import STYLE

MAX_OPEN, MAX_ROWS = 20, 200  # a longer table is folded, or cut; an exported one is whole
SVG: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "0"}  # real text; repeatable ids


@dataclass(frozen=True)
class Section:
    """A heading and its blocks: plain strings become paragraphs, and `Markup` stays as it is."""

    title: str
    blocks: Sequence[str]


def figure_html(draw: Callable[[Any], object], size: tuple[float, float], alt: str) -> Markup:
    """Draw on new axes, without pyplot, and embed the picture."""
    import matplotlib
    from matplotlib.figure import Figure

    file = BytesIO()
    with matplotlib.rc_context(STYLE | SVG), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser supplies the letters
        figure = Figure(size)
        draw(figure.add_subplot())
        figure.savefig(file, format="svg", bbox_inches="tight", metadata={"Date": None})
    source = "data:image/svg+xml;base64," + b64encode(file.getvalue()).decode()
    return Markup('<img alt="{}" src="{}" style="max-width: 100%">').format(alt, source)


def table_html(table: pd.DataFrame) -> Markup:
    """Write a table's first rows, with a named index as its first column."""
    if table.empty:
        return Markup()
    flat = table.reset_index(drop=table.index.name is None, allow_duplicates=True)
    flat = flat.apply(lambda c: c.map({True: "yes", False: "no"}) if c.dtype == bool else c)
    with pd.option_context("display.max_colwidth", None):
        html = Markup(f'<div class="wide">{html_table(flat.head(MAX_ROWS), None)}</div>')
    if (rest := len(table) - MAX_ROWS) > 0:
        html += Markup("<p>The other {:,} rows are in the exported table.</p>").format(rest)
    if len(table) > MAX_OPEN:
        title = f"Table of {len(table):,} rows: {', '.join(map(str, flat.columns))}"
        return fold(title, html, is_open=False)
    return html


def fold(title: str, content: str, is_open: bool) -> Markup:
    """Put content under a title that a click opens or closes."""
    template = Markup("<details{}><summary>{}</summary>{}</details>")
    return template.format(" open" if is_open else "", title, content)


def render(**parts: object) -> str:
    """Fill in report.html."""
    template = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(template).render(**parts)
