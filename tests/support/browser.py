"""Headless browsers and the accessibility checker. CI must have all; elsewhere tests may skip."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

PHONE = (375, 667)
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
_AXE = Path(__file__).parents[1] / "browser" / "node_modules" / "axe-core" / "axe.min.js"


def _lacking(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not program:
        _lacking("chromium is not on PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=_QUIET)


@contextmanager
def firefox():
    """The stock Firefox, which Playwright drives through WebDriver BiDi."""
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("firefox-esr", "firefox"))), None)
    if not program:
        _lacking("firefox is not on PATH")
    with sync_playwright() as driver:
        yield driver.firefox.launch(channel="moz-firefox", executable_path=program)


@contextmanager
def opened(browser, report, width=1280, height=720, **options):
    """The page must load nothing, and say nothing to the console."""
    page = browser.new_page(viewport={"width": width, "height": height}, **options)
    address, trouble = report.as_uri(), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error.message))
    page.on("request", lambda asked: asked.url.startswith(address) or trouble.append(asked.url))
    page.goto(address)
    yield page
    page.close()
    assert trouble == []


def faults_on_a_phone(page):
    """There tables scroll and targets crowd, so that most can go wrong."""
    too_wide = page.evaluate("document.documentElement.scrollWidth") > PHONE[0]
    return accessibility_faults(page) + [("any", "too-wide")] * too_wide


def reading_faults(page):
    """A page opens with its question, set-up and answer, and each table and chart has a caption."""
    opening = page.locator(".opening dt").all_text_contents()
    bare = page.locator("figure:not(:has(figcaption))").all_inner_texts()
    return ["no opening"] * (opening != ["Question", "Set-up", "Answer"]) + bare


def report_faults(folder):
    """For a test that has built a page anyway. Call it last, as it may skip."""
    with chromium() as browser, opened(browser, folder / "report.html", *PHONE) as page:
        return faults_on_a_phone(page) + reading_faults(page)


def accessibility_faults(page):
    """Every rule of axe-core's defaults and WCAG 2.2 that is broken seriously, light or dark."""
    if not _AXE.exists():
        _lacking("axe-core is not installed: run `npm ci --prefix tests/browser`")
    if not page.evaluate("'axe' in window"):
        page.evaluate(_AXE.read_text(encoding="utf-8") + "; 0")
    faults = []
    for theme, rules in (("light", None), ("dark", ["color-contrast", "link-in-text-block"])):
        page.emulate_media(color_scheme=theme)
        options = {"runOnly": rules} if rules else {"rules": {"target-size": {"enabled": True}}}
        options["resultTypes"] = ["violations"]
        found = page.evaluate("async options => (await axe.run(options)).violations", options)
        faults += [
            (theme, rule["id"], rule["nodes"][0]["target"], rule["nodes"][0]["failureSummary"])
            for rule in found
            if rule["impact"] in ("serious", "critical")
        ]
    return faults
