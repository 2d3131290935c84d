"""How a result shows itself in a notebook."""

from collections.abc import Iterable
from html import escape

import polars as pl

_ROWS_SHOWN = 5


def notebook_html(
    lines: Iterable[str], table: pl.DataFrame | None = None, most_rows: int = _ROWS_SHOWN
) -> str:
    """Some sentences, then the first rows of a table. All of it stays text."""
    parts = [f"<p>{escape(line)}</p>" for line in lines]
    if table is not None and len(table):
        rows = [_row("th", table.columns), *(_row("td", r) for r in table.head(most_rows).rows())]
        parts.append(f"<table>{''.join(rows)}</table>")
        if len(table) > most_rows:
            parts.append(f"<p>The first {most_rows} of {len(table):,} rows.</p>")
    # The classes keep MathJax from reading a pair of dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _row(tag: str, cells: Iterable[object]) -> str:
    texts = ("" if c is None else f"{c:.4f}" if isinstance(c, float) else str(c) for c in cells)
    return f"<tr>{''.join(f'<{tag}>{escape(text)}</{tag}>' for text in texts)}</tr>"
