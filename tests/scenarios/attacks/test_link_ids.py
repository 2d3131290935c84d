"""Can a custodian tell from its link ids which of its rows matched?

The judge here is stronger than any custodian: it learns from half of the rows, with their truth.
"""

import numpy as np
import pytest

from nearlink.protocol.session.link_ids import assign_link_ids

ROWS = 4000
RNG = np.random.default_rng(5)
GROUPS = np.column_stack([RNG.permutation(ROWS)[: ROWS // 2] for _ in "ab"])
MATCHED = np.isin(np.arange(ROWS), GROUPS[:, 1])
LUCK = 4 * 0.5 / (ROWS / 2) ** 0.5


def released(release="all"):
    return assign_link_ids(b"k" * 32, [ROWS, ROWS], GROUPS, release)[1]


def features(ids):
    """Each bit and byte, the parity, and how much an id shares with the most alike other."""
    bits = np.unpackbits(ids, axis=1)
    signs = bits.astype(np.float32) * 2 - 1
    alike = signs @ signs.T
    np.fill_diagonal(alike, 0)
    return [*bits.T, *ids.T, bits.sum(axis=1) % 2, alike.max(axis=1).astype(int)]


def best_accuracy(ids):
    """Of the best feature. Each learns from half of the rows, and is judged on the others."""
    learn, judge = np.arange(ROWS).reshape(2, -1)
    scores = []
    for feature in features(ids):
        votes = np.bincount(feature[learn], MATCHED[learn] - 0.5, 256)
        scores.append(np.mean((votes[feature[judge]] > 0) == MATCHED[judge]))
    return max(scores)


def test_the_default_release_stops_membership():
    assert best_accuracy(released()) < 0.5 + LUCK


def marked(ids):
    ids[MATCHED, 5] |= 16


def counted(ids):
    ids[MATCHED] = ids[0]
    ids[MATCHED, -2:] = np.arange(ROWS // 2, dtype=">u2").view(np.uint8).reshape(-1, 2)


def checksummed(ids):
    ids[MATCHED, -1] ^= np.unpackbits(ids[MATCHED], axis=1).sum(axis=1, dtype=np.uint8) % 2


@pytest.mark.parametrize("flaw", [marked, counted, checksummed])
def test_the_judge_sees_through_flawed_ids(flaw):
    flaw(ids := released())
    assert best_accuracy(ids) > 0.7


def test_ids_for_matched_rows_alone_give_them_away():
    assert best_accuracy(released("matched")) > 0.99
