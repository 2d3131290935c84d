from collections import Counter
from typing import get_args

import pytest

from nearlink.protocol.clk.custodian import Custodian
from nearlink.protocol.session import machine
from nearlink.protocol.session.manifest import Manifest
from nearlink.protocol.wire.frames import Kind
from nearlink.scenarios.simulator.network import Fault, FaultName, Network
from nearlink.scenarios.simulator.schedules import run_schedule, violations, was_aborted
from support.machines import fault_free_ids, shared_cast


def cast_for(seed):
    """Mostly small. Some have three custodians, and some enough rows for two chunks of ids."""
    return shared_cast(*{0: (3, 8), 1: (2, 18)}.get(seed // 2 % 8, (2, 6)))


@pytest.mark.slow
def test_a_thousand_schedules_end_in_the_same_links_or_a_clean_abort():
    struck, aborts = Counter(), 0
    for seed in range(1000):
        network = run_schedule(cast_for(seed), seed)
        broken = violations(network, fault_free_ids(cast_for(seed)))
        assert not broken, f"replay it with run_schedule(cast_for({seed}), {seed})"
        struck.update(fault.name for fault in network.struck)
        aborts += was_aborted(network)
    assert min(struck[name] for name in get_args(FaultName)) >= 50
    assert 100 < aborts < 500


@pytest.mark.parametrize("seed", range(4))
def test_a_seed_replays_event_for_event(seed):
    def story():
        events = run_schedule(cast_for(seed), seed).events
        return [(event.tick, event.type, event.party, event.text, event.peer) for event in events]

    assert story() == story()


def broken_rules(*faults):
    cast = shared_cast()
    expected = fault_free_ids(cast)
    return lambda: [
        rule
        for seed in range(8)
        for rule in violations(Network(cast, faults, seed).run(), expected)
    ]


def test_the_rules_catch_a_custodian_that_does_not_check_confirmations(monkeypatch):
    check = broken_rules(Fault("tamper", Kind.CONFIRM, skip=2))
    assert not check()
    monkeypatch.setattr(machine, "verify", lambda *_: None)
    end_round = Custodian._end_round
    monkeypatch.setattr(
        Custodian,
        "_end_round",
        lambda self, kind: self._advance() if kind == Kind.CONFIRM else end_round(self, kind),
    )
    assert any("uploaded before" in rule for rule in check())


def test_the_rules_catch_a_custodian_that_does_not_check_its_ids(monkeypatch):
    check = broken_rules(Fault("tamper", Kind.IDS))
    assert not check()
    monkeypatch.setattr(Manifest, "describes", lambda *_: True)
    assert any("other link ids" in rule for rule in check())
