"""The README and the docs are run as a reader would run them."""

import ast
import inspect
import re

import pytest
import typer

import nearlink
from nearlink.cli import build_app
from nearlink.commands import catalogue
from support.manual import ROOT, run_examples, script_of

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = (ROOT / "docs" / "commands.md").read_text("utf-8")
COMMANDS = typer.main.get_command(build_app()).commands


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


def flags_of(command):
    names = (name for one in command.params for name in (*one.opts, *one.secondary_opts))
    return {name for name in names if name.startswith("-")}


def test_the_reference_has_every_command_flag_and_scenario():
    flags = set().union(*map(flags_of, COMMANDS.values()))
    wanted = [f"nearlink {name}" for name in COMMANDS] + [*flags, *catalogue.bundled()]
    assert [name for name in wanted if name not in REFERENCE] == []


@pytest.mark.parametrize("command", sorted(COMMANDS.keys() - {"scenario"}))
def test_each_flag_in_a_row_of_the_reference_is_its_commands(command):
    (row,) = re.findall(rf"^\| `nearlink {command}\b.*", REFERENCE, re.MULTILINE)
    assert set(re.findall(r"(?<![\w-])--[\w-]+", row)) <= flags_of(COMMANDS[command])


def test_each_documented_call_names_the_functions_own_arguments():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    calls = dict(re.findall(r"^(?:\| )?`(\w+)(\(.*?\))`", page, re.MULTILINE))
    assert calls.keys() >= {"link", "encode", "match", "generate", "evaluate", "audit"}
    for name in calls.keys() & set(nearlink.__all__):
        (function,) = ast.parse(f"def f{calls[name]}: ...").body
        said = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
        assert said <= inspect.signature(getattr(nearlink, name)).parameters.keys(), name
