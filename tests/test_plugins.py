"""The plug-ins of docs/attacks.md: in a script, in a file, and in a package of their own."""

import os
import re
import subprocess
import sys
import tomllib

import pytest

import nearlink as library
from support.command import nearlink
from support.manual import FENCE, ROOT

FENCES = FENCE.findall((ROOT / "docs/attacks.md").read_text("utf-8"))
FILES = {name: text for name, _, text in FENCES if name}
(SCRIPT,) = (text for name, language, text in FENCES if language == "python" and not name)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "schema.toml").write_text(FILES["schema.toml"])
    library.generate(150, seed=1).write(tmp_path)
    return tmp_path


@pytest.fixture
def installed(tmp_path):
    """An environment with the package, laid out as an installer leaves it."""
    project = tomllib.loads(FILES["pyproject.toml"])["project"]
    site = tmp_path / "site"
    record = site / f"my_plugin-{project['version']}.dist-info"
    record.mkdir(parents=True)
    (site / "my_plugin.py").write_text(FILES["my_plugin.py"])
    (record / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    ((group, entries),) = project["entry-points"].items()
    lines = [f"[{group}]", *(f"{name} = {module}" for name, module in entries.items())]
    (record / "entry_points.txt").write_text("\n".join(lines))
    return os.environ | {"PYTHONPATH": str(site)}


def printed_by(script, **options):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
def test_twenty_lines_define_a_defence_and_measure_it(tmp_path):
    assert len(SCRIPT.splitlines()) <= 20
    assert re.findall(r"^(?:import|from) .*", SCRIPT, re.MULTILINE) == ["import nearlink"]
    accuracy, finding = printed_by(SCRIPT, cwd=tmp_path).splitlines()
    f1, size = re.fullmatch(r"F1 (\S+) with (\d+) bytes a CLK", accuracy).groups()
    assert float(f1) > 0.7
    assert int(size) == 256 // 8
    assert "%" in finding


@pytest.mark.slow
def test_a_package_reaches_the_parties_processes(folder, installed):
    words = ["link", "a.csv", "b.csv", "--schema", "schema.toml", "--seed", 1, "--out", "linked"]
    nearlink(*words, cwd=folder, env=installed)
    assert library.evaluate(folder / "linked/pairs.csv", folder / "truth.csv").f1 > 0.7
    used = tomllib.loads((folder / "linked/schema-used.toml").read_text())
    assert used["hardening"] == [{"type": "ripple", "step": 3}]


@pytest.mark.slow
def test_a_package_reaches_the_audit_with_its_words(folder, installed):
    words = ["--schema", "schema.toml", "--attack", "by-weight", "--records", 100, "--out", "audit"]
    nearlink("audit", *words, cwd=folder, env=installed)
    assert "by-weight" in (folder / "audit/result.json").read_text()
    page = (folder / "audit/report.html").read_text("utf-8")
    assert "Sorting by weight" in page
    assert "Pairs the fullest CLK with the longest surname" in page


def test_a_package_reaches_a_script_that_does_not_import_it(folder, installed):
    script = f"import nearlink; print(nearlink.parse_schema({FILES['schema.toml']!r}).hardening)"
    assert printed_by(script, env=installed) == "(Ripple(step=3),)\n"


def test_a_schema_loads_no_code_from_beside_it(folder):
    for name in ("my_plugin", "consonants", "ripple"):
        (folder / f"{name}.py").write_text(FILES["my_plugin.py"])
    refusal = nearlink("check", "a.csv", "--schema", "schema.toml", cwd=folder, status=2).stderr
    assert "'consonants'" in refusal
    assert "--plugin FILE" in refusal


def test_an_output_never_overwrites_a_plugin(folder):
    (folder / "mine.py").write_text(FILES["my_plugin.py"])
    words = ["schema", "a.csv", "--plugin", "mine.py", "--out", "mine.py"]
    assert "would overwrite" in nearlink(*words, cwd=folder, status=2).stderr
    assert (folder / "mine.py").read_text() == FILES["my_plugin.py"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "is not a .py file"),
        ("1 / 0", "failed to load (ZeroDivisionError"),
        ("import nearlink\nclass X(nearlink.Defence, frozen=True, tag='xor-fold'): ...", "already"),
    ],
    ids=["missing", "raises", "name taken"],
)
def test_a_bad_plugin_is_named(folder, text, message):
    if text:
        (folder / "bad.py").write_text(text)
    refusal = nearlink("check", "a.csv", "--plugin", "bad.py", cwd=folder, status=2).stderr
    assert "bad.py" in refusal
    assert message in refusal
