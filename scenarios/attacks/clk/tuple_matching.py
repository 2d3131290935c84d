"""The attack on diffusion of Armknecht and Schäfer (2026), written from its description.

Diffusion is linear over XOR. So four records whose tokens nearly cancel, such as two given names
crossed with two surnames, still have a light XOR once encoded, whatever the key.

If a ^ b ^ c ^ d is light, then a ^ b and c ^ d agree at most places, and often at all of a few
places chosen by chance. So pairs are hashed by those places, and only those that collide are tried.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

from nearlink.core.base import simd
from nearlink.core.base.arrays import Filters, Floats, Ints, Words, as_words
from nearlink.core.base.compiled import compiled, inlined
from nearlink.core.base.simd import add_words, count_ones, differ, load, spread, total
from nearlink.core.hardening.diffusion import Diffusion
from nearlink.core.hardening.saul import Saul
from nearlink.core.hardening.xor_fold import XorFold
from nearlink.core.schema.model import Schema
from nearlink.scenarios.attacks.base import Aim, attack
from nearlink.scenarios.attacks.clk.graph_matching import grow_from_guessed
from nearlink.scenarios.attacks.methods.graphs import (
    ClkGraph,
    ListGraph,
    blocks,
    likenesses,
    sample,
)
from nearlink.scenarios.attacks.methods.inverses import undone
from nearlink.scenarios.attacks.methods.resemblance import Correlations, own_clks, unit_rows
from nearlink.scenarios.attacks.view import Knowledge, View

_FEWEST_TUPLES, _MOST_ALIGNED = 10, 1000
_SHARPNESS = np.linspace(1, 4, 40, dtype=np.float32)
_BUSYNESS_WEIGHT = 2
_MOST_PAIRS, _MOST_FOUND = 1 << 20, 1 << 17
_SAMPLED = 1000
_HASHINGS = 150
_LONGEST_CHAIN = 8
_MIXER = 0x5851F42D4C957F2D
_LEAST_BIAS, _STANDARD_ERRORS = 0.25, 7.5


def _mixes_by_xor(schema: Schema) -> bool:
    """A plug-in's defence may, for all that we know."""
    return any(
        isinstance(step, Diffusion | Saul | XorFold)
        or (step.changes_bits and not step.__module__.startswith("nearlink.core."))
        for step in schema.hardening
    )


@attack(
    title="Matching by light tuples",
    words="Finds sets of four CLKs whose XOR nearly cancels, which diffusion does not hide, and "
    "lines them up with such sets among the people on a list.",
    only_for=Aim("diffusion, saul, xor-fold or a plug-in's defence", _mixes_by_xor),
)
def tuple_matching(view: View, knows: Knowledge) -> Ints:
    """Needs `people`. With too few tuples on either side she makes no guess."""
    view = undone(view)
    sides = view.filters, own_clks(knows.people, view.schema)
    found = [light_tuples(side, view.schema.output_length)[0] for side in sides]
    if min(map(len, found)) < _FEWEST_TUPLES:
        return np.full(len(view.filters), -1)
    (rows, ours), (people, theirs) = map(_tuple_graph, found)
    at, to = _align(ours, theirs)
    # The tuples give the first pairs. Plain likeness then reaches those who are in few or none.
    pairs = np.column_stack([rows[at], people[to]])
    return grow_from_guessed(ClkGraph(view), ListGraph(likenesses(view, knows)[0]), pairs)


def _tuple_graph(tuples: Ints) -> tuple[Ints, Floats]:
    """The records in the most tuples, busiest first, and how many tuples each two share."""
    which = np.arange(len(tuples)).repeat(4)
    members = csr_array((np.ones(len(which), np.float32), (tuples.ravel(), which)))
    counts = np.bincount(tuples.ravel())
    busiest = np.argsort(-counts, kind="stable")[: min(_MOST_ALIGNED, np.count_nonzero(counts))]
    shared: Floats = (members[busiest] @ members[busiest].T).toarray()
    np.fill_diagonal(shared, 0)
    return busiest, shared


def _align(ours: Floats, theirs: Floats) -> tuple[Ints, Ints]:
    """Rows and their partners, the clearest first, by graduated assignment.

    It starts from how busy each record is. Then a pair gains as its neighbours are paired.
    """
    busy, also = (np.log1p(side.sum(axis=1)) for side in (ours, theirs))
    prior = -_BUSYNESS_WEIGHT * ((busy - busy.mean())[:, None] - (also - also.mean())) ** 2
    ours, theirs, belief = _surprises(ours), _surprises(theirs), _balanced(prior)
    for sharpness in _SHARPNESS:
        support = ours @ belief @ theirs.T
        support /= support.std() + 1e-9
        belief = (belief + _balanced(prior + sharpness * support)) / 2
    at, to = linear_sum_assignment(support + prior, maximize=True)
    order = np.argsort(-support[at, to], kind="stable")
    return at[order], to[order]


def _surprises(shared: Floats) -> Floats:
    """Edges beyond those that two records so busy would have anyway."""
    edges = np.sqrt(shared)
    degrees = edges.sum(axis=1) + 1e-3
    expected = np.outer(degrees, degrees) / degrees.sum()
    return unit_rows((edges - expected) / np.sqrt(degrees))


def _balanced(scores: Floats) -> Floats:
    """Each row's chances of each partner, by Sinkhorn's scaling."""
    odds: Floats = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
    for _ in range(5):
        odds /= odds.sum(axis=0)
        odds /= odds.sum(axis=1, keepdims=True)
    return odds


def light_tuples(filters: Filters, length: int) -> tuple[Ints, Floats]:
    """Rows of four, and each XOR's bias: 1 if no bit is set, and 0 if half are, as by chance."""
    least_bias = max(_LEAST_BIAS, _STANDARD_ERRORS / length**0.5)
    heaviest = int(length * (1 - least_bias) / 2)
    bits, words = np.unpackbits(filters, axis=1, count=length), as_words(filters, simd.WORDS)
    pairs = _likeliest_pairs(filters, length, least_bias)
    width = min(length, max(1, len(pairs)).bit_length())
    rng = np.random.default_rng(0)
    found: Ints = np.empty((0, 5), np.int64)
    for _ in range(_HASHINGS):
        keys = bits[:, rng.permutation(length)[:width]] @ (1 << np.arange(width, dtype=np.int32))
        found = np.vstack([found, _collide(words, keys, pairs, width, heaviest)])
        if len(found) > _MOST_FOUND:
            found = _distinct(found)[: _MOST_FOUND // 2]
            heaviest = min(heaviest, found[-1, 0]) if len(found) == _MOST_FOUND // 2 else heaviest
    found = _distinct(found)
    return found[:, 1:], 1 - 2 * found[:, 0] / length


def _distinct(found: Ints) -> Ints:
    """The lightest first. Sorting one hash a row is far faster than sorting the rows."""
    hashes = np.zeros(len(found), np.int64)
    for rows in found.T[1:]:
        hashes = (hashes + rows) * _MIXER
    distinct: Ints = found[np.unique(hashes, return_index=True)[1]]
    return distinct[np.argsort(distinct[:, 0].astype(np.uint16), kind="stable")]


def _likeliest_pairs(filters: Filters, length: int, least_bias: float) -> Ints:
    """Neighbours in a tuple share a value, so they are a little more alike than non-matches.

    Copies are left out, as are pairs that are light by themselves, or any two such would do.
    """
    rows = np.sort(np.unique(filters, axis=0, return_index=True)[1])
    rows = rows[filters[rows].any(axis=1)]
    if len(rows) < 4:
        return np.empty((0, 2), np.int32)
    alike, some = Correlations(filters, length), rows[sample(len(rows), _SAMPLED)]
    kept = min(1.0, 2 * _MOST_PAIRS / len(rows) ** 2)
    usual = alike.between(some, some)[np.triu_indices(len(some), 1)]
    floor = np.quantile(usual, 1 - kept) if kept < 1 else -1
    pairs = []
    for block in blocks(len(rows), 256):
        first, second = rows[block], rows[block[0] :]
        edges = alike.between(first, second)
        wanted = (edges >= floor) & (edges < least_bias**0.5) & (first[:, None] < second)
        at, to = np.nonzero(wanted)
        pairs.append(np.column_stack([first[at], second[to]]).astype(np.int32))
    return np.vstack(pairs)


@inlined
def _weight(words: Words, a: int, b: int, c: int, d: int) -> int:
    width, counts = words.shape[1], spread(0)
    for word in range(0, width, simd.WORDS):
        one = differ(load(words, a * width + word), load(words, b * width + word))
        other = differ(load(words, c * width + word), load(words, d * width + word))
        counts = add_words(counts, count_ones(differ(one, other)))
    return int(total(counts))


@compiled
def _collide(words: Words, keys: Ints, pairs: Ints, width: int, heaviest: int) -> Ints:
    """The weight and the sorted rows of each light tuple whose two pairs hash alike."""
    latest, earlier = np.full(1 << width, -1, np.int32), np.empty(len(pairs), np.int32)
    for pair in range(len(pairs)):
        key = keys[pairs[pair, 0]] ^ keys[pairs[pair, 1]]
        earlier[pair], latest[key] = latest[key], pair
    found, count = np.empty((_MOST_FOUND, 5), np.int64), 0
    for later in np.flatnonzero(earlier >= 0):
        a, b, other = pairs[later, 0], pairs[later, 1], earlier[later]
        for _ in range(_LONGEST_CHAIN):
            c, d = pairs[other, 0], pairs[other, 1]
            weight = _weight(words, a, b, c, d)
            if (
                weight <= heaviest
                and a != c
                and a != d
                and b != c
                and b != d
                and count < len(found)
            ):
                found[count, 0] = weight
                found[count, 1:] = np.sort(np.array([a, b, c, d]))
                count += 1
            other = earlier[other]
            if other < 0:
                break
    return found[:count]
