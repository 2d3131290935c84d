"""The linkage unit as a program."""

import threading
from contextlib import AbstractContextManager

import msgspec

from nearlink.core.base.progress import Progress
from nearlink.core.base.workers import Workers
from nearlink.core.errors import InputError, RunError
from nearlink.core.matching.summary import LinkageSummary
from nearlink.parties.console import note
from nearlink.parties.network.address import Address
from nearlink.parties.network.tls import Pins
from nearlink.parties.network.transport import Converse, listening_socket, serve
from nearlink.parties.network.workers import check_workers, open_workers
from nearlink.parties.project.analyst_files import (
    changes_file,
    changes_text,
    grades_file,
    grades_text,
)
from nearlink.parties.project.memory import UnitMemory, memory_bytes, memory_file, recall
from nearlink.parties.roles.driver import Driver
from nearlink.parties.roles.supervision import LISTENING
from nearlink.parties.storage.files import write_whole
from nearlink.parties.storage.party_folder import PartyFolder
from nearlink.parties.storage.run_store import RunStore
from nearlink.parties.storage.transcript import Transcript
from nearlink.protocol.plan import Plan
from nearlink.protocol.protocols import role_of
from nearlink.protocol.session.linkage_unit import (
    CHANGES,
    EARLIER,
    GRADES,
    REMEMBERED,
    LinkageUnitSession,
)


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
    if scheduler and not plan.terms.USES_CLUSTER:
        raise InputError(
            f"--scheduler does not work with the {plan.protocol} protocol. Leave it out."
        )
    identity = folder.identity_among([plan.linkage_unit], "the linkage unit")
    stopped = threading.Event()

    def report(step: str, done: int, total: int) -> None:
        # Python waits for a thread pool's whole queue before it exits, even after Ctrl-C.
        if stopped.is_set():
            raise RunError("The run has stopped.")
        progress(step, done, total)

    def workers() -> AbstractContextManager[Workers]:
        return open_workers(threads, scheduler, timeout)

    async def listen(converse: Converse) -> None:
        pins = Pins(folder.key_file(identity.name), plan.custodians.values(), server=True)
        with listening_socket(address) as listener:
            note(f"{LISTENING}{Address(*listener.getsockname()[:2])}")
            await serve(listener, pins, converse)

    with folder.open_run(plan, identity.name) as store:
        machine: LinkageUnitSession = role_of(plan.protocol, "linkage_unit")(
            plan, identity, store, workers, report
        )
        if not machine.has_outcome:
            check_workers(threads, scheduler, timeout)
        if plan.previous and not (machine.has_reached("releasing") or machine.has_outcome):
            earlier = recall(folder, plan, UnitMemory).link_ids
            records = {EARLIER + name: earlier.get(name, b"") for name in plan.previous.custodians}
            store.commit({name: ids for name, ids in records.items() if name not in store})
        try:
            Driver(machine, store, Transcript(folder.transcript_file(plan)), timeout, threads).run(
                listen
            )
        finally:
            stopped.set()
        summary = machine.summary()
        write_whole(folder.summary_file(plan), msgspec.json.encode(summary), private=True)
        _write_results(plan, folder, store)
    return summary


def _write_results(plan: Plan, folder: PartyFolder, store: RunStore) -> None:
    if GRADES in store:  # The first release kept none.
        write_whole(grades_file(folder, plan), grades_text(store[GRADES]), private=True)
    if plan.previous:
        write_whole(changes_file(folder, plan), changes_text(store[CHANGES]), private=True)
    if plan.knows_people:
        link_ids = {name: store[REMEMBERED + name] for name in plan.custodians}
        memory = memory_bytes(UnitMemory(plan.run_id, link_ids))
        write_whole(memory_file(folder, plan.run_id), memory, private=True)
