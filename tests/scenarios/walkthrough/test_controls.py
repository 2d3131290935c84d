"""The lesson by mouse, keyboard and touch."""

import re
from functools import partial

import pytest

from support.browser import accessibility_faults, chromium, opened
from support.lesson import cells, go, numbers, shown

pytestmark = pytest.mark.slow
# For a finger's drag and the dark theme, which only Chromium lets a test play.
chromium_only = pytest.mark.parametrize("browser", [chromium], indirect=True)

NAMESAKES = """list,person,given_name,surname,date_of_birth,suburb
clinic,1,Li,Wang,2001-11-21,Atlantis
clinic,,Li,Wang,2001-11-22,Atlantis
clinic,2,Ada,Byrne,1999-02-13,Utopia
register,1,Li,Wang,2001-11-22,Atlantis
register,2,Ada,Byrne,1999-02-13,Utopia
register,,Tom,Hale,1975-01-14,Erewhon
"""


@pytest.fixture
def phone(browser, lesson):
    report = lesson.folder / "report.html"
    with opened(browser, report, 375, 667, has_touch=True, is_mobile=True) as tab:
        yield tab


def tap(phone, selector):
    """In Firefox the driver's tap makes no click."""
    (phone.tap if phone.context.browser.browser_type.name == "chromium" else phone.click)(selector)


def every_stop(page):
    while True:
        yield page.evaluate("location.hash")
        if page.get_attribute(".current [data-go='1']", "aria-disabled") == "true":
            return
        page.dispatch_event(".current [data-go='1']", "click")


def on_screen(page, selector):
    box = "one => { const {top, bottom} = one.getBoundingClientRect(); return [top, bottom] }"
    top, bottom = page.eval_on_selector(selector, box)
    return top >= 0 and bottom <= page.viewport_size["height"]


def plaintext_on_show(page, lesson):
    tables = (own.table.drop("person", "sex", "postcode") for own in lesson.run.holdings.values())
    values = {str(value) for table in tables for column in table for value in column}
    page.evaluate("document.querySelectorAll('#run details').forEach(one => one.open = true)")
    text = page.inner_text("body")
    return {value for value in values if value in text}


def test_the_lesson_is_one_small_file(lesson):
    assert (lesson.folder / "report.html").stat().st_size < 2_000_000


def test_each_party_sees_only_what_it_knows(page, lesson):
    go(page, "run")
    assert {"Moretti", "Gemma"} <= plaintext_on_show(page, lesson)
    for step in range(1, 11):
        go(page, "run", step=step, view="linkage-unit")
        assert plaintext_on_show(page, lesson) == set()
        assert ("CLKs from the clinic" in page.inner_text("#panels")) == (step in (7, 8))
        assert ("Deletes all the CLKs" in page.inner_text("#panels")) == (step == 9)
        page.click("#view-a")
        seen = plaintext_on_show(page, lesson)
        assert "Walter" in seen and not seen & {"Bianca", "Lukas"}
        assert not any(hint in page.inner_text("body") for hint in ("found", "register row"))
        page.click("#view-b")
        assert not plaintext_on_show(page, lesson) & {"Walter", "Lucas"}


def test_the_first_screen_has_the_people_and_a_way_on(page):
    assert all(on_screen(page, f"#start{part}") for part in ("-clinic", "-register", " [data-go]"))


def test_the_linkage_unit_is_named_where_it_acts(page):
    for step in (7, 8, 9):
        go(page, "run", step=step, view="a")
        assert shown(page, "text").startswith("The linkage unit")


def test_each_step_of_the_key_agreement_asks_for_a_prediction(page):
    for step in range(2, 6):
        go(page, "run", step=step)
        assert shown(page, "why") == "" and on_screen(page, "#question")
        marks = []
        for at in range(3):
            page.click(f"#predictions button >> nth={at}")
            marks.append(shown(page, "why")[0])
        assert sorted(marks) == ["✓", "✗", "✗"]
    assert abs(float(re.search(r"scored (\S+)", shown(page, "why"))[1])) < 0.15


def test_namesakes_and_homes_off_the_map_are_explained(browser, make_lesson):
    with opened(browser, make_lesson(1, NAMESAKES).folder / "report.html") as page:
        go(page, "threshold")
        assert [row[1] for row in cells(page, "#ranking") if "Missed" in row[1]] == [
            "✗ Missed: its partner was taken"
        ]
        go(page, "run", step=8)
        assert "its partner was taken" in shown(page, "trace")
        go(page, "move")
        assert "could not be placed" in page.inner_text("#move")
        for stop in every_stop(page):
            assert not {"NaN", "undefined"} & set(page.inner_text(".current").split()), stop


def test_the_keys_step_on_after_any_choice_and_open_a_message(page):
    page.keyboard.press("ArrowRight")
    page.click("#view-a")
    for key in ("ArrowRight", "PageDown", "PageDown", "ArrowLeft"):
        page.keyboard.press(key)
    page.focus("#who")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("PageUp")
    assert shown(page, "step").startswith("Step 3 of 10")
    assert page.get_attribute("#view-a", "aria-pressed") == "true"
    assert page.input_value("#who") == "0"
    page.locator("#messages summary").first.press("Enter")
    assert "1,216 bytes" in page.inner_text("#messages [open]")


def test_the_attack_can_be_played_by_keyboard_alone(page):
    go(page, "attack")
    page.focus("#surnames-0")
    for key in ("ArrowDown", "Tab", "ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
    assert page.input_value("#surnames-1") == "1"
    assert page.input_value("#surnames-0") == "0"
    page.press("#by-rank", "Enter")
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    truths = [row[3] for row in cells(page, "#patterns")]
    assert truths[0] == "✓ Smith"
    assert numbers(shown(page, "surnamesTally"))[0] == sum("✓" in truth for truth in truths)


def test_reloading_and_back_and_forward_keep_the_place_and_the_settings(page):
    go(page, "run", step=7)
    page.click("#view-a")
    page.select_option("#who", label="Hannah Weiss")
    page.click("#chapters [data-chapter=play]")
    page.locator("[id='a.surname']").press_sequentially("x")
    page.click("#preset-ngram")
    playing = page.inner_text("main")
    page.reload()
    assert page.inner_text("main") == playing
    for _ in range(3):
        page.go_back()
    assert shown(page, "step").startswith("Step 7") and "Lucas" in shown(page, "trace")
    assert page.input_value("#who") == "0"
    page.go_forward()
    assert "Hannah" in shown(page, "trace") and page.input_value("#who") == "4"
    page.go_forward()
    page.go_forward()
    assert page.inner_text("main") == playing
    assert page.input_value("[id='a.surname']") in ("Weissx", "xWeiss")


def test_a_mangled_address_still_gives_a_page(page):
    names = "who step view other field token place b.place threshold preset defence names draw x"
    for chapter in ("run", "bits", "score", "move", "threshold", "play", "attack", "seal"):
        for nonsense in ("constructor", "-1", "99999999"):
            go(page, chapter, **dict.fromkeys(names.split(), nonsense))
            assert not {"NaN", "undefined"} & set(page.inner_text(f"#{chapter}").split())


def test_a_step_and_who_holds_what_are_on_screen_together(page, phone):
    for tab, press in ((page, page.click), (phone, partial(tap, phone))):
        go(tab, "run")
        for step in range(2, 11):
            press("#run [data-go='1']")
            parts = ("#run h3", "#run [data-show=text]", "#panels")
            assert [part for part in parts if not on_screen(tab, part)] == [], step


def test_a_choice_and_what_it_changes_are_on_screen_together(page, phone):
    for chapter, last in (("bits", "#tokens button >> nth=-1"), ("score", "#field-7")):
        go(phone, chapter)
        tap(phone, last)
        assert phone.get_attribute(last, "aria-pressed") == "true"
        assert on_screen(phone, f"#{chapter}-grid")
    go(page, "attack", step=2)
    assert all(on_screen(page, part) for part in ("#seen-graph svg", "#list-graph svg", "#puzzle"))
    page.select_option("#names-0", label="Ben Costa")
    assert "Ben C?" in page.text_content("#seen-graph")


def test_no_table_hides_a_column_on_a_laptop(page):
    hiding = "all => all.some(one => one.scrollWidth > one.clientWidth)"
    assert [s for s in every_stop(page) if page.eval_on_selector_all(".scroll", hiding)] == []


def test_the_new_chapters_can_be_played_by_touch(phone):
    go(phone, "play")
    before = shown(phone, "score")
    tap(phone, "#play-map text:text-is('Penrith')")
    assert shown(phone, "score") < before and on_screen(phone, ".readout")
    tap(phone, "#chapters [data-chapter=attack]")
    for button in (".stepper [data-go='1']", "#try-all", "[value=names]"):
        tap(phone, f"#attack {button}")
    assert shown(phone, "namesTally") == "7 of 7 right."
    go(phone, "seal", step=3)
    masked = cells(phone, "#slots")
    tap(phone, "#redraw")
    assert cells(phone, "#slots") != masked


def test_the_answers_to_the_things_to_try_hold(page):
    def score(**settings):
        go(page, "play", **settings)
        return float(shown(page, "score"))

    usual = score()
    swapped = score(**{"b.given_name": "Moretti", "b.surname": "Lukas"})
    assert swapped == pytest.approx(usual, abs=0.15)
    assert score(**{"b.date_of_birth": "1984-09-03"}) == usual
    assert score(key="another") == pytest.approx(usual, abs=0.08)
    twins, married = score(who=5), score(who=4)
    assert twins > married


def test_every_label_on_the_map_chooses_its_place(page, phone):
    for tab, press in ((page, page.click), (phone, partial(tap, phone))):
        go(tab, "move")
        labels = tab.locator("#move-map text[data-place]").all()
        assert len(labels) >= 8
        for at, label in enumerate(labels):
            press(f"#move-map text[data-place] >> nth={at}")
            assert label.text_content() in tab.text_content("#place :checked")


def test_spelling_prefers_blacktown_and_the_cells_prefer_smithfield(page):
    go(page, "move")
    assert "Blacktown" in shown(page, "lookAlike")
    kept = []
    for suburb in ("Smithfield", "Blacktown"):
        page.click(f"#move-map text:text-is('{suburb}')")
        kept.append([numbers(shown(page, part))[0] for part in ("spelling", "cells")])
    assert [near > far for near, far in zip(*kept, strict=True)] == [False, True]


@chromium_only
def test_a_finger_scrolls_from_the_map_and_moves_nobody(phone):
    go(phone, "move")
    home, box = phone.input_value("#place"), phone.locator("#move-map").bounding_box()
    touch = phone.context.new_cdp_session(phone)
    for kind, rise in [("Start", 0), *(("Move", 20 * n) for n in range(1, 7)), ("End", None)]:
        points = [] if rise is None else [{"x": 100, "y": box["y"] + 150 - rise}]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    phone.wait_for_function("() => scrollY > 0")
    assert phone.input_value("#place") == home


def test_every_stop_fits_a_phone(phone):
    widths = {
        stop: phone.evaluate("document.documentElement.scrollWidth") for stop in every_stop(phone)
    }
    assert len(widths) == 28 and max(widths.values()) <= 375


@chromium_only
def test_no_stop_has_a_serious_fault_of_accessibility(page, phone):
    alike = re.compile(r"run&step=[23458]")
    faults = {s: accessibility_faults(page) for s in every_stop(page) if not alike.search(s)}
    for chapter in ("run", "play", "attack"):
        go(phone, chapter, step=7)
        faults[f"{chapter} on a phone"] = accessibility_faults(phone)
    assert {stop: found for stop, found in faults.items() if found} == {}
