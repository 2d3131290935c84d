"""One user's decisions and withdrawals, dealt out to the parties that `link` starts.

The user names rows of any file. A custodian is told what follows for its own rows, and the
linkage unit what follows for their pseudonyms.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path

import msgspec
import numpy as np
import polars as pl

from nearlink.core.base.arrays import whole_rows
from nearlink.parties.project import decisions as deciding
from nearlink.parties.project.decisions import Decision, Row
from nearlink.parties.project.memory import (
    CustodianMemory,
    LinkMemory,
    Settings,
    UnitMemory,
    memory_bytes,
    parse_memory,
)
from nearlink.parties.project.own_people import Instructions, OwnFile, OwnPeople
from nearlink.parties.tables.options import ReadOptions
from nearlink.protocol.plan import PSEUDONYM_BYTES, Plan
from nearlink.protocol.session.decided import Decided, Member, clashes
from nearlink.protocol.session.roster import History
from nearlink.scenarios.runner.previous import people_digest


class Dealt(msgspec.Struct):
    custodians: dict[str, Instructions]
    decisions: list[Decision]
    """All of the project's, as the user gave them."""
    history: History | None = None
    """For the linkage unit, in place of the one that it remembers."""


def without_own_decisions(previous: LinkMemory, names: Sequence[str]) -> LinkMemory:
    """What followed from the earlier decisions is worked out afresh beside the new ones."""
    cleared = {
        name: memory_bytes(msgspec.structs.replace(own, decisions=[]))
        for name in names
        if (own := previous.of_custodian(name))
    }
    return msgspec.structs.replace(previous, custodians=previous.custodians | cleared)


def deal(
    plan: Plan,
    files: Mapping[str, tuple[Path, ReadOptions]],
    seeds: Mapping[str, bytes],
    previous: LinkMemory | None,
    given: Instructions,
) -> Dealt:
    """With new decisions the files are read here too, as only their people show the pseudonyms."""
    withdrawals = {name: [w for w in given.withdrawals if w.file == name] for name in files}
    earlier = previous.decisions if previous else []
    if not given.decisions:
        return Dealt({name: Instructions([], withdrawals[name]) for name in files}, earlier)
    own = {
        name: OwnFile(file, plan.schema, options, previous.of_custodian(name) if previous else None)
        for name, (file, options) in files.items()
    }
    decisions = deciding.taken_with(earlier, with_numbers(given.decisions, own))
    kept_apart: list[Decision] = []
    while True:
        within = deciding.within_files([*decisions, *kept_apart])
        each = {name: Instructions(of_file(within, name), withdrawals[name]) for name in files}
        people = {n: own[n].people(each[n], seeds[n], plan.run_id, plan) for n in files}
        members = _members(decisions, people)
        across = [
            (one, Decided(members[one.one], members[one.other], one.same, one.line))
            for one in decisions
            if one.one.file != one.other.file and one.one in members and one.other in members
        ]
        apart = [one for one in _to_part(decisions, across, members) if one not in kept_apart]
        if not apart:
            break
        kept_apart += apart
    old = (
        parse_memory(previous.linkage_unit, UnitMemory, "--previous").history
        if previous
        else History()
    )
    absent = [d for d in old.decisions if not {d.one[0], d.other[0]} <= files.keys()]
    return Dealt(each, decisions, History(absent + [d for _, d in across], old.released))


def link_memory(
    run_id: str,
    custodians: dict[str, bytes],
    unit: bytes,
    people: pl.DataFrame,
    settings: Settings,
    decisions: Sequence[Decision],
    previous: LinkMemory | None,
) -> LinkMemory:
    """From the parties' own. A file that this run lacked keeps its keys for a later one."""
    absent = [name for name in previous.custodians if name not in custodians] if previous else []
    if previous and absent:
        now, before = (
            parse_memory(m, UnitMemory, "--previous") for m in (unit, previous.linkage_unit)
        )
        link_ids = now.link_ids | {name: before.link_ids[name] for name in absent}
        unit = memory_bytes(msgspec.structs.replace(now, link_ids=link_ids))
        custodians = custodians | {name: _while_absent(previous, name, run_id) for name in absent}
    return LinkMemory(
        run_id,
        custodians,
        unit,
        people_digest(people),
        previous.run_id if previous else None,
        settings,
        _still_known(decisions, custodians),
    )


def _while_absent(previous: LinkMemory, name: str, run_id: str) -> bytes:
    memory, replace = previous.of_custodian(name), msgspec.structs.replace
    assert memory
    ids, numbers = (replace(anchors, checksums=b"") for anchors in (memory.ids, memory.numbers))
    return memory_bytes(replace(memory, run_id=run_id, ids=ids, numbers=numbers))


def _still_known(decisions: Sequence[Decision], memories: Mapping[str, bytes]) -> list[Decision]:
    """Without those that name someone who was withdrawn."""
    names: dict[str, tuple[set[str], set[str]]] = {}
    for file in {row.file for one in decisions for row in one.rows}:
        memory = parse_memory(memories[file], CustodianMemory, file)
        names[file] = set(memory.ids.names), set(memory.numbers.names)

    def is_known(row: Row) -> bool:
        return row.number in names[row.file][1] if row.number else row.id in names[row.file][0]

    return deciding.remembered(one for one in decisions if all(map(is_known, one.rows)))


def with_numbers(decisions: Sequence[Decision], own: Mapping[str, OwnFile]) -> list[Decision]:
    rows: dict[Row, Row] = {}
    for name, file in own.items():
        ids = [(row.id, one.line) for one in decisions for row in one.rows if row.file == name]
        rows |= {
            Row(name, id_): Row(name, id_, row.number) for id_, row in file.look_up(ids).items()
        }
    return [
        Decision(rows[one.one], rows[one.other], one.same, one.line)
        for one in decisions
        if one.one in rows and one.other in rows
    ]


def of_file(decisions: Sequence[Decision], name: str) -> list[Decision]:
    return [
        Decision(
            Row("", d.one.id, d.one.number), Row("", d.other.id, d.other.number), d.same, d.line
        )
        for d in decisions
        if d.one.file == name
    ]


def _members(decisions: Sequence[Decision], people: Mapping[str, OwnPeople]) -> dict[Row, Member]:
    """The pseudonym of each decided row, also of one that is absent, unless it is withdrawn."""
    members = {}
    for name, found in people.items():
        memory, intake = found.pseudonyms.memory, found.intake
        by_id, by_number = (
            dict(zip(anchors.names, _each(anchors.pseudonyms), strict=True))
            for anchors in (memory.ids, memory.numbers)
        )
        of_rows = found.pseudonyms.own[intake.records.person].tobytes()
        by_id |= zip(intake.ids, _each(of_rows), strict=True)
        for row in {row for one in decisions for row in one.rows if row.file == name}:
            numbered = row.number and intake.person_numbers
            if pseudonym := by_number.get(row.number) if numbered else by_id.get(row.id):
                members[row] = name, pseudonym
    return members


def _each(pseudonyms: bytes) -> list[bytes]:
    rows = np.frombuffer(pseudonyms, np.uint8).reshape(-1, PSEUDONYM_BYTES)
    each: list[bytes] = whole_rows(rows).tolist()
    return each


def _to_part(
    decisions: Sequence[Decision],
    across: Sequence[tuple[Decision, Decided]],
    members: Mapping[Row, Member],
) -> list[Decision]:
    """Rows that --dedupe joined, and that must be parted if every decision is to hold."""
    group, found = deciding.groups_of(decisions), []
    for place, others in clashes([(d.one, d.other, d.same) for _, d in across]).items():
        involved = [across[n][0] for n in (place, *others)]
        rows = sorted({row for one in involved for row in one.rows})
        found += [
            Decision(one, other, False, max(d.line for d in involved))
            for one, other in combinations(rows, 2)
            if members[one] == members[other] and group[one.who] != group[other.who]
        ]
    return found
