import hmac
import itertools
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nearlink.core.encoding.encoder import encode
from nearlink.core.records import Positions, Records
from nearlink.core.schema.model import schema_from
from nearlink.protocol.keys.schedule import KeySchedule
from support.plain_locations import plain_location_tokens

derive = KeySchedule(bytes(range(32))).derive


def one_field(length=1000, **field):
    return schema_from({"version": 1, "length": length, "fields": [{"name": "x", **field}]})


def plain_tokens(value, field):
    if not value:
        return []
    if field.kind == "category":
        return [value]
    if field.kind == "date" and field.tokens == "digits":
        return [f"{place}:{digit}" for place, digit in enumerate(value)]
    if field.kind == "date":
        year, (low, high) = value[:4], sorted([value[4:6], value[6:]])
        return [f"y{year}", f"y{year}:{low}", f"y{year}:{high}", f"d{low}:{high}"]
    padded = " " * (field.ngram - 1) + value + " " * (field.ngram - 1)
    grams = [padded[at : at + field.ngram] for at in range(len(padded) - field.ngram + 1)]
    return grams + [f"initial:{value[0]}"] * getattr(field, "initial", False)


def plain_positions(token, length):
    for counter in itertools.count():
        digest = hmac.digest(derive("field", "x", "hmac"), token + counter.to_bytes(4), "sha256")
        words = struct.unpack(">16H", digest)
        yield from (word % length for word in words if word < 65536 // length * length)


def plain_filter(tokens, schema):
    bits = np.zeros(schema.length, bool)
    for token in tokens:
        repeats = max(1, int(schema.insertions(schema.fields[0]) / len(tokens) + 0.5))
        bits[list(itertools.islice(plain_positions(token, schema.length), repeats))] = True
    return np.packbits(bits).tolist()


@pytest.mark.parametrize(
    "field",
    [
        {"kind": "name", "initial": True},
        {"kind": "text", "ngram": 1},
        {"kind": "text", "ngram": 3},
        {"kind": "category"},
        {"kind": "date"},
        {"kind": "date", "tokens": "parts"},
    ],
    ids=str,
)
@settings(max_examples=15)
@given(
    values=st.lists(st.text("ab 19é田\U00020bb7", max_size=9), max_size=6),
    length=st.sampled_from([9, 64, 1000, 40_000]),
)
def test_the_encoder_equals_its_plain_twin(field, values, length):
    schema = one_field(length, **field)
    tokens = [[t.encode() for t in plain_tokens(value, schema.fields[0])] for value in values]
    filters = encode(Records(len(values), {"x": values}), schema, derive)
    assert filters.tolist() == [plain_filter(some, schema) for some in tokens]


def encode_places(schema, north, east, precision=0.0):
    places = Positions(np.array(north), np.array(east), np.broadcast_to(precision, len(north)))
    return encode(Records(len(north), positions={"x": places}), schema, derive)


@pytest.mark.parametrize("method", ["cells", "simhash", "e2lsh-3d", "e2lsh-2d"])
def test_locations_equal_their_plain_twin(method):
    schema = one_field(256, kind="location", method=method, meridian=100)
    north, east = [-33.9, np.nan, 60.0, -33.9], [151.2, np.nan, -179.9, 151.3]
    filters = encode_places(schema, north, east)
    assert not filters[1].any()
    field, key = schema.fields[0], derive("field", "x", "lsh")
    for row in (0, 2, 3):
        tokens = plain_location_tokens(north[row], east[row], field, key, schema.insertions(field))
        assert filters[row].tolist() == plain_filter(tokens, schema)


def test_a_coarse_position_sets_only_some_of_a_precise_ones_bits():
    schema = one_field(kind="location")
    precise, coarse = encode_places(schema, [-33.9] * 2, [151.2] * 2, [0, 30])
    assert not (coarse & ~precise).any()
    assert 0 < np.bitwise_count(coarse).sum() < 0.7 * np.bitwise_count(precise).sum()


def test_a_record_with_one_piece_of_evidence_is_blank():
    fields = [
        {"name": "surname", "kind": "name"},
        {"name": "sex", "kind": "category"},
        {"name": "street", "kind": "text", "address": True},
        {"name": "suburb", "kind": "text", "address": True},
    ]
    text = {
        "surname": ["lee", "lee", ""],
        "sex": ["", "f", "f"],
        "street": ["1 high st", "", "1 high st"],
        "suburb": ["", "", "ryde"],
    }
    filters = encode(Records(3, text), schema_from({"version": 1, "fields": fields}), derive)
    assert filters.any(axis=1).tolist() == [True, False, False]
