import numpy as np
import pytest

from nearlink.api.research import audit
from nearlink.core.errors import InputError
from nearlink.scenarios.attacks import base
from nearlink.scenarios.audit.variants import variant
from nearlink.scenarios.people.generator import generate

PEOPLE = generate(150, seed=2)


@pytest.fixture
def own_attack():
    @base.attack(title="<b>Known only</b>", pairs=20)
    def known_only(view, knows):
        """Names the people whom it was told."""
        guesses = np.full(len(view.filters), -1)
        guesses[knows.pairs[:, 0]] = knows.pairs[:, 1]
        return guesses

    yield
    del base._ATTACKS["known-only"]


def test_a_scripts_attack_is_in_the_audit_and_its_report_at_once(own_attack):
    result = audit(PEOPLE, attacks=["known-only", "known-key"], records=100)
    assert result.success == {"known-only": 0, "known-key": 1}
    assert "20 known pairs" in result.table["setting"][0]
    assert "known-only" in repr(result)
    assert "<td>known-key</td><td>1.0000</td>" in result._repr_html_()
    page = result.report.html
    assert "Known only" in page
    assert "<b>Known" not in page


def test_an_attack_cannot_take_the_name_of_ours():
    with pytest.raises(InputError, match="test_research defines the attack 'frequency'"):
        base.attack(name="frequency")(lambda view, knows: None)


def test_people_and_schemas_come_in_any_form(tmp_path):
    PEOPLE.tables[0].write_csv(tmp_path / "a.csv")
    for people in (None, tmp_path / "a.csv", PEOPLE.tables[0], PEOPLE):
        for schema in ("hardened", variant("hardened")):
            result = audit(people, schema=schema, attacks="known-key", records=100)
            assert result.results.schema == variant("hardened")
            assert result.success == {"known-key": 1}


def test_the_sealed_protocol_gives_no_attack_a_clk():
    result = audit(attacks="graph-matching", protocol="sealed", records=100)
    assert not result.success
    assert "sealed" in result.not_tried["graph-matching"]


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"attacks": "guess"}, "no attack 'guess'"),
        ({"protocol": "open"}, "no protocol 'open'"),
        ({"records": 5}, "takes 100 to"),
    ],
)
def test_bad_requests_are_refused(request_, message):
    with pytest.raises(InputError, match=message):
        audit(**request_)
