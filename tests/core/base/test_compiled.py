import importlib
import sys

import pytest

LOOP = """
from nearlink.core.base.compiled import compiled
from loops import constants
from loops.constants import STEP
from loops.helper import doubled

@compiled
def loop(number):
    return doubled(number) + STEP + constants.OFFSET
"""
HELPER = """
from nearlink.core.base.compiled import inlined

@inlined
def doubled(number):
    return 2 * number
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    folder = tmp_path / "loops"
    folder.mkdir()
    sources = {"loop": LOOP, "helper": HELPER, "constants": "STEP = 1\nOFFSET = 100\nOTHER = 5\n"}
    for name, text in {"__init__": "", **sources}.items():
        (folder / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    return folder


def run_afresh():
    """The answer, and whether it came from the cache."""
    loop = importlib.import_module("loops.loop").loop
    try:
        return loop(10), bool(loop.stats.cache_hits)
    finally:
        for name in [name for name in sys.modules if name.partition(".")[0] == "loops"]:
            del sys.modules[name]


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_a_change_to_anything_built_in_compiles_again(package):
    assert run_afresh() == (121, False)
    assert run_afresh() == (121, True)
    edit(package / "helper.py", "2 *", "3 *")
    assert run_afresh() == (131, False)
    edit(package / "constants.py", "STEP = 1", "STEP = 2")
    assert run_afresh() == (132, False)
    edit(package / "constants.py", "100", "200")
    assert run_afresh() == (232, False)
    edit(package / "constants.py", "OTHER = 5", "OTHER = 6")
    assert run_afresh() == (232, True)
    assert len(list(package.rglob("*.nbc"))) == 1


@pytest.mark.parametrize("kept", [0, 20, -10])
def test_a_cache_file_that_was_cut_short_is_compiled_again(package, kept):
    run_afresh()
    (file,) = package.rglob("*.nbc")
    file.write_bytes(file.read_bytes()[:kept])
    assert run_afresh() == (121, False)
    assert run_afresh() == (121, True)
