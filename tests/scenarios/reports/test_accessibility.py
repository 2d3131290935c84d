"""Each report, from a small run, in a real browser. The lesson has tests of its own."""

import pytest

from nearlink.scenarios.commands import catalogue
from nearlink.scenarios.reports.figures import new_axes
from nearlink.scenarios.reports.page import Report
from support.browser import accessibility_faults, chromium, opened
from support.command import nearlink

pytestmark = pytest.mark.slow

PHONE = 375
SMALL_RUNS = {
    "faults": {},
    "address-distance": {"points": 20, "keys": 1},
    "attack-controls": {"scale": 0.1},
    "auto-threshold": {"records": 100, "seeds": 1},
    "location-leak": {"records": 450, "known": 150},
    "moved-address": {"records": 500, "seeds": 1, "sweep": False},
    "privacy-utility": {"records": 450, "attacked": 150},
    "scale": {"blocked": 300, "only": "blocking"},
}


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


def faults_of(browser, folder):
    """On a phone, where tables scroll and targets crowd, so that most can go wrong."""
    with opened(browser, folder / "report.html", PHONE, 667) as page:
        too_wide = page.evaluate("document.documentElement.scrollWidth") > PHONE
        return accessibility_faults(page) + [("any", "too-wide")] * too_wide


def test_the_check_finds_faults_that_are_planted(browser, tmp_path):
    Report(tmp_path, "Title").write("Finding", {}, seed=1)
    planted = '<input><p style="color: #222; width: 900px">Lost in the dark</p>'
    report = tmp_path / "report.html"
    report.write_text(report.read_text("utf-8").replace("<main>", f"<main>{planted}"), "utf-8")
    found = {fault[:2] for fault in faults_of(browser, tmp_path)}
    assert found == {("light", "label"), ("dark", "color-contrast"), ("any", "too-wide")}


def test_a_page_with_every_kind_of_block_has_no_serious_fault(browser, tmp_path):
    report = Report(tmp_path, "Title")
    report.introduce("Why?", ["Files", "Keys"])
    report.heading("Heading")
    report.text("Text")
    report.bullets(["One", "Two"])
    report.caution("Caution")
    report.define("Term", "Meaning")
    report.paste("--flag=" + "long" * 40, "Label")
    report.table(["", *["Column"] * 12], [["Row", *range(12)], ["", *range(12)]], "Caption")
    report.figure("figure", new_axes("x", "y"), "Caption")
    report.write("Because.", {}, seed=1)
    assert faults_of(browser, tmp_path) == []


def test_the_link_report_has_no_serious_fault(browser, tmp_path):
    nearlink("generate", "--records", 300, "--out", tmp_path / "data")
    nearlink("link", "data/a.csv", "data/b.csv", "--out", "linked", cwd=tmp_path)
    assert faults_of(browser, tmp_path / "linked") == []


@pytest.mark.parametrize("name", SMALL_RUNS)
def test_a_scenarios_report_has_no_serious_fault(browser, tmp_path, name):
    catalogue.load_run(catalogue.script_path(name))(tmp_path, **SMALL_RUNS[name])
    assert faults_of(browser, tmp_path) == []


def test_the_audit_has_no_serious_fault(browser, tmp_path):
    nearlink("audit", "--records", 300, "--out", tmp_path)
    assert faults_of(browser, tmp_path) == []
