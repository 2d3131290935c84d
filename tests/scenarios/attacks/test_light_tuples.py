from itertools import combinations

import numpy as np

from nearlink.scenarios.attacks.clk.tuple_matching import light_tuples


def test_hashing_finds_the_tuples_that_trying_every_four_finds():
    rng = np.random.default_rng(1)
    bits = rng.integers(2, size=(24, 1024), dtype=np.uint8)
    for last, noise in ((3, 0), (11, 0.05), (19, 0.1)):
        bits[last] = np.bitwise_xor.reduce(bits[last - 3 : last]) ^ (rng.random(1024) < noise)
    fours = np.array(list(combinations(range(len(bits)), 4)))
    biases = 1 - 2 * np.bitwise_xor.reduce(bits[fours], axis=1).mean(axis=1)
    lightest = np.argsort(-biases)[: np.sum(biases >= 0.25)]
    assert len(lightest) == 3
    tuples, found = light_tuples(np.packbits(bits, axis=1), 1024)
    assert tuples.tolist() == fours[lightest].tolist()
    assert found.tolist() == biases[lightest].tolist()


def test_copies_and_blanks_make_no_tuple():
    filters = np.random.default_rng(1).integers(256, size=(10, 128), dtype=np.uint8)
    for rows in (np.vstack([filters, filters, 0 * filters]), 0 * filters):
        assert not len(light_tuples(rows, 1024)[0])
