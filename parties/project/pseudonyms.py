"""A custodian's private pseudonym for each of its people, kept from run to run."""

import zlib
from dataclasses import dataclass

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Filters, Ints, Mask, places_in_runs, run_starts
from nearlink.core.base.randomness import stream_bytes
from nearlink.core.errors import InputError
from nearlink.core.matching.inheritance import inherit
from nearlink.core.records import Records
from nearlink.parties.intake.load import Intake
from nearlink.parties.project.memory import Anchors, CustodianMemory
from nearlink.protocol.plan import PSEUDONYM_BYTES
from nearlink.protocol.session.persons import label_rows
from nearlink.protocol.wire.hashing import private_key

_HINTED = 2
_BEST_HINTS = ("date_of_birth", "surname", "given_name")
_HINT = np.dtype(">u2")
# Strangers disagree in both hints seven times in eight, and one person's rows hardly ever.
_MOST_STRANGERS = 0.25
_FEWEST_TO_JUDGE = 3


@dataclass(frozen=True, repr=False)
class Pseudonyms:
    own: Filters
    """One a person."""
    former: Filters
    """Those that a person's rows had, before the custodian merged or split people."""
    former_person: Ints
    """For each of `former`, in ascending order."""
    memory: CustodianMemory
    returning: int
    """How many of the people the earlier run had."""
    notes: list[str]

    def row_endings(self, person: Ints) -> Filters:
        """One for each CLK, and one more for each former pseudonym that finds no room in those."""
        counts = (np.bincount(of, minlength=len(self.own)) for of in (self.former_person, person))
        formers, clks = counts
        extra = np.repeat(np.arange(len(self.own)), np.maximum(0, formers - clks))
        person = np.concatenate([person, extra])
        endings = np.hstack([self.own[person], np.zeros_like(self.own[person])])
        starts = run_starts(np.maximum(formers, clks))[self.former_person]
        rows = np.argsort(person, kind="stable")[starts + places_in_runs(formers)]
        endings[rows, PSEUDONYM_BYTES:] = self.former
        return endings


class _Recognised:
    """One kind of anchor: what the file has now, beside what was remembered."""

    def __init__(self, names: list[str] | None, row_hints: Ints, earlier: Anchors) -> None:
        self.earlier = earlier
        rows = pl.DataFrame({"name": names or []}, {"name": pl.String}).with_row_index("row")
        self.first_rows = rows.unique("name", keep="first", maintain_order=True)
        self._anchor_of_row = _places(rows["name"], self.first_rows["name"])
        self.hints = np.zeros((len(self.first_rows), _HINTED), np.uint16)
        np.bitwise_or.at(self.hints, self._anchor_of_row, row_hints[: len(rows)])
        self._old_names = pl.Series(earlier.names, dtype=pl.String)
        self.old_pseudonyms = np.frombuffer(earlier.pseudonyms, np.uint8).reshape(
            -1, PSEUDONYM_BYTES
        )
        self._old_hints = np.frombuffer(earlier.hints, _HINT).reshape(-1, _HINTED)
        self._place = _places(self.first_rows["name"], self._old_names)
        known = self._place >= 0
        then = np.zeros_like(self.hints)
        then[known] = self._old_hints[self._place[known]]
        compared = np.count_nonzero((self.hints > 0) & (then > 0), axis=1)
        differs = (compared > 0) & ~(self.hints & then).any(axis=1)
        self.known, self.differing = int(known.sum()), int(differs.sum())
        self.foreign = self.differing >= min(_FEWEST_TO_JUDGE, max(2, self.known)) and (
            self.differing > _MOST_STRANGERS * np.count_nonzero(compared)
        )
        self.strangers: Mask = (differs & (compared == _HINTED))[self._anchor_of_row]
        """For each row, whether its name was somebody else's."""

    def places(self) -> Ints:
        """For each row, its place among the earlier anchors, or -1."""
        return np.where(self.foreign, -1, self._place[self._anchor_of_row])

    def updated(self, row_pseudonyms: Filters) -> Anchors:
        """The absent are remembered too, so that they have their key when they come back."""
        absent = np.full(len(self._old_names), not self.foreign)
        absent[self._place[self._place >= 0]] = False
        now = row_pseudonyms[self.first_rows["row"].to_numpy()]
        return Anchors(
            self.first_rows["name"].to_list() + self._old_names.filter(absent).to_list(),
            now.tobytes() + self.old_pseudonyms[absent].tobytes(),
            self.hints.astype(_HINT).tobytes() + self._old_hints[absent].tobytes(),
        )


def name_people(
    intake: Intake, file: str, seed: bytes, run_id: str, earlier: CustodianMemory | None
) -> Pseudonyms:
    """New pseudonyms are drawn from the private `seed`, and say nothing of anyone."""
    records, person = intake.records, intake.records.person
    own_ids = None if intake.origins["id"] == "row numbers" else intake.ids
    if earlier and own_ids is None and intake.person_numbers is None:
        raise InputError(
            f"{file} has no id column, and row numbers don't last from run to run, so --previous "
            "cannot know its people again. Name one with --column id=HEADER."
        )
    before = earlier or CustodianMemory("", _fields_to_hint(records), Anchors(), Anchors())
    hints = _hints(records, before.hinted_fields)
    ids = _Recognised(own_ids, hints, before.ids)
    numbers = _Recognised(intake.person_numbers, hints, before.numbers)
    notes = _check_same_people(ids, numbers, file) if earlier else []

    by_id, by_number = np.where(ids.strangers, -1, ids.places()), numbers.places()
    rows = np.concatenate([np.flatnonzero(by_number >= 0), np.flatnonzero(by_id >= 0)])
    places = np.concatenate(
        [by_number[by_number >= 0], by_id[by_id >= 0] + len(before.numbers.names)]
    )
    remembered = np.concatenate([numbers.old_pseudonyms, ids.old_pseudonyms])
    label, bearers = label_rows(remembered)
    count, old = int(person.max()) + 1, remembered[bearers]
    heirs = inherit(count, person[rows], label[places], np.ones(len(rows)))

    drawn = stream_bytes(private_key(seed, "pseudonyms"), run_id, count * PSEUDONYM_BYTES)
    own = np.frombuffer(drawn, np.uint8).reshape(count, -1).copy()
    own[heirs.kept >= 0] = old[heirs.kept[heirs.kept >= 0]]
    of_rows = own[person]
    memory = CustodianMemory(
        run_id, before.hinted_fields, ids.updated(of_rows), numbers.updated(of_rows)
    )
    returning = len(np.unique(person[rows]))
    return Pseudonyms(own, old[heirs.lost], heirs.losers, memory, returning, notes)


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
        elif kind is ids and (strangers := int(kind.strangers.sum())):
            notes.append(
                f"{file}: {strangers:,} ids had other people's details in the earlier run, so no "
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
        if values := records.text.get(name):
            bit = {value: 1 << zlib.crc32(value.encode()) % 16 for value in set(values)} | {"": 0}
            hints[:, column] = [bit[value] for value in values]
    return hints


def _places(names: pl.Series, among: pl.Series) -> Ints:
    """Each name's place in `among`, whose names all differ, or -1."""
    known = among.to_frame("name").with_row_index("place")
    found = names.to_frame("name").join(known, on="name", how="left", maintain_order="left")
    return found["place"].cast(pl.Int64).fill_null(-1).to_numpy()
