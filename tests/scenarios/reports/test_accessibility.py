"""Reports in a real browser. A page that another test builds is checked there."""

from itertools import combinations

import polars as pl
import pytest

from nearlink.commands import catalogue
from nearlink.scenarios.benchmark import whole_runs
from nearlink.scenarios.measurements import benchmark
from nearlink.scenarios.people.generator import generate
from nearlink.scenarios.reports.figures import new_axes
from nearlink.scenarios.reports.page import Report
from support.browser import PHONE, chromium, faults_on_a_phone, opened, reading_faults
from support.command import nearlink
from support.lesson import numbers

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


def faults_of(browser, folder):
    with opened(browser, folder / "report.html", *PHONE) as page:
        return faults_on_a_phone(page)


def test_the_check_finds_faults_that_are_planted(browser, tmp_path):
    Report(tmp_path, "Title").write("Finding", {}, seed=1)
    planted = '<input><p style="color: #222; width: 900px">Lost in the dark</p>'
    report = tmp_path / "report.html"
    report.write_text(report.read_text("utf-8").replace("<main>", f"<main>{planted}"), "utf-8")
    found = {fault[:2] for fault in faults_of(browser, tmp_path)}
    assert found == {("light", "label"), ("dark", "color-contrast"), ("any", "too-wide")}


def test_the_check_finds_a_missing_opening_and_a_missing_caption(browser, tmp_path):
    report = Report(tmp_path, "Title")
    report.table(["Bare"], [])
    report.write("Finding", {}, seed=1)
    with opened(browser, tmp_path / "report.html") as page:
        assert [fault.strip() for fault in reading_faults(page)] == ["no opening", "Bare"]


def test_only_a_table_that_hides_columns_says_so(browser, tmp_path):
    report = Report(tmp_path, "Title")
    for columns in (2, 12):
        report.table(["Column"] * columns, [range(columns)])
    report.write("Finding", {}, seed=1)
    cues = "all => all.map(one => getComputedStyle(one, '::before').height !== '0px')"
    with opened(browser, tmp_path / "report.html", *PHONE) as page:
        page.screenshot()  # The cue comes with the first frame.
        assert page.eval_on_selector_all(".scroll", cues) == [False, True]


def test_a_sentence_in_a_wide_table_is_not_squeezed_on_a_phone(browser, tmp_path):
    report = Report(tmp_path, "Title")
    report.table(["Column"] * 7, [[*range(6), "word after word " * 4]])
    report.write("Finding", {}, seed=1)
    with opened(browser, tmp_path / "report.html", *PHONE) as page:
        assert page.locator("tbody tr").bounding_box()["height"] < 100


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


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    generate(300, seed=1, custodians=3).write(folder)
    return folder


@pytest.mark.parametrize(
    "flags", ["a.csv --dedupe", "a.csv b.csv --protocol sealed", "a.csv b.csv c.csv --protocol clk"]
)
def test_a_link_report_has_no_serious_fault(browser, files, tmp_path, flags):
    nearlink("link", *flags.split(), "--seed", 1, "--out", tmp_path, cwd=files)
    with opened(browser, tmp_path / "report.html", *PHONE) as page:
        assert faults_on_a_phone(page) == []
        assert reading_faults(page) == []
        if "b.csv" not in flags:
            return
        opening = page.inner_text(".opening")
        assert "File b is b.csv" in opening
        assert ("sealed protocol" if "sealed" in flags else "preset standard") in opening
        assert opening.count("precision") == 1
        assert ("pairs that were opened" in page.inner_text("main")) == ("sealed" in flags)
        pairs = pl.read_csv(tmp_path / "pairs.csv")
        written = [len(pairs.drop_nulls(two)) for two in combinations(pairs.columns, 2)]
        assert numbers(page.inner_text("tr:has-text('Links in pairs.csv')")) == written


def test_the_benchmarks_page_has_no_serious_fault(browser, tmp_path, monkeypatch):
    """The times are made up, since the peers would have to be installed."""
    cost = {"f1": 0.99, "seconds": 2.0, "cpu": 3.0, "bytes": 4e6, "gb": 0.5}
    jobs = {"Kernel, anonlink": [1.0, 9.0], "Encoding, two cores, clkhash": [2.0, 1.0]}
    monkeypatch.setattr(whole_runs, "start_up", lambda *_: {"link": 2.0, "import": 1.0})
    monkeypatch.setattr(whole_runs, "protocol_costs", lambda *_: {"clk": cost, "sealed": cost})
    monkeypatch.setattr(
        benchmark, "against_peers", lambda report, *_: benchmark.show_peers(report, jobs, 9, 9, 5)
    )
    benchmark.run(tmp_path)
    with opened(browser, tmp_path / "report.html", *PHONE) as page:
        assert faults_on_a_phone(page) + reading_faults(page) == []


def test_the_faults_page_has_no_serious_fault(browser, tmp_path):
    catalogue.load_run(catalogue.script_path("faults"))(tmp_path)
    assert faults_of(browser, tmp_path) == []


def test_the_audit_has_no_serious_fault(browser, tmp_path):
    nearlink("audit", "--records", 300, "--out", tmp_path)
    assert faults_of(browser, tmp_path) == []
