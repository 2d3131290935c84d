"""The linkage unit as a program."""

import threading
from collections.abc import Sequence

import msgspec

from nearlink.core.base.arrays import Filters, Ints
from nearlink.core.base.progress import Progress
from nearlink.core.errors import RunError
from nearlink.core.linkage.summary import LinkageSummary
from nearlink.parties.console import note
from nearlink.parties.network.address import Address
from nearlink.parties.network.tls import Pins
from nearlink.parties.network.transport import Converse, listening_socket, serve
from nearlink.parties.roles.driver import Driver
from nearlink.parties.roles.supervision import LISTENING
from nearlink.parties.storage.files import write_whole
from nearlink.parties.storage.party_folder import PartyFolder
from nearlink.parties.storage.transcript import Transcript
from nearlink.protocol.clk.linkage_unit import LinkageUnit
from nearlink.protocol.plan import Plan


def run_linkage_unit(
    plan: Plan,
    folder: PartyFolder,
    address: Address,
    *,
    timeout: float,
    threads: int | None,
    scheduler: str | None,
    progress: Progress,
) -> LinkageSummary:
    identity = folder.identity_among([plan.linkage_unit], "the linkage unit")
    stopped = threading.Event()

    def report(step: str, done: int, total: int) -> None:
        # Python waits for a thread pool's whole queue before it exits, even after Ctrl-C.
        if stopped.is_set():
            raise RunError("The run has stopped.")
        progress(step, done, total)

    def link(filters: Sequence[Filters]) -> tuple[Ints, LinkageSummary]:
        from nearlink.core.linkage.link import link_filters
        from nearlink.parties.network.workers import open_workers

        with open_workers(threads, scheduler) as workers:
            linkage = link_filters(filters, plan.scoring, plan.schema, workers, report)
        return linkage.groups, linkage.summary

    async def listen(converse: Converse) -> None:
        pins = Pins(folder.key_file(identity.name), plan.custodians.values(), server=True)
        with listening_socket(address) as listener:
            note(f"{LISTENING}{Address(*listener.getsockname()[:2])}")
            await serve(listener, pins, converse)

    with folder.open_run(plan, identity.name) as store:
        machine = LinkageUnit(plan, identity, store, link)
        try:
            Driver(machine, store, Transcript(folder.transcript_file(plan)), timeout).run(listen)
        finally:
            stopped.set()
        summary = machine.summary()
        write_whole(folder.summary_file(plan), msgspec.json.encode(summary), private=True)
    return summary
