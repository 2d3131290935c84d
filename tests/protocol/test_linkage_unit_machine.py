"""The test plays a custodian that misbehaves."""

from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nearlink.protocol.session.machine import SEED
from nearlink.protocol.session.steps import ABORTED, DONE, NEW
from nearlink.protocol.wire.frames import SIGNED, Kind, Message
from nearlink.protocol.wire.signatures import sign
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT, join_link_ids
from nearlink.scenarios.simulator.network import Network
from nearlink.scenarios.simulator.schedules import collected_ids
from support.machines import Puppet, fault_free, fault_free_ids, paused, said, shared_cast


@pytest.fixture
def cast():
    return shared_cast()


@cache
def store_at(party, state):
    return paused(shared_cast(), party, state).stores[party]


def unit_at(state):
    return Puppet.greeted(shared_cast(), LINKAGE_UNIT, store_at(LINKAGE_UNIT, state), peer="a")


def signed_by_a(unit, kind, body):
    return sign(shared_cast().identities["a"], kind, unit.machine._context(kind, "a"), body)


@pytest.mark.parametrize(
    ("author", "kind", "reason"),
    [
        ("b", Kind.OFFER, "impostor"),
        ("a", Kind.HELLO, "order"),
        ("a", Kind.SHARE, "order"),
        ("a", Kind.MANIFEST, "order"),
        ("a", Kind.CLKS, "order"),
        ("a", Kind.ACK, "order"),
        ("a", Kind.RECEIPT, "order"),
    ],
)
def test_a_misplaced_message_costs_only_the_connection(cast, author, kind, reason):
    unit = unit_at("relaying offers")
    before = dict(unit.store)
    unit.hear(said(cast, author, kind)[0], "a")
    assert unit.hang_ups == [reason]
    assert unit.store == before


def test_a_custodian_with_another_plan_is_not_welcomed(cast):
    unit = Puppet(cast, LINKAGE_UNIT)
    unit.connect("a")
    unit.hear(Message(Kind.HELLO, "a", bytes(32)), "a")
    assert unit.hang_ups == ["plan"]
    assert [message.kind for message in unit.sent] == [Kind.REFUSAL]


def test_the_mailbox_is_write_once(cast):
    unit = unit_at("relaying shares")
    unit.hear(said(cast, "a", Kind.OFFER)[0], "a")
    assert unit.machine.failure is None
    unit.hear(signed_by_a(unit, Kind.OFFER, b"another key"), "a")
    assert unit.machine.failure.reason == "conflict"


@pytest.mark.parametrize(("extra_rows", "extra_bytes"), [(2, 0), (-12, 0), (0, 1)])
def test_a_manifest_outside_the_plan_aborts(cast, extra_rows, extra_bytes):
    unit = unit_at("receiving")
    rows, width = 12 + extra_rows, cast.plan.schema.row_bytes + extra_bytes
    chunks = -(-rows // cast.plan.chunk_rows(width))
    body = rows.to_bytes(4, "big") + width.to_bytes(4, "big") + bytes(32 * chunks)
    unit.hear(signed_by_a(unit, Kind.MANIFEST, body), "a")
    assert unit.machine.failure.reason == "invalid"


def test_a_repeated_chunk_is_accepted_and_a_different_one_aborts(cast):
    unit = unit_at("receiving")
    first, second = said(cast, "a", Kind.CLKS)[:2]
    unit.hear(signed_by_a(unit, Kind.MANIFEST, said(cast, "a", Kind.MANIFEST)[0].body), "a")
    for message in (first, first):
        unit.hear(message, "a")
        assert unit.sent[-1] == Message(Kind.ACK, LINKAGE_UNIT, index=1)
    unit.hear(replace(first, body=second.body), "a")
    assert unit.machine.failure.reason == "digest"
    assert not any(name.startswith("clks/") for name in unit.store)


@pytest.mark.parametrize("state", ["receiving", "releasing"])
def test_a_custodian_that_lost_its_store_never_gets_new_keys(cast, state):
    network = paused(cast, LINKAGE_UNIT, state)
    network.stores["a"] = {SEED: b"drawn afresh"}
    network.restart("a")
    network.run(until=lambda: network.machines["b"].settled)
    assert "a" not in collected_ids(network)
    if state == "releasing":
        assert collected_ids(network)["b"] == fault_free_ids(cast)["b"]
    else:
        assert network.machines["b"].failure.reason == "conflict"


def test_no_clk_or_secret_is_kept_after_the_run(cast):
    kept = {name.split("/")[0] for name in fault_free(cast).stores[LINKAGE_UNIT]}
    lasting = ["changes", "remembered", "history", "judgements", "overruled"]
    results = {"summary", "grades", *lasting * cast.plan.knows_people}
    assert kept == {"state", "welcome", *results, *(kind.label for kind in SIGNED)}


@pytest.mark.parametrize("custodians", [2, 5])
def test_both_release_modes_give_the_true_groups(custodians):
    for release in ("all", "matched"):
        cast = shared_cast(custodians, release=release)
        ids = collected_ids(Network(cast).run())
        tables = cast.people.tables
        links = {
            n: dict(zip(t["id"], ids[n], strict=True)) for n, t in zip(ids, tables, strict=True)
        }
        groups = list(zip(*join_link_ids(links).values(), strict=True))
        truth = set(zip(*cast.people.truth_ids().values(), strict=True))
        assert len(truth.intersection(groups)) > len(truth) / 2
        for side, own in enumerate(ids.values()):
            expected = 12 if release == "all" else sum(bool(group[side]) for group in groups)
            assert len(set(own) - {""}) == expected


@settings(max_examples=300)
@given(st.data(), st.binary(max_size=80), st.integers(0, 7))
def test_any_message_in_any_state_is_handled_and_makes_no_clk_flow(data, body, index):
    cast = shared_cast()
    party, peer = data.draw(st.sampled_from([(LINKAGE_UNIT, "a"), ("a", LINKAGE_UNIT)]))
    states = [*type(fault_free(cast).machines[party]).PHASES, DONE]
    state = data.draw(st.sampled_from([state for state in states if state != NEW]))
    puppet = Puppet.greeted(cast, party, store_at(party, state), peer=peer)
    before = puppet.machine.state
    awaited = () if before == DONE else puppet.machine.PHASES[before].accepts
    kind = data.draw(st.sampled_from(Kind) | st.sampled_from(awaited or Kind))
    author = data.draw(st.sampled_from([peer, "b"]))
    message = Message(kind, author, body, index, bytes(64))
    if kind in SIGNED and kind in awaited:
        message = sign(cast.identities[author], kind, puppet.machine._context(kind, "a"), body)
    puppet.hear(message, peer)
    if any(sent.kind == Kind.CLKS for sent in puppet.sent):
        assert before == "uploading"
    assert puppet.machine.state in (*states[states.index(before) :][:2], ABORTED)
