from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from nearlink.scenarios.walkthrough.lesson import write_lesson
from nearlink.scenarios.walkthrough.recording import Recording, record_run
from support.browser import chromium, firefox, opened


@dataclass
class Lesson:
    folder: Path
    run: Recording


@pytest.fixture(scope="session")
def make_lesson(tmp_path_factory):
    @cache
    def make(seed, people=""):
        folder = tmp_path_factory.mktemp("lesson")
        (folder / "class.csv").write_text(people, encoding="utf-8")
        run = record_run(folder, seed, folder / "class.csv" if people else None)
        write_lesson(folder, run)
        return Lesson(folder, run)

    return make


@pytest.fixture(scope="module", params=[chromium, firefox], ids=["chromium", "firefox"])
def browser(request):
    with request.param() as running:
        yield running


@pytest.fixture
def lesson(make_lesson):
    return make_lesson(1)


@pytest.fixture
def page(browser, lesson):
    with opened(browser, lesson.folder / "report.html") as tab:
        yield tab
