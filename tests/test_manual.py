"""The README and the docs are run as a reader would run them."""

import ast
import inspect
import re
import sys

import pytest
import typer

import nearlink
from nearlink.cli import build_app
from nearlink.commands import catalogue
from nearlink.core.model import assessment, posterior, priors
from support.manual import FENCE, ROOT, run_examples, run_script, script_of

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = (ROOT / "docs" / "reference.md").read_text("utf-8")
COMMANDS = typer.main.get_command(build_app()).commands
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.mark.parametrize("page", [p for p in PAGES if script_of(p)], ids=lambda page: page.name)
@pytest.mark.slow
def test_the_examples_run(page, tmp_path):
    run_examples(page, tmp_path)


@each_page
def test_no_example_is_left_out(page):
    """A fence is run, or is a file for a later one, or is a picture, or is run below."""
    text = page.read_text("utf-8")
    assert not re.search(r"```|~~~|<pre|^\n(    |\t)", FENCE.sub("", text), re.MULTILINE)
    for fence in FENCE.finditer(text):
        name, language, _ = fence.groups()
        if not name:
            assert language in ("sh", "python", "console", "text", "mermaid")
            assert language != "text" or not re.search(r"^(\$|nearlink) ", fence[3], re.MULTILINE)
        elif name != "pyproject.toml":  # test_plugins.py installs that one.
            later = FENCE.findall(text, fence.end())
            assert any(name in words.split() for _, kind, words in later if kind == "sh"), name


# These examples take many minutes as they stand. Of two equal flags, the later counts.
SMALLER = {
    "address-distance": "--points 100 --keys 1",
    "auto-threshold": "--records 300 --seeds 1",
    "benchmark": "--records 1000 --encoded 1000 --sealed-records 300 --rounds 1",
    "calibration": "--records 200 --presets fields",
    "moved-address": "--records 300 --seeds 1 --no-sweep",
    "planted-records": "--records 200 --planted 8",
    "privacy-utility": "--records 300 --attacked 150",
    "scale": "--records 1000 --blocked 1000",
    "sealed-cheating": "--records 200 --known 50",
    "sweep": "--records 150 --seeds 1",
}
CONSOLE_LINES = [
    line.partition("#")[0].strip()
    for page in PAGES
    for _, kind, text in FENCE.findall(page.read_text("utf-8"))
    for line in text.replace("\\\n", "").splitlines()
    if kind == "console"
]


@pytest.mark.slow
@pytest.mark.parametrize("line", [line for line in CONSOLE_LINES if line.startswith("nearlink")])
def test_a_console_example_runs_at_a_smaller_size(line, tmp_path):
    (flags,) = (SMALLER[word] for word in line.split()[1:3] if word in SMALLER)
    (tmp_path / "earlier").symlink_to(sys.prefix)
    run_script(f"{line} {flags}", tmp_path)
    assert list(tmp_path.glob("*/report.html"))


def test_the_other_console_examples_run_elsewhere():
    """.ci/run runs the demo and the tests, and test_workers.py runs Dask's commands."""
    others = {" ".join(line.split()[:2]) for line in CONSOLE_LINES if "nearlink " not in line}
    assert others == {"make demo", "make test", "dask scheduler", "dask worker"}


def links_of(page):
    """The file and anchor of each link or picture, but for those on the web."""
    prose = FENCE.sub("", page.read_text("utf-8"))
    for link in re.findall(r'(?:\]\(|\b(?:src|href)=")([^)"]+)', prose):
        if not link.startswith(("http://", "https://")):
            target, _, anchor = link.partition("#")
            yield (page.parent / target).resolve() if target else page, anchor


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)$", FENCE.sub("", page.read_text("utf-8")), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in links_of(page):
        assert path.exists()
        assert not anchor or anchor in anchors_of(path)


def test_the_readme_leads_to_every_page_and_every_picture_is_shown():
    assert set(PAGES[1:]) <= {path for path, _ in links_of(PAGES[0])}
    assert set(ROOT.glob("docs/images/*")) <= {path for page in PAGES for path, _ in links_of(page)}


def test_the_manual_is_short():
    assert len(PAGES) <= 16 and sum(len(one.read_text("utf-8").split()) for one in PAGES) <= 22_000


def test_the_manual_has_every_public_name():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    unnamed = [name for name in nearlink.__all__ if not re.search(rf"`(nearlink\.)?{name}\b", text)]
    assert unnamed == []


def flags_of(command):
    names = (name for one in command.params for name in (*one.opts, *one.secondary_opts))
    return {name for name in names if name.startswith("-")}


def test_the_reference_has_every_command_flag_and_measuring_scenario():
    """test_gallery.py finds the other scenarios in the gallery."""
    flags = set().union(*map(flags_of, COMMANDS.values()))
    wanted = [f"nearlink {name}" for name in COMMANDS] + [*flags, *catalogue.tools()]
    assert [name for name in wanted if name not in REFERENCE] == []


@pytest.mark.parametrize("command", sorted(COMMANDS.keys() - {"scenario"}))
def test_each_flag_in_a_row_of_the_reference_is_its_commands(command):
    (row,) = re.findall(rf"^\| `nearlink {command}\b.*", REFERENCE, re.MULTILINE)
    assert set(re.findall(r"(?<![\w-])--[\w-]+", row)) <= flags_of(COMMANDS[command])


def test_each_documented_call_names_the_functions_own_arguments():
    calls = dict(re.findall(r"^(?:\| )?`(\w+)(\(.*?\))`", REFERENCE, re.MULTILINE))
    assert calls.keys() >= {"link", "encode", "match", "generate", "evaluate", "audit"}
    for name in calls.keys() & set(nearlink.__all__):
        (function,) = ast.parse(f"def f{calls[name]}: ...").body
        said = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
        assert said <= inspect.signature(getattr(nearlink, name)).parameters.keys(), name


CONSTANTS = {
    "Prior that a person keeps a value": priors.SAME_VALUE.values(),
    "Weight of those priors": (priors.PRIOR_PAIRS, priors.PRIOR_RELATIVES),
    "Spread of log": (priors.COUNT_SPREAD, priors.HOUSEMATES_SPREAD),
    "Priors grow": (priors.FIRM_LEVELS, priors.FIRM_COUNTS),
    "Least agreement": (priors.LEAST_AGREEMENT,),
    "Least share": (priors.LEAST_CLEAR, priors.CLEAR_ODDS),
    "Prior for one home": priors.HOMES[0],
    "Largest factor": (priors.MOST_TOGETHER,),
    "Relatives' names": (priors.ALIKE_IN_A_FAMILY,),
    "Prior for a second partner": (priors.REPEATED,),
    "Error in the odds": (priors.ODDS_MAY_BE_OFF,),
    "Standard errors": (assessment.STANDARD_ERRORS,),
    "Matches that no search": (100 * priors.UNSEEN_AT_MOST, priors.UNSEEN_BEYOND_PATCHY),
    "A `sure` link": (posterior.SURE,),
    "Share of links": (100 * assessment.WORTH_SAYING,),
}


def test_the_table_of_constants_has_the_models_values():
    page = (ROOT / "docs" / "model.md").read_text("utf-8")
    for row, values in CONSTANTS.items():
        (cell,) = re.findall(rf"^\| {row}[^|]*\|([^|]*)", page, re.MULTILINE)
        assert {f"{one:,g}" for one in values} <= set(re.findall(r"\d(?:[\d,.]*\d)?", cell)), row
