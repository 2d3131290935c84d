import zlib

import numpy as np
import polars as pl
import pytest

from nearlink.core.errors import InputError
from nearlink.parties.project.memory import CustodianMemory, UnitMemory, memory_bytes, parse_memory
from nearlink.parties.project.pseudonyms import name_people
from nearlink.scenarios.people.generator import generate
from support.intake import read

COLUMNS = ["id", "given_name", "surname", "date_of_birth"]
ROWS, OTHERS = (generate(60, seed=seed).tables[0][COLUMNS] for seed in (1, 2))


def named(table, earlier=None, seed=b"seed", **columns):
    intake = read(table, columns=columns)
    memory = earlier and parse_memory(memory_bytes(earlier.memory), CustodianMemory, "memory")
    people = name_people(intake, "a.csv", seed, f"{memory and memory.run_id}+", memory)
    return people, dict(zip(intake.ids, map(bytes, people.own[intake.records.person]), strict=True))


def with_numbers(numbers):
    return ROWS[: len(numbers)].with_columns(number=pl.Series(list(numbers)))


def test_a_pseudonym_comes_from_the_seed_and_not_from_the_person():
    assert not set(named(ROWS)[1].values()) & set(named(ROWS, seed=b"other")[1].values())


def test_it_lasts_through_another_order_a_correction_and_an_absence():
    first, before = named(ROWS[:50])
    second, after = named(ROWS[10:].reverse().with_columns(surname=pl.lit("Married")), first)
    assert [id_ for id_ in after if after[id_] == before.get(id_)] == ROWS["id"][10:50].to_list()[
        ::-1
    ]
    assert (second.returning, second.notes, len(set(after.values()) | set(before.values()))) == (
        40,
        [],
        60,
    )
    assert named(ROWS[:50], second)[1] == before


def test_a_new_row_of_a_known_number_has_its_pseudonym():
    first, before = named(with_numbers("pqr"), person="number")
    later = with_numbers("pqr").with_columns(id="new" + pl.col("id"))
    assert list(named(later, first, person="number")[1].values()) == list(before.values())


def test_every_former_pseudonym_finds_a_row():
    first, before = named(ROWS[:6])
    people, after = named(with_numbers("pqqqqr"), first, person="number")
    endings = people.row_endings(np.array([1, 0, 2, 1]))
    old, merged = list(before.values()), after[ROWS["id"][1]]
    assert [(bytes(row[:16]), bytes(row[16:])) for row in endings] == [
        (merged, old[2]),
        (old[0], bytes(16)),
        (old[5], bytes(16)),
        (merged, old[3]),
        (merged, old[4]),
    ]


def test_the_same_ids_on_other_people_are_refused():
    with pytest.raises(InputError, match=r"of the 60 ids .* from other files"):
        named(OTHERS, named(ROWS)[0])


def test_a_few_reused_ids_do_not_pass_their_keys_on():
    first, before = named(ROWS)
    second, after = named(pl.concat([OTHERS[:1], ROWS[1:]]), first)
    assert [id_ for id_ in after if after[id_] != before[id_]] == [ROWS["id"][0]]
    assert "other people's details" in second.notes[0]


def test_ids_that_are_renumbered_give_way_to_person_numbers():
    table = ROWS.with_columns(number="id")
    first, before = named(table, person="number")
    second, after = named(table.with_columns(pl.col("id").reverse()), first, person="number")
    assert list(after.values()) == list(before.values())
    assert (len(second.former), len(second.notes)) == (0, 1)


def test_row_numbers_keep_no_key():
    with pytest.raises(InputError, match="--column id=HEADER"):
        named(ROWS.drop("id"), named(ROWS.drop("id"))[0])


def test_any_damage_to_a_memory_is_seen():
    content = memory_bytes(UnitMemory("run", {"a": bytes(32)}))
    for at in range(len(content)):
        for damaged in (content[:at], content[:at] + bytes([content[at] ^ 64]) + content[at + 1 :]):
            with pytest.raises(InputError, match="is damaged"):
                parse_memory(damaged, UnitMemory, "memory")
    with pytest.raises(InputError, match="later nearlink"):
        parse_memory(content.replace(b" 2\n", b" 3\n"), UnitMemory, "memory")
    with pytest.raises(InputError, match="another kind"):
        parse_memory(content, CustodianMemory, "memory")


@pytest.mark.parametrize("header", ["admission_id", "reference"])
def test_a_repeated_person_number_is_not_the_id_where_the_rows_have_their_own(header):
    table = ROWS[:3].rename({"id": header}).with_columns(mrn=pl.Series(["p", "p", "q"]))
    assert read(table, columns={"person": "mrn"}).ids == ROWS["id"][:3].to_list()
    assert read(table.drop(header), columns={"person": "mrn"}).ids == ["p", "p", "q"]


def test_hints_and_checksums_are_those_that_earlier_memories_hold():
    table = ROWS.with_columns(pl.col("surname").replace(ROWS["surname"][0], ""))
    text, ids = read(table).records.text, named(table)[0].memory.ids
    hints, checksums = b"", b""
    for given, surname, born in zip(*(text[name] for name in COLUMNS[1:]), strict=True):
        for value in (born, surname):
            hints += (1 << zlib.crc32(value.encode()) % 16 if value else 0).to_bytes(2)
        mixed = zlib.crc32(f"{born}\0{given}\0{surname}".encode()) * 0x9E3779B97F4A7C15 % 2**64
        checksums += ((mixed >> 32) % 0xFFFF + 1).to_bytes(2)
    assert (ids.hints, ids.checksums) == (hints, checksums)
