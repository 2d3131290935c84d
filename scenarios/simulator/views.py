"""What each party of a run has seen, and what outsiders and coalitions have."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nearlink.core.errors import InputError
from nearlink.protocol.keys.agreement import KeyAgreement
from nearlink.protocol.keys.schedule import KeySchedule
from nearlink.protocol.protocols import CLK
from nearlink.protocol.session.custodian import ROW_MAP, CustodianSession
from nearlink.protocol.session.machine import SEED
from nearlink.protocol.wire.frames import Kind, frame_header
from nearlink.scenarios.attacks.view import View
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.simulator.messages import OpenMessage, opened
from nearlink.scenarios.simulator.network import Network

EAVESDROPPER, WIRETAP = "eavesdropper", "wiretap"
"""The first sees the sizes of what TLS carries. The second sees it as if there were no TLS."""


@dataclass(frozen=True, repr=False)
class PartyView:
    name: str
    state: str
    """Where it stopped, such as "done" or "aborted"."""
    sent: list[tuple[str, OpenMessage]]
    received: list[tuple[str, OpenMessage]]
    """Each message with the party at the other end, in order."""
    noticed: list[str]
    """Why it dropped a connection, gave up waiting or aborted. Each is listed once."""
    warnings: list[str]
    """A custodian's: what its program would print about its own table."""
    clks: dict[str, View]
    """The linkage unit's, by custodian, as they were uploaded. The sealed protocol gives none."""
    uploaded: list[str]
    """A custodian's: the id behind each of its CLKs, in the order of their upload."""
    link_ids: dict[str, str]
    """A custodian's, by its own ids. Empty until it has them all, and "" where none was given."""

    def __repr__(self) -> str:
        return f"<PartyView: {self.name}, {self.state}, {len(self.received):,} messages received>"


class Overheard(NamedTuple):
    step: int
    source: str
    target: str
    size: int
    """Of the frame, in bytes. TLS adds a known number."""


@dataclass(frozen=True, repr=False)
class PooledView:
    """All that some parties or outsiders have seen between them, if they delete nothing."""

    seats: tuple[str, ...]
    traffic: list[Overheard]
    messages: list[tuple[str, str, OpenMessage]]
    """Those that it can read, each after its source and its target."""
    clks: dict[str, View]
    """By custodian, in the order of upload."""
    link_ids: dict[str, list[str]]
    """The same."""
    keys: KeySchedule | None

    def __repr__(self) -> str:
        return (
            f"<PooledView: {' and '.join(self.seats)}, {len(self.messages):,} messages read, "
            f"{'with' if self.keys else 'without'} the keys>"
        )


def seats_in(network: Network, seats: str | Iterable[str]) -> tuple[str, ...]:
    known = [*network.machines, EAVESDROPPER, WIRETAP]
    chosen = tuple(dict.fromkeys([seats] if isinstance(seats, str) else seats))
    if unknown := [seat for seat in chosen if seat not in known] or [""] * (not chosen):
        raise InputError(f"There is no seat {unknown[0]!r}. Choose from {', '.join(known)}.")
    return chosen


def pooled_view(network: Network, seats: str | Iterable[str]) -> PooledView:
    chosen, plan = seats_in(network, seats), network.cast.plan
    traffic, messages = [], []
    for event in network.events:
        if event.type != "received" or not (message := event.message):
            continue
        can_read = not {event.peer, event.party, WIRETAP}.isdisjoint(chosen)
        if can_read:
            messages.append((event.peer, event.party, opened(message, plan)))
        if can_read or EAVESDROPPER in chosen:
            size = len(frame_header(message)) + len(message.body)
            traffic.append(Overheard(event.tick, event.peer, event.party, size))
    clks = _clks(network, [(source, message) for source, _, message in messages])
    ids: dict[str, dict[int, list[str]]] = {}
    for _, target, one in messages:
        if one.kind == Kind.IDS and "link_ids" in one.fields:
            ids.setdefault(target, {}).setdefault(one.index, one.fields["link_ids"])
    return PooledView(
        chosen,
        traffic,
        messages,
        {name: view for name, view in clks.items() if len(view.filters)},
        {name: [id_ for at in sorted(own) for id_ in own[at]] for name, own in ids.items()},
        next(filter(None, (_keys_of(network, seat) for seat in chosen)), None),
    )


def _keys_of(network: Network, seat: str) -> KeySchedule | None:
    """Worked out again from a custodian's own seed, and the shares that it was sent."""
    machine = network.machines.get(seat)
    if not isinstance(machine, CustodianSession) or not machine.has_reached("probing"):
        return None
    agreement = KeyAgreement(machine.plan, seat, network.cast.new_store(seat)[SEED])
    return agreement.keys(machine._context(Kind.SHARE, seat), machine._bodies(Kind.SHARE))


def view_of(network: Network, name: str) -> PartyView:
    own, plan = [event for event in network.events if event.party == name], network.cast.plan
    sent, received = (
        [(e.peer, opened(e.message, plan)) for e in own if e.type == kind and e.message]
        for kind in ("sent", "received")
    )
    noticed = list(dict.fromkeys(event.text for event in own if event.type == "noticed"))
    common = name, network.machines[name].state, sent, received, noticed
    if name == LINKAGE_UNIT:
        return PartyView(*common, [], _clks(network, received), [], {})
    return PartyView(*common, network.cast.intakes[name].notes, {}, *_own_rows(network, name))


def _clks(network: Network, received: list[tuple[str, OpenMessage]]) -> dict[str, View]:
    plan, views = network.cast.plan, {}
    for name in plan.custodians if plan.protocol == CLK else ():
        chunks: dict[int, bytes] = {}
        for peer, message in received:
            if peer == name and message.kind == Kind.CLKS:
                chunks.setdefault(message.index, message.body)
        table = b"".join(chunks[index] for index in sorted(chunks))
        width = plan.upload_row_bytes
        rows = np.frombuffer(table, np.uint8)[: len(table) // width * width].reshape(-1, width)
        views[name] = View(rows[:, : plan.schema.row_bytes].copy(), plan.schema)
    return views


def _own_rows(network: Network, name: str) -> tuple[list[str], dict[str, str]]:
    machine, store = network.machines[name], network.stores[name]
    if not isinstance(machine, CustodianSession) or ROW_MAP not in store:
        return [], {}
    ids, (of_row, of_clk) = network.cast.intakes[name].ids, network.cast.persons(name)
    first_row, first_clk = (np.unique(of, return_index=True)[1] for of in (of_row, of_clk))
    uploaded = [ids[row] for row in first_row[of_clk[np.frombuffer(store[ROW_MAP], ">u4")]]]
    if not machine.has_reached("collected"):
        return uploaded, {}
    link_ids = machine.link_ids()
    return uploaded, {id_: link_ids[clk] for id_, clk in zip(ids, first_clk[of_row], strict=True)}
