import math
import os
import subprocess
import sys
from collections import Counter
from itertools import combinations, permutations

import numpy as np
import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from scipy.stats import chisquare

from nearlink.core.schema.model import parse_schema
from nearlink.core.sealed.masks import Masks
from nearlink.core.sealed.products import paired_products, products
from nearlink.core.sealed.shares import field_shares
from nearlink.core.sealed.sizes import BLANK, ONE, Tiling
from nearlink.core.sealed.tally import Tally
from nearlink.core.sealed.vectors import field_vectors, score_vectors
from support.people import encoded_people
from support.plain import random_filters, score_matrix

KEY = bytes(range(32))


def schema_of(length):
    return parse_schema(f'version = 1\nlength = {length}\nfields = [{{name="x", kind="text"}}]')


def check_products(rows, columns, length):
    rng = np.random.default_rng(rows)
    x, y = (rng.integers(-(2**15), 2**15, (count, length), np.int16) for count in (rows, columns))
    x[:1], y[:1] = BLANK, BLANK  # The one product that the vector instruction overflows on.
    assert np.array_equal(products(x, y), (x.astype(int) @ y.astype(int).T).astype(np.int16))


@pytest.mark.parametrize(
    "shape", [(0, 3, 32), (1, 1, 32), (5, 2, 64), (7, 43, 1024), (33, 18, 2048), (35, 9, 8192)]
)
def test_products_equal_their_plain_twin(shape):
    check_products(*shape)


@pytest.mark.slow
def test_a_cpu_with_no_vector_extensions_gets_the_same_products():
    code = "import runpy, sys; runpy.run_path(sys.argv[1])['check_products'](7, 43, 1024)"
    environment = {"NUMBA_CPU_NAME": "generic", "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", code, __file__], env=os.environ | environment, check=True)


@pytest.mark.parametrize("length", [8, 100, 1024, 8192])
def test_no_row_is_long_enough_to_wrap_and_none_is_much_shorter(length):
    filters = random_filters(np.random.default_rng(length), 200, length)
    squared = (score_vectors(filters, schema_of(length)).astype(int) ** 2).sum(axis=1)
    assert squared.max() <= ONE < -BLANK
    assert not squared[~filters.any(axis=1)].any()
    assert squared[squared > 0].min() > 0.98 * ONE


@pytest.mark.parametrize("preset", ["standard", "hardened", "article"])
def test_products_are_the_centred_cosine(preset):
    _, schema, (a, _) = encoded_people(300, preset)
    vectors = score_vectors(np.vstack([a, a]), schema)[:300].astype(int)
    assert np.abs(vectors @ vectors.T / ONE - score_matrix(a, a, "centred")).max() < 0.02


def test_field_products_are_each_fields_correlation():
    _, schema, (_, b) = encoded_people(300, "fields")
    vectors, bits = field_vectors(b, schema).astype(int), np.unpackbits(b, axis=1)
    for field in schema.fields:
        part = list(schema.segment(field))
        present = bits[:, part].any(axis=1)
        own = vectors[present][:, part]
        assert np.abs(own @ own.T / ONE - np.corrcoef(bits[present][:, part])).max() < 0.03
        assert (own**2).sum(axis=1).min() > 0.99 * ONE
        assert not vectors[~present][:, part].any()


def key_stream(count):
    return Cipher(algorithms.AES(KEY), modes.CTR(bytes(16))).encryptor().update(bytes(count))


def test_masks_are_the_key_stream_from_any_row():
    matrix = np.frombuffer(key_stream(2 * 3000 * 32), "<i2").reshape(-1, 32)
    assert np.array_equal(Masks(KEY).numbers(3000, 32), matrix)
    assert np.array_equal(Masks(KEY).rows(range(7, 2500), 32), matrix[7:2500])
    assert np.array_equal(Masks(KEY).scattered_rows(np.array([9, 0, 9]), 32), matrix[[9, 0, 9]])


def test_the_shuffle_equals_its_plain_twin_also_where_draws_are_thrown_away():
    count, thrown_away = 300_000, 0
    draws, plain = iter(np.frombuffer(key_stream(8 * count), "<u4").tolist()), list(range(count))
    for left in range(count, 1, -1):
        while (wide := next(draws) * left) % 2**32 < 2**32 % left:
            thrown_away += 1
        plain[left - 1], plain[wide >> 32] = plain[wide >> 32], plain[left - 1]
    assert thrown_away
    assert Masks(KEY).origins(count).tolist() == plain


def test_every_order_is_as_likely_as_any_other():
    orders = Counter(tuple(Masks(KEY).under(n).origins(4).tolist()) for n in range(6000))
    assert chisquare([orders[order] for order in permutations(range(4))]).pvalue > 0.001


def test_labels_that_join_to_the_same_text_give_other_masks():
    assert Masks(KEY).under("M", 11).key != Masks(KEY).under("M1", 1).key


@pytest.mark.parametrize(
    ("rows", "columns"),
    [(1, 1), (10, 100_000), (10, 104_858), (1025, 1025), (1024, 1025), (3, 999_999)],
)
def test_tiles_cover_every_pair_once_and_none_is_thin(rows, columns):
    tiling = Tiling.of(rows, columns, schema_of(1024), 1 << 20)
    tiles = [tiling[index] for index in range(len(tiling))]
    covered = np.zeros((rows, columns), np.uint8)
    for tile in tiles:
        covered[tile.rows.start : tile.rows.stop, tile.columns.start : tile.columns.stop] += 1
    assert (covered == 1).all()
    assert all(min(rows * columns, 1 << 18) <= tile.pairs <= 1 << 20 for tile in tiles)


def test_a_tally_equals_its_plain_twin():
    scores = np.random.default_rng(1).normal(0, 3000, 5000).astype(np.int16)
    scores[[3, 77, 4000]], scores[[5, 6]] = BLANK, (ONE, -ONE)
    tally = Tally.from_bytes(Tally.of(scores, 3).to_bytes())
    real = [score for score in scores.tolist() if score != BLANK]
    assert tally.counts.tolist() == np.histogram(real, 1024, (BLANK, -BLANK))[0].tolist()
    assert tally.best_scores.tolist() == scores[tally.best_places].tolist() == sorted(real)[:-4:-1]
    assert tally.blank_places.tolist() == [3, 77, 4000]


def plain_shares(bits, schema):
    """From every two records in turn."""
    values = [[row[list(schema.segment(f))].tobytes() for row in bits] for f in schema.clk_fields]

    def surprise(field, given=None):
        agree = both = 0
        for i, j in combinations(range(len(bits)), 2):
            columns = [field] if given is None else [field, given]
            if all(any(column[i]) and any(column[j]) for column in columns):
                same = given is None or given[i] == given[j]
                agree, both = agree + same, both + (same and field[i] == field[j])
        return math.log((agree + 20) / (both + 1))

    alone = list(map(surprise, values))
    address = [n for n, field in enumerate(schema.clk_fields) if field.address]
    finest = values[max(address, key=alone.__getitem__)]
    added = min(surprise(finest, own) for n, own in enumerate(values) if n not in address)
    scale = 2.5 * added / sum(alone[n] for n in address)
    return [share * scale if n in address else share + 2 for n, share in enumerate(alone)]


def test_the_one_score_of_fields_gives_each_its_plain_share():
    _, schema, (_, b) = encoded_people(300, "fields")
    b = b[:80]
    bits = np.unpackbits(b, axis=1)
    shares = plain_shares(bits, schema)
    assert field_shares(b, schema) == pytest.approx(shares)
    vectors = score_vectors(b, schema).astype(int)
    parts = [list(schema.segment(field)) for field in schema.clk_fields]
    present = np.array([bits[:, part].any(axis=1) for part in parts])
    lengths = np.array([(vectors[:, part] ** 2).sum(axis=1) for part in parts]) / ONE
    wanted = present * np.array(shares)[:, None]
    assert not present.all()
    assert np.abs(lengths - wanted / wanted.sum(axis=0))[2:].max() < 0.04  # Names are blended.
    others = np.arange(80)[::-1].copy()
    found = paired_products(vectors.astype(np.int16), np.arange(80), others)
    assert np.array_equal(found, (vectors * vectors[others]).sum(axis=1))
