"""Leaving people out of a run, of later ones, and of the memory."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
import polars as pl

from nearlink.core.base.arrays import Mask, whole_rows
from nearlink.core.errors import InputError
from nearlink.parties.intake.load import Intake
from nearlink.parties.project.lists import read_list
from nearlink.parties.project.memory import Anchors, CustodianMemory, Withdrawn
from nearlink.parties.tables.raw_table import name_rows
from nearlink.parties.tables.reading import Source
from nearlink.protocol.plan import PSEUDONYM_BYTES

FLAG = "--withdraw"
WHAT_REMAINS = (
    "The withdrawn are in none of this run's files, but for a salted hash of each id, which keeps "
    "them out of later runs. They remain in your own extracts, in {earlier}, in backups, and in "
    "whatever you have handed over."
)
_ID, _NUMBER = b"id", b"number"
_DIGEST_BYTES = 8


class Withdrawal(msgspec.Struct, frozen=True, array_like=True):
    file: str
    id: str
    """A row's id or, where no row has it, a person's number."""
    line: int


def read_withdrawals(source: Source, files: Sequence[str] = ()) -> list[Withdrawal]:
    """`files` are the letters of a `link`. One file, or a custodian, needs only the ids."""
    needed = ["file", "id"] if len(files) > 1 else ["id"]
    lines = read_list(source, FLAG, needed, ["file"], ",".join(needed))
    usual = files[0] if len(files) == 1 else ""
    found = [Withdrawal(cells["file"] or usual, cells["id"], line) for line, cells in lines]
    if bad := [one.line for one in found if not one.id]:
        raise InputError(f"{FLAG}, {name_rows(bad)}: there is no id. Fill it in.")
    if files and (bad := [one.line for one in found if one.file not in files]):
        raise InputError(
            f"{FLAG}, {name_rows(bad)}: the file is not one of {', '.join(files)}. Give the letter "
            "that people.csv has."
        )
    return found


@dataclass(frozen=True, repr=False)
class Removal:
    rows: Mask
    """Of the file, those to leave out."""
    withdrawn: Withdrawn
    ids: set[str]
    numbers: set[str]
    """With `ids`, the names to take out of the memory."""


def without_rows(column: pl.Series, places: Sequence[int]) -> pl.Series:
    return column.filter(~pl.int_range(len(column), eager=True).is_in(places))


def was_withdrawn(ids: Iterable[str], withdrawn: Withdrawn) -> Mask:
    return _among(ids, _ID, withdrawn)


def find_removal(
    intake: Intake,
    file: str,
    withdrawals: Sequence[Withdrawal],
    earlier: CustodianMemory | None,
    new_salt: bytes,
) -> Removal:
    """All the rows of each person who is named now, or was before. `intake` has its people."""
    before = earlier.withdrawn if earlier else Withdrawn()
    ids, numbers = intake.ids, intake.person_numbers
    if not withdrawals and not before.digests:
        return Removal(np.zeros(len(ids), bool), before, set(), set())
    old_ids, old_numbers = (earlier.ids, earlier.numbers) if earlier else (Anchors(), Anchors())
    named_ids, named_numbers = _sort_names(intake, file, withdrawals, old_ids, old_numbers, before)
    # An id that the extract no longer has leads to its person through the memory.
    absent = _pseudonyms_of(old_ids, named_ids - set(ids))
    absent |= _pseudonyms_of(old_numbers, named_numbers - set(numbers or ()))
    named_numbers |= _names_of(old_numbers, absent)
    if numbers is None:
        named_ids |= _names_of(old_ids, absent)
        named = _among(ids, _ID, before)
    else:  # Beside person numbers, the ids may be dealt afresh in each extract.
        named = _among(numbers, _NUMBER, before) | _is_in(numbers, named_numbers)
    person = intake.records.person
    rows = np.isin(person, person[named | _is_in(ids, named_ids)])

    gone_ids = named_ids | _chosen(ids, rows)
    gone_numbers = named_numbers | _chosen(numbers or [], rows)
    pseudonyms = absent | _pseudonyms_of(old_numbers, gone_numbers)
    if numbers is None or not old_numbers.names:
        pseudonyms |= _pseudonyms_of(old_ids, gone_ids)
    # Someone who was taken for the withdrawn person before, and is not now, stays.
    gone_ids |= _names_of(old_ids, pseudonyms) - _chosen(ids, ~rows)
    gone_numbers |= _names_of(old_numbers, pseudonyms) - _chosen(numbers or [], ~rows)
    salt = before.salt or new_salt
    digests = {*before.digests, *_digests(gone_ids, _ID, salt)}
    digests.update(_digests(gone_numbers, _NUMBER, salt))
    stale_ids = _names_of(old_ids, pseudonyms) if numbers is not None else set()
    return Removal(rows, Withdrawn(salt, sorted(digests)), gone_ids | stale_ids, gone_numbers)


def _sort_names(
    intake: Intake,
    file: str,
    withdrawals: Sequence[Withdrawal],
    old_ids: Anchors,
    old_numbers: Anchors,
    before: Withdrawn,
) -> tuple[set[str], set[str]]:
    """The ids and the person numbers. A name that is neither is a mistake, and withdraws nobody."""
    names = {one.id for one in withdrawals}
    ids = names.intersection(intake.ids) | names.intersection(old_ids.names)
    names -= ids | _chosen(list(names), _among(names, _ID, before))
    numbers = names.intersection(intake.person_numbers or ()) | names.intersection(
        old_numbers.names
    )
    names -= numbers | _chosen(list(names), _among(names, _NUMBER, before))
    if unknown := [one for one in withdrawals if one.id in names]:
        raise InputError(
            f"{FLAG}, {name_rows(one.line for one in unknown)}: neither {file} nor an earlier run "
            f"has an id or person number such as {unknown[0].id[:60]!r}. Correct it, or remove "
            "the line."
        )
    return ids, numbers


def _digests(names: Iterable[str], kind: bytes, salt: bytes) -> Iterable[bytes]:
    return (
        hashlib.blake2b(name.encode(), digest_size=_DIGEST_BYTES, key=salt, person=kind).digest()
        for name in names
    )


def _among(names: Iterable[str], kind: bytes, withdrawn: Withdrawn) -> Mask:
    digests = set(withdrawn.digests)
    return np.fromiter(map(digests.__contains__, _digests(names, kind, withdrawn.salt)), bool)


def _is_in(names: Sequence[str], wanted: set[str]) -> Mask:
    return np.fromiter(map(wanted.__contains__, names), bool, len(names))


def _chosen(names: Sequence[str], flags: Mask) -> set[str]:
    return {name for name, chosen in zip(names, flags.tolist(), strict=False) if chosen}


def _each(anchors: Anchors) -> Iterable[tuple[str, bytes]]:
    pseudonyms = np.frombuffer(anchors.pseudonyms, np.uint8).reshape(-1, PSEUDONYM_BYTES)
    return zip(anchors.names, whole_rows(pseudonyms).tolist(), strict=True)


def _pseudonyms_of(anchors: Anchors, names: set[str]) -> set[bytes]:
    return {pseudonym for name, pseudonym in _each(anchors) if name in names} if names else set()


def _names_of(anchors: Anchors, pseudonyms: set[bytes]) -> set[str]:
    return {name for name, one in _each(anchors) if one in pseudonyms} if pseudonyms else set()
