"""Seeded schedules of faults, and the rules that no run may break."""

import random
from collections import Counter
from functools import lru_cache
from typing import TypeAlias

from nearlink.protocol.session.custodian import CustodianSession
from nearlink.protocol.session.machine import SCRATCH
from nearlink.protocol.session.steps import ABORTED, DONE
from nearlink.protocol.wire.frames import Kind, Message
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.simulator.cast import Cast
from nearlink.scenarios.simulator.network import Fault, FaultName, Network

LinkIds: TypeAlias = dict[str, list[str]]

_ACCIDENTS: tuple[FaultName, ...] = ("drop", "delay", "duplicate", "reorder", "crash", "cut")
_FORGERIES: tuple[FaultName, ...] = ("tamper", "swap-keys")


@lru_cache(maxsize=8)
def _traffic(cast: Cast) -> Counter[Kind]:
    """How many messages of each kind arrive when nothing goes wrong."""
    arrived = (event.message for event in Network(cast).run().events if event.type == "received")
    return Counter(message.kind for message in arrived if message)


def draw_faults(cast: Cast, seed: int) -> list[Fault]:
    """Two to eight accidents. Every other schedule also has one or two forgeries."""
    rng = random.Random(seed)
    names = rng.choices(_ACCIDENTS, k=rng.randint(2, 8))
    names += rng.choices(_FORGERIES, (9, 1), k=seed % 2 * rng.randint(1, 2))
    traffic = _traffic(cast) + Counter([Kind.ABORT])
    # The busier a kind, the more of the faults it gets, but not so many that the rare ones escape.
    kinds = rng.choices(list(traffic), [count**0.5 for count in traffic.values()], k=len(names))
    return [
        Fault(name, Kind.OFFER)
        if name == "swap-keys"
        else Fault(name, kind, rng.randrange(traffic[kind]))
        for name, kind in zip(names, kinds, strict=True)
    ]


def run_schedule(cast: Cast, seed: int) -> Network:
    """The same seed always gives the same faults and the same order of events."""
    return Network(cast, draw_faults(cast, seed), seed).run()


def collected_ids(network: Network) -> LinkIds:
    return {
        name: machine.link_ids()
        for name, machine in network.machines.items()
        if isinstance(machine, CustodianSession) and machine.has_reached("collected")
    }


def was_aborted(network: Network) -> bool:
    return any(machine.state == ABORTED for machine in network.machines.values())


def violations(network: Network, fault_free: LinkIds) -> list[str]:
    """Empty if the run ended in the fault-free links, or in a clean abort that a forgery caused."""
    found = _early_uploads(network)
    found += [
        f"{name} has other link ids than without faults"
        for name, ids in collected_ids(network).items()
        if ids != fault_free[name]
    ]
    aborted = was_aborted(network)
    if aborted and not any(fault.name in _FORGERIES for fault in network.struck):
        found.append("accidents alone aborted the run")
    for name, machine in network.machines.items():
        if not (machine.has_outcome if aborted else machine.state == DONE):
            found.append(f"{name} is stuck in the state {machine.state!r}")
        elif any(
            record.startswith(("secret/", "clks/", SCRATCH)) for record in network.stores[name]
        ):
            found.append(f"{name} kept secrets or CLKs")
    return found


def _early_uploads(network: Network) -> list[str]:
    """Judged from the wire alone, so that it does not rely on what the machines believe."""
    custodians = network.cast.plan.custodians
    written: dict[str, Message] = {}
    confirmed = {name: {name} for name in custodians}
    early = set()
    for event in network.events:
        message = event.message
        if message is None or event.party == LINKAGE_UNIT:
            continue
        if message.kind == Kind.CONFIRM and event.type == "sent":
            written[event.party] = message
        elif message.kind == Kind.CONFIRM and written.get(message.sender) == message:
            confirmed[event.party].add(message.sender)
        elif (
            message.kind in (Kind.MANIFEST, Kind.CLKS)
            and event.type == "sent"
            and confirmed[event.party] != custodians.keys()
        ):
            early.add(f"{event.party} uploaded before every confirmation had arrived")
    return sorted(early)
