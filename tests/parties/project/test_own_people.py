"""A custodian's decisions, withdrawals and flags from run to run. No party is started."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

from nearlink.core.errors import InputError
from nearlink.core.schema.presets import preset_schema
from nearlink.parties.project.decisions import read_decisions, taken_with, within_files
from nearlink.parties.project.memory import CustodianMemory, memory_bytes, parse_memory
from nearlink.parties.project.own_people import Instructions, OwnFile
from nearlink.parties.project.settings import earlier_reading, inherit_reading, reading_notes
from nearlink.parties.project.withdrawal import read_withdrawals
from nearlink.parties.tables.options import ReadOptions
from nearlink.protocol.session.persons import Mark, marked, persons_of, without_withdrawn
from nearlink.scenarios.people.generator import generate
from support.intake import saved

FIELDS = ["given_name", "surname", "date_of_birth"]
SCHEMA = preset_schema("standard", FIELDS)
PEOPLE = generate(40, seed=1).tables[0][FIELDS]
NUMBERED = ReadOptions(columns={"person": "mrn"})


def extract(*people, first=0):
    """A row for each of the people. Person 7 has the number "number-7"."""
    return PEOPLE[list(people)].with_columns(
        id=pl.Series([f"visit-{first + n}" for n in range(len(people))]),
        mrn=pl.Series([f"number-{n}" for n in people]),
    )


def lines(*rows):
    return pl.DataFrame([row.split() for row in rows], ["a_id", "b_id", "decision"], orient="row")


def run(table, earlier=None, options=NUMBERED, withdraw=(), decide=(), schema=SCHEMA):
    memory = earlier and parse_memory(stored(earlier), CustodianMemory, "memory")
    instructions = Instructions(
        read_decisions(lines(*decide)) if decide else [],
        read_withdrawals(pl.DataFrame({"id": withdraw})) if withdraw else [],
    )
    run_id = f"{memory and memory.run_id}+"
    return OwnFile(table, schema, options, memory).people(instructions, b"seed", run_id, None)


def stored(people):
    return memory_bytes(people.pseudonyms.memory)


def endings(people):
    return people.pseudonyms.row_endings(np.arange(len(people.pseudonyms.own)))


def has_mark(people, mark):
    return marked(endings(people), persons_of(endings(people)), mark).tolist()


@pytest.mark.parametrize("name", ["visit-1", "number-7"])
@pytest.mark.parametrize("still_there", [True, False])
def test_a_withdrawn_person_leaves_the_run_the_memory_and_later_runs(name, still_there):
    first = run(extract(0, 7, 2, 7))
    rows = extract(0, 7, 2, 7) if still_there else extract(0, 7, 2)[[0, 2]]
    second = run(rows, first, withdraw=[name])
    third = run(pl.concat([rows, extract(7, 3, first=4)]), second, withdraw=[name] * still_there)
    assert (second.intake.ids, third.intake.ids[2:]) == (["visit-0", "visit-2"], ["visit-5"])
    traces = [b"visit-1", b"visit-3", b"number-7", bytes(first.pseudonyms.own[1])]
    assert all(trace in stored(first) for trace in traces)
    assert not any(trace in stored(later) for trace in traces for later in (second, third))

    at_unit = np.hstack([first.pseudonyms.own, np.arange(48, dtype=np.uint8).reshape(3, 16)])
    assert without_withdrawn(at_unit, endings(second)).tolist() == at_unit[[0, 2]].tolist()


def test_a_withdrawn_id_that_is_dealt_to_another_number_leaves_nobody_else_out():
    first = run(extract(0, 7, 2), withdraw=["visit-1"])
    assert run(extract(2, 0, 7), first).intake.person_numbers == ["number-2", "number-0"]


def test_a_withdrawal_takes_the_rows_that_dedupe_joins():
    rows = extract(*range(40), 7).drop("mrn")
    found = run(rows, options=ReadOptions(dedupe=True), withdraw=["visit-40"])
    assert set(rows["id"]) - set(found.intake.ids) == {"visit-7", "visit-40"}


def test_a_name_that_withdraws_nobody_is_refused():
    with pytest.raises(InputError, match=r"--withdraw, row \d: .*'visit-9'"):
        run(extract(0, 1), withdraw=["visit-0", "visit-9"])


def test_only_those_with_the_same_rows_and_settings_are_unchanged():
    first = run(extract(0, 1, 2, 3))
    later = extract(0, 1, 2, 3, 0, 4).with_columns(
        surname=pl.when(id="visit-1").then(pl.lit("Married")).otherwise("surname")
    )
    second = run(later.filter(pl.col("id") != "visit-3"), first)
    assert has_mark(second, Mark.UNCHANGED) == [True, False, True, False]
    assert has_mark(run(later, second), Mark.UNCHANGED) == [True, True, True, False, True]
    other = preset_schema("fields", FIELDS)
    assert not any(has_mark(run(later, second, schema=other), Mark.UNCHANGED))


def test_a_decision_outlasts_the_rows_that_it_named_and_can_be_changed():
    first = run(extract(0, 1, 2), decide=["visit-0 visit-2 same"])
    second = run(extract(2, 1, 0, first=3), first)
    third = run(extract(2, 1, 0, first=3), second, decide=["visit-3 visit-5 different"])
    found = [one.intake.records.person.tolist() for one in (first, second, third)]
    assert found == [[0, 1, 0], [0, 1, 0], [0, 1, 2]]


def test_two_rows_of_one_number_cannot_be_different():
    with pytest.raises(InputError, match="share a person number"):
        run(extract(0, 1, 0), decide=["visit-0 visit-2 different"])


def decided(folder, text, files="abc"):
    return read_decisions(saved(folder, text, "decisions.csv"), list(files))


def test_contradictions_are_refused_with_their_rows(tmp_path):
    text = "a_id,b_id,c_id,decision\n1,1,,same\n2,2,,same\n,1,1,Same\n3,3,,\n1,,1,different\n"
    with pytest.raises(InputError, match="rows 2, 4, 6: these contradict"):
        taken_with([], decided(tmp_path, text))


def test_what_follows_within_a_file(tmp_path):
    text = "A ID;B ID;Decision\n1;x;same\n2;x;same\n3;x;different\n4;y;different\n"
    found = within_files(decided(tmp_path, text))
    assert [(d.one.file, d.one.id, d.other.id, d.same) for d in found] == [
        ("a", "1", "2", True),
        ("a", "3", "1", False),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a_id,b_id,decision\n1,1,same\n2,2,yes\n", "row 3: the decision is neither"),
        ("a_id,b_id,decision\n1,,same\n", "row 2: a decision needs two ids"),
        ("a_id,b_id,decision,b_file\n1,1,same,z\n", "row 2: the file is not one of a, b, c"),
        ("a_id,b_id\n1,1\n", "no column decision"),
        ("a_id,b_id,decision\n1.2E+11,1,same\n", "rounded the id"),
    ],
)
def test_a_bad_list_of_decisions_names_its_fault(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        decided(tmp_path, text)


def test_flags_are_inherited_one_by_one_and_can_be_dropped():
    earlier = ReadOptions({"person": "mrn", "id": "id"}, "YYYY-MM-DD", dedupe=True)
    memory = run(extract(0, 1), options=earlier).pseudonyms.memory
    given = ReadOptions({"id": "visit"}, date_format="", gazetteer=Path())
    used = inherit_reading(given, earlier_reading(memory, given, "a.csv"))
    assert used == ReadOptions({"person": "mrn", "id": "visit"}, dedupe=True)
    assert not inherit_reading(given, memory.reading, dedupe=False).dedupe
    (kept,), (changed,) = reading_notes("a.csv", given, used, memory)
    assert kept.endswith("with --column=person=mrn --dedupe.")
    assert changed.endswith("=visit and without --column=id=id --date-format=YYYY-MM-DD.")
