"""The chart in docs/protocol.md is made from the roles' tables. Run this file to print it."""

from pathlib import Path

from nearlink.protocol.clk.custodian import Custodian
from nearlink.protocol.clk.linkage_unit import LinkageUnit
from nearlink.protocol.session.steps import DONE, NEW
from nearlink.protocol.wire.frames import Kind

TABLES = {"C": Custodian.PHASES, "U": LinkageUnit.PHASES}
# It ends on an acknowledgement, which the tables leave out since any state may get one.
SENDS = {"uploading": (Kind.MANIFEST, Kind.CLKS)}


def chart():
    states = dict.fromkeys(TABLES, NEW)
    lines = ["participant C as Each custodian", "participant U as Linkage unit"]

    def awaited(role):
        state = states[role]
        return SENDS.get(state) or TABLES[role][state].accepts

    def advance(passed):
        for role, table in TABLES.items():
            while states[role] != DONE and set(awaited(role)) <= passed:
                states[role] = table[states[role]].then
                lines.append(f"Note over {role}: {states[role]}")

    passed = set()
    advance(passed)
    for kind in Kind:  # Their codes are in the order of a run.
        for receiver, sender in ("UC", "CU"):
            if states[receiver] != DONE and kind in TABLES[receiver][states[receiver]].accepts:
                lines.append(f"{sender}->>{receiver}: {kind.label}")
        passed.add(kind)
        advance(passed)
    return "".join(["```mermaid\nsequenceDiagram\n", *(f"    {line}\n" for line in lines), "```\n"])


def test_the_page_has_the_chart_of_the_tables():
    assert chart() in (Path(__file__).parents[1] / "docs/protocol.md").read_text("utf-8")


def test_the_chart_has_every_state_and_message():
    lines = chart().splitlines()
    for role, table in TABLES.items():
        for phase in table.values():
            assert f"    Note over {role}: {phase.then}" in lines
            for kind in phase.accepts:
                assert any(line.endswith(f"->>{role}: {kind.label}") for line in lines)


if __name__ == "__main__":
    print(chart(), end="")
