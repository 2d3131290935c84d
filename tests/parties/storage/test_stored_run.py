"""A finished run as version 1 stored it. Its keys were made for this test and guard nothing."""

import shutil
from pathlib import Path

import pytest

from nearlink.core.base.progress import silent
from nearlink.parties.network.address import Address
from nearlink.parties.roles.custodian import run_custodian
from nearlink.parties.roles.linkage_unit import run_linkage_unit
from nearlink.parties.storage.party_folder import PartyFolder, read_certificate, read_plan
from nearlink.parties.storage.transcript import read_transcript
from nearlink.parties.tables.options import ReadOptions

UNUSED = Address("127.0.0.1", 0)
COMMON = {"timeout": 1, "progress": silent}


@pytest.fixture
def root(tmp_path):
    return shutil.copytree(Path(__file__).parents[2] / "samples/run-v1", tmp_path / "run")


def test_a_custodian_reports_its_stored_ids_again(root):
    plan, folder, out = read_plan(root / "plan.json"), PartyFolder(root / "a"), root / "again.csv"
    run_custodian(root / "a.csv", ReadOptions(), plan, folder, UNUSED, out, **COMMON)
    assert out.read_bytes() == (root / "links.csv").read_bytes()
    assert read_certificate(root / "a/a.crt") == plan.custodians["a"]


def test_the_linkage_unit_reports_its_stored_summary_again(root):
    plan, folder = read_plan(root / "plan.json"), PartyFolder(root / "linkage-unit")
    summary = run_linkage_unit(plan, folder, UNUSED, threads=1, scheduler=None, **COMMON)
    assert (summary.records, summary.groups) == ([3, 3], 2)


def test_the_stored_transcript_is_read(root):
    entries = read_transcript(
        PartyFolder(root / "a").transcript_file(read_plan(root / "plan.json"))
    )
    sent = " ".join(entry.type for entry in entries if entry.direction == "sent")
    assert sent == "hello offer share confirm manifest clks ack receipt"
