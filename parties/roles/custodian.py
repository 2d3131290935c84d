"""The custodian as a program."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec

from nearlink.core.base.arrays import Filters
from nearlink.core.base.progress import Progress
from nearlink.core.base.randomness import DeriveKey, framed
from nearlink.core.encoding.encoder import encode
from nearlink.core.errors import InputError
from nearlink.core.records import Records
from nearlink.parties.console import note
from nearlink.parties.intake.load import load_records
from nearlink.parties.network.address import Address
from nearlink.parties.network.tls import Pins
from nearlink.parties.network.transport import keep_dialling
from nearlink.parties.roles.briefing import describe_part
from nearlink.parties.roles.driver import Driver
from nearlink.parties.storage.files import write_whole
from nearlink.parties.storage.party_folder import PartyFolder
from nearlink.parties.storage.run_store import RunStore
from nearlink.parties.storage.spreadsheet import write_csv
from nearlink.parties.storage.transcript import Transcript
from nearlink.parties.tables.options import ReadOptions
from nearlink.protocol.keys.probe import probe_digest
from nearlink.protocol.plan import Plan
from nearlink.protocol.protocols import role_of
from nearlink.protocol.session.custodian import CustodianSession

_INPUT_DIGEST, _INPUT_IDS = "input/digest", "input/ids"


def run_custodian(
    file: Path,
    options: ReadOptions,
    plan: Plan,
    folder: PartyFolder,
    address: Address,
    out: Path,
    *,
    timeout: float,
    progress: Progress,
) -> list[str]:
    """Write `out`, and return its link ids."""
    identity = folder.identity_among(plan.custodians.values(), "a custodian")
    with folder.open_run(plan, identity.name) as store:
        records: list[Records] = []

        def encode_records(derive: DeriveKey, noise_key: bytes) -> Filters:
            # Popped, so that the plain records are freed as soon as they are encoded.
            return encode(records.pop(), plan.schema, derive, noise_key, progress)

        machine: CustodianSession = role_of(plan.protocol, "custodian")(
            plan, identity, store, encode_records, probe_digest, progress
        )
        input_digest = partial(_input_digest, file, options)
        if _INPUT_DIGEST in store and store[_INPUT_DIGEST] != input_digest():
            raise InputError(
                f"{file}, or the options for reading it, changed since this run began. "
                "Put back the original, or agree a new plan with the other parties."
            )
        if not (machine.has_reached("uploading") or machine.has_outcome):
            records.append(_take_in(file, options, plan, folder, store, input_digest))
        if not machine.has_outcome:
            note(describe_part(plan, identity.name, len(_ids(store))))

        pins = Pins(folder.key_file(identity.name), [plan.linkage_unit], server=False)
        driver = Driver(machine, store, Transcript(folder.transcript_file(plan)), timeout)
        driver.run(partial(keep_dialling, address, pins, report=driver.report))
        link_ids = machine.link_ids()
        write_csv(out, {"id": _ids(store), "link_id": link_ids})
        if not machine.settled:
            note(
                f"{plan.linkage_unit.name} has not acknowledged that the ids arrived. "
                "If it is still waiting, run the same command again."
            )
    return link_ids


def _take_in(
    file: Path,
    options: ReadOptions,
    plan: Plan,
    folder: PartyFolder,
    store: RunStore,
    input_digest: Callable[[], bytes],
) -> Records:
    """Read the file, and tie the run to it."""
    intake = load_records(file, plan.schema, options)
    if intake.records.count > plan.max_records:
        raise InputError(
            f"{file} has {intake.records.count:,} records, and the plan allows "
            f"{plan.max_records:,}. Make a plan with a higher --max-records."
        )
    for line in intake.notes:
        note(line)
    summary = msgspec.json.encode({"report": intake.report, "notes": intake.notes})
    write_whole(folder.summary_file(plan), summary, private=True)
    if _INPUT_DIGEST not in store:
        store.commit({_INPUT_DIGEST: input_digest(), _INPUT_IDS: msgspec.json.encode(intake.ids)})
    return intake.records


def _ids(store: RunStore) -> list[str]:
    return msgspec.json.decode(store[_INPUT_IDS], type=list[str])


def _input_digest(file: Path, options: ReadOptions) -> bytes:
    with file.open("rb") as content:
        file_digest = hashlib.file_digest(content, "sha256").digest()
    arguments = (word.encode(errors="backslashreplace") for word in options.to_arguments())
    return hashlib.sha256(framed(file_digest, *sorted(arguments))).digest()
