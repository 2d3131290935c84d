"""What each party of a run in memory has seen. No view holds anything of another's."""

from dataclasses import dataclass

import numpy as np

from nearlink.protocol.protocols import CLK
from nearlink.protocol.session.custodian import ROW_MAP, CustodianSession
from nearlink.protocol.wire.frames import Kind, Message
from nearlink.scenarios.attacks.view import View
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.simulator.network import Network


@dataclass(frozen=True, repr=False)
class PartyView:
    name: str
    state: str
    """Where it stopped, such as "done" or "aborted"."""
    sent: list[tuple[str, Message]]
    received: list[tuple[str, Message]]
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


def view_of(network: Network, name: str) -> PartyView:
    own = [event for event in network.events if event.party == name]
    sent, received = (
        [(event.peer, event.message) for event in own if event.type == kind and event.message]
        for kind in ("sent", "received")
    )
    noticed = list(dict.fromkeys(event.text for event in own if event.type == "noticed"))
    common = name, network.machines[name].state, sent, received, noticed
    if name == LINKAGE_UNIT:
        return PartyView(*common, [], _clks(network, received), [], {})
    return PartyView(*common, network.cast.intakes[name].notes, {}, *_own_rows(network, name))


def _clks(network: Network, received: list[tuple[str, Message]]) -> dict[str, View]:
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
