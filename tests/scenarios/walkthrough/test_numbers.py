"""The numbers on the page agree with each other and with the run, whoever is followed."""

import math
import re

import numpy as np
import pytest

from nearlink.scenarios.walkthrough import recording
from support.browser import chromium, firefox
from support.lesson import calculate, cells, go, legend, numbers, result_of, shown

pytestmark = pytest.mark.slow

# Accents, gaps, markup, a postcode with letters, and somebody with no position.
CLASS = """First name,Last name,DOB,Gender,Street,Town,Postcode,Lat,Lon
Zoë,O'Brien,13/02/1999,female,4 Mill Road,Leeds,LS1 4AP,53.797,-1.548
Li,Wang,21/11/2001,male,9 High Street,York,YO1 7HH,53.962,-1.082
</script>Al,Smith & Sons,,,1 Elm Close,Otley,LS21 1AA,,
Søren,Müller,30/06/1987,male,22 Park Lane,Selby,YO8 4PL,53.784,-1.067
Ana,Nan,14/01/1975,female,9 High Street,York,YO1 7HH,53.962,-1.082
Kofi,Mensah,25/09/1990,male,3 Quay Street,Hull,HU1 2AA,53.744,-0.333
"""


CASES = {
    "seed 1": (chromium, 1),
    "seed 2": (chromium, 2),
    "seed 3, a class": (chromium, 3, CLASS),
    "seed 1, firefox": (firefox, 1),
}


@pytest.fixture(scope="module", params=CASES)
def case(request):
    return CASES[request.param]


@pytest.fixture(scope="module")
def browser(case):
    with case[0]() as running:
        yield running


@pytest.fixture
def lesson(make_lesson, case):
    return make_lesson(*case[1:])


def pairs(run):
    """Some of the clinic's people, each with the register's record that the page sets beside."""
    partners = dict(run.true_rows())
    return [(row, partners.get(row, run.scores[row].argmax())) for row in range(len(run.scores))][
        ::2
    ]


def bits(run, party, row):
    return np.unpackbits(run.holdings[party].filters[row])


def test_the_tokens_account_for_the_clk_that_was_sent(page, lesson):
    for row, _ in pairs(lesson.run):
        go(page, "bits", who=row)
        outline = "".join(
            page.eval_on_selector_all(
                "#bits-grid > svg :is(.square, .disc)",
                "paths => paths.map(path => path.getAttribute('d'))",
            )
        )
        drawn = sorted(int(x) + 32 * int(y) for x, y in re.findall(r"M(\d+) (\d+)", outline))
        assert drawn == np.flatnonzero(bits(lesson.run, "a", row)).tolist()
        hits = sum(map(int, re.findall(r"(\d+) hits", page.inner_text("#tokens"))))
        assert hits - int(shown(page, "collisions")) == int(shown(page, "size")) == len(drawn)
        assert legend(page, "#bits-grid")["square"] == len(
            set(shown(page, "positions").split(", "))
        )


def test_the_shared_bits_add_up_and_the_sum_gives_the_runs_score(page, lesson):
    run = lesson.run
    for row, column in [*pairs(run), (0, len(run.scores[0]) - 1)]:
        go(page, "score", who=row, other=column)
        *fields, added, again, accident, both = (
            numbers(r[1])[0] for r in cells(page, "#score-fields")
        )
        shared = (bits(run, "a", row) & bits(run, "b", column)).sum()
        assert sum(fields) == added and added - again + accident == both == shared
        marks = legend(page, "#score-grid")
        assert (marks["square"], marks["disc"]) == (fields[0], shared - fields[0])
        assert calculate(shown(page, "beyond")) == pytest.approx(run.scores[row, column], abs=1e-4)
        assert shown(page, "score") == recording.shown(run.scores[row, column])


def test_a_fields_bits_are_the_same_in_the_bits_and_the_score_chapters(page):
    go(page, "bits")
    set_by_field = re.findall(r"hits on (\d+) bits", page.inner_text("#tokens"))
    go(page, "score")
    assert [row[1].split(" of ")[1] for row in cells(page, "#score-fields")[:-4]] == set_by_field


def test_every_figure_of_the_score_is_worked_out_from_earlier_ones(page):
    go(page, "score")
    known = {shown(page, name) for name in ("shared", "size", "otherSize", "everyBit", "flat")}
    known |= {"1024"}
    lines = page.locator("#allowances li").all_text_contents()
    for line in [*lines, *(cell for row in cells(page, "#score-sums") for cell in row[1:])]:
        told, _, equation = line.rpartition(": ") if " = " in line else (line, "", "")
        known |= set(re.findall(r"\d+\.\d+", told))
        if equation:
            written, answer = equation.split(" = ")
            assert set(re.findall(r"[\d.]+", written)) <= known
            assert calculate(written) == pytest.approx(float(answer), rel=3e-4)
            known.add(answer)
    assert set(re.findall(r"[\d.]+", shown(page, "beyond"))) <= known


def test_the_last_step_says_whether_each_link_is_right(page, lesson):
    linked, true = dict(lesson.run.linked_rows()), dict(lesson.run.true_rows())
    for row in range(len(lesson.run.scores)):
        go(page, "run", step=10, who=row)
        assert ("rightly" in shown(page, "trace")) == (linked.get(row) == true.get(row))


def test_one_score_and_one_link_id_follow_a_person_through_the_chapters(page, lesson):
    run, clinic = lesson.run, lesson.run.holdings["a"]
    for row, column in pairs(run):
        score = recording.shown(run.scores[row, column])
        for chapter in ("threshold", "play"):
            go(page, chapter, who=row)
            assert (shown(page, "who"), shown(page, "score")) == (clinic.names[row], score)
        go(page, "run", who=row, step=7)
        sent = f"row {clinic.sent_as[row]}: {clinic.filters[row].tobytes().hex()[:8]}"
        assert sent in shown(page, "trace")
        assert page.text_content("[data-party=linkage-unit] .followed").startswith(sent)
        go(page, "run", who=row, step=9)
        assert run.result.link_ids["a"][clinic.table["id"][row]][:8] in shown(page, "trace")
        made = page.text_content("[data-party=linkage-unit] [open] .followed")
        assert made.startswith(f"clinic row {clinic.sent_as[row]}: ")
        assert made.split(": ")[1] in shown(page, "trace")
        if (row, column) in run.linked_rows():
            assert score in shown(page, "trace")


def test_a_move_starts_from_the_figures_of_the_score_chapter(page, lesson):
    for row, column in lesson.run.true_rows():
        go(page, "score", who=row)
        kept = {name: numbers(figures) for name, figures, *_ in cells(page, "#score-fields")}
        go(page, "move", who=row)
        spelling = np.sum([kept[name] for name in ("street", "suburb", "postcode")], axis=0)
        assert numbers(shown(page, "spelling"))[:2] == spelling.tolist()
        assert (numbers(shown(page, "cells"))[:2] or [0, 0]) == kept["location"]
        assert shown(page, "score") == recording.shown(lesson.run.scores[row, column])
        by_width = map(int, cells(page, "#move-cells")[0][1:])
        assert numbers(shown(page, "cellCount"))[0] == sum(by_width)


def test_the_threshold_gives_the_runs_links_and_agrees_with_the_scores_as_shown(page, lesson):
    run, result = lesson.run, result_of(lesson.folder)
    go(page, "threshold")
    names = [own.names for own in run.holdings.values()]
    linked = {(a, b) for _, verdict, a, b in cells(page, "#ranking") if "link" in verdict.lower()}
    assert linked == {(names[0][row], names[1][column]) for row, column in run.linked_rows()}
    right = result["correct"]
    assert numbers(shown(page, "tally")) == [
        right,
        result["links"] - right,
        result["shared"] - right,
    ]
    planned = run.result.summary.comparisons[0]
    assert not planned.automatic and float(shown(page, "threshold")) == planned.threshold
    chosen = result["defences"]["none"]["threshold"]
    assert shown(page, "onLongLists") == recording.shown(chosen)
    for pair in run.linked_rows():
        for rounded in (math.floor, math.ceil):
            page.fill("#threshold-slider", f"{rounded(100 * run.scores[pair]) / 100:g}")
            for score, verdict, *_ in cells(page, "#ranking"):
                passes = float(score) >= float(shown(page, "threshold"))
                assert passes == (verdict not in ("Too low", "✗ Missed"))


def test_the_attack_shows_what_the_real_attack_achieved(page, lesson):
    defences = result_of(lesson.folder)["defences"]
    assert defences["none"]["named"] > 400 > defences["hardened"]["named"]
    assert defences["none"]["missed"] < defences["hardened"]["missed"]
    go(page, "attack", step=4)
    for at, (name, result) in enumerate(defences.items()):
        page.click(f"#defence-{name}")
        assert legend(page, "#town-grid")["disc"] == numbers(shown(page, "named"))[0]
        figures = [result[key] for key in ("named", "missed", "false")]
        assert numbers(" ".join(cells(page, "#costs")[at][1:4])) == figures
        assert numbers(shown(page, "named"))[0] == result["named"]
        assert cells(page, "#costs")[at][4] == recording.shown(result["threshold"])


def test_the_graphs_of_seven_can_be_matched(page):
    go(page, "attack", step=2)
    page.click("#try-all")
    page.click("[data-sets=checked][value=names]")
    assert shown(page, "namesTally") == "7 of 7 right."
    best = float(shown(page, "misfit"))
    drawn = [
        sorted(map(float, page.locator(f"{graph} .backing + text").all_text_contents()))
        for graph in ("#seen-graph", "#list-graph")
    ]
    assert best == float(shown(page, "leftOver")) < 0.3 * sum(drawn[0])
    gaps = list(map(float, re.findall(r"[\d.]+", shown(page, "gaps"))))
    assert sum(gaps) == pytest.approx(best)
    assert max(map(len, drawn)) <= len(gaps) <= sum(map(len, drawn))
    assert set(gaps) <= {round(abs(a - b), 2) for a in [0, *drawn[0]] for b in [0, *drawn[1]]}
    first, second = (page.input_value(f"#names-{at}") for at in (0, 1))
    page.select_option("#names-0", second)
    assert shown(page, "namesTally") == ""
    page.select_option("#names-1", first)
    assert float(shown(page, "misfit")) > best


def test_the_endings_evidence_matches_their_claims(page, lesson):
    swapped, colluded, mapped = result_of(lesson.folder)["endings"]
    assert "with 0 CLKs sent" in swapped["text"]
    assert "the register found that a message from the clinic was altered" in swapped["evidence"][2]
    right = sum(line.endswith("(right)") for line in colluded["evidence"])
    assert f"named {right} of the clinic's {right} people" in colluded["text"]
    go(page, "cheat")
    marks = legend(page, "#true-homes")
    assert numbers(mapped["text"])[-3:-1] == [marks["disc"] + marks["cross"], marks["disc"]]


def sums_hold(page, where):
    """Works each line out, and gives its answer."""
    answers = []
    for line in page.locator(f"{where} li").all_text_contents():
        for equation in line.split(": ")[1].split(", and "):
            written, answer = equation.split(" = ")
            assert calculate(written) == int(answer)
        answers.append(int(answer))
    assert len(answers) == 2 and max(answers) < 13
    return answers


def test_a_masked_month_shows_equality_and_fits_every_other_month(page):
    for draw, (x, y) in enumerate([(3, 7), (12, 12), (1, 12), (5, 4)]):
        go(page, "seal", step=1, x=x, y=y, draw=draw)
        sent = sums_hold(page, "#sums")
        assert (shown(page, "verdict") == "equal") == (sent[0] == sent[1]) == (x == y)
        pads = enumerate(cells(page, "#pads")[0][1:], 1)
        assert [(month + int(pad)) % 13 for month, pad in pads] == [sent[0]] * 12
        go(page, "seal", step=2, x=x, y=y, draw=draw, suppose=9)
        sent = sums_hold(page, "#sums")
        pads = enumerate(zip(*(row[1:] for row in cells(page, "#pads")), strict=True), 1)
        fits = {month: (int(a), int(b)) for month, (a, b) in pads if a.isdigit()}
        assert set(fits) == ({9} if x == y else set(range(1, 13)) - {9})
        assert all([(a * v + b) % 13 for v in (9, month)] == sent for month, (a, b) in fits.items())


def test_new_pads_change_what_is_sent_and_never_the_count(page):
    sent, counts = set(), set()
    for draw in range(3):
        go(page, "seal", step=3, draw=draw)
        rows = [[numbers(cell.split("=")[-1]) for cell in row] for row in cells(page, "#slots")]
        assert sums_hold(page, "#slot-sums") in [row[3] for row in rows]
        assert all([(a * v + b) % 13 for v in x + y] == both for x, y, (a, b), both, _ in rows)
        assert int(shown(page, "agreeing")) == sum(x == y for x, y, *_ in rows)
        sent.add(str([row[3] for row in rows]))
        counts.add(shown(page, "agreeing"))
    assert (len(sent), len(counts)) == (3, 1)


def test_the_pairs_that_meet_are_counted_and_have_no_names_until_asked(page, lesson):
    clinic, register = (own.names for own in lesson.run.holdings.values())
    go(page, "seal", step=5)
    assert not any(name in page.inner_text("#counts") for name in clinic + register)
    page.click("[value=counts]")
    listed = {row[-1][2:]: row for row in cells(page, "#counts")}
    for row, column in pairs(lesson.run):
        go(page, "seal", step=4, who=row)
        meets = any("Yes" in line[-1] for line in cells(page, "#addresses"))
        assert meets == (f"{clinic[row]} and {register[column]}" in listed)
    for *fields, total, _ in listed.values():
        assert numbers(total) == [sum(counts := numbers(" ".join(fields))), 5 * len(counts)]


def test_the_answers_stop_at_the_budget_of_decoys(page):
    go(page, "seal", step=6)
    assert all("Clinic row" in answer for _, answer in cells(page, "#answers")[:2])
    page.click("#ask-rest")
    answers = [answer for _, answer in cells(page, "#answers")]
    given = answers[: answers.index("Refused: the budget is spent")]
    assert given.count("Decoy") == int(shown(page, "budget")) and given[-1] == "Decoy"
    assert numbers(shown(page, "opened"))[0] == sum("row" in answer for answer in given)


def test_the_last_step_gives_a_real_sealed_run(page, lesson):
    sealed = result_of(lesson.folder)["sealed"]
    assert sealed["met"] >= sealed["opened"] >= sealed["right"] >= sealed["shared"] - 2
    go(page, "seal", step=7)
    names = ("envelopes", "kilobytes", "met", "opened", "right", "shared", "false")
    assert numbers(page.inner_text("#sealed-run")) == [sealed[name] for name in names]
