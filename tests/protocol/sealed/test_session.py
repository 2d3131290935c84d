"""The sealed roles as state machines, with the test playing a linkage unit that asks too much."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

from nearlink.core.errors import InputError
from nearlink.protocol.plan import parse_plan
from nearlink.protocol.sealed import terms
from nearlink.protocol.sealed.questions import Step, pack, places_bytes, places_in, unpack
from nearlink.protocol.wire.frames import Kind
from nearlink.scenarios.faults.network import FaultName, Network
from nearlink.scenarios.faults.schedules import collected_ids, run_schedule, violations, was_aborted
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from support.machines import Puppet, fault_free, fault_free_ids, paused, said, shared_cast


def sealed_cast(custodians=2, records=12, preset="standard", chunk_bytes=64, **options):
    return shared_cast(
        custodians, records, protocol="sealed", preset=preset, chunk_bytes=chunk_bytes, **options
    )


def question(step, peer, cast):
    asked = said(cast, LINKAGE_UNIT, Kind.QUESTION, peer)
    return next(message for message in asked if unpack(message.body)[0].step == step)


def waiting(name, cast, store=None):
    return Puppet.greeted(cast, name, store or paused(cast, name, "waiting").stores[name])


def altered(message, change):
    topic, payload = unpack(message.body)
    return replace(message, body=pack(topic, change(payload)))


def answer_to(puppet, message):
    effects = puppet.machine.receive(LINKAGE_UNIT, message)
    puppet.store.update(effects.saves)
    return [task.work() for task in effects.tasks]


def groups(ids):
    rows = [(link, name, row) for name, own in ids.items() for row, link in enumerate(own) if link]
    return {
        frozenset((name, row) for other, name, row in rows if other == link) for link, _, _ in rows
    }


@pytest.mark.parametrize(("custodians", "release"), [(2, "all"), (2, "matched"), (3, "all")])
def test_the_groups_are_those_of_the_clk_protocol(custodians, release):
    sealed = groups(fault_free_ids(sealed_cast(custodians, release=release)))
    assert sealed == groups(fault_free_ids(shared_cast(custodians, release=release)))
    assert max(map(len, sealed)) == custodians


def test_no_clk_crosses_the_wire_and_nothing_is_kept():
    cast = sealed_cast()
    wire = b"".join(event.message.body for event in fault_free(cast).events if event.message)
    clks = np.frombuffer(paused(cast, "a", "waiting").stores["a"]["scratch/clks"], "V16")
    assert len(clks) == 12 * 8
    assert not any(part.tobytes() in wire for part in clks)
    assert not [
        name for store in fault_free(cast).stores.values() for name in store if "scratch" in name
    ]


@pytest.mark.parametrize("empty", ["a", "ab"])
def test_a_file_of_no_rows_runs_to_the_end(empty):
    cast = shared_cast.__wrapped__(protocol="sealed")
    encode = cast._encode
    cast._encode = lambda name, *keys: encode(name, *keys)[: 0 if name in empty else None]
    network = Network(cast).run()
    assert {machine.state for machine in network.machines.values()} == {"done"}
    assert collected_ids(network)["a"] == []


def shifted(payload):
    places = places_in(payload)
    return places_bytes(np.sort([*places[1:], min(set(range(99)) - set(places.tolist()))]))


@pytest.mark.parametrize(
    ("step", "peer", "change"),
    [
        (Step.OPEN, "a", shifted),
        (Step.OPEN_SCREENED, "a", shifted),
        (Step.SHUFFLE_AGAIN, "a", lambda payload: payload[::-1]),
        (Step.SCREEN_AGAIN, "a", lambda payload: payload[::-1]),
        (Step.SCREEN_TWICE, "b", lambda seed: seed[::-1]),
        (Step.SHUFFLE_TWICE, "b", lambda seed: seed[::-1]),
        (Step.FIELD_PRODUCTS, "a", lambda payload: payload[:-2] + b"xx"),
        (Step.PARTNERS, "b", lambda seed: seed[::-1]),
        (Step.FIELD_CORRECTION, "b", lambda seed: seed[::-1]),
    ],
)
def test_a_question_may_be_repeated_after_a_crash_but_not_changed(step, peer, change):
    cast = sealed_cast(preset="fields", chunk_bytes=256)
    asked, first_life = question(step, peer, cast), waiting(peer, cast)
    (answer,) = answer_to(first_life, asked)
    assert answer_to(waiting(peer, cast, first_life.store), asked) == [answer]
    assert answer_to(waiting(peer, cast), altered(asked, change))
    second_life = waiting(peer, cast, first_life.store)
    assert not answer_to(second_life, altered(asked, change))
    assert second_life.machine.failure.reason == "conflict"


@pytest.mark.parametrize(
    "change",
    [
        lambda payload: places_bytes(np.arange(len(payload) // 4 + 1)),
        lambda payload: payload[:-4],
        lambda payload: payload[:-4] + b"\xff" * 4,
        lambda payload: payload[4:8] + payload[4:],
    ],
    ids=["more", "fewer", "outside", "repeated"],
)
def test_a_request_for_other_than_the_planned_openings_is_refused(change):
    cast = sealed_cast()
    a = waiting("a", cast)
    assert not answer_to(a, altered(question(Step.OPEN, "a", cast), change))
    assert a.machine.failure.reason == "invalid"


def test_a_custodian_answers_only_for_its_own_side_and_one_size_of_the_other():
    cast = sealed_cast(2, 12)
    b = waiting("b", cast)
    assert not answer_to(b, question(Step.OPEN, "a", cast))
    a, asked = waiting("a", cast), question(Step.VECTORS, "a", cast)
    topic, _ = unpack(asked.body)
    assert answer_to(a, asked)
    smaller = topic._replace(couple=type(topic.couple)(1, 0, 11, 12))
    assert not answer_to(a, replace(asked, body=pack(smaller, b"")))
    assert (a.machine.failure.reason, b.machine.failure.reason) == ("conflict", "invalid")


def test_a_run_past_the_limit_is_refused_before_any_question(monkeypatch):
    monkeypatch.setattr(terms, "MOST_PAIRS", 143)
    network = Network(sealed_cast()).run()
    assert {machine.failure.reason for machine in network.machines.values()} == {"size"}
    assert Kind.QUESTION not in {event.message.kind for event in network.events if event.message}


def test_the_fingerprint_covers_the_protocol_and_an_unknown_one_is_refused():
    document = json.loads(sealed_cast().plan_text)
    as_clk = {key: value for key, value in document.items() if key != "variant"}
    assert parse_plan(json.dumps(as_clk).encode()).fingerprint != sealed_cast().plan.fingerprint
    with pytest.raises(InputError, match="no protocol 'os'"):
        parse_plan(json.dumps(document | {"variant": "os"}).encode())


@pytest.mark.parametrize("preset", ["standard", "fields"])
def test_a_custodian_is_told_what_field_scores_show(preset):
    words = terms.custodian_sends(sealed_cast(preset=preset).plan.schema, 12, 1 << 20)
    assert ("which fields" in words) == (preset == "fields")


@pytest.mark.parametrize("rows", [99, 100])
def test_a_custodian_is_told_when_its_file_is_too_small_to_hide(rows):
    words = terms.custodian_sends(sealed_cast().plan.schema, rows, 1 << 20)
    assert ("WARNING" in words) == (rows < 100)


def test_the_frozen_plan_opens_with_its_fingerprint():
    plan = parse_plan((Path(__file__).parents[2] / "samples/sealed-v1/plan.json").read_bytes())
    assert plan.protocol == "sealed"
    assert plan.fingerprint == "a2b38b219b470d3ccfef9810cab2305d8c2f45e08ddb68f54307452afdb98cae"


@pytest.mark.parametrize("count", [pytest.param(1000, marks=pytest.mark.slow), 16])
def test_fault_schedules_end_in_the_same_links_or_a_clean_abort(count):
    casts = [sealed_cast(3, 6), sealed_cast(2, 6, "fields"), *[sealed_cast(2, 9)] * 6]
    struck, kinds, aborts = Counter(), Counter(), 0
    for seed in range(count):
        cast = casts[seed // 2 % 8]
        network = run_schedule(cast, seed)
        assert not violations(network, fault_free_ids(cast)), seed
        struck.update(fault.name for fault in network.struck)
        kinds.update(fault.message for fault in network.struck)
        aborts += was_aborted(network)
    assert min(struck[name] for name in get_args(FaultName)) >= count // 50
    assert min(kinds[Kind.QUESTION], kinds[Kind.ANSWER]) > count / 4
    assert 0 < aborts < count / 2
