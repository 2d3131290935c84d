"""Sketches, envelopes and the join, each against a plain twin."""

import hashlib
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import permutations

import numpy as np
import pytest
from scipy.stats import chisquare

from nearlink.core.base.workers import Threads
from nearlink.core.model.comparisons import ALIKE, CLOSE, DIFFERENT, EQUAL, FAINT, MISSING, PART
from nearlink.core.records import Positions, Records
from nearlink.core.schema.model import schema_from
from nearlink.core.schema.presets import preset_schema
from nearlink.core.sealed import envelopes
from nearlink.core.sealed.addresses import sort_by_address
from nearlink.core.sealed.envelopes import Part, envelope_bytes, read_part
from nearlink.core.sealed.join import Join
from nearlink.core.sealed.keystream import Keystream
from nearlink.core.sealed.layout import ABSENT, Layout
from nearlink.core.sealed.mailing import Mailing
from nearlink.core.sealed.opening import NOBODY, Locks, Request, Shuffle, read_request
from nearlink.core.sealed.shapes import Shapes, choose_shapes
from nearlink.core.sealed.sizes import A, B, Sizes
from nearlink.core.sealed.sketches import sketch
from nearlink.core.sealed.survey import take_survey
from nearlink.scenarios.people.generator import generate
from nearlink.scenarios.people.records import GENERATED_FIELDS, records_of

LAYOUT = Layout(preset_schema("standard", GENERATED_FIELDS))
SEED = bytes(32)


class Couple:
    """Both custodians' lists, and what the linkage unit makes of them."""

    def __init__(self, rows=150, key=b"k"):
        tables = generate(rows, seed=2).tables
        self.sketches = [sketch(records_of(t, LAYOUT.schema), LAYOUT, SEED) for t in tables]
        self.sizes, self.keys, a = Sizes(rows, rows), Keystream(key), self.sketches[A]
        self.shapes = choose_shapes(a, LAYOUT, self.sizes.shapes)
        survey = take_survey(a.slots, a.person, a.order, LAYOUT).counts
        self.lists = [
            Mailing(own, LAYOUT, self.sizes, side, self.keys).envelopes(
                self.shapes, survey, Threads(1)
            )
            for side, own in enumerate(self.sketches)
        ]
        self.parts = [self.sealed(side) for side in (A, B)]
        join = Join(LAYOUT)
        join.merge(*self.parts)
        self.met = join.met()

    def sealed(self, side):
        out = np.empty(self.sizes.envelopes(side) * envelope_bytes(LAYOUT, side), np.uint8)
        self.lists[side].seal(range(self.sizes.envelopes(side)), out)
        return read_part(out, LAYOUT, side)

    def rows_that_met(self):
        """From what no party has: both lists, unsealed."""
        a, b = (
            dict(zip(own.addresses.tolist(), own.rows.tolist(), strict=True)) for own in self.lists
        )
        return [(a[address], b[address]) for address in b if address in a]

    def open(self, wanted, sizes=None):
        sizes = sizes or self.sizes
        shuffle, locks = Shuffle(SEED, sizes), Locks(self.keys, sizes)
        request = Request.of(
            self.met.envelopes[wanted], shuffle, sizes, Keystream(SEED).under("unit")
        )
        places, blinds = read_request(request.for_a(), sizes)
        reply = locks.reply(locks.table(self.lists[B], shuffle, range(sizes.table))[places], blinds)
        tickets = locks.tickets(np.frombuffer(request.for_b(), "<u4")).tobytes()
        return request.open(reply, tickets, self.met.labels[wanted])


couple = cache(Couple)


def plain_reading(one, other):
    readings = []
    for start, fixed, shuffled in LAYOUT.spans.tolist():
        slots = LAYOUT.columns[:, start : start + fixed + shuffled].T.tolist()
        equal = [one[left] == other[right] != ABSENT for left, right in slots]
        readings.append(sum(equal[fixed:]) + sum(16 << at for at in range(fixed) if equal[at]))
    return tuple(readings)


def test_the_join_gives_each_pair_once_with_exactly_its_plain_counts():
    both = couple()
    a, b = (own.slots.tolist() for own in both.sketches)
    real = Counter(pair for pair in both.rows_that_met() if pair[0] < len(a))
    expected = Counter((plain_reading(a[x], b[y]), keys) for (x, y), keys in real.items())
    is_real = both.lists[B].rows[both.met.envelopes] < len(b)
    readings, keys_met = both.met.readings[is_real].tolist(), both.met.keys_met[is_real].tolist()
    assert Counter(zip(map(tuple, readings), keys_met, strict=True)) == expected
    assert len(real) > 100
    assert len(set(both.met.tags[is_real].tolist())) == len(real)


def test_a_custodian_reads_its_own_pairs_as_the_join_would():
    own = couple().sketches[A].slots
    rows, others = np.arange(100), np.arange(100) // 2
    plain = [plain_reading(*own[[x, y]].tolist()) for x, y in zip(rows, others, strict=True)]
    assert list(map(tuple, LAYOUT.readings_within(own, rows, others).tolist())) == plain


def test_the_join_is_the_same_however_the_lists_are_cut():
    both, join = couple(), Join(LAYOUT)
    queues = [
        [Part(*(column[at : at + step] for column in whole)) for at in range(0, 30_000, step)]
        for whole, step in zip(both.parts, (997, 1500), strict=True)
    ]
    a, b = queues[A].pop(0), queues[B].pop(0)
    while queues[A] and queues[B]:
        a, b = join.merge(a, b)
        a, b = a if len(a.slots) else queues[A].pop(0), b if len(b.slots) else queues[B].pop(0)
    assert all(map(np.array_equal, join.met(), both.met))


def test_each_distinct_key_has_one_envelope_and_no_address_is_used_twice():
    both = couple()
    for own, sketches in zip(both.lists, both.sketches, strict=True):
        assert len(set(own.addresses.tolist())) == both.sizes.envelopes(own.side)
        keys = 0
        for columns in both.shapes.columns:
            held = sketches.slots[:, columns]
            keys += len(np.unique(held[(held != ABSENT).all(axis=1)], axis=0))
        sent = np.count_nonzero((own.rows >= 0) & (own.rows < len(own.slots)))
        assert 0.995 * keys < sent <= keys  # Two names' slots make one key in either order.


def test_the_sort_is_numpys_and_parts_two_equal_addresses():
    addresses = np.random.default_rng(1).integers(2**64, size=70_000, dtype=np.uint64)
    addresses[5] = addresses[6]
    order, ours, rows = (
        np.argsort(addresses, kind="stable"),
        addresses.copy(),
        np.arange(70_000, dtype=np.int32),
    )
    sort_by_address(ours, rows, Threads(2))
    assert np.array_equal(rows, order)
    assert (ours - addresses[order]).sum() == 1


def test_slots_are_multiplied_in_the_field_of_aes():
    def times(value, factor):
        product = 0
        for bit in range(8):
            product ^= (value << bit) * (factor >> bit & 1)
        for bit in reversed(range(8, 15)):
            product ^= (0x11B << bit - 8) * (product >> bit & 1)
        return product

    values, factors = np.indices((256, 256), np.uint8).reshape(2, -1)
    expected = [times(*two) ^ 7 for two in zip(values.tolist(), factors.tolist(), strict=True)]
    envelopes._mask_slots(values, factors, np.full_like(values, 7))
    assert values.tolist() == expected
    assert times(0x57, 0x83) == 0xC1  # The example in FIPS 197.


def test_every_shuffle_is_as_likely():
    orders = Counter(tuple(Keystream(SEED).under(n).shuffle(4)) for n in range(1200))
    assert chisquare([orders[order] for order in permutations(range(4))]).pvalue > 0.001


def test_the_opening_gives_the_rows_and_names_the_decoys():
    both = couple()

    class Generous(Sizes):
        budget = 300

    wanted = np.arange(150)
    pairs = list(
        zip(*(rows.tolist() for rows in both.open(wanted, Generous(150, 150))), strict=True)
    )
    first = list(dict.fromkeys(both.rows_that_met()))[: len(wanted)]
    assert pairs == [pair if pair[0] < 150 else (NOBODY, NOBODY) for pair in first]
    assert 10 < pairs.count((NOBODY, NOBODY)) < 140


@pytest.mark.parametrize("over", [0, 1])
def test_a_request_opens_only_as_far_as_the_budget_of_decoys(over):
    both = couple()
    is_decoy = both.lists[B].rows[both.met.envelopes] >= 150
    real, decoys = np.flatnonzero(~is_decoy), np.flatnonzero(is_decoy)
    wanted = np.concatenate([real[:50], decoys[: both.sizes.budget + over], real[50:53]])
    a_rows, _ = both.open(wanted)
    assert len(a_rows) == (50 + both.sizes.budget if over else len(wanted))


def test_unchanged_files_meet_alike_under_new_pads():
    one, other = couple(), couple(key=b"next month")
    assert not set(one.parts[A].addresses.tolist()) & set(other.parts[A].addresses.tolist())
    assert not set(one.met.tags.tolist()) & set(other.met.tags.tolist())
    views = [np.column_stack([both.met.readings, both.met.keys_met]) for both in (one, other)]
    assert sorted(views[0].tolist()) == sorted(views[1].tolist())


def test_the_variants_of_two_people_share_a_tag():
    a = couple().sketches[A]
    paired = replace(a, person=np.arange(150) // 2)
    numbers = Mailing(paired, LAYOUT, couple().sizes, A, Keystream(b"k")).numbers()
    assert np.array_equal(numbers[::2], numbers[1::2])
    assert len(np.unique(numbers, axis=0)) == 75


def level_of(kind, one, other, **options):
    fields = [{"name": "x", "kind": kind, **options}, {"name": "y", "kind": "name"}]
    fields.append({"name": "z", "kind": "text"})
    layout = Layout(schema_from({"version": 3, "fields": fields}))
    text = {"y": ["ann", "ann"], "z": ["1", "1"]}
    if kind == "location":
        records = Records(2, text, {"x": Positions.exact(*np.array([one, other]).T)})
    else:
        records = Records(2, text | {"x": [one, other]})
    slots = sketch(records, layout, SEED).slots
    return layout.levels(layout.readings_within(slots, np.array([0]), np.array([1])))[0, 0]


@pytest.mark.parametrize(
    ("kind", "one", "other", "level"),
    [
        ("date", "19840229", "19840229", EQUAL),
        ("date", "19840207", "19840702", CLOSE),
        ("date", "19840207", "19340207", CLOSE),
        ("date", "1984", "1984", ALIKE),
        ("date", "1984", "19840207", ALIKE),
        ("date", "1984", "1985", PART),
        ("date", "1984", "1937", DIFFERENT),
        ("date", "19840207", "19511130", DIFFERENT),
        ("date", "", "", MISSING),
        ("identifier", "9434765919", "9434765919", EQUAL),
        ("identifier", "9434765919", "9434768919", CLOSE),
        ("identifier", "9434765919", "9434675919", CLOSE),
        ("identifier", "9434765919", "9434765927", DIFFERENT),
        ("suffix", "jr", "sr", DIFFERENT),
        ("suffix", "jr", "", MISSING),
        ("category", "f", "f", EQUAL),
        ("text", "smith", "jones", DIFFERENT),
        ("location", (51.5, 0.1), (51.5, 0.1), EQUAL),
        ("location", (51.5, 0.1), (51.501, 0.1), CLOSE),
        ("location", (51.5, 0.1), (-33.9, 151.2), DIFFERENT),
    ],
)
def test_levels(kind, one, other, level):
    assert level_of(kind, one, other) == level


@pytest.mark.parametrize(
    ("tokens", "levels"),
    [("year", [EQUAL, DIFFERENT, DIFFERENT]), ("near_year", [EQUAL, ALIKE, PART])],
)
def test_a_year_from_an_age_may_be_one_out(tokens, levels):
    years = ("1984", "1985", "1982")
    assert [level_of("date", "19840207", year, tokens=tokens) for year in years] == levels


def test_swapped_names_are_close():
    records = records_of(generate(1, seed=1).tables[0], LAYOUT.schema).take(np.zeros(2, int))
    records.text["given_name"], records.text["surname"] = ["maria", "okafor"], ["okafor", "maria"]
    slots = sketch(records, LAYOUT, SEED).slots
    levels = LAYOUT.levels(LAYOUT.readings_within(slots, np.array([0]), np.array([1])))
    assert levels[list(LAYOUT.names), 0].tolist() == [CLOSE, EQUAL]


@pytest.mark.parametrize("b_rows", [999, 1000])
def test_a_grade_of_rarity_is_shared_by_many_and_never_shown_against_a_small_file(b_rows):
    a = sketch(records_of(generate(1000, seed=2).tables[0], LAYOUT.schema), LAYOUT, SEED)
    sent = Mailing(a, LAYOUT, Sizes(1000, b_rows), A, Keystream(SEED)).sketches.slots
    _, holders = np.unique(sent[:, LAYOUT.grades.ravel()] != ABSENT, axis=0, return_counts=True)
    assert holders.min() >= 20
    assert (len(holders) > 4) == (b_rows == 1000)
    unequal = LAYOUT.readings_within(sent, np.arange(999), np.arange(1, 1000))
    assert (LAYOUT.ungraded(unequal) != unequal).mean() < 0.005


def test_no_kind_of_relative_that_meets_has_fewer_decoys_than_real_pairs():
    both = Couple(600)
    is_decoy = both.lists[B].rows[both.met.envelopes] >= 600
    named = dict(
        zip((f.name for f in LAYOUT.schema.fields), LAYOUT.levels(both.met.readings), strict=True)
    )
    kin = (named["surname"] == EQUAL) & (named["given_name"] <= FAINT)
    kin &= named["date_of_birth"] == DIFFERENT
    at_home, few_keys = named["street"] == EQUAL, both.met.keys_met <= 3
    for kind in (at_home & few_keys, at_home & ~few_keys, ~at_home & (named["location"] >= PART)):
        assert 10 < (kin & kind & ~is_decoy).sum() <= (kin & kind & is_decoy).sum()


def test_the_bytes_of_this_version_are_frozen():
    """Parties on two releases must agree on them. A change needs a new `SEALED_VERSION`."""
    kinds = {"given_name": "name", "surname": "name", "born": "date", "nhs": "identifier"}
    fields = [{"name": name, "kind": kind} for name, kind in (kinds | {"at": "location"}).items()]
    layout = Layout(schema_from({"version": 2, "fields": fields}))
    columns = ["ann", "bo"], ["lee", ""], ["19840229", "1931"], ["9434765919", "12"]
    places = {"at": Positions.exact(np.array([51.5, -33.9]), np.array([0.1, 151.2]))}
    sketches = sketch(Records(2, dict(zip(kinds, columns, strict=True)), places), layout, SEED)
    shapes = Shapes(np.eye(128, layout.sketch_bytes, dtype=bool), np.arange(128) % 5)
    mailing = Mailing(sketches, layout, Sizes(2, 2), B, Keystream(SEED))
    out = np.empty(mailing.sizes.envelopes(B) * envelope_bytes(layout, B), np.uint8)
    mailing.envelopes(shapes, None, Threads(1)).seal(range(mailing.sizes.envelopes(B)), out)
    assert hashlib.sha256(out).hexdigest()[:16] == "7614656cd02b122b"
