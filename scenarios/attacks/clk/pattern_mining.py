"""Pattern mining: bits that are always set together are one token, and its frequency names it."""

from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from nearlink.core.base.arrays import Filters, Floats, Ints, Mask
from nearlink.core.encoding.tokens import tokenise
from nearlink.core.records import Records
from nearlink.core.schema.model import Schema
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.methods.alignment import align, count_misfit
from nearlink.scenarios.attacks.methods.inverses import plain_columns
from nearlink.scenarios.attacks.methods.resemblance import own_key, standardised
from nearlink.scenarios.attacks.view import Knowledge, View

Token: TypeAlias = tuple[str, bytes]
"""The name of a field's key, and a token hashed under it."""

_RAREST, _COMMONEST = 0.03, 0.7
_MOST_COLUMNS, _MOST_PATTERNS, _MOST_STARTS = 4096, 60, 300
_CORE_BITS = 6
_TOGETHER = 0.98
_LEAST_CORRELATION = 0.15
_WORST_FIT = 1.8
# Mined rows are slightly off however many there are, so we trust them as this many at most.
_MOST_WORTH = 4000


@attack(
    title="Pattern mining",
    words="Finds bits that are always set together, and names each set by how common it is and "
    "by what it occurs with.",
    trial="tokens",
)
def pattern_mining(view: View, knows: Knowledge) -> dict[Token, Ints]:
    """Needs `people` like those in the file. Gives the bit positions of some common tokens."""
    columns = plain_columns(view)[:_MOST_COLUMNS]
    bits = view.bits().take(columns, axis=1)
    patterns = _mine(bits)
    tokens = common_tokens(knows.people, view.schema)
    if not patterns or not tokens:
        return {}
    seen = np.array([rows for _, rows in patterns])
    known = np.array(list(tokens.values()))
    # Both sides are samples, so the errors of both count.
    worth = min(_MOST_WORTH, 1 / (1 / len(bits) + 1 / knows.people.count))
    misfit = count_misfit(seen.mean(axis=1) * worth, known.mean(axis=1) * worth)
    relations = (np.sqrt(worth) / 2 * _correlations(side) for side in (seen, known))
    names = list(tokens)
    return {
        names[token]: columns[patterns[pattern][0]]
        for pattern, token, error in zip(*align(misfit, *relations), strict=True)
        if error < _WORST_FIT
    }


def common_tokens(people: Records, schema: Schema, rarest: float = _RAREST) -> dict[Token, Mask]:
    """Who has each token that is neither rare nor nearly universal. Locations have none to name."""
    holders: dict[Token, Mask] = {}
    for field in schema.clk_fields:
        if field.kind == "location":
            continue
        (tokens,) = tokenise(people, field, schema, own_key(0))
        shape = (len(tokens.starts) - 1, len(tokens.vocabulary))
        table = csr_array((np.ones(len(tokens.ids)), tokens.ids, tokens.starts), shape)
        table = table[tokens.value_of].tocsc()
        for index in np.flatnonzero(np.diff(table.indptr) > rarest / 10 * people.count):
            token = (field.key or field.name, tokens.vocabulary[index])
            rows = holders.setdefault(token, np.zeros(people.count, bool))
            rows[table.indices[table.indptr[index] : table.indptr[index + 1]]] = True
    return {token: rows for token, rows in holders.items() if rarest < rows.mean() < _COMMONEST}


def _correlations(rows: Mask | Filters) -> Floats:
    unit = standardised(rows.astype(np.uint8))
    return unit @ unit.T


def _mine(bits: Filters) -> list[tuple[Ints, Mask]]:
    """Each pattern's columns, and the rows that hold it. It grows from a correlated pair."""
    columns = np.ascontiguousarray(bits.T)
    correlation = _correlations(columns)
    np.fill_diagonal(correlation, 0)
    untried = columns.mean(axis=1) < _TOGETHER
    uncommon = columns.mean(axis=1) < 0.9
    strength = correlation.max(axis=1)
    patterns: list[tuple[Ints, Mask]] = []
    for _ in range(_MOST_STARTS):
        first = int(np.argmax(strength * untried))
        if strength[first] * untried[first] < _LEAST_CORRELATION or len(patterns) == _MOST_PATTERNS:
            break
        untried[first] = False
        core = [first]
        while len(core) < _CORE_BITS:
            core.append(int(correlation[core].min(axis=0).argmax()))
        rows = columns[core].min(axis=0) > 0
        if not _RAREST < rows.mean() < _COMMONEST:
            continue
        members = np.flatnonzero((bits[rows].mean(axis=0) >= _TOGETHER) & uncommon)
        untried[members] = False
        rows = columns[members].min(axis=0, initial=1) > 0
        repeated = any((rows & other).sum() > 0.7 * (rows | other).sum() for _, other in patterns)
        if len(set(core)) > 2 and len(members) and not repeated:
            patterns.append((members, rows))
    # A pattern much shorter than the others is a chance overlap of several tokens.
    sizes = [len(members) for members, _ in patterns]
    return [pattern for pattern in patterns if len(pattern[0]) > np.median(sizes) / 2]
