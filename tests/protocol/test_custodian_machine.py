"""The test plays a dishonest linkage unit, or a dishonest other custodian."""

import json
from dataclasses import replace

import numpy as np
import pytest

from nearlink.core.encoding.encoder import encode
from nearlink.protocol.clk.custodian import Custodian
from nearlink.protocol.keys.agreement import KeyAgreement
from nearlink.protocol.plan import parse_plan
from nearlink.protocol.session.custodian import ROW_MAP
from nearlink.protocol.session.machine import SEED
from nearlink.protocol.session.steps import ROUNDS
from nearlink.protocol.wire.frames import Kind, Message
from nearlink.protocol.wire.hashing import digest
from nearlink.protocol.wire.signatures import sign
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.runner.seeds import simulated_keys
from nearlink.scenarios.simulator.cast import Cast
from nearlink.scenarios.simulator.network import Network
from support.machines import Puppet, fault_free, paused, said, shared_cast


@pytest.fixture
def cast():
    return shared_cast()


def changed_plan(cast, **changes):
    return parse_plan(json.dumps(json.loads(cast.plan_text) | changes).encode())


def pair(cast, plan=None):
    return Puppet.greeted(cast, "a", plan=plan), Puppet.greeted(cast, "b", plan=plan)


def relay(a, b, *kinds):
    for kind in kinds:
        from_a, from_b = a.last(kind), b.last(kind)
        a.hear(from_b)
        b.hear(from_a)


def assert_aborted_in_time(puppet, reason, about="b"):
    assert (puppet.machine.failure.reason, puppet.machine.failure.about) == (reason, about)
    assert puppet.sent[-1].kind == Kind.ABORT
    puppet.hear(Message(Kind.ACK, LINKAGE_UNIT))  # An invitation to upload.
    assert not {Kind.MANIFEST, Kind.CLKS} & {message.kind for message in puppet.sent}
    assert SEED not in puppet.store


def test_an_honest_relay_gets_clks_and_the_secrets_are_then_gone(cast):
    a, b = pair(cast)
    relay(a, b, *ROUNDS)
    a.hear(Message(Kind.ACK, LINKAGE_UNIT))
    assert a.last(Kind.CLKS).body
    assert not any(name.startswith("secret/") for name in a.store)


@pytest.mark.parametrize("signer", [None, LINKAGE_UNIT, "a"])
def test_a_swapped_public_key_aborts(cast, signer):
    a, b = pair(cast)
    forged = replace(b.last(Kind.OFFER), body=KeyAgreement(cast.plan, "b", b"relay").offer())
    if signer:
        signed = sign(cast.identities[signer], Kind.OFFER, cast.plan.digest, forged.body)
        forged = replace(signed, sender="b")
    a.hear(forged)
    assert_aborted_in_time(a, "signature")


@pytest.mark.parametrize("round_", range(3))
def test_a_message_replayed_from_another_run_aborts(cast, round_):
    earlier = pair(cast, changed_plan(cast, run_id="e" * 32))
    relay(*earlier, *ROUNDS)
    a, b = pair(cast)
    relay(a, b, *ROUNDS[:round_])
    a.hear(earlier[1].last(ROUNDS[round_]))
    assert_aborted_in_time(a, "signature")


@pytest.mark.parametrize("changes", [{"release": "matched"}, {"scoring": {"threshold": 0.1}}])
def test_custodians_given_different_plans_abort(cast, changes):
    a, b = Puppet.greeted(cast, "a"), Puppet.greeted(cast, "b", plan=changed_plan(cast, **changes))
    relay(a, b, Kind.OFFER)
    assert_aborted_in_time(a, "signature")
    assert_aborted_in_time(b, "signature", "a")


def test_an_encoder_that_differs_aborts(cast):
    a, b = pair(cast)
    b.machine._probe = lambda schema, derive: digest("another encoder")
    relay(a, b, *ROUNDS)
    assert_aborted_in_time(a, "confirmation")


@pytest.mark.parametrize("body", [b"", bytes(1216), b"\xff" * 1216, bytes(1217)])
def test_a_signed_offer_that_is_no_key_aborts(cast, body):
    a = Puppet.greeted(cast, "a")
    a.hear(sign(cast.identities["b"], Kind.OFFER, cast.plan.digest, body))
    assert_aborted_in_time(a, "invalid")


@pytest.mark.parametrize("position", [0, 40, -1, None], ids=["commitment", "kem", "tag", "short"])
def test_a_signed_share_that_does_not_open_aborts(cast, position):
    a, b = pair(cast)
    relay(a, b, Kind.OFFER)
    body = bytearray(b.last(Kind.SHARE).body)
    if position is None:
        del body[-1]
    else:
        body[position] ^= 1
    t1 = digest("t1", cast.plan.digest, a.last(Kind.OFFER).body, b.last(Kind.OFFER).body)
    a.hear(sign(cast.identities["b"], Kind.SHARE, t1, bytes(body)))
    assert_aborted_in_time(a, "invalid")


@pytest.mark.parametrize("rounds", range(3))
def test_asking_for_clks_early_gets_none(cast, rounds):
    a, b = pair(cast)
    relay(a, b, *ROUNDS[:rounds])
    a.hear(Message(Kind.ACK, LINKAGE_UNIT))
    assert a.hang_ups == ["order"]
    assert a.sent[-1].kind == Kind.REFUSAL
    assert a.machine.failure is None


def test_its_own_message_reflected_is_refused(cast):
    a = Puppet.greeted(cast, "a")
    a.hear(a.last(Kind.OFFER))
    assert a.hang_ups == ["impostor"]


def test_a_restarted_custodian_says_the_same_bytes(cast):
    a, b = pair(cast)
    relay(a, b, *ROUNDS)
    assert Puppet.greeted(cast, "a", a.store).sent == a.sent


def test_a_linkage_unit_that_started_afresh_gets_nothing_again(cast):
    a = Puppet(cast, "a", paused(cast, "a", "uploading").stores["a"])
    a.connect(LINKAGE_UNIT)
    a.hear(Message(Kind.WELCOME, LINKAGE_UNIT, b"another store"))
    assert_aborted_in_time(a, "conflict", LINKAGE_UNIT)
    assert not any(name.startswith("clks/") for name in a.store)


def test_clks_that_were_acknowledged_cannot_be_asked_for_again(cast):
    a = Puppet.greeted(cast, "a", paused(cast, "a", "waiting").stores["a"])
    a.hear(Message(Kind.ACK, LINKAGE_UNIT))
    assert a.machine.failure.reason == "lost"


def test_another_custodians_ids_are_not_accepted(cast):
    network = paused(cast, LINKAGE_UNIT, "releasing")
    network.run(until=lambda: network.machines["a"].state == "waiting")
    a = Puppet.greeted(cast, "a", network.stores["a"])
    a.hear(network.machines[LINKAGE_UNIT]._filed(Kind.RELEASE, "b"))
    assert a.machine.failure.reason == "signature"


def test_under_version_1_the_upload_is_the_clks_in_a_private_order_and_nothing_else():
    cast = Cast(version=1)
    keys = simulated_keys(cast.plan, cast.seed)
    orders = []
    for name in "ab":
        rows = np.frombuffer(fault_free(cast).stores[name][ROW_MAP], ">u4")
        filters = encode(cast.records[name], cast.plan.schema, keys.derive)
        assert b"".join(m.body for m in said(cast, name, Kind.CLKS)) == filters[rows].tobytes()
        orders.append(rows.tolist())
    assert len({tuple(order) for order in (*orders, range(12))}) == 3


def test_under_version_2_each_clk_has_a_pseudonym_and_nothing_else(cast):
    rows = np.frombuffer(fault_free(cast).stores["a"][ROW_MAP], ">u4")
    upload = b"".join(message.body for message in said(cast, "a", Kind.CLKS))
    filters, own, former = np.split(np.frombuffer(upload, np.uint8).reshape(12, -1), [-32, -16], 1)
    keys = simulated_keys(cast.plan, cast.seed)
    assert (filters == encode(cast.records["a"], cast.plan.schema, keys.derive)[rows]).all()
    assert (len(set(map(bytes, own))), former.any()) == (12, False)


def test_a_blank_clk_is_sent_and_answered_like_any_other():
    cast = Cast()
    for records in cast.records.values():
        for column in records.text.values():
            column[:3] = [""] * 3
    network = Network(cast).run()
    upload = b"".join(message.body for message in said(cast, "a", Kind.CLKS))
    filters = np.frombuffer(upload, np.uint8).reshape(12, -1)[:, : cast.plan.schema.row_bytes]
    blank = np.flatnonzero(~filters.any(axis=1)).tolist()
    assert len(blank) == 3
    assert blank != [0, 1, 2]
    a, b = (network.machines[name].link_ids() for name in "ab")
    assert len({*a[:3], *b[:3]} - {"", *a[3:], *b[3:]}) == 6


def test_a_run_passes_through_every_row_of_the_table_in_order(cast):
    events = fault_free(cast).events
    entered = [event.text for event in events if (event.type, event.party) == ("entered", "a")]
    assert entered == [phase.then for phase in Custodian.PHASES.values()]
    assert entered[:-1] == list(Custodian.PHASES)[1:]
