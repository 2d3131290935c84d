"""The first release, taken from the history, works with today's code."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from support import real_run
from support.machines import fault_free_ids, shared_cast
from support.manual import ROOT, run_examples, script_of
from support.real_run import PATIENCE, RealRun, reserved_address

pytestmark = pytest.mark.slow

RELEASE = "5408e907fae9e2bdccacad429f168d94364dc7ac"
PAGES_WITH_EXAMPLES = [
    "README.md",
    "docs/across-organisations.md",
    "docs/api.md",
    "docs/attacks.md",
    "docs/from-clkhash.md",
    "docs/own-files.md",
    "docs/schema.md",
    "docs/teaching.md",
]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """Its tree, laid out as the package `nearlink`."""
    tree = tmp_path_factory.mktemp("release") / "nearlink"
    git = ["git", "-C", ROOT]
    if not shutil.which("git") or subprocess.run([*git, "cat-file", "-e", RELEASE]).returncode:
        pytest.skip("the history of this checkout lacks the first release")
    archive = tree.with_suffix(".zip")
    subprocess.run([*git, "archive", "--output", archive, RELEASE], check=True)
    shutil.unpack_archive(archive, tree)
    (tree / "__init__.py").touch()  # Or today's package would be found before it.
    return tree


@pytest.fixture
def run(tmp_path, monkeypatch):
    cast = shared_cast(2, 40, chunk_bytes=2048, version=1)
    ids = fault_free_ids(cast)
    assert len(set(ids["a"]) & set(ids["b"])) >= 15
    monkeypatch.setattr(real_run, "real_cast", lambda: cast)
    with reserved_address() as address:
        yield RealRun(tmp_path, address)


@pytest.fixture
def start_released(release, run):
    def start(name, dies_in=""):
        shutil.rmtree(run.folders[name].store_file(run.plan).parent)
        (seed,) = run.cast.new_store(name).values()
        script = ROOT / "tests/support/released_party.py"
        process = subprocess.Popen(
            [sys.executable, "-P", script, name, seed.hex(), dies_in, *run.arguments(name)],
            env=os.environ | {"PYTHONPATH": str(release.parent)},
            stdout=subprocess.PIPE,
            text=True,
        )
        stack.enter_context(process)
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        yield start


def test_a_released_custodian_links_with_new_parties(run, start_released):
    others = [run.start(LINKAGE_UNIT), run.start("b")]
    assert start_released("a").wait(PATIENCE) == 0
    run.finish(*others)


@pytest.mark.parametrize(
    "deaths",
    [{"a": "encoding", "b": "uploading"}, {LINKAGE_UNIT: "matching"}],
    ids=["before the upload", "after the upload"],
)
def test_a_run_that_the_release_began_is_resumed(run, start_released, deaths):
    parties = {name: start_released(name, deaths.get(name, "")) for name in run.folders}
    for name, state in deaths.items():
        assert parties[name].communicate(timeout=PATIENCE)[0].endswith(f"died in {state}\n")
    for process in parties.values():
        process.kill()
        process.wait()
    run.finish(*run.folders)


def test_no_page_of_examples_is_left_out(release):
    pages = [release / "README.md", *sorted(release.glob("docs/*.md"))]
    found = [page.relative_to(release).as_posix() for page in pages if script_of(page)]
    assert found == PAGES_WITH_EXAMPLES


@pytest.mark.parametrize("page", PAGES_WITH_EXAMPLES)
def test_the_released_examples_run_unchanged(release, page, tmp_path):
    run_examples(release / page, tmp_path)
