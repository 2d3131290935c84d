from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from nearlink.scenarios.walkthrough.lesson import write_lesson
from nearlink.scenarios.walkthrough.recording import Recording, record_run
from support.browser import chromium, opened

# Accents, gaps, markup, a postcode with letters, and somebody with no position.
CLASS = """First name,Last name,DOB,Gender,Street,Town,Postcode,Lat,Lon
Zoë,O'Brien,13/02/1999,female,4 Mill Road,Leeds,LS1 4AP,53.797,-1.548
Li,Wang,21/11/2001,male,9 High Street,York,YO1 7HH,53.962,-1.082
</script>Al,Smith & Sons,,,1 Elm Close,Otley,LS21 1AA,,
Søren,Müller,30/06/1987,male,22 Park Lane,Selby,YO8 4PL,53.784,-1.067
Ana,Nan,14/01/1975,female,9 High Street,York,YO1 7HH,53.962,-1.082
Kofi,Mensah,25/09/1990,male,3 Quay Street,Hull,HU1 2AA,53.744,-0.333
"""


@dataclass
class Lesson:
    folder: Path
    run: Recording


@pytest.fixture(scope="session")
def make_lesson(tmp_path_factory):
    @cache
    def make(seed, own_people=False):
        folder = tmp_path_factory.mktemp("lesson")
        (folder / "class.csv").write_text(CLASS, encoding="utf-8")
        run = record_run(folder, seed, folder / "class.csv" if own_people else None)
        write_lesson(folder, run)
        return Lesson(folder, run)

    return make


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def lesson(make_lesson):
    return make_lesson(1)


@pytest.fixture
def page(browser, lesson):
    with opened(browser, lesson.folder / "report.html") as tab:
        yield tab
