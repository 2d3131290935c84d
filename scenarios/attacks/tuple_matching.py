"""The attack on diffusion of Armknecht and Schäfer (2026), written from its description.

Diffusion is linear over XOR. So four records whose tokens nearly cancel, such as two given names
crossed with two surnames, still have a light XOR once encoded, whatever the key.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

from nearlink.core.base.arrays import Floats, Ints
from nearlink.core.hardening.diffusion import Diffusion
from nearlink.core.hardening.saul import Saul
from nearlink.core.hardening.xor_fold import XorFold
from nearlink.core.schema.model import Schema
from nearlink.scenarios.attacks.base import Aim, attack
from nearlink.scenarios.attacks.graph_matching import grow_from_guessed
from nearlink.scenarios.attacks.graphs import ClkGraph, ListGraph, likenesses
from nearlink.scenarios.attacks.inverses import undone
from nearlink.scenarios.attacks.light_tuples import light_tuples
from nearlink.scenarios.attacks.resemblance import own_clks, unit_rows
from nearlink.scenarios.attacks.view import Knowledge, View

_FEWEST_TUPLES, _MOST_ALIGNED = 10, 1000
_SHARPNESS = np.linspace(1, 4, 40, dtype=np.float32)
_BUSYNESS_WEIGHT = 2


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
