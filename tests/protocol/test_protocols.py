import pytest

from nearlink.core.errors import InputError
from nearlink.core.matching.scoring import Scoring
from nearlink.core.schema.presets import preset_schema
from nearlink.protocol.protocols import protocol_for_link, protocol_for_plan

STANDARD = preset_schema("standard")
OF_CLKS = [
    (preset_schema("hardened"), Scoring(), "The defence diffusion"),
    (preset_schema("article"), Scoring(), "The similarity jaccard"),
    (STANDARD, Scoring(similarity="dice"), "The similarity dice"),
    (STANDARD, Scoring(exhaustive=True), "--exhaustive"),
]


@pytest.mark.parametrize("schema", [STANDARD, preset_schema("fields")])
def test_own_files_are_sealed_by_default(schema):
    scoring = Scoring(threshold=0.9, solver="optimal")
    assert protocol_for_link(None, schema, scoring) == ("sealed", "")
    assert protocol_for_plan(None, schema, scoring) == "sealed"


@pytest.mark.parametrize(("schema", "scoring", "option"), OF_CLKS)
def test_an_option_of_clks_asks_for_them_on_one_machine_alone(schema, scoring, option):
    protocol, why = protocol_for_link(None, schema, scoring)
    assert (protocol, why.startswith(option)) == ("clk", True)
    with pytest.raises(InputError, match=option):
        protocol_for_plan(None, schema, scoring)
    assert protocol_for_plan("clk", schema, scoring) == "clk"


def test_a_preset_or_a_cluster_asks_for_clks_unless_a_protocol_is_named():
    for option in ({"preset": "standard"}, {"scheduler": "tcp://localhost:8786"}):
        assert protocol_for_link(None, STANDARD, Scoring(), **option)[0] == "clk"
        assert protocol_for_link("sealed", STANDARD, Scoring(), **option) == ("sealed", "")
