"""Links as a networkx graph."""

from itertools import combinations
from typing import TYPE_CHECKING

import polars as pl

if TYPE_CHECKING:
    import networkx as nx


def links_graph(pairs: pl.DataFrame) -> "nx.Graph[tuple[str, str]]":
    """A node is a linked record: its file's letter, and its id or else its row number."""
    import networkx as nx

    records = pairs.select("^._id$" if "a_id" in pairs.columns else "^._row$")
    scores = [{"score": score} for score in pairs.get_column("score", default=pl.Series())]
    graph = nx.Graph()
    for at, line in enumerate(records.iter_rows(named=True)):
        nodes = [(column[0], own) for column, own in line.items() if own is not None]
        graph.add_edges_from(combinations(nodes, 2), **(scores[at] if scores else {}))
    return graph
