"""The README and the docs are run as a reader would run them."""

import re

import pytest
import typer

from nearlink.scenarios.cli import build_app
from nearlink.scenarios.commands import catalogue
from support.manual import ROOT, run_examples, script_of

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", [p for p in PAGES if script_of(p)], ids=lambda page: page.name)
@pytest.mark.slow
def test_the_examples_run(page, tmp_path):
    run_examples(page, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^:)#]*)(?:#([^)]+))?\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)$", path.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]


def test_the_reference_has_every_command_flag_and_scenario():
    reference = (ROOT / "docs" / "commands.md").read_text("utf-8")
    commands = typer.main.get_command(build_app()).commands
    flags = {flag for c in commands.values() for p in c.params for flag in p.opts if flag[0] == "-"}
    wanted = [f"nearlink {name}" for name in commands] + [*flags, *catalogue.bundled()]
    assert [name for name in wanted if name not in reference] == []
