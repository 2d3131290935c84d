"""A custodian's private pseudonym for each of its people, kept from run to run."""

import zlib
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Filters, Ints, Mask, distinct, places_in_runs, run_starts
from nearlink.core.base.randomness import stream_bytes
from nearlink.core.cleaning.distinct import Distinct
from nearlink.core.errors import InputError
from nearlink.core.matching.inheritance import inherit
from nearlink.core.records import Records, by_first_row, numbered
from nearlink.parties.intake.load import Intake
from nearlink.parties.project.memory import Anchors, CustodianMemory
from nearlink.protocol.plan import PSEUDONYM_BYTES
from nearlink.protocol.session.persons import Mark, label_rows
from nearlink.protocol.wire.hashing import private_key

_HINTED = 2
_BEST_HINTS = ("date_of_birth", "surname", "given_name")
_HINT = np.dtype(">u2")
# Two people disagree in both hints seven times in eight, and one person's rows hardly ever.
_MOST_REASSIGNED = 0.25
_FEWEST_TO_JUDGE = 3
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, repr=False)
class Pseudonyms:
    own: Filters
    """One a person."""
    former: Filters
    """Those that a person's rows had, before the custodian merged or split people."""
    former_person: Ints
    """For each of `former`, in ascending order."""
    marks: Ints
    """Each person's `Mark`s."""
    withdrawn: Filters
    """Those that the linkage unit is to forget."""
    memory: CustodianMemory
    returning: int
    """How many of the people the earlier run had."""
    notes: list[str]

    def row_endings(self, person: Ints) -> Filters:
        """One for each variant, and one more for each note that finds no room in those."""
        marked = np.flatnonzero(self.marks)
        marks = np.zeros((len(marked), PSEUDONYM_BYTES), np.uint8)
        marks[:, -1] = self.marks[marked]
        about = np.concatenate([self.former_person, marked])
        notes, variants = (np.bincount(of, minlength=len(self.own)) for of in (about, person))
        room = np.maximum(notes, variants)
        lacking = max(0, len(self.withdrawn) - int((room - notes).sum()))
        room += np.bincount(np.arange(lacking) % len(room), minlength=len(room))
        person = np.concatenate([person, np.repeat(np.arange(len(room)), room - variants)])
        endings = np.hstack([self.own[person], np.zeros_like(self.own[person])])
        places = np.repeat(run_starts(room)[:-1], notes) + places_in_runs(notes)
        in_order = np.concatenate([self.former, marks])[np.argsort(about, kind="stable")]
        endings[np.argsort(person, kind="stable")[places], PSEUDONYM_BYTES:] = in_order
        free = np.flatnonzero(~endings[:, PSEUDONYM_BYTES:].any(axis=1))
        endings[free[: len(self.withdrawn)], PSEUDONYM_BYTES:] = ~self.withdrawn
        return endings


class _Recognised:
    """One kind of anchor: what the file has now, beside what was remembered."""

    def __init__(self, names: list[str] | None, row_hints: Ints, earlier: Anchors) -> None:
        self.earlier = earlier
        self.checksums: Ints = np.zeros(0, np.int64)
        now = Distinct.of(pl.Series(names or [], dtype=pl.String))
        self.first_rows, self._anchor_of_row = by_first_row(now.of_row)
        self._names = names or []
        if len(self.first_rows) < len(self._names):
            self._names = now.values.to_list()
        self.hints = row_hints[self.first_rows]
        again = np.flatnonzero(self.first_rows[now.of_row] != np.arange(len(now.of_row)))
        np.bitwise_or.at(self.hints, now.of_row[again], row_hints[again])
        self._old_names = pl.Series(earlier.names, dtype=pl.String)
        self.old_pseudonyms = np.frombuffer(earlier.pseudonyms, np.uint8).reshape(
            -1, PSEUDONYM_BYTES
        )
        self._old_hints = np.frombuffer(earlier.hints, _HINT).reshape(-1, _HINTED)
        self._place = _places(now.values, self._old_names)
        known = self._place >= 0
        then = np.zeros_like(self.hints)
        then[known] = self._old_hints[self._place[known]]
        compared = np.count_nonzero((self.hints > 0) & (then > 0), axis=1)
        differs = (compared > 0) & ~(self.hints & then).any(axis=1)
        self.known, self.differing = int(known.sum()), int(differs.sum())
        self.foreign = self.differing >= min(_FEWEST_TO_JUDGE, max(2, self.known)) and (
            self.differing > _MOST_REASSIGNED * np.count_nonzero(compared)
        )
        self.reassigned: Mask = (differs & (compared == _HINTED))[self._anchor_of_row]
        """For each row, whether its name was somebody else's."""

    def places(self) -> Ints:
        """For each row, its place among the earlier anchors, or -1."""
        return np.where(self.foreign, -1, self._place[self._anchor_of_row])

    def sum_up(self, row_checksums: Ints) -> None:
        """Give each name a checksum of its distinct rows. None is 0."""
        pairs = distinct(self._anchor_of_row << 32 | row_checksums[: len(self._anchor_of_row)])
        self.checksums = np.bincount(pairs >> 32, pairs & 0xFFFFFFFF).astype(np.int64) % 0xFFFF + 1

    def old_checksums(self) -> Ints:
        """For each earlier name. One that was absent from that run has 0."""
        present = np.frombuffer(self.earlier.checksums, _HINT).astype(np.int64)
        return np.pad(present, (0, len(self._old_names) - len(present)))

    def is_among(self, names: Collection[str]) -> Mask:
        """For each earlier name."""
        return self._old_names.is_in(list(names)).to_numpy()

    def updated(self, row_pseudonyms: Filters, old_pseudonyms: Filters, gone: Mask) -> Anchors:
        """The absent are remembered too, so that they have their key when they come back."""
        absent = np.full(len(self._old_names), not self.foreign) & ~gone
        absent[self._place[self._place >= 0]] = False
        now = row_pseudonyms[self.first_rows]
        return Anchors(
            self._names + self._old_names.filter(absent).to_list(),
            now.tobytes() + old_pseudonyms[absent].tobytes(),
            self.hints.astype(_HINT).tobytes() + self._old_hints[absent].tobytes(),
            self.checksums.astype(_HINT).tobytes(),
        )


class _Recognition:
    """A file's people beside a memory. An earlier pseudonym is known by its place in `old`."""

    def __init__(self, intake: Intake, earlier: CustodianMemory | None, terms: bytes) -> None:
        records, self.person = intake.records, intake.records.person
        own_ids = None if intake.origins["id"] == "row numbers" else intake.ids
        before = earlier or CustodianMemory("", _fields_to_hint(records), Anchors(), Anchors())
        self.hinted_fields, hints = before.hinted_fields, _hints(records, before.hinted_fields)
        self.ids = _Recognised(own_ids, hints, before.ids)
        self.numbers = _Recognised(intake.person_numbers, hints, before.numbers)
        self.lasting = self.ids if intake.person_numbers is None else self.numbers
        self.lasting.sum_up(_row_checksums(records, terms))

        remembered = np.concatenate([self.numbers.old_pseudonyms, self.ids.old_pseudonyms])
        labels, bearers = label_rows(remembered)
        self.old = remembered[bearers]
        self.of_numbers, self.of_ids = np.split(labels, [len(before.numbers.names)])
        by_id = np.where(self.ids.reassigned, -1, self.ids.places())
        by_number = self.numbers.places()
        self.rows = np.concatenate([np.flatnonzero(by_number >= 0), np.flatnonzero(by_id >= 0)])
        """With `claimed`, each row that had a pseudonym, by its number and then by its id."""
        self.claimed = np.concatenate(
            [self.of_numbers[by_number[by_number >= 0]], self.of_ids[by_id[by_id >= 0]]]
        )
        self.count = int(self.person.max()) + 1

    def unchanged_names(self) -> Mask:
        """For each person, whether all of their names were in the earlier run, as they are now."""
        first_rows = self.lasting.first_rows
        before = np.append(self.lasting.old_checksums(), 0)[self.lasting.places()[first_rows]]
        person = self.person[first_rows]
        same = np.bincount(person, before == self.lasting.checksums, self.count)
        found: Mask = (same > 0) & (same == np.bincount(person, minlength=self.count))
        return found

    def has_as_many_names(self, kept: Ints) -> Mask:
        """For each person, whether the pseudonym that they keep has lost or gained none."""
        labels = self.of_ids if self.lasting is self.ids else self.of_numbers
        before = np.bincount(labels, self.lasting.old_checksums() > 0, len(self.old) + 1)
        first_rows = self.lasting.first_rows
        same: Mask = before[kept] == np.bincount(self.person[first_rows], minlength=self.count)
        return same


def recognise_rows(
    intake: Intake, earlier: CustodianMemory | None, terms: bytes
) -> tuple[Ints, Mask]:
    """For each person, a label for their earlier pseudonym or -1, and if they are unchanged."""
    known = _Recognition(intake, earlier, terms)
    labels = np.full(known.count, -1)
    claimants, first = np.unique(known.person[known.rows], return_index=True)
    labels[claimants] = known.claimed[first]
    return labels, known.unchanged_names() & (labels >= 0)


def ids_are_foreign(intake: Intake, memory: CustodianMemory) -> bool:
    """Whether many of them had other people's details."""
    return bool(_Recognition(intake, memory, b"").ids.foreign)


def name_people(
    intake: Intake,
    file: str,
    seed: bytes,
    run_id: str,
    earlier: CustodianMemory | None,
    terms: bytes = b"",
    gone: tuple[Collection[str], Collection[str]] = ((), ()),
) -> Pseudonyms:
    """New pseudonyms are drawn from the private `seed`, and say nothing of anyone.

    `gone` has the ids and the person numbers to forget.
    """
    if earlier and intake.origins["id"] == "row numbers" and intake.person_numbers is None:
        raise InputError(
            f"{file} has no id column, and row numbers don't last from run to run, so --previous "
            "cannot know its people again. Name one with --column id=HEADER."
        )
    known = _Recognition(intake, earlier, terms)
    ids, numbers, person, old = known.ids, known.numbers, known.person, known.old
    notes = _check_same_people(ids, numbers, file) if earlier else []
    heirs = inherit(known.count, person[known.rows], known.claimed, np.ones(len(known.rows)))

    drawn = stream_bytes(private_key(seed, "pseudonyms"), run_id, known.count * PSEUDONYM_BYTES)
    own = np.frombuffer(drawn, np.uint8).reshape(known.count, -1).copy()
    own[heirs.kept >= 0] = old[heirs.kept[heirs.kept >= 0]]
    # A name that is absent now follows its pseudonym into the one that it merged with.
    followed = old.copy()
    followed[heirs.lost[~heirs.split]] = own[heirs.losers[~heirs.split]]
    gone_ids, gone_numbers = ids.is_among(gone[0]), numbers.is_among(gone[1])
    new_ids = ids.updated(own[person], followed[known.of_ids], gone_ids)
    new_numbers = numbers.updated(own[person], followed[known.of_numbers], gone_numbers)
    secret = (earlier and earlier.project_secret) or private_key(seed, "project")
    memory = CustodianMemory(
        run_id, known.hinted_fields, new_ids, new_numbers, project_secret=secret
    )
    withdrawn = np.concatenate([known.of_ids[gone_ids], known.of_numbers[gone_numbers]])
    still = np.concatenate([known.of_ids[~gone_ids], known.of_numbers[~gone_numbers]])

    unchanged = known.unchanged_names() & known.has_as_many_names(heirs.kept)
    unchanged[heirs.losers] = False
    marks = unchanged * Mark.UNCHANGED.value
    if intake.repeats:
        doubtful = ~np.isnan(intake.repeats.scores) & ~intake.repeats.sure
        marks[np.unique(person[doubtful])] |= Mark.DOUBTFUL_JOIN.value
    return Pseudonyms(
        own,
        old[heirs.lost],
        heirs.losers,
        marks,
        old[np.setdiff1d(withdrawn, np.concatenate([still, known.claimed]))],
        memory,
        len(np.unique(person[known.rows])),
        notes,
    )


def _check_same_people(ids: _Recognised, numbers: _Recognised, file: str) -> list[str]:
    kinds = {"ids": ids, "person numbers": numbers}
    trusted = any(kind.known and not kind.foreign for kind in kinds.values())
    notes = []
    for what, kind in kinds.items():
        reused = (
            f"{file}: {kind.differing:,} of the {kind.known:,} {what} that the earlier run had "
            "now have other people's details"
        )
        if kind.foreign and not trusted:
            raise InputError(
                f"{reused}. --previous is from other files, or the files are in another order, or "
                f"the {what} change with each extract. Check which."
            )
        if kind.foreign:
            notes.append(f"{reused}, so no key is kept by them.")
        elif kind is ids and (reassigned := int(kind.reassigned.sum())):
            notes.append(
                f"{file}: {reassigned:,} ids had other people's details in the earlier run, so no "
                "key is kept by them."
            )
    if not trusted:
        notes.append(
            f"{file}: the earlier run had none of its ids, so its people keep a key only where "
            "they link to another file."
        )
    return notes


def _fields_to_hint(records: Records) -> list[str]:
    best = [name for name in _BEST_HINTS if name in records.text]
    return list(dict.fromkeys([*best, *records.text]))[:_HINTED]


def _hints(records: Records, fields: list[str]) -> Ints:
    """Four bits' worth of a value: enough to tell other files, and too little to tell a person."""
    hints = np.zeros((records.count, _HINTED), np.uint16)
    for column, name in enumerate(fields):
        if name in records.text:
            values, value_of = numbered(records.text[name])
            bits = [1 << zlib.crc32(value.encode()) % 16 if value else 0 for value in values]
            hints[:, column] = np.array(bits)[value_of]
    return hints


def _row_checksums(records: Records, terms: bytes) -> Ints:
    """32 bits of each row's cleaned values, whatever the order of the fields."""
    columns = [text for one in (records, *records.aliases) for _, text in sorted(one.text.items())]
    sums = np.zeros(records.count, np.uint64)
    if columns:
        texts = [pl.Series(values).gather(value_of) for values, value_of in map(numbered, columns)]
        lines = pl.select(pl.concat_str(texts, separator="\0").cast(pl.Binary)).to_series()
        sums = np.fromiter(map(zlib.crc32, lines), np.uint64)
    parts = [np.full(records.count, zlib.crc32(terms), np.uint64)]
    for _, one in sorted(records.positions.items()):
        parts += [np.nan_to_num(axis).view(np.uint64) for axis in (one.latitude, one.longitude)]
    for part in parts:
        sums = (sums + part) * _ODD_MULTIPLIER
    return (sums >> np.uint64(32)).astype(np.int64)


def _places(names: pl.Series, among: pl.Series) -> Ints:
    """Each name's place in `among`, whose names all differ, or -1."""
    known = among.to_frame("name").with_row_index("place")
    found = names.to_frame("name").join(known, on="name", how="left", maintain_order="left")
    return found["place"].cast(pl.Int64).fill_null(-1).to_numpy()
