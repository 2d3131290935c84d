"""The README and the docs are run as a reader would run them."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from nearlink.scenarios.cli import build_app
from nearlink.scenarios.commands import catalogue

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^(?:<!-- file: (\S+) -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def script_of(page):
    """A fence marked as a file is written out. `sh` and `python` fences are run, in order."""
    steps = []
    for name, language, text in FENCE.findall(page.read_text(encoding="utf-8")):
        if name or language == "python":
            steps.append(f"{f'cat > {name}' if name else 'python -'} <<'END'\n{text}END\n")
        elif language == "sh":
            steps.append(text)
    return "".join(steps)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.mark.parametrize("page", [p for p in PAGES if script_of(p)], ids=lambda page: page.name)
@pytest.mark.slow
def test_the_examples_run(page, tmp_path):
    script = script_of(page).replace(":7433", f":{free_port()}")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=280,
    )
    assert done.returncode == 0, done.stderr
    assert "error:" not in done.stderr  # From a command in the background.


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
