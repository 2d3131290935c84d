"""From cleaned records to sketches: a few one-byte slots a field, equal as values are alike.

A sketch never leaves its custodian unmasked, so its hashes need only be well spread.

A sketch has these slots for each field.

    Kind of field       Fixed slots, beside one for presence  Shuffled slots
    ------------------  ------------------------------------  --------------------------------------
    Name or text        A hash of the value                   15 MinHashes of its tokens, stratified
    Date                Whether it is whole; the year; the    8 digits
                        day and month in either order
    Year                A hash                                4 years, of which a year that is one
                                                              out shares 3
    Identifier          A hash; its characters in any order;  15 characters
                        its last four
    Location            A hash                                15 map cells, from 250 m to 250 km
    Category or suffix  A hash of three bytes

The given name and surname are also compared crosswise, with 6 MinHashes. If both files have 1,000
rows, each of the two also has one of four grades of rarity in A's file, which shows only where it
is equal. A row gets its two grades only if 2% of the rows have the same. Two stand-in names, such
as "Baby Girl", differ unless the other names and dates agree.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nearlink.core.base.arrays import Filters, Ints, Words, run_starts
from nearlink.core.base.compiled import compiled
from nearlink.core.base.geo import cartesian
from nearlink.core.cleaning.versions import cleaning_for
from nearlink.core.encoding.identifiable import identifiable
from nearlink.core.records import Positions, Records, numbered
from nearlink.core.schema.fields import DateField, LocationField
from nearlink.core.sealed.keystream import Keystream, mix, mixed
from nearlink.core.sealed.layout import (
    ABSENT,
    DETAIL,
    DIGITS,
    HASHES,
    RARITIES,
    WHOLE,
    WHOLE_SLOTS,
    YEARS,
    Block,
    Form,
    Layout,
)
from nearlink.core.sealed.sizes import FEWEST_TO_GRADE

CELL_KM = np.geomspace(0.25, 250, HASHES)
_TAIL = 4
_LEAST_SHARE_OF_A_GRADE = 0.02


@dataclass(frozen=True, repr=False)
class Sketches:
    slots: Filters
    """[row, column]"""
    person: Ints
    content: Words
    """A hash of each row. What is drawn from it lasts for as long as the row and the seed do."""

    @cached_property
    def order(self) -> Ints:
        """The rows that are not blank, in a random order that lasts."""
        rows = np.flatnonzero(self.slots.min(axis=1) != ABSENT)
        return rows[np.argsort(self.content[rows], kind="stable")]


def sketch(records: Records, layout: Layout, seed: bytes) -> Sketches:
    """A record that could be anyone is left blank."""
    keys = Keystream(seed)
    slots = np.empty((records.count, layout.sketch_bytes), np.uint8)
    content = np.full(records.count, keys.under("content").word)
    for block in layout.blocks:
        name = block.field.name
        if isinstance(block.field, LocationField):
            present = records.present(name)
            whole, detail = _places(records.positions[name], keys.under("cells"))
            value_of: Ints | slice = slice(None)
        else:
            values, value_of = numbered(records.text[name])
            if block.form is Form.YEAR:
                values = [date[:4] for date in values]
            present = np.fromiter(map(bool, values), bool, len(values))
            whole, detail = _texts(values, block, layout, keys)
        own = np.zeros((len(whole), block.stop - block.start), np.uint8)
        for slot in range(WHOLE_SLOTS):
            own[:, WHOLE + slot] = _slot(whole >> np.uint64(16 * slot))
        own[:, DETAIL:] = detail
        if block.form is Form.DATE:  # Two equal years are not one date of birth.
            own[own[:, -1] == ABSENT, WHOLE:DETAIL] = ABSENT
        own[~present] = ABSENT
        slots[:, block.start : block.stop] = own[value_of]
        content = mixed(content + (whole * present)[value_of])
    _mark_stand_ins(slots, records, layout)
    _grade_names(slots, layout)
    slots[~identifiable(records, layout.schema)] = ABSENT
    return Sketches(slots, records.person, content)


def _mark_stand_ins(slots: Filters, records: Records, layout: Layout) -> None:
    """Beside a real name, "Baby Girl" is missing. Two such differ unless the rest of their names
    and dates agree, since babies born in one week in one town have little else to differ in.
    """
    rest = [b.start + WHOLE for b in layout.blocks if b.field.kind in ("name", "date")]
    for block in layout.blocks:
        if block.form is Form.TEXT and block.field.name in records.unnamed:
            rows = records.unnamed[block.field.name] & (slots[:, block.start] == ABSENT)
            others = slots[rows][:, rest] @ mixed(np.arange(1, 1 + len(rest), dtype=np.uint64))
            slots[rows, block.start + WHOLE] = 0
            slots[rows, block.start + DETAIL : block.stop] = _slot(mixed(others))[:, None]


def _grade_names(slots: Filters, layout: Layout) -> None:
    """A row's two grades are given only if they are those of many others."""
    slots[:, layout.grades] = ABSENT
    if len(slots) < FEWEST_TO_GRADE or not layout.names:
        return
    starts = [layout.blocks[at].start + WHOLE for at in layout.names]
    given, family = (_grades(slots[:, start : start + WHOLE_SLOTS]) for start in starts)
    both = len(RARITIES) * given + family
    both *= np.bincount(both)[both] >= _LEAST_SHARE_OF_A_GRADE * len(slots)
    for start, columns, grade in zip(
        starts, layout.grades, divmod(both, len(RARITIES)), strict=True
    ):
        slots[:, columns] = np.where(grade[:, None] & [1, 2], slots[:, [start]], ABSENT)


def _grades(hashes: Filters) -> Ints:
    present = hashes[:, -1] != ABSENT
    names = np.ascontiguousarray(hashes[present]).view(np.uint32).ravel()
    _, name, holders = np.unique(names, return_inverse=True, return_counts=True)
    others = np.maximum(holders - 1, others_with_a_lone_value(holders, 1))
    grades = np.zeros(len(hashes), np.int64)
    if len(names):
        rarity = np.log(others[name].mean() / others)
        grades[present] = abs(rarity[:, None] - RARITIES).argmin(axis=1)[name]
    return grades


def others_with_a_lone_value(holders: Ints, prior_pairs: float) -> float:
    """Good and Turing's estimate of how many others, in a file as large, have a value seen once."""
    once, twice = (int((holders == count).sum()) for count in (1, 2))
    return min(1.0, (2 * twice + prior_pairs) / max(1, once))


def _slot(words: Ints) -> Filters:
    return (words.astype(np.uint16) % ABSENT).astype(np.uint8)


def _texts(
    values: list[str], block: Block, layout: Layout, keys: Keystream
) -> tuple[Words, Filters]:
    """Each value's hash, and its form's slots. Fields hash alike, so that names can be swapped."""
    letters, starts = _joined([value.encode() for value in values])
    whole = _hashes(letters, starts, keys.under("whole").word)
    if block.form is Form.DATE:
        return whole, _dates(letters, starts)
    if isinstance(block.field, DateField):
        years = np.array([int(year or 0) for year in values], np.int64)[:, None]
        ahead = (np.arange(YEARS) - years) % YEARS * (block.field.tokens == "near_year")
        return whole, _slot(years + ahead)
    if block.form is Form.NUMBER:
        return whole, _numbers(letters, starts)
    detail = np.empty((len(values), HASHES * (block.form is Form.TEXT)), np.uint8)
    if block.form is Form.TEXT:
        rules = cleaning_for(layout.schema.version).tokens
        vocabulary, counts, ids = block.field.split(values, rules)
        tokens = _hashes(*_joined(vocabulary), keys.under("token").word)
        draws = mixed(tokens[:, None] + keys.under("ranks").words(HASHES))
        # Each token comes first in one slot, second in another and so on, as in SuperMinHash. A
        # short value's tokens then take nearly equal shares, which halves a count's variance.
        ranks = (np.argsort(draws, axis=1) << 24).astype(np.uint32) | draws.astype(np.uint32) >> 8
        _min_hashes(ranks, run_starts(counts).astype(np.int64), ids.astype(np.int64), detail)
    return whole, detail


def _joined(texts: list[bytes]) -> tuple[Filters, Ints]:
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    return np.frombuffer(b"".join([*texts, b"\0"]), np.uint8), run_starts(lengths)


@compiled
def _hashes(letters: Filters, starts: Ints, seed: np.uint64) -> Words:
    hashes = np.empty(len(starts) - 1, np.uint64)
    for text in range(len(hashes)):
        word = seed
        for at in range(starts[text], starts[text + 1]):
            word = mix(word + np.uint64(letters[at]))
        hashes[text] = word
    return hashes


@compiled
def _min_hashes(ranks: Ints, starts: Ints, ids: Ints, slots: Filters) -> None:
    for value in range(len(slots)):
        for slot in range(HASHES):
            least = 0xFFFFFFFF
            for at in range(starts[value], starts[value + 1]):
                least = min(least, ranks[ids[at], slot])
            slots[value, slot] = least % ABSENT


def _dates(letters: Filters, starts: Ints) -> Filters:
    places = starts[:-1, None] + np.arange(DIGITS)
    known = places < starts[1:, None]
    digits = letters[np.where(known, places, -1)].astype(np.int64) % 16
    year, month, day = (
        part @ 10 ** np.arange(part.shape[1])[::-1] for part in np.split(digits, [4, 6], axis=1)
    )
    either_order = (31 * np.minimum(month, day) + np.maximum(month, day)) % ABSENT
    slots = [ABSENT * ~known[:, -1], year % ABSENT, np.where(known[:, -1], either_order, ABSENT)]
    return np.column_stack([*slots, np.where(known, digits, ABSENT)]).astype(np.uint8)


def _numbers(letters: Filters, starts: Ints) -> Filters:
    """Characters are counted from the end, and those past the last slot wrap round."""
    lengths = np.diff(starts)
    in_any_order, tail = np.zeros((2, len(lengths)), np.uint64)
    characters = np.zeros((len(lengths), HASHES), np.uint64)
    for place in range(int(lengths.max(initial=0))):
        letter = letters[np.where(place < lengths, starts[1:] - 1 - place, -1)].astype(np.uint64)
        in_any_order += mixed(letter)
        characters[:, place % HASHES] += letter
        if place < _TAIL:
            tail = mixed(tail + letter)
    return _slot(np.column_stack([in_any_order, tail, characters]))


def _places(positions: Positions, keys: Keystream) -> tuple[Words, Filters]:
    """Cubes in space. A coarse position claims no cell finer than itself, but with its like."""
    points = np.nan_to_num(cartesian(positions.latitude, positions.longitude)).T.copy()
    offsets = keys.words(3 * HASHES).reshape(HASHES, 3, 1) / 2.0**64

    def hashed(cells: np.ndarray) -> Words:
        x, y, z = np.floor(cells).astype(np.int64).view(np.uint64)
        words: Words = mixed((x << np.uint64(42)) + (y << np.uint64(21)) + z + keys.word)
        return words

    whole = hashed(points * 100)
    slots = [
        _slot(np.where(positions.precision_km > width, whole, hashed(points / width + offset)))
        for width, offset in zip(CELL_KM, offsets, strict=True)
    ]
    return whole, np.column_stack(slots)
