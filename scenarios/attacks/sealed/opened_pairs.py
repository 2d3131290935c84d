"""Attacks on the opened pairs that are no match, each of which shows two people who are alike."""

from collections import defaultdict

import numpy as np
from scipy.optimize import linear_sum_assignment

from nearlink.core.base.arrays import Filters, Floats, Ints
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.methods.likelihood import Listed
from nearlink.scenarios.attacks.sealed_view import SealedView
from nearlink.scenarios.attacks.view import Knowledge

_SURE, _MISLEADING = 0.5, 0.05
_MOST_RELATIVES, _MOST_CANDIDATES = 300, 20_000


def follow(view: SealedView, knows: Knowledge, ends: Ints, readings: Filters) -> Ints:
    """A name for each row that these pairs lead to from a known one, and -1 for the others.

    `ends` may go past the view's rows, for people who have since left.
    """
    listed = Listed(knows.people, view.layout)
    everyone, same = np.arange(knows.people.count), listed.plainly_one_person(readings)
    edges = defaultdict(list)
    for pair, (first, second) in enumerate(ends.tolist()):
        edges[first].append((second, pair))
        edges[second].append((first, pair))
    names: dict[int, int] = dict(knows.pairs.tolist())
    odds: dict[int, Floats] = defaultdict(lambda: np.zeros(len(everyone), np.float32))
    waiting = list(names)
    for row in waiting:
        onward = [(other, pair) for other, pair in edges[row] if other not in names]
        if not all(same[pair] for _, pair in onward):
            expected = listed.expected(np.full(len(everyone), names[row]), everyone)
        for other, pair in onward:
            fit = everyone == names[row] if same[pair] else listed.fit(readings[pair], expected)
            odds[other] += np.log(fit / fit.sum() + _MISLEADING / len(everyone))
            if other not in names and np.exp(odds[other] - odds[other].max()).sum() < 1 / _SURE:
                names[other] = int(odds[other].argmax())
                waiting.append(other)
    # To find a known person again gains her nothing, so she guesses the likeliest of the others.
    guesses = np.full(view.rows, -1)
    for row, own in odds.items():
        own[knows.pairs[:, 1]] = -np.inf
        guesses[row : row + 1] = own.argmax()
    return guesses


def all_opened(view: SealedView) -> tuple[Ints, Filters]:
    """The ends and readings of every run's opened pairs, joined by pseudonym, and each once."""
    ends, readings = [view.opened.ends], [view.met.readings[view.opened.pairs]]
    row_of = {name: row for row, name in enumerate(view.pseudonyms)} if view.earlier else {}
    for run in view.earlier:
        rows = [row_of.setdefault(name, view.rows + len(row_of)) for name in run.pseudonyms]
        ends.append(np.array(rows)[run.opened.ends])
        readings.append(run.met.readings[run.opened.pairs])
    distinct = np.unique(np.hstack([np.vstack(ends), np.vstack(readings)]), axis=0)
    return distinct[:, :2], distinct[:, 2:].astype(np.uint8)


@attack(
    title="Following the opened pairs",
    words="Starts from known people. For each row that was opened with one, it picks the listed "
    "person who would give those readings, and goes on from there.",
    trial="sealed-names",
    protocols=("sealed",),
    variants=[{"pairs": 50}],
    pairs=1000,
)
def opened_pairs(view: SealedView, knows: Knowledge) -> Ints:
    return follow(view, knows, *all_opened(view))


@attack(
    title="Recognising opened relatives",
    words="Needs no known person. Gives each doubtful pair to the two listed people who would "
    "give its readings, such as twins.",
    trial="sealed-names",
    protocols=("sealed",),
)
def opened_relatives(view: SealedView, knows: Knowledge) -> Ints:
    """Readings are the same either way round, so which of the two is which is a toss-up."""
    listed, (ends, readings) = Listed(knows.people, view.layout), all_opened(view)
    guesses = np.full(view.rows + int(ends.max(initial=0)), -1)
    candidates, doubtful = (
        likest_pairs(listed),
        np.flatnonzero(~listed.plainly_one_person(readings)),
    )
    if len(doubtful) and candidates.size:
        expected, some = listed.expected(*candidates), np.arange(min(50, knows.people.count))
        alone = listed.expected(some, some)
        fits = np.array([listed.fit(readings[pair], expected) for pair in doubtful])
        fits /= np.array([listed.fit(readings[pair], alone).mean() for pair in doubtful])[:, None]
        likeliest = np.argsort(-fits.max(axis=1))[:_MOST_RELATIVES]
        pairs, chosen = linear_sum_assignment(fits[likeliest] ** 0.5, maximize=True)
        guesses[ends[doubtful[likeliest[pairs]]]] = candidates.T[chosen]
    return guesses[: view.rows]


def likest_pairs(listed: Listed) -> Ints:
    """[side, pair]: the listed pairs that could meet."""
    first, second = listed.near_pairs
    readings = listed.layout.readings_within(listed.sketches[0].slots, first, second)
    likeness = listed.layout.levels(readings).sum(axis=0, dtype=np.int64)
    return listed.near_pairs[:, np.argsort(-likeness)[:_MOST_CANDIDATES]]
