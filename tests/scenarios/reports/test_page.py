import re

from nearlink.scenarios.reports.figures import describe, new_axes
from nearlink.scenarios.reports.page import Report


def test_a_page_opens_with_its_question_then_its_set_up_then_its_answer(tmp_path):
    report = Report(tmp_path, "Title")
    report.text("Body")
    report.introduce("Why?", ["Files", "Keys"])
    report.write("Because.", {}, seed=1)
    page = (tmp_path / "report.html").read_text()
    expected = ["Why?", "Files", "Keys", "Because.", "Body"]
    assert re.findall("|".join(map(re.escape, expected)), page) == expected


def test_text_stays_text_in_every_block(tmp_path):
    hostile = '"><script>'
    report = Report(tmp_path, "Title")
    report.introduce(hostile, hostile)
    report.caution(hostile)
    report.define(hostile, hostile)
    report.paste(hostile, hostile)
    report.table(["a"], [[1]], hostile)
    report.figure("figure", new_axes("x", "y"), hostile, alt=hostile)
    report.write("", {}, seed=None)
    page = (tmp_path / "report.html").read_text()
    assert "<script>" not in page and page.count("&#34;&gt;&lt;script&gt;") == 10


def test_a_chart_is_described_from_its_data():
    axes = new_axes("km", "Recall", "Movers")
    axes.plot([0, 2000], [1, 0.25], label="cells")
    axes.axvline(5, label="Threshold")
    axes.set(xlim=(0, 2000), ylim=(0, 1))
    assert describe(axes) == (
        "Chart: Movers. Across: km, 0 to 2,000. Up: Recall, 0 to 1. "
        "cells goes from (0, 1) to (2,000, 0.25). Threshold."
    )
    bars = new_axes("Success", "")
    bars.barh(["counting", "graph"], [0.1, 0.9])
    assert describe(bars).endswith("Up: counting, graph. Bars, in order: 0.1, 0.9.")


def test_the_footer_repeats_the_command_without_a_private_path(tmp_path, monkeypatch):
    (people := tmp_path / "class.csv").touch()
    for out in (["--out", f"{tmp_path}/new"], [f"--out={tmp_path}/new"]):
        typed = [str(people), f"--people={people}", "--date-format", "%d/%m/%Y", *out]
        monkeypatch.setattr("sys.argv", ["/home/ann/bin/nearlink", "audit", *typed])
        Report(tmp_path, "Title").write("", {}, seed=1)
        page = (tmp_path / "report.html").read_text()
        assert "nearlink audit class.csv --people=class.csv --date-format %d/%m/%Y --out" in page
        assert tmp_path.name not in page and "/home/ann" not in page
