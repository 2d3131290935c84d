"""Advice is followed as it is printed, and the audit is run again on other people and keys."""

import html
import json
import re
import shlex
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from nearlink.cli import build_app
from nearlink.core.schema.model import parse_schema
from nearlink.parties.intake.schemas import load_schema, schema_text
from nearlink.scenarios.attacks import base
from nearlink.scenarios.audit.advice import NOT_ASKED, Attempt, advise, helps, ranked
from nearlink.scenarios.audit.lab import Lab, Outcome
from nearlink.scenarios.audit.leaks import leaks_of, topic_of
from nearlink.scenarios.audit.remedies import diffuses, remedies_for
from nearlink.scenarios.audit.report.summary import answer, terminal_lines
from nearlink.scenarios.audit.results import Audit, preset_origin
from nearlink.scenarios.audit.running import run_audit, try_attack
from nearlink.scenarios.audit.utility import LinkCosts
from nearlink.scenarios.audit.variants import variant
from nearlink.scenarios.people.generator import generate

BROKEN = "A published attack breaks"


def command(*words):
    done = CliRunner().invoke(build_app(), list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def audited(out, *words, attacks):
    chosen = [word for name in attacks for word in ("--attack", name)]
    said = command("audit", "--out", out, *words, *chosen)
    return json.loads((out / "result.json").read_text()), said


def pastes_in(out):
    page = (out / "report.html").read_text("utf-8")
    return list(map(html.unescape, re.findall(r"<pre><code>(.*?)</code>", page, re.DOTALL)))


def follow_all(tmp_path, encoding, *common, attacks):
    """Gives each leak's advised changes, and what the terminal said."""
    first, said = audited(tmp_path / "first", *encoding, *common, attacks=attacks)
    by_paste = {}
    for leak in first["leaks"]:
        for change in leak["changes"]:
            if change["paste"] and change["after"]:
                by_paste.setdefault(change["paste"], []).append((leak, change))
    for paste, promises in by_paste.items():
        assert paste in pastes_in(tmp_path / "first")
        kept = [] if "--schema" in paste or "--preset" in paste else encoding
        words = [*kept, *shlex.split(paste), *common, "--seed", 2, "--no-advice"]
        names = {n for leak, change in promises for n in (leak["attack"], change["after"]["name"])}
        again, _ = audited(tmp_path / "again", *words, attacks=sorted(names))
        for leak, change in promises:
            outcomes = again["attacks"] + again["variants"]
            left = max(one["success"] for one in outcomes if topic_of(one["name"]) == leak["topic"])
            promised = leak["success"] - change["after"]["success"]
            assert leak["success"] - left > promised / 2, (paste, leak["topic"])
            assert left == pytest.approx(change["after"]["success"], abs=0.12), paste
    advised = {
        leak["topic"]: {change["name"] for change in leak["changes"] if change["paste"]}
        for leak in first["leaks"]
    }
    return advised, said


@pytest.fixture
def uncosted(monkeypatch):
    """Linking again takes longer than these attacks, and has a test of its own."""
    monkeypatch.setattr(LinkCosts, "of", lambda *_: None)


@pytest.mark.slow
def test_advice_on_names_does_what_it_says(tmp_path, uncosted):
    attacks = ["known-plaintext", "known-key"]
    advised, said = follow_all(tmp_path, [], "--records", 200, attacks=attacks)
    assert advised == {"names": {"sealed", "diffusion"}, "keys": set()}
    assert "No change that was tried helped" in said
    assert "Paste: --protocol sealed" in said


@pytest.mark.slow
def test_advice_on_addresses_does_what_it_says(tmp_path, uncosted):
    # In a smaller file, the share placed differs by over ten points from seed to seed.
    advised, _ = follow_all(tmp_path, [], "--records", 1500, attacks=["geolocation", "households"])
    assert advised["places"] >= {"sealed", "diffusion", "floor-200km", "no-address"}
    assert advised["homes"] >= {"sealed", "diffusion", "no-address"}
    page = (tmp_path / "first/report.html").read_text("utf-8")
    leaks = page.split("<h2>Leak")[1:]
    assert [BROKEN in leak for leak in leaks] == [True, True]


@pytest.mark.slow
def test_advice_against_counting_does_what_it_says(tmp_path, uncosted):
    for preset, records, attack, topic, remedy in [
        ("fields", 1000, "frequency", "values", "one-filter"),
        ("standard", 200, "pattern-mining", "tokens", "diffusion"),
    ]:
        words = ["--preset", preset], "--records", records
        advised, _ = follow_all(tmp_path, *words, attacks=[attack])
        assert remedy in advised[topic]


@pytest.mark.slow
def test_advice_on_ones_own_file_and_schema_does_what_it_says_and_shows_no_value(tmp_path):
    table = generate(450, seed=4).tables[0]
    table.with_columns(table["surname"] + "qzqzq").write_csv(people := tmp_path / "mine.csv")
    (schema := tmp_path / "my schema.toml").write_text(schema_text(variant("ngram")))
    advised, said = follow_all(
        tmp_path, ["--schema", schema], people, "--records", 450, attacks=["known-plaintext"]
    )
    assert advised == {"names": {"sealed", "diffusion"}}
    written = [path for path in (tmp_path / "first").iterdir() if path.suffix != ".png"]
    assert "qzqzq" not in said + "".join(path.read_text("utf-8") for path in written)
    assert "Cost: of 500 true links" in said
    assert diffuses(load_schema(tmp_path / "first/schema-diffusion.toml"))


@pytest.mark.slow
def test_the_cost_is_what_linking_with_the_advice_loses(tmp_path):
    cost = LinkCosts(Lab(variant("standard")), 1000).of(variant("hardened"), "clk")
    command("generate", "--records", 1000, "--seed", 1, "--out", tmp_path)
    files = tmp_path / "a.csv", tmp_path / "b.csv"
    command("link", *files, "--preset", "hardened", "--seed", 1, "--out", tmp_path / "linked")
    truth = "--truth", tmp_path / "truth.csv"
    real = json.loads(command("evaluate", tmp_path / "linked/pairs.csv", *truth, "--json"))
    assert cost.after.missed == pytest.approx(real["missed"], abs=5)
    assert cost.after.missed > cost.before.missed + 5


@pytest.mark.slow
def test_advice_on_the_release_does_what_it_says():
    lab = Lab(variant("standard"))
    (attempt,) = advise(lab, run_audit(lab, 100, only=["membership"])).advised("membership")
    flag, release = attempt.remedy.paste(None).split()
    assert flag in command("plan", "--help")
    again = try_attack(replace(lab, seed=2), "membership", 100, release=release)
    assert again.success == attempt.after.success == 0.5


@pytest.fixture
def attack_on_diffusion():
    @base.attack(only_for=base.Aim("diffusion", diffuses), overlap=1.0)
    def sees_through(view, knows):
        """Stands in for a break, by taking the lab's key."""
        listed = Lab(view.schema).view(knows.people).filters
        return np.array([(listed == clk).all(axis=1).argmax() for clk in view.filters])

    yield
    del base._ATTACKS["sees-through"]


@pytest.mark.slow
def test_a_change_that_lets_another_attack_in_is_not_advised(attack_on_diffusion, monkeypatch):
    lab = Lab(variant("standard"))
    audit = run_audit(lab, 100, only=["known-plaintext"])
    only_diffusion = [one for one in remedies_for(audit) if one.name == "diffusion"]
    monkeypatch.setattr("nearlink.scenarios.audit.advice.remedies_for", lambda _: only_diffusion)
    (attempt,) = advise(lab, audit).attempts["names"]
    assert (attempt.verdict, attempt.after.name) == ("no-help", "sees-through")


def audit_of(schema, *outcomes, origin="mine.toml", protocol="clk"):
    return Audit(schema, origin, 1, protocol, 1000, None, attacks=list(outcomes))


def outcome(name, success, chance=0.001, scored=1000, pairs=0):
    return Outcome(name, success, chance, 1000, "", {"overlap": 1, "pairs": pairs}, scored)


def offered(schema, **options):
    return {remedy.name: remedy for remedy in remedies_for(audit_of(schema, **options))}


def test_what_is_in_use_is_not_offered():
    everything = {"sealed", "diffusion", "floor-50km", "floor-200km", "no-address"}
    floored = variant("standard", {"type": "location-floor", "km": 50})
    assert offered(variant("standard")).keys() == everything
    assert offered(variant("hardened")).keys() == everything - {"diffusion"}
    assert offered(floored).keys() == everything - {"floor-50km"}
    assert offered(variant("fields"), protocol="sealed").keys() == {"no-address"}
    assert offered(variant("hardened", only=("surname", "date_of_birth"))).keys() == {"sealed"}


def test_a_preset_that_is_offered_is_the_one_that_is_measured():
    remedies = offered(variant("fields"), origin=preset_origin("fields"))
    assert remedies["diffusion"].paste(None) == "--preset hardened"
    assert remedies["diffusion"].schema == variant("hardened")
    assert remedies["one-filter"].schema == variant("standard")


@pytest.mark.parametrize(
    "schema",
    [
        variant("fields"),
        variant("article", {"type": "location-floor", "km": 10}, {"type": "bit-flip"}),
    ],
)
def test_the_lines_to_paste_make_the_schema_that_is_measured(schema):
    with_lines = [remedy for remedy in offered(schema).values() if remedy.lines]
    assert len(with_lines) >= 3
    for remedy in with_lines:
        text = schema_text(schema)
        for key in re.findall(r"^\w+", remedy.lines, re.MULTILINE):
            text = re.sub(rf"^{key} = .*\n|^\[\[{key}\]\]\n(.+\n)*", "", text, flags=re.MULTILINE)
        assert parse_schema(f"{remedy.lines}\n{text}") == remedy.schema != schema


def test_an_identifier_is_kept_for_the_sealed_protocol_and_cautioned_against(tmp_path):
    schema = variant("standard", only=("given_name", "surname", "date_of_birth", "identifier"))
    sealed = offered(schema)["sealed"]
    assert sealed.schema == schema
    assert sealed.paste(tmp_path) == "--protocol sealed"
    assert "identifier" in " ".join(terminal_lines(audit_of(schema), NOT_ASKED, tmp_path))
    stand_in = replace(audit_of(schema), schema_known=False)
    assert "identifier" not in " ".join(terminal_lines(stand_in, NOT_ASKED, tmp_path))


def test_no_cost_is_given_for_fields_that_generated_people_lack():
    schema = variant("standard", only=("surname", "phone", "email"))
    assert LinkCosts(Lab(schema), 1000).of(schema, "clk") is None


def test_a_rise_a_small_fall_or_a_lucky_one_is_no_help():
    before = outcome("geolocation", 0.82, 0.16)
    assert helps(before, outcome("geolocation", 0.56))
    assert not helps(before, outcome("geolocation", 0.88))
    assert not helps(before, outcome("geolocation", 0.74))
    assert not helps(before, outcome("geolocation", 0.6, scored=10))


@pytest.mark.parametrize(("left_by_sealed", "first"), [(0.02, "sealed"), (0.5, "diffusion")])
def test_diffusion_comes_first_only_if_nothing_else_comes_near(left_by_sealed, first):
    (leak,) = leaks_of(audit_of(variant("standard"), outcome("graph-matching", 1)))
    remedies = offered(variant("standard"))
    attempts = [
        Attempt(remedies["diffusion"], "stops", outcome("graph-matching", 0)),
        Attempt(remedies["sealed"], "reduces", outcome("opened-pairs", left_by_sealed)),
    ]
    assert ranked(leak, attempts)[0].remedy.name == first


def test_the_worst_leak_is_first_and_its_least_needy_attack_stands_for_it():
    found = [
        outcome("known-key", 1),
        outcome("geolocation", 0.9, 0.16),
        outcome("known-plaintext", 0.51, pairs=500),
        outcome("graph-matching", 0.5),
        outcome("households", 0.002),
        outcome("asked-places", 0.9, 0.5),
    ]
    leaks = leaks_of(audit_of(variant("standard"), *found))
    assert [leak.topic for leak in leaks] == ["names", "matches", "places", "keys"]
    assert leaks[0].easiest.name == "graph-matching"
    assert leaks[0].best_informed.name == "known-plaintext"


@pytest.mark.parametrize("success", [0.0, 0.9])
def test_someone_on_hardened_is_told_that_its_kind_is_broken(success, tmp_path):
    audit = audit_of(variant("hardened"), outcome("graph-matching", success))
    assert BROKEN in answer(audit, NOT_ASKED)
    assert BROKEN in " ".join(terminal_lines(audit, NOT_ASKED, tmp_path))
