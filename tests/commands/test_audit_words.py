"""An audit's words claim no more than it measured."""

import polars as pl
import pytest
from msgspec import structs

import nearlink
from nearlink.scenarios.audit.advice import NOT_ASKED, Attempt
from nearlink.scenarios.audit.lab import Outcome
from nearlink.scenarios.audit.remedies import Remedy
from nearlink.scenarios.audit.report.advice_words import cost_in_links
from nearlink.scenarios.audit.report.page import finding, write_report
from nearlink.scenarios.audit.report.summary import answer, terminal_lines
from nearlink.scenarios.audit.request import lab_for
from nearlink.scenarios.audit.results import Audit
from nearlink.scenarios.audit.utility import LinkCosts
from nearlink.scenarios.audit.variants import variant


def audit_with(outcome):
    return Audit(variant("standard"), "a schema", 1, "clk", 300, 3463, attacks=[outcome])


def test_an_audit_that_finds_nothing_gives_its_sample_and_the_attacks_not_tried(tmp_path):
    audit = audit_with(Outcome("graph-matching", 0.003, 0.003, 300, "a list", scored=300))
    write_report(tmp_path, audit, NOT_ASKED)
    page = (tmp_path / "report.html").read_text()
    terminal = " ".join(terminal_lines(audit, NOT_ASKED, tmp_path))
    for words in (finding(audit), answer(audit, NOT_ASKED), terminal, page):
        words = " ".join(words.split())
        assert "one sample of 300 of the 3,463" in words and "at a time" not in words
        assert "known-plaintext" in words.split("Not tried:")[1]


def test_an_audit_of_places_alone_has_an_answer():
    said = finding(audit_with(Outcome("geolocation", 0.6, 0.1, 300, "a list", scored=250)))
    assert said.startswith("The linkage unit placed 60.0% of 250 people")


@pytest.mark.slow
def test_deleting_a_field_is_costed_or_said_not_to_be(tmp_path):
    table = nearlink.generate(300, seed=1, extract=nearlink.Extract(identifiers=1)).tables[0]
    table.with_columns(email=pl.col("id") + "@example.org").write_csv(file := tmp_path / "a.csv")
    lab = lab_for(file, "standard", nearlink.ReadOptions(), 1)[0]
    costs = LinkCosts(lab, 5000)

    def without(unwanted):
        fields = tuple(field for field in lab.schema.fields if not unwanted(field))
        assert len(fields) == len(lab.schema.fields) - 1
        schema = structs.replace(lab.schema, fields=fields)
        remedy = Remedy("less", "", "", schema, "clk")
        return Attempt(remedy, "stops", cost=costs.of(schema, "clk"))

    cost = without(lambda field: field.kind == "identifier").cost
    assert cost.after.errors > 2 * cost.before.errors
    words = cost_in_links(without(lambda field: field.name == "email"))
    assert "not measured: it deletes email" in words
