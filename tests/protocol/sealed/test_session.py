"""The sealed roles as state machines: what they refuse, whom they blame, and what they survive."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

from nearlink.core.errors import InputError
from nearlink.protocol.plan import parse_plan
from nearlink.protocol.sealed import answers
from nearlink.protocol.sealed.questions import Couple, Step, pack, unpack
from nearlink.protocol.wire.errors import RefusedError
from nearlink.protocol.wire.frames import Kind, from_frame, to_frame
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.simulator.behaviour import Behaviour, CheatingNetwork
from nearlink.scenarios.simulator.cast import Cast
from nearlink.scenarios.simulator.network import FaultName, Network
from nearlink.scenarios.simulator.schedules import (
    collected_ids,
    run_schedule,
    violations,
    was_aborted,
)
from support.machines import Puppet, fault_free, fault_free_ids, said, shared_cast


def sealed_cast(custodians=2, records=12, **options):
    return shared_cast(custodians, records, protocol="sealed", **options)


def step_of(message):
    return unpack(message.body)[0].step if message.kind in (Kind.QUESTION, Kind.ANSWER) else None


def question(step, peer, cast):
    return next(m for m in said(cast, LINKAGE_UNIT, Kind.QUESTION, peer) if step_of(m) == step)


def until(step, cast, happens, peer):
    """A run that is stopped when the linkage unit has sent or received a message of this step."""
    network = Network(cast)

    def has_happened():
        events = (e for e in network.events if (e.type, e.peer) == (happens, peer))
        return any(step_of(event.message) == step for event in events)

    return network.run(until=has_happened)


def about_to_hear(step, name, cast):
    return until(step, cast, "sent", name).stores[name]


def altered(message, change):
    topic, payload = unpack(message.body)
    return replace(message, body=pack(topic, change(bytes(payload))))


def flipped(payload):
    return bytes([payload[0] ^ 1]) + payload[1:]


def answer_to(puppet, message):
    effects = puppet.machine.receive(LINKAGE_UNIT, message)
    puppet.store.update(effects.saves)
    for task in effects.tasks:
        puppet._apply(puppet.machine.completed(task, task.work()))
    return puppet.sent[-1] if effects.tasks and not puppet.machine.failure else None


def groups(ids):
    rows = [(link, name, row) for name, own in ids.items() for row, link in enumerate(own) if link]
    return {
        frozenset((name, row) for other, name, row in rows if other == link) for link, _, _ in rows
    }


@pytest.mark.parametrize(
    ("custodians", "release", "version"), [(2, "all", 1), (2, "matched", 2), (3, "all", 2)]
)
def test_the_groups_are_those_of_the_clk_protocol(custodians, release, version):
    options = {"release": release, "version": version}
    sealed = groups(fault_free_ids(sealed_cast(custodians, **options)))
    assert sealed == groups(fault_free_ids(shared_cast(custodians, **options)))
    assert max(map(len, sealed)) == custodians


def test_no_value_is_stored_and_nothing_is_kept():
    cast = sealed_cast()
    stored = b"".join(about_to_hear(Step.ROWS, "a", cast).values())
    surnames = [name.encode() for name in cast.records["a"].text["surname"] if len(name) > 4]
    assert surnames
    assert not any(surname in stored for surname in surnames)
    assert not [n for store in fault_free(cast).stores.values() for n in store if "scratch" in n]


@pytest.mark.parametrize("rows", [(0, 0), (0, 2), (1, 0), (1, 1), (2, 1), (2, 2), (1, 12)])
def test_the_smallest_files_link(rows):
    people = sealed_cast().intakes["a"].records
    tables = [people.take(np.arange(count)) for count in rows]
    ids = collected_ids(Network(Cast(protocol="sealed", tables=tables)).run())
    assert tuple(map(len, ids.values())) == rows
    assert ids["a"][: min(rows)] == ids["b"][: min(rows)]
    assert len({*ids["a"], *ids["b"]}) == max(rows)


def test_files_of_identical_rows_run_to_the_end_and_link_once_at_most():
    people = sealed_cast().intakes["a"].records
    copies = replace(people.take(np.zeros(30, int)), person=np.arange(30))
    network = Network(Cast(protocol="sealed", tables=[copies, copies])).run()
    ids = collected_ids(network)
    assert len(set(ids["a"]) & set(ids["b"])) <= 1
    assert network.machines[LINKAGE_UNIT].summary().openings[0].met >= 1


def test_a_count_opens_no_row_and_a_custodian_would_refuse_to():
    cast = sealed_cast(release="count")
    asked = {step_of(message) for message in said(cast, LINKAGE_UNIT, Kind.QUESTION)}
    assert max(asked) == Step.ENVELOPES
    for step, name in [(Step.REQUEST, "a"), (Step.TABLE, "b")]:
        puppet = Puppet.greeted(cast, name, about_to_hear(Step.ENVELOPES, name, cast))
        assert not answer_to(puppet, question(step, name, sealed_cast()))
        assert puppet.machine.failure.reason == "invalid"


@pytest.mark.parametrize(
    ("step", "peer"), [(Step.REQUEST, "a"), (Step.TICKETS, "b"), (Step.TABLE, "b")]
)
def test_a_question_may_be_repeated_after_a_crash_but_not_changed(step, peer):
    cast = sealed_cast()
    asked, before = question(step, peer, cast), about_to_hear(step, peer, cast)
    first_life = Puppet.greeted(cast, peer, before)
    answer = answer_to(first_life, asked)
    assert answer_to(Puppet.greeted(cast, peer, first_life.store), asked) == answer
    assert answer_to(Puppet.greeted(cast, peer, before), altered(asked, flipped))
    second_life = Puppet.greeted(cast, peer, first_life.store)
    assert not answer_to(second_life, altered(asked, flipped))
    assert second_life.machine.failure.reason == "conflict"


def test_a_custodian_that_reads_other_values_after_a_crash_uses_no_pad_again():
    cast = Cast(protocol="sealed")
    asked, store = question(Step.ENVELOPES, "a", cast), about_to_hear(Step.REQUEST, "a", cast)
    assert answer_to(Puppet.greeted(cast, "a", store), asked)
    cast.records["a"].text["surname"][3] += "x"
    changed = Puppet.greeted(cast, "a", store)
    assert not answer_to(changed, asked)
    assert (changed.machine.failure.reason, changed.machine.failure.about) == ("conflict", "a")


def test_a_custodian_answers_only_for_its_own_side_and_one_size_of_the_other():
    cast = sealed_cast()
    a, b = (Puppet.greeted(cast, name, about_to_hear(Step.ADOPT, name, cast)) for name in "ab")
    assert not answer_to(b, question(Step.REQUEST, "a", cast))
    asked = question(Step.SEED, "a", cast)
    smaller = unpack(asked.body)[0]._replace(couple=Couple(0, 1, 12, 11))
    assert not answer_to(a, replace(asked, body=pack(smaller, b"")))
    assert (a.machine.failure.reason, b.machine.failure.reason) == ("conflict", "invalid")


def test_a_crash_in_the_middle_of_the_table_has_it_sent_again():
    cast = sealed_cast(2, 60)
    network = until(Step.LOOK_UP, cast, "received", "a")
    network.restart("a")
    assert collected_ids(network.run()) == fault_free_ids(cast)
    asked = [e.message for e in network.events if (e.type, e.peer) == ("sent", "b")]
    parts = Counter(unpack(m.body)[0].part for m in asked if step_of(m) == Step.TABLE)
    assert parts == {0: 2, 1: 2}


class Altering(Behaviour):
    def __init__(self, step, change):
        self.step, self.change = step, change

    def sends(self, message, to):
        return [altered(message, self.change) if step_of(message) == self.step else message]


def huge_counts(survey):
    return np.full(len(survey) // 4, 2**32 - 1, "<u4").tobytes()


@pytest.mark.parametrize(
    ("cheat", "step", "change", "reason"),
    [
        ("a", Step.SEED, flipped, "signature"),
        ("a", Step.SHAPES, flipped, "signature"),
        ("b", Step.TABLE, flipped, "signature"),
        ("b", Step.SURVEY, huge_counts, "invalid"),
        ("b", Step.SURVEY, flipped, "invalid"),
        ("a", Step.ENVELOPES, lambda part: part[8:16] + part[8:], "invalid"),
        ("b", Step.ENVELOPES, lambda part: part[:-1], "invalid"),
        ("b", Step.TICKETS, lambda tickets: tickets + b"x", "invalid"),
        ("a", Step.ROWS, lambda _: b"", "invalid"),
        (LINKAGE_UNIT, Step.SURVEY, flipped, "signature"),
        (LINKAGE_UNIT, Step.ADOPT, flipped, "signature"),
        (LINKAGE_UNIT, Step.LOOK_UP, flipped, "signature"),
        (LINKAGE_UNIT, Step.REQUEST, lambda places: places + bytes(4), "invalid"),
        (LINKAGE_UNIT, Step.REQUEST, lambda places: b"\xff" * 4 + places[4:], "invalid"),
        (LINKAGE_UNIT, Step.TICKETS, lambda sums: 2 * sums, "invalid"),
    ],
)
def test_a_bad_message_is_blamed_on_whoever_made_it_so(cheat, step, change, reason):
    network = CheatingNetwork(sealed_cast(), {cheat: Altering(step, change)}).run()
    failures = {(one.failure.reason, one.failure.about) for one in network.machines.values()}
    assert failures == {(reason, cheat)}


def test_a_signed_note_that_does_not_open_is_blamed_on_its_author_and_not_its_carrier(monkeypatch):
    honest = answers.Answerer._cipher

    def cipher(answerer, topic):
        wrong = topic.step == Step.TABLE and answerer.side == 1
        return honest(answerer, topic._replace(part=topic.part + wrong))

    monkeypatch.setattr(answers.Answerer, "_cipher", cipher)
    failures = [one.failure for one in Network(sealed_cast()).run().machines.values()]
    assert {(failure.by, failure.about) for failure in failures} == {("a", "b")}


def test_a_custodian_on_the_earlier_steps_is_refused_by_version():
    cast = sealed_cast()
    hello, unit = said(cast, "a", Kind.HELLO)[0], Puppet(cast, LINKAGE_UNIT)
    assert from_frame(to_frame(hello)).version == 2  # Which every earlier release refuses.
    unit.connect("a")
    unit.hear(replace(hello, version=1), "a")
    assert unit.hang_ups == ["version"]
    with pytest.raises(RefusedError, match="another version"):
        from_frame(to_frame(replace(hello, kind=Kind.WELCOME)))


def test_the_fingerprint_covers_the_protocol_and_an_unknown_one_is_refused():
    document = json.loads(sealed_cast().plan_text)
    as_clk = {key: value for key, value in document.items() if key != "variant"}
    assert parse_plan(json.dumps(as_clk).encode()).fingerprint != sealed_cast().plan.fingerprint
    with pytest.raises(InputError, match="no protocol 'os'"):
        parse_plan(json.dumps(document | {"variant": "os"}).encode())


def test_the_frozen_plan_opens_with_its_fingerprint():
    plan = parse_plan((Path(__file__).parents[2] / "samples/sealed-v1/plan.json").read_bytes())
    assert plan.protocol == "sealed"
    assert plan.fingerprint == "a2b38b219b470d3ccfef9810cab2305d8c2f45e08ddb68f54307452afdb98cae"


@pytest.mark.parametrize("count", [pytest.param(1000, marks=pytest.mark.slow), 16])
def test_fault_schedules_end_in_the_same_links_or_a_clean_abort(count):
    casts = [sealed_cast(3, 4), *[sealed_cast(2, 6)] * 7]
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
