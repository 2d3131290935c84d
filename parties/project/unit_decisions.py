"""The linkage unit's decisions, from the link ids that name them to its pseudonyms."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

import numpy as np

from nearlink.core.errors import InputError
from nearlink.parties.project.decisions import FLAG, Decision, Row
from nearlink.parties.project.memory import UnitMemory
from nearlink.parties.tables.raw_table import name_rows
from nearlink.protocol.plan import PSEUDONYM_BYTES
from nearlink.protocol.session.decided import Decided, Member, clashes
from nearlink.protocol.session.link_ids import link_id_texts
from nearlink.protocol.session.persons import REMEMBERED_BYTES


def decide_by_link_id(decisions: Sequence[Decision], memory: UnitMemory) -> list[Decided]:
    """The earlier decisions and these, oldest first. A new one replaces one on the same pair."""
    holders = _holders(memory, {row.id.lower() for one in decisions for row in one.rows})
    new = [
        Decided(one, other, decision.same, decision.line)
        for decision in decisions
        for one, other in _pairs(decision, holders, list(memory.link_ids))
    ]
    again = {frozenset((one.one, one.other)) for one in new}
    earlier = [d for d in memory.history.decisions if frozenset((d.one, d.other)) not in again]
    every = [*earlier, *new]
    for place, others in clashes([(d.one, d.other, d.same) for d in every]).items():
        if every[place].line:
            lines = sorted({every[n].line for n in (place, *others)})
            raise InputError(
                f"{FLAG}, {name_rows(filter(None, lines))}: "
                f"{'this contradicts an earlier decision' if 0 in lines else 'these contradict'}"
                f"{'' if 0 in lines else ' each other'}, since two people would be both the same "
                "and different, or two of one custodian's would be one. Correct a line, or add "
                "one that decides the earlier pair again."
            )
    return every


def _holders(memory: UnitMemory, link_ids: set[str]) -> dict[str, dict[str, bytes]]:
    """For each link id, each custodian's newest pseudonym that has it."""
    holders: dict[str, dict[str, bytes]] = defaultdict(dict)
    for name, packed in memory.link_ids.items():
        rows = np.frombuffer(packed, np.uint8).reshape(-1, REMEMBERED_BYTES)
        for row, link_id in enumerate(link_id_texts(rows[:, PSEUDONYM_BYTES:])):
            if link_id in link_ids:
                holders[link_id].setdefault(name, bytes(rows[row, :PSEUDONYM_BYTES]))
    return holders


def _pairs(
    decision: Decision, holders: dict[str, dict[str, bytes]], names: list[str]
) -> list[tuple[Member, Member]]:
    where = f"{FLAG}, row {decision.line}"

    def members(row: Row) -> list[Member]:
        held = holders.get(row.id.lower(), {})
        if not (found := [one for one in held.items() if row.file in ("", one[0])]):
            whose = f"{row.file[:60]} had" if row.file else "the previous run had"
            raise InputError(f"{where}: {whose} no link id {row.id[:60]!r}. Correct it.")
        return found

    ones, others = map(members, decision.rows)
    pairs = [(one, other) for one, other in product(ones, others) if one[0] != other[0]]
    if not pairs:
        raise InputError(
            f"{where}: both are {ones[0][0]}'s, and a custodian decides on its own people. Give "
            "it to that custodian's --decisions, by its own ids."
        )
    if len(names) == 2:  # As in pairs.csv, the first id is the first custodian's.
        return [min(pairs)]
    one_key = decision.one.id.lower() == decision.other.id.lower()
    overlap = bool({name for name, _ in ones} & {name for name, _ in others})
    if len(set(map(frozenset, pairs))) > 1 and overlap and decision.same != one_key:
        raise InputError(
            f"{where}: several custodians have these link ids. Say which two are meant, in the "
            "columns a_file and b_file."
        )
    return pairs
