"""The linkage unit as a program."""

import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress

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
    review_file,
)
from nearlink.parties.project.decisions import Decision
from nearlink.parties.project.memory import UnitMemory, memory_bytes, memory_file, recall
from nearlink.parties.project.succession import claim_succession, confirm_succession
from nearlink.parties.project.unit_decisions import decide_by_link_id
from nearlink.parties.roles.driver import Driver
from nearlink.parties.roles.evidence import write_evidence
from nearlink.parties.roles.stored_instructions import (
    DIGEST,
    check_instructions,
    instructions_digest,
)
from nearlink.parties.roles.supervision import LISTENING, is_supervised
from nearlink.parties.storage.files import write_whole
from nearlink.parties.storage.party_folder import PartyFolder
from nearlink.parties.storage.run_store import RunStore
from nearlink.parties.storage.transcript import Transcript
from nearlink.protocol.plan import Plan
from nearlink.protocol.protocols import role_of
from nearlink.protocol.session.linkage_unit import (
    CHANGES,
    EARLIER,
    EARLIER_HISTORY,
    GRADES,
    HISTORY,
    JUDGEMENTS,
    OVERRULED,
    REMEMBERED,
    LinkageUnitSession,
)
from nearlink.protocol.session.roster import History


def run_linkage_unit(
    plan: Plan,
    folder: PartyFolder,
    address: Address,
    *,
    timeout: float,
    threads: int | None,
    scheduler: str | None,
    progress: Progress,
    decisions: Sequence[Decision] = (),
) -> LinkageSummary:
    if decisions and not plan.previous:
        raise InputError(
            "--decisions names the link ids of an earlier run, and this plan follows none. Agree "
            "a plan with --previous."
        )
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

        check_instructions(store, decisions, begun=machine.has_reached("matching"))
        if machine.has_reached("releasing"):
            _write_results(plan, folder, store)
        elif plan.previous and not machine.has_outcome:
            _take_up_memory(plan, folder, store, decisions, machine.has_reached("matching"))
        released = machine.has_reached("releasing")
        try:
            Driver(machine, store, Transcript(folder.transcript_file(plan)), timeout, threads).run(
                listen
            )
        finally:
            stopped.set()
            # Once one custodian may have its ids, the next run must be able to keep them.
            if machine.has_reached("releasing") and not released:
                _write_results(plan, folder, store)
            with suppress(OSError):  # A full disk must not hide why the run stopped.
                summary = machine.summary() if machine.has_reached("releasing") else None
                write_evidence(folder, plan, identity.name, summary)
        return machine.summary()


def _take_up_memory(
    plan: Plan,
    folder: PartyFolder,
    store: RunStore,
    decisions: Sequence[Decision],
    is_matching: bool,
) -> None:
    assert plan.previous
    earlier = recall(folder, plan, UnitMemory)
    claim_succession(folder, plan)
    history = earlier.history
    if decisions:
        history = History(decide_by_link_id(decisions, earlier), history.released)
    records = {EARLIER + n: earlier.link_ids.get(n, b"") for n in plan.previous.custodians}
    records[EARLIER_HISTORY] = msgspec.msgpack.encode(history)
    if decisions and not is_matching:  # Until then, the latest decisions count.
        store.commit({}, [EARLIER_HISTORY, DIGEST])
    saves = instructions_digest(store, decisions)
    store.commit(saves | {name: value for name, value in records.items() if name not in store})


def _write_results(plan: Plan, folder: PartyFolder, store: RunStore) -> None:
    write_whole(folder.summary_file(plan), store["summary"], private=True)
    if GRADES in store:
        write_whole(grades_file(folder, plan), grades_text(store[GRADES]), private=True)
    if not plan.keeps_keys:
        return
    history = History()
    if HISTORY in store:
        history = msgspec.msgpack.decode(store[HISTORY], type=History)
    link_ids = {name: store[REMEMBERED + name] for name in plan.custodians}
    memory = memory_bytes(UnitMemory(plan.run_id, link_ids, history))
    write_whole(memory_file(folder, plan.run_id), memory, private=True)
    confirm_succession(folder, plan)
    if plan.previous:
        write_whole(changes_file(folder, plan), changes_text(store[CHANGES]), private=True)
    # Someone may have filled it in since this run first finished.
    if JUDGEMENTS in store and not (is_supervised() or review_file(folder, plan).exists()):
        from nearlink.parties.project.review import doubtful, pairs_by_link_id, review_by_key
        from nearlink.parties.storage.spreadsheet import write_csv

        pairs = pairs_by_link_id(store[JUDGEMENTS], list(plan.custodians))
        write_csv(review_file(folder, plan), review_by_key(doubtful(pairs)).to_dict())
    if overruled := int(store.get(OVERRULED, b"0")):
        note(
            f"{overruled:,} earlier decisions were not followed, because a custodian has since "
            "made one person of people whom they tell apart."
        )
