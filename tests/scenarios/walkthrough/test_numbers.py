"""The numbers on the page agree with each other and with the run, whoever is followed."""

import math
import re

import numpy as np
import pytest

from nearlink.scenarios.walkthrough import recording
from support.lesson import calculate, cells, go, legend, numbers, result_of, shown

pytestmark = pytest.mark.slow


@pytest.fixture(params=[(1,), (2,), (3, True)], ids=["seed 1", "seed 2", "seed 3, a class"])
def lesson(make_lesson, request):
    return make_lesson(*request.param)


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
        *fields, added, again, accident, both = (numbers(r[1])[0] for r in cells(page, "#score"))
        shared = (bits(run, "a", row) & bits(run, "b", column)).sum()
        assert sum(fields) == added and added - again + accident == both == shared
        marks = legend(page, "#score-grid")
        assert (marks["square"], marks["disc"]) == (fields[0], shared - fields[0])
        assert calculate(shown(page, "working")) == pytest.approx(run.scores[row, column], abs=1e-4)
        assert shown(page, "score") == recording.shown(run.scores[row, column])


def test_a_fields_bits_are_the_same_in_the_bits_and_the_score_chapters(page):
    go(page, "bits")
    set_by_field = re.findall(r"hits on (\d+) bits", page.inner_text("#tokens"))
    go(page, "score")
    assert [row[1].split(" of ")[1] for row in cells(page, "#score")[:-4]] == set_by_field
    told = [shown(page, name) for name in ["shared", "chance", "size", "ownA", "otherSize", "ownB"]]
    assert re.findall(r"[\d.]+", shown(page, "working")) == told


def test_the_last_step_says_whether_each_link_is_right(page, lesson):
    linked, true = dict(lesson.run.linked_rows()), dict(lesson.run.true_rows())
    for row in range(len(lesson.run.scores)):
        go(page, "run", step=10, who=row)
        assert ("rightly" in shown(page, "trace")) == (linked.get(row) == true.get(row))


def test_one_score_and_one_link_id_follow_a_person_through_the_chapters(page, lesson):
    run, clinic = lesson.run, lesson.run.holdings["a"]
    for row, column in pairs(run):
        score = recording.shown(run.scores[row, column])
        for chapter, name in (("threshold", "score"), ("play", "score"), ("seal", "open")):
            go(page, chapter, who=row)
            assert (shown(page, "who"), shown(page, name)) == (clinic.names[row], score)
        go(page, "run", who=row, step=7)
        sent = f"row {clinic.sent_as[row]}: {clinic.filters[row].tobytes().hex()[:8]}"
        assert sent in shown(page, "trace")
        assert page.text_content("[data-party=linkage-unit] .followed").startswith(sent)
        go(page, "run", who=row, step=9)
        assert run.result.link_ids["a"][clinic.table["id"][row]][:8] in shown(page, "trace")
        if (row, column) in run.linked_rows():
            assert score in shown(page, "trace")


def test_a_move_starts_from_the_figures_of_the_score_chapter(page, lesson):
    for row, column in lesson.run.true_rows():
        go(page, "score", who=row)
        kept = {name: numbers(figures) for name, figures, *_ in cells(page, "#score")}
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


@pytest.mark.parametrize("vectors", ["short", "full"])
def test_every_sum_of_the_sealed_tile_is_right_and_gives_the_plain_score(page, lesson, vectors):
    for step in range(1, 7):
        go(page, "seal", step=step, vectors=vectors)
        lines = [line for line in page.locator("#sums li").all_text_contents() if " = " in line]
        assert lines
        for line in lines:
            written, answer = (
                re.sub(r" from the other [\d,]+", "", line).split(": ")[1].split(" = ")
            )
            total, *wrapping = re.split(r", and | is ", answer)
            assert calculate(written) == pytest.approx(float(total), abs=1e-3)
            if wrapping:
                turns = wrapping[0].replace("less", "-").replace("plus", "+")
                assert calculate(f"{total} {turns}") == int(wrapping[1])
        if step == 1:
            product = int(lines[0].split(" = ")[1])
    assert int(page.text_content("#tile .followed td:nth-child(4)")) == product
    assert product / 181**2 == pytest.approx(lesson.run.scores[pairs(lesson.run)[0]], abs=0.05)
