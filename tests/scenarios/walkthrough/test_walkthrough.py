import json
import os
import pty
import shutil
import subprocess
import sys
import termios
import time

import polars as pl
import pytest

from nearlink.scenarios.scripts import walkthrough

pytestmark = pytest.mark.slow

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walkthrough")
    walkthrough.run(folder)
    return folder


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not program:
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=_QUIET)


@pytest.fixture
def page(browser, out):
    page, address, trouble = browser.new_page(), (out / "report.html").as_uri(), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("request", lambda request: request.url == address or trouble.append(request.url))
    page.goto(address)
    yield page
    assert trouble == []


def plaintext_on_show(page, out):
    tables = pl.concat(
        pl.read_csv(out / f, infer_schema=False) for f in ("clinic.csv", "register.csv")
    )
    values = {value for column in tables.drop("sex", "postcode") for value in column}
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    shown = page.inner_text("body")
    return {value for value in values if value in shown}


def test_the_linkage_units_view_has_no_plaintext_at_any_step(page, out):
    assert {"Moretti", "Gemma"} <= plaintext_on_show(page, out)
    page.check("[name=view][value=linkage-unit]")
    for step in range(1, 11):
        assert page.inner_text("#step-count") == f"Step {step} of 10"
        assert plaintext_on_show(page, out) == set()
        assert ("CLKs from the clinic" in page.inner_text(".panels")) == (step in (7, 8))
        page.click("#next", force=True)


def test_a_custodian_sees_its_own_people_alone(page, out):
    page.check("[name=view][value=a]")
    shown = plaintext_on_show(page, out)
    assert "Walter" in shown and "Bianca" not in shown


def test_the_keyboard_steps_and_opens_a_message(page):
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    assert page.inner_text("#step-count") == "Step 3 of 10"
    page.locator(".now summary").first.press("Enter")
    assert "1,216 bytes" in page.inner_text(".now details[open]")


def test_the_threshold_slider_shows_the_run_and_its_mistake(page, out):
    result = json.loads((out / "result.json").read_text())
    false = result["links"] - result["correct"]
    assert page.inner_text("#tally").startswith(f"{result['correct']} right, {false} false")
    assert "Gemma" in page.inner_text("#ranking .wrong")
    page.fill("#threshold", "1")
    assert page.inner_text("#tally") == "1 right, 0 false, 4 missed."


def test_text_prefers_blacktown_and_location_prefers_smithfield(page):
    suburbs, seen = page.evaluate("data.moves.map(place => place.suburb)"), {}
    for suburb in ("Smithfield", "Blacktown"):
        page.fill("#home", str(suburbs.index(suburb)))
        seen[suburb] = [
            int(page.inner_text(f"#{k}-value")[:-1]) for k in ("text", "article", "ours")
        ]
    assert [near > far for near, far in zip(*seen.values(), strict=True)] == [False, True, True]


def test_the_pieces_account_for_the_clk_that_was_sent(page):
    page.select_option("#person", "0")
    bits = page.evaluate(
        "[...document.querySelectorAll('#person-bits rect')].map(r => +!!r.classList.length)"
    )
    sent = page.evaluate("data.steps[6].holds['linkage-unit'][0].lines[0]")
    assert sent == f"row 1: {int(''.join(map(str, bits[:48])), 2):012x}…"


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_endings_really_happen(out):
    swapped, colluded, _ = json.loads((out / "result.json").read_text())["endings"]
    assert "with 0 CLKs sent" in swapped["text"] and "altered" in swapped["evidence"][0]
    assert "named 9 of the clinic's 9" in colluded["text"]


def test_the_terminal_story_waits_for_a_key(tmp_path):
    keyboard, terminal = pty.openpty()
    command = [sys.executable, "-m", "nearlink.scenarios.cli", "demo", "--step", "--out", tmp_path]
    with subprocess.Popen(command, stdin=terminal, stdout=subprocess.PIPE, text=True) as story:
        told, keys = "", iter([b" ", b"q"])
        for line in story.stdout:
            told += line
            if "any key" in line:
                while termios.tcgetattr(terminal)[3] & termios.ICANON:
                    time.sleep(0.01)  # Keys typed before it listens are thrown away.
                os.write(keyboard, next(keys))
    os.close(keyboard)
    os.close(terminal)
    assert story.returncode == 0
    assert "Step 2 of 10" in told and "Step 3" not in told
