"""A reviewer's decisions: reading them, what follows from them, and which contradict others."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import TYPE_CHECKING

import msgspec

from nearlink.core.errors import InputError
from nearlink.parties.project.lists import read_list
from nearlink.parties.tables.raw_table import name_rows
from nearlink.parties.tables.reading import Source

if TYPE_CHECKING:
    import networkx as nx

FLAG = "--decisions"
_ANSWERS = {"same": True, "different": False}


class Row(msgspec.Struct, frozen=True, array_like=True, order=True):
    file: str
    """Empty where the user did not say, and in a custodian's own decisions."""
    id: str
    number: str = ""
    """The custodian's number for the person, which may outlast the row."""

    @property
    def who(self) -> tuple[str, str, str]:
        """The same for all the rows of one number."""
        return self.file, "" if self.number else self.id, self.number


class Decision(msgspec.Struct, frozen=True, array_like=True):
    one: Row
    other: Row
    same: bool
    line: int = 0
    """Its row in the file that it came from, or 0 if an earlier run took it."""

    @property
    def rows(self) -> tuple[Row, Row]:
        return self.one, self.other


def read_decisions(source: Source, files: Sequence[str] = ()) -> list[Decision]:
    """With `files`, the letters of a `link`, an id is in its column's file unless the line says."""
    letters = sorted({"a", "b", *files})
    optional = [f"{letter}_{what}" for letter in letters for what in ("id", "file")]
    decisions, faults = [], defaultdict(list)
    for line, cells in read_list(source, FLAG, ["decision"], optional, "a_id,b_id,decision"):
        if not (answer := cells["decision"].lower()):
            continue
        rows = [
            Row(cells[f"{letter}_file"] or _usual_file(letter, files), cells[f"{letter}_id"])
            for letter in letters
            if cells[f"{letter}_id"]
        ]
        if answer not in _ANSWERS:
            faults["the decision is neither same, different nor empty"].append(line)
        elif len(rows) < 2:
            faults["a decision needs two ids, such as an a_id and a b_id"].append(line)
        elif files and any(row.file not in files for row in rows):
            faults[f"the file is not one of {', '.join(files)}"].append(line)
        else:
            decisions += [Decision(*two, _ANSWERS[answer], line) for two in combinations(rows, 2)]
    for fault, lines in faults.items():
        raise InputError(f"{FLAG}, {name_rows(lines)}: {fault}. Correct that.")
    return decisions


def _usual_file(letter: str, files: Sequence[str]) -> str:
    return "" if not files else files[0] if len(files) == 1 else letter


def taken_with(earlier: Sequence[Decision], new: Sequence[Decision]) -> list[Decision]:
    """Oldest first. A new decision replaces an old one on its pair, and may contradict none."""
    if not new:
        return list(earlier)
    import networkx as nx

    pairs = {_pair(one) for one in new}
    decisions = [*(one for one in earlier if _pair(one) not in pairs), *new]
    graph = _same_graph(decisions)
    group = _groups(graph)
    clashes: list[Decision] = []
    for apart in decisions:
        if not apart.same and group[apart.one.who] == group[apart.other.who]:
            path = nx.shortest_path(graph, apart.one.who, apart.other.who)
            clashes += [apart, *(graph.edges[edge]["decision"] for edge in nx.utils.pairwise(path))]
    if clashes:
        raise _contradiction(clashes)
    return list({_pair(one): one for one in decisions}.values())


def _contradiction(clashes: Sequence[Decision]) -> InputError:
    lines = name_rows(sorted({one.line for one in clashes if one.line}))
    old = next((one for one in clashes if not one.line), None)
    if old:
        return InputError(
            f"{FLAG}, {lines}: this contradicts the earlier decision that {old.one.id[:60]!r} and "
            f"{old.other.id[:60]!r} are {'the same' if old.same else 'different'}. Correct it, or "
            "add a line that decides that pair again."
        )
    if all(not one.same for one in clashes):
        return InputError(
            f"{FLAG}, {lines}: the two ids are one row, or share a person number, so they cannot "
            "be different. Correct the decision, or the number in the file."
        )
    return InputError(
        f"{FLAG}, {lines}: these contradict each other, since they make two rows both the same "
        "person and different people. Correct one."
    )


def within_files(decisions: Sequence[Decision]) -> list[Decision]:
    """What is said, or follows, about two rows of one file.

    Two rows that are each the same as a third are one person. A row that differs from one of a
    group differs from all of it.
    """
    if not decisions:
        return []
    group = groups_of(decisions)
    members: dict[int, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in {row.who: row for one in decisions for row in one.rows}.values():
        members[group[row.who]][row.file].append(row)
    line: dict[int, int] = defaultdict(int)
    for joining in decisions:
        line[group[joining.one.who]] = max(
            line[group[joining.one.who]], joining.line * joining.same
        )
    found = [
        Decision(rows[0], row, True, line[label])
        for label, files in members.items()
        for rows in files.values()
        for row in rows[1:]
    ]
    for apart in decisions:
        if not apart.same:
            first, second = (group[row.who] for row in apart.rows)
            one, other = members[first], members[second]
            newest = max(apart.line, line[first], line[second])
            found += [Decision(one[f][0], other[f][0], False, newest) for f in one if f in other]
    return found


def groups_of(decisions: Sequence[Decision]) -> dict[object, int]:
    """By `Row.who`, a label that is shared by those who were decided to be the same."""
    return _groups(_same_graph(decisions))


def remembered(decisions: Iterable[Decision]) -> list[Decision]:
    return [msgspec.structs.replace(one, line=0) for one in decisions]


def _pair(decision: Decision) -> frozenset[object]:
    return frozenset(row.who for row in decision.rows)


def _same_graph(decisions: Sequence[Decision]) -> "nx.Graph":
    import networkx as nx

    graph = nx.Graph()
    graph.add_nodes_from(row.who for one in decisions for row in one.rows)
    graph.add_edges_from((d.one.who, d.other.who, {"decision": d}) for d in decisions if d.same)
    return graph


def _groups(graph: "nx.Graph") -> dict[object, int]:
    import networkx as nx

    return {who: n for n, group in enumerate(nx.connected_components(graph)) for who in group}
