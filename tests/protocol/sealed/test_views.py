"""What each party receives. Each check must also fail once its mask or shuffle is taken away."""

from collections import defaultdict

import numpy as np
import pytest
from scipy.stats import chisquare

from nearlink.core.matching.scoring import Scoring
from nearlink.core.sealed.masks import Masks
from nearlink.core.sealed.sizes import BLANK, Tiling
from nearlink.core.sealed.vectors import score_vectors
from nearlink.protocol.sealed.questions import Couple, Step, flags_in, numbers_in, places_in
from nearlink.scenarios.experiments.in_process import seeded_key
from nearlink.scenarios.experiments.sealed_run import link_sealed, unit_secret
from support.people import encoded_people

ROWS = 120
COUPLE = Couple(0, 1, ROWS, ROWS)


class Recording:
    """Half of each file is blank, which is what a missing mask would show most plainly."""

    def __init__(self, seed=1, overlap=1.0):
        _, self.schema, filters = encoded_people(ROWS, "fields", seed=seed, overlap=overlap)
        self.filters = [rows * (np.arange(ROWS) % 2 == 0)[:, None] for rows in filters]
        self.asks, self.heard = [], defaultdict(list)
        self.run = link_sealed(self.filters, Scoring(), self.schema, listener=self._hear)
        self.shared = Masks(seeded_key(1, "sealed masks")).under(*COUPLE)
        self.unit_seed = unit_secret(1).under(*COUPLE)
        self.tile = Tiling.of(ROWS, ROWS, self.schema, 1 << 20)[0]

    def _hear(self, ask, answer):
        self.asks.append((ask, answer))
        self.heard[ask.topic.step, ask.custodian].append((ask.payload, answer))

    def answers(self, step, side):
        return numbers_in(b"".join(answer for _, answer in self.heard[step, side]))

    def question(self, step):
        return self.heard[step, 0][0][0]

    def scores(self):
        return self.answers(Step.SHUFFLE_AGAIN, 0) + self.answers(Step.SHUFFLE_TWICE, 1)


def is_uniform(numbers, low=BLANK, high=-BLANK, bins=64):
    return chisquare(np.histogram(numbers, bins, (low, high))[0]).pvalue > 1e-4


def are_unrelated(some, others):
    """No more of some numbers are among the others than chance puts there."""
    return np.isin(some, others).mean() < len(np.unique(others)) / 2**16 + 0.03


def the_unit_cannot_place_a_score(view):
    x, y = (score_vectors(rows, view.schema).astype(float) for rows in view.filters)
    unshuffled = np.empty(view.tile.slots)
    unshuffled[view.unit_seed.under("P1", 0).origins(view.tile.slots)] = view.scores()
    guess = unshuffled[: view.tile.pairs].reshape(ROWS, ROWS)
    # Shuffling only rows and columns would leave each record its own set of scores.
    constant_lines = sum((np.ptp(guess, axis=axis) == 0).sum() for axis in (0, 1))
    return abs(np.corrcoef(guess.ravel(), (x @ y.T).ravel())[0, 1]) < 0.04 and not constant_lines


def a_cannot_test_a_guess_at_b(view):
    r, q = (view.shared.under(name).rows(range(ROWS), 2048).astype(int) for name in "RQ")
    if_blank = (r @ q[1::2].T).astype(np.int16) + view.shared.under("M", 0).numbers(ROWS, ROWS)[
        :, 1::2
    ]
    received = numbers_in(view.question(Step.SHUFFLE_AGAIN))
    return is_uniform(received) and are_unrelated(if_blank, received)


def the_unit_cannot_follow_a_flag(view):
    """A shuffle alone keeps the number of ones."""
    sent, answer = view.heard[Step.SCREEN_AGAIN, 0][0]
    return int.from_bytes(sent).bit_count() != int.from_bytes(answer).bit_count()


def picks_and_rows(view):
    question = view.question(Step.FIELD_PRODUCTS)
    picks = places_in(question[: 4 * ROWS])
    masks = view.shared.under("K", 0).scattered_rows(picks, 2048)
    return picks, numbers_in(question[4 * ROWS :]) - masks.ravel()


CHECKS = {
    "R": lambda view: is_uniform(view.answers(Step.VECTORS, 0)),
    "Q": lambda view: is_uniform(view.answers(Step.VECTORS, 1)),
    "M": lambda view: is_uniform(view.answers(Step.CORRECTION, 0)),
    "Z": lambda view: (
        is_uniform(view.answers(Step.SHUFFLE_TWICE, 1))
        and are_unrelated(
            view.answers(Step.SHUFFLE_AGAIN, 0), numbers_in(view.question(Step.SHUFFLE_AGAIN))
        )
    ),
    "P2": the_unit_cannot_place_a_score,
    "N": a_cannot_test_a_guess_at_b,
    "P1": lambda view: is_uniform(
        places_in(view.heard[Step.OPEN, 0][0][1]), 0, view.tile.slots, 16
    ),
    "N'": lambda view: is_uniform(
        flags_in(view.question(Step.SCREEN_AGAIN), view.tile.slots).view(np.uint8), 0, 2, 2
    ),
    "Z'": the_unit_cannot_follow_a_flag,
    "R'": lambda view: is_uniform(view.answers(Step.FIELD_VECTORS, 0)),
    "K": lambda view: is_uniform(view.answers(Step.PARTNERS, 1)),
    "M'": lambda view: is_uniform(view.answers(Step.FIELD_PRODUCTS, 0)),
    "D": lambda view: is_uniform(picks_and_rows(view)[1]),
    "S": lambda view: is_uniform(picks_and_rows(view)[0][1::2], 0, 2 * ROWS, 4),
}


class NoMasks(Masks):
    def numbers(self, *shape):
        return np.zeros(shape, np.int16)

    def rows(self, rows, length):
        return self.numbers(len(rows), length)

    scattered_rows = rows

    def shuffled(self, values):
        return values


@pytest.fixture(scope="module")
def view():
    return Recording()


@pytest.mark.parametrize("name", CHECKS)
def test_a_view_is_uniform_and_is_not_without_its_mask(name, view, monkeypatch):
    assert CHECKS[name](view)
    under = Masks.under
    monkeypatch.setattr(
        Masks,
        "under",
        lambda self, *labels: NoMasks(b"") if labels[0] == name else under(self, *labels),
    )
    bare = Recording()
    assert np.array_equal(bare.run.linkage.groups, view.run.linkage.groups)
    assert not CHECKS[name](bare)


def test_what_a_custodian_is_asked_does_not_depend_on_the_data(view):
    def outline(recording):
        return [
            (ask.custodian, ask.topic, ask.payload if ask.custodian else len(ask.payload))
            for ask, _ in recording.asks
        ]

    other = Recording(seed=2, overlap=0.0)
    assert len(other.run.linkage.groups) < len(view.run.linkage.groups) - 10
    assert outline(other) == outline(view)


def test_filling_opens_nothing(view):
    places = places_in(view.question(Step.OPEN) + view.question(Step.OPEN_SCREENED))
    asked = view.scores()[places]
    assert len(set(places)) == len(places)  # A place asked twice would show itself to be blank.
    assert (
        0
        < np.count_nonzero(asked != BLANK)
        == view.run.linkage.summary.openings[0].opened
        < len(asked)
    )


def test_no_stream_masks_two_things(monkeypatch):
    """Each is drawn by just the two parties who share it, over the same stretch."""
    drawn = defaultdict(list)
    numbers = Masks.numbers
    monkeypatch.setattr(
        Masks,
        "numbers",
        lambda self, *shape: drawn[self.key].append(shape) or numbers(self, *shape),
    )
    _, schema, filters = encoded_people(40, "fields", custodians=3)
    link_sealed(filters, Scoring(), schema, tile_pairs=400)
    assert len(drawn) == 3 * (4 * 5 + 4)
    assert {len(uses) for uses in drawn.values()} == {2}
