import hashlib
import math

import numpy as np
import pytest

from nearlink.core.base.geo import distance_km
from nearlink.core.base.randomness import framed
from nearlink.core.encoding.encoder import encode
from nearlink.core.errors import InputError
from nearlink.core.hardening.base import Defence, Setting
from nearlink.core.hardening.diffusion import Diffusion
from nearlink.core.hardening.location_floor import LocationFloor
from nearlink.core.hardening.saul import Saul
from nearlink.core.records import Positions, Records
from nearlink.core.schema.epsilon import epsilon, epsilon_note
from nearlink.core.schema.model import parse_schema, schema_from
from nearlink.parties.intake.schemas import schema_text

KEY = bytes(range(32))
FIELDS = [
    {"name": "surname", "kind": "name"},
    {"name": "born", "kind": "date"},
    {"name": "home", "kind": "location"},
]
RECORDS = Records(
    4,
    {"surname": ["smith", "smyth", "smith", ""], "born": ["19840229", "19841101", "19700229", ""]},
    {"home": Positions.exact(*np.array([[-33.9, 51.5, -33.9, np.nan], [151.2, 0, 151.2, np.nan]]))},
)
OPTIONS = {"salt": {"field": "born", "characters": 4}, "location-floor": {"km": 20}}
FROZEN = {
    "balance": "28012e7ba62e7c42",
    "bit-flip": "708558740dc52817",
    "diffusion": "be0aa828ced8d506",
    "location-floor": "b71af58498cd4c44",
    "rule90": "e579d256d26c9195",
    "salt": "310a6a9f78bcbcfe",
    "saul": "c574f696b323e21a",
    "xor-fold": "9fbdf4b43b60788e",
}


def derive(*labels):
    return hashlib.sha256(framed(*labels)).digest()


def schema_with(*hardening, **keys):
    tables = [{"type": h} | OPTIONS.get(h, {}) if isinstance(h, str) else h for h in hardening]
    return schema_from({"version": 1, "length": 250, "fields": FIELDS, "hardening": tables} | keys)


def bits(*hardening, records=RECORDS, noise_key=KEY):
    schema = schema_with(*hardening)
    filters = encode(records, schema, derive, noise_key)
    assert filters.shape == (records.count, schema.row_bytes)
    unpacked = np.unpackbits(filters, axis=1)
    assert not unpacked[:, schema.output_length :].any()
    return unpacked[:, : schema.output_length]


@pytest.mark.parametrize("name", Defence.registry)
def test_each_defence_keeps_its_frozen_bits_and_leaves_blanks_blank(name):
    hardened = bits(name)
    assert hashlib.sha256(hardened.tobytes()).hexdigest()[:16] == FROZEN[name]
    assert hardened.any(axis=1).tolist() == [True, True, True, False]


def test_folding_rule90_and_balancing_follow_their_definitions():
    plain = bits()[0].tolist()
    assert bits("xor-fold")[0].tolist() == [plain[i] ^ plain[i + 125] for i in range(125)]
    assert bits("rule90")[0].tolist() == [plain[i - 1] ^ plain[(i + 1) % 250] for i in range(250)]
    balanced = bits("balance")
    assert balanced[:3].sum(axis=1).tolist() == [250] * 3
    assert (balanced[0] ^ balanced[1]).sum() == 2 * (bits()[0] ^ bits()[1]).sum()


def test_diffusion_and_saul_agree_with_plain_twins():
    rows = np.random.default_rng(1).random((131, 70)) < 0.3
    filters, setting = np.packbits(rows, axis=1), Setting(70, RECORDS, KEY, KEY)
    diffusion, saul = Diffusion(inputs=3, length=50), Saul(votes=3, length=21)
    sources = diffusion.sources(70, KEY)
    assert len(set(sources[:23].ravel())) == 69
    diffused = [[sum(row[hand]) % 2 for hand in sources] for row in rows]
    assert np.array_equal(diffusion.apply(filters, setting), np.packbits(diffused, axis=1))
    ballots = np.unpackbits(saul.ballots(70, KEY), axis=1, count=70).astype(int)
    passed = rows @ ballots.T * 70 > np.outer(rows.sum(axis=1), ballots.sum(axis=1))
    voted = passed.reshape(131, 21, 3).sum(axis=2) % 2
    assert np.array_equal(saul.apply(filters, setting), np.packbits(voted, axis=1))


def test_salt_keeps_likeness_only_within_a_value():
    plain, salted = bits(), bits("salt")
    assert (salted[0] & salted[1]).sum() == (plain[0] & plain[1]).sum()
    assert (salted[0] & salted[2]).sum() < 0.7 * (plain[0] & plain[2]).sum()


def test_noise_has_its_rate_and_is_new_for_each_record_and_run():
    copies = RECORDS.take(np.zeros(40_000, int))
    noise = bits("bit-flip", records=copies) ^ bits()[0]
    assert noise.mean() == pytest.approx(0.05, abs=0.001)
    assert len({row.tobytes() for row in noise}) > 39_990
    assert not np.array_equal(bits("bit-flip", noise_key=None), bits("bit-flip", noise_key=None))


def test_epsilon_covers_every_output_bit():
    schema = schema_with("balance", {"type": "bit-flip", "probability": 0.25})
    assert epsilon(schema) == pytest.approx(500 * math.log(3))
    assert "549.3" in epsilon_note(schema)
    assert epsilon(schema_with("saul")) is epsilon_note(schema_with()) is None


def test_a_floor_gives_a_whole_cell_one_nearby_position():
    rng = np.random.default_rng(2)
    north = np.r_[90, -90, 0, rng.uniform(-90, 90, 500), rng.uniform(-34, -33.8, 500)]
    east = np.r_[0, 180, -180, rng.uniform(-180, 180, 500), rng.uniform(151, 151.2, 500)]
    records = Records(1003, positions={"home": Positions.exact(north, east)})
    snapped = LocationFloor(km=50).before_hashing(records).positions["home"]
    assert distance_km(north, east, snapped.latitude, snapped.longitude).max() < 50
    assert len(set(zip(snapped.latitude[503:], snapped.longitude[503:], strict=True))) <= 4


def test_defences_compose_and_survive_a_schema_file():
    stack = ("location-floor", "salt", "balance", "xor-fold", "saul", "bit-flip")
    assert parse_schema(schema_text(schema_with(*stack))) == schema_with(*stack)
    assert bits("balance", "xor-fold", "xor-fold").shape[1] == 125


@pytest.mark.parametrize(
    ("hardening", "keys", "named"),
    [
        ([{"type": "blip"}], {}, "bit-flip"),
        ([{"type": "bit-flip", "probability": 0.5}], {}, "hardening[0].probability"),
        ([{"type": "salt", "field": "home"}], {}, "`field` 'home'"),
        (["xor-fold", "xor-fold"], {}, "hardening[1]"),
        (["bit-flip", "saul"], {}, 'before "bit-flip"'),
        (["rule90", "rule90"], {}, "only once"),
        (["rule90"], {"layout": "fields"}, "`layout`"),
        (["balance"], {"length": 40_000}, "80,000 bits"),
        (["saul"], {"length": 40_000}, "`votes`"),
        (["diffusion"], {"length": 16}, "`inputs`"),
        (["location-floor"], {"fields": FIELDS[:2]}, '"location"'),
    ],
)
def test_a_senseless_hardening_is_refused_by_name(hardening, keys, named):
    with pytest.raises(InputError) as caught:
        schema_with(*hardening, **keys)
    assert named in str(caught.value)
