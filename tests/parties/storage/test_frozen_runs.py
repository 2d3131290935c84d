"""Parties' folders as version 1 stored them, which every later release must carry on from.

Their keys were made for these tests and guard nothing, and their certificates have no end.
Their plans give the threshold, so that a better automatic one changes nothing here.
"""

import csv
import shutil
from concurrent.futures import as_completed
from itertools import combinations

import pytest

from nearlink.core.base.progress import silent
from nearlink.parties.project.memory import UnitMemory, parse_memory
from nearlink.parties.roles.custodian import run_custodian
from nearlink.parties.roles.linkage_unit import run_linkage_unit
from nearlink.parties.storage.party_folder import PartyFolder, read_plan
from nearlink.parties.tables.options import ReadOptions
from nearlink.protocol.plan import RUN_ID_BYTES, draft_plan, following, parse_plan
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from support.intake import SAMPLES
from support.real_run import PATIENCE, in_thread, reserved_address

COMMON = {"timeout": PATIENCE, "progress": silent}
BY_PATIENT = ReadOptions(columns={"person": "patient_number"})


@pytest.fixture
def people(tmp_path):
    """The CLK protocol under schema 2: plan.json is done, and plan-next.json is being matched."""
    return shutil.copytree(SAMPLES / "run-people-v1", tmp_path / "run")


@pytest.fixture
def sealed(tmp_path):
    """Of four tiles, the linkage unit had stored two when it died, and had asked about all."""
    return shutil.copytree(SAMPLES / "run-sealed-v1", tmp_path / "run")


def link_ids_in(file):
    with file.open() as lines:
        return {row["id"]: row["link_id"] for row in csv.DictReader(lines)}


def finish(root, plan, a_file, a_options):
    """Run all three parties. Returns the linkage unit's summary, and every record's link id."""

    def custodian(name, file, options):
        folder, out = PartyFolder(root / name), root / f"out-{name}.csv"
        run_custodian(root / file, options, plan, folder, address, out, **COMMON)
        return link_ids_in(out)

    def linkage_unit():
        folder = PartyFolder(root / LINKAGE_UNIT)
        return run_linkage_unit(plan, folder, address, threads=1, scheduler=None, **COMMON)

    with reserved_address() as address:
        parties = [
            in_thread(linkage_unit),
            in_thread(lambda: custodian("a", a_file, a_options)),
            in_thread(lambda: custodian("b", "b.csv", ReadOptions())),
        ]
        summary, a, b = results_of(parties)
    return summary, a | b


def results_of(parties):
    """One party's error is raised at once, and not when the others have tired of waiting."""
    for party in as_completed(parties, PATIENCE):
        party.result()
    return [party.result() for party in parties]


def first_link_ids(root):
    return link_ids_in(root / "links-a.csv") | link_ids_in(root / "links-b.csv")


def assert_link_ids_were_kept(root, link_ids):
    """a-next.csv is a.csv reversed, with a6 for a new patient and a7 for a2's second visit."""
    first = first_link_ids(root)
    assert link_ids.pop("a6") not in {"", *first.values()}
    assert link_ids == first | {"a7": first["a2"]}


def test_a_run_stopped_in_the_earlier_sealed_steps_starts_its_comparison_again(sealed):
    plan = read_plan(sealed / "plan.json")
    summary, link_ids = finish(sealed, plan, "a.csv", ReadOptions())
    linked = [(a, b) for a, b in combinations(link_ids, 2) if link_ids[a] == link_ids[b]]
    assert linked == [("a1", "b3"), ("a2", "b8"), ("a3", "b1"), ("a6", "b5")]
    assert [opening.pairs for opening in summary.openings] == [6 * 8]


def test_a_finished_run_of_people_reports_again(people):
    plan = read_plan(people / "plan.json")
    written = [people / LINKAGE_UNIT / "runs" / plan.run_id / n for n in ("grades.csv", "memory")]

    def contents():
        return written[0].read_bytes(), parse_memory(written[1].read_bytes(), UnitMemory, "memory")

    frozen = contents()
    for path in written:
        path.unlink()
    summary, link_ids = finish(people, plan, "a.csv", BY_PATIENT)
    assert link_ids == first_link_ids(people)
    assert (summary.records, summary.groups) == ([5, 4], 2)
    assert contents() == frozen


def test_a_run_that_follows_another_resumes_with_its_link_ids(people):
    _, link_ids = finish(people, read_plan(people / "plan-next.json"), "a-next.csv", BY_PATIENT)
    assert_link_ids_were_kept(people, link_ids)


def test_a_new_run_keeps_the_link_ids_in_the_parties_memories(people):
    first = read_plan(people / "plan.json")
    roster = list(first.custodians.values()), first.linkage_unit
    previous = following(first, *roster)
    text = draft_plan(bytes(RUN_ID_BYTES), *roster, first.schema, first.scoring, previous=previous)
    for store in people.glob("*/runs/*/store.sqlite"):  # So that only the memories can serve.
        store.unlink()
    _, link_ids = finish(people, parse_plan(text), "a-next.csv", BY_PATIENT)
    assert_link_ids_were_kept(people, link_ids)
