"""How alike two people's CLKs will be, when the attacker does not know the schema.

She splits each field in every usual way, and takes likeness to be a weighted sum over those ways.
The weights start as a guess, and are refitted to the pairs that she matches.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
from scipy.optimize import nnls
from scipy.sparse import csr_array, diags_array, hstack

from nearlink.core.base.arrays import Floats, Ints, run_starts
from nearlink.core.records import Records
from nearlink.core.schema.model import Schema

_MOST_FITTED = 400
_TOGETHER = "together"


def _grams(size: int) -> Callable[[str], list[str]]:
    def split(value: str) -> list[str]:
        padded = f"{' ' * (size - 1)}{value}{' ' * (size - 1)}"
        return [padded[start : start + size] for start in range(len(padded) - size + 1)]

    return split


_WAYS: dict[str, Callable[[str], Iterable[object]]] = {
    "bigrams": _grams(2),
    "trigrams": _grams(3),
    "letters": list,
    "places": enumerate,
    "whole": lambda value: [value],
    "dashed": lambda date: _grams(2)(f"{date[:4]}-{date[4:6]}-{date[6:]}"),
    "parts": lambda date: enumerate([date[:4], date[4:6], date[6:]]),
}
_WAYS_OF_KIND = {"category": ["whole"], "date": ["places", "dashed", "bigrams", "parts", "whole"]}
_WAYS_OF_TEXT = ["bigrams", "trigrams", "letters", "places", "whole"]


def _table(token_lists: Iterable[Iterable[object]]) -> csr_array:
    numbers: dict[object, int] = {}
    ids = [sorted({numbers.setdefault(t, len(numbers)) for t in tokens}) for tokens in token_lists]
    starts = run_starts(np.array(list(map(len, ids))))
    columns = np.array([number for row in ids for number in row], np.int64)
    shape = len(ids), max(1, len(numbers))
    return csr_array((np.ones(len(columns), np.float32), columns, starts), shape)


@dataclass(frozen=True, repr=False)
class GuessedTokens:
    count: int
    tables: Mapping[tuple[str, str, bool], csr_array]
    """By field, way of splitting, and whether a value has a fixed budget of bits."""
    weights: Mapping[tuple[str, str, bool], float]

    def between(self, rows: Ints, columns: Ints) -> Floats:
        theirs = self._tokens[columns]
        used = np.unique(theirs.indices)
        alike: Floats = self._tokens[rows][:, used] @ theirs[:, used].T.toarray(order="C")
        return alike

    def fitted(self, people: Ints, alike: Floats) -> "GuessedTokens":
        """`alike` is how alike these people's CLKs are."""
        people, alike = people[:_MOST_FITTED], alike[:_MOST_FITTED, :_MOST_FITTED]
        upper = np.triu_indices(len(people), 1)

        def centred(graph: Floats) -> Floats:
            graph = graph - graph.mean(axis=0)
            values: Floats = (graph - graph.mean(axis=1, keepdims=True))[upper]
            return values

        if not len(upper[0]):
            return self
        parts = [centred((t[people] @ t[people].T).toarray()) for t in self.tables.values()]
        weights = nnls(np.transpose(parts), centred(alike), maxiter=100 * len(parts))[0]
        found = {key: float(w) for key, w in zip(self.tables, weights, strict=True) if w > 0}
        return replace(self, weights=found or self.weights)

    @cached_property
    def _tokens(self) -> csr_array:
        tokens = hstack([self.tables[key] * w**0.5 for key, w in self.weights.items()], "csr")
        return _unit_rows(tokens)


def _unit_rows(table: csr_array) -> csr_array:
    lengths = np.sqrt((table * table).sum(axis=1))
    return (diags_array(1 / np.maximum(lengths, 1e-9)) @ table).astype(np.float32).tocsr()


def guesses(people: Records, schema: Schema) -> Iterator[GuessedTokens]:
    """The usual schemas: all of the list's fields or the usual few, split in the usual ways."""
    kinds = {field.name: field.kind for field in schema.clk_fields if field.name in people.text}
    tables = {}
    for name, kind in kinds.items():
        for way in _WAYS_OF_KIND.get(kind, _WAYS_OF_TEXT):
            table = _table(_WAYS[way](value) if value else () for value in people.text[name])
            tables[name, way, False], tables[name, way, True] = table, _unit_rows(table)
    names = [name for name, kind in kinds.items() if kind == "name"]
    dated = [name for name, kind in kinds.items() if kind in ("name", "date")]
    personal = [
        field.name for field in schema.clk_fields if field.name in kinds and not field.address
    ]
    for fields in filter(None, dict.fromkeys(map(tuple, [dated, names, personal, kinds]))):
        # One key for all fields, as in most papers.
        joined = map("".join, zip(*(people.text[name] for name in fields), strict=True))
        together = (" ".join(fields), _TOGETHER, False)
        tables[together] = _table(_grams(2)(value)[1:-1] for value in joined)
        yield GuessedTokens(people.count, tables, {together: 1.0})
        dates = ["places", "dashed", "bigrams"] if "date" in map(kinds.get, fields) else [""]
        for date_way, budgeted in product(dates, (False, True)):
            ways = {"date": date_way, "category": "whole"}
            keys = [(name, ways.get(kinds[name], "bigrams"), budgeted) for name in fields]
            yield GuessedTokens(people.count, tables, dict.fromkeys(keys, 1.0))
