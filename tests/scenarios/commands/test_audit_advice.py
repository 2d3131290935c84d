import pytest

from nearlink.scenarios.audit.advice import advise
from nearlink.scenarios.audit.lab import Lab, Outcome
from nearlink.scenarios.audit.results import Audit
from nearlink.scenarios.audit.schemas import variant


def advice(preset, success, protocol="clk"):
    schema, named = variant(preset), Outcome("graph-matching", success, 0.001, 1000, "", {}, 1000)
    return " ".join(
        advise(Lab(schema), Audit(schema, "", 1, protocol, 1000, None, attacks=[named]))
    )


@pytest.mark.parametrize("success", [0.0, 0.9])
def test_someone_on_hardened_is_told_that_it_is_broken_and_not_to_choose_it(success):
    words = advice("hardened", success)
    assert "--preset hardened" not in words
    assert "A published attack breaks diffusion" in words
    assert "Link with --protocol sealed" in words


def test_hardened_is_never_offered_without_its_warning():
    words = advice("standard", 0.9)
    assert "--preset hardened" in words
    assert "A published attack breaks diffusion" in words


def test_someone_under_seal_is_warned_of_field_scores_and_not_told_to_seal():
    assert "which of their fields agree" in advice("fields", 0.9, "sealed")
    assert "which of their fields agree" not in advice("standard", 0.9, "sealed")
    assert "Link with --protocol sealed" not in advice("standard", 0.9, "sealed")
