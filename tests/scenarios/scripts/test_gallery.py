"""The gallery's scripts are worth copying: short, on public names, and each with a picture."""

import ast
import json
import re

import pytest

import nearlink
from nearlink.commands import catalogue
from nearlink.scenarios.scripts import collusion, drop_out, eavesdropper, twelve_months
from support.browser import report_faults
from support.manual import ROOT

GALLERY = catalogue.gallery()


def internal_names(source):
    found = []
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names=names):
                found += [one.name for one in names if one.name.startswith("nearlink.")]
            case ast.ImportFrom(module=module) if node.level or module.startswith("nearlink"):
                found.append(module)
            case ast.Attribute(value=ast.Name(id="nearlink"), attr=name):
                found += [name] * (name not in nearlink.__all__)
            case ast.Attribute(attr=name) if re.match("_[a-z]", name):
                found.append(name)
    return found


@pytest.mark.parametrize(
    "source",
    ["import nearlink.core", "from nearlink.core import x", "nearlink.core", "run._network"],
)
def test_an_internal_name_is_noticed(source):
    assert internal_names(source)


@pytest.mark.parametrize("name", GALLERY)
def test_a_script_is_short_public_and_pictured(name):
    source = GALLERY[name].read_text("utf-8")
    assert internal_names(source) == []
    assert len(source.splitlines()) <= 120
    section = (ROOT / "docs" / "gallery.md").read_text("utf-8").split(f"## {name}\n")[1]
    assert "](images/" in section.split("\n## ")[0]


def test_the_simulators_four_scripts_are_short_and_run_under_both_protocols():
    page = (ROOT / "docs" / "simulator.md").read_text("utf-8")
    scripts = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(scripts) == 4
    for script in scripts:
        assert re.findall(r"^(?:import|from) .*", script, re.MULTILINE) == ["import nearlink"]
        assert len(script.splitlines()) < 25 and 'in ("clk", "sealed")' in script


def result_of(script, folder, **flags):
    script.run(folder, **flags)
    assert report_faults(folder) == []
    return json.loads((folder / "result.json").read_text())


@pytest.mark.slow
def test_tls_leaves_an_eavesdropper_the_sizes(tmp_path):
    result = result_of(eavesdropper, tmp_path, records=120)
    for protocol in ("clk", "sealed"):
        assert sorted(result["reach"][f"{protocol}, eavesdropper"]) == ["size of a", "size of b"]
    assert result["named_without_tls"] > 0.9
    assert "names of a" not in result["reach"]["sealed, wiretap"]


@pytest.mark.slow
def test_collusion_names_people_under_both_protocols(tmp_path):
    named = result_of(collusion, tmp_path, records=120)["named"]
    for protocol in ("clk", "sealed"):
        assert named[f"{protocol}, linkage-unit with a"]["link-ids"] > 0.9
        assert set(named[f"{protocol}, a"].values()) == {None}


@pytest.mark.slow
def test_a_drop_out_costs_the_links_until_they_are_released(tmp_path):
    runs = result_of(drop_out, tmp_path)["runs"].values()
    assert [(one["outcome"], one["links"] > 40) for one in runs] == [
        *[("stalled", False)] * 2,
        ("stalled", True),
        ("done", True),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["clk", "sealed"])
def test_link_ids_last_from_month_to_month(tmp_path, protocol):
    first, *_, last = result_of(twelve_months, tmp_path, months=3, protocol=protocol)["months"]
    assert last["shared"] > first["shared"] and last["f1"] > 0.95
    assert last["kept"] > 0.95 and last["followed"] == 1
