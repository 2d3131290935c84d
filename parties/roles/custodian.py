"""The custodian as a program."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from nearlink.core.base.arrays import Filters
from nearlink.core.base.progress import Progress
from nearlink.core.base.randomness import DeriveKey
from nearlink.core.encoding.encoder import encode
from nearlink.core.encoding.variants import pick_variants
from nearlink.core.errors import InputError
from nearlink.core.records import Records
from nearlink.parties.console import note
from nearlink.parties.intake.load import load_records
from nearlink.parties.network.address import Address
from nearlink.parties.network.tls import Pins
from nearlink.parties.network.transport import keep_dialling
from nearlink.parties.project.memory import CustodianMemory, memory_bytes, memory_file, recall
from nearlink.parties.project.pseudonyms import name_people
from nearlink.parties.roles.briefing import describe_part
from nearlink.parties.roles.custodian_files import (
    check_options,
    repeats_file,
    repeats_table,
    summarise,
)
from nearlink.parties.roles.driver import Driver
from nearlink.parties.roles.stored_input import StoredInput
from nearlink.parties.storage.files import write_whole
from nearlink.parties.storage.outputs import replacing
from nearlink.parties.storage.party_folder import PartyFolder
from nearlink.parties.storage.spreadsheet import write_csv
from nearlink.parties.storage.transcript import Transcript
from nearlink.parties.tables.options import ReadOptions
from nearlink.protocol.keys.probe import probe_digest
from nearlink.protocol.plan import Plan
from nearlink.protocol.protocols import role_of
from nearlink.protocol.session.custodian import CustodianSession
from nearlink.protocol.session.machine import SEED


@dataclass(frozen=True, repr=False)
class _Outgoing:
    """What is encoded and sent: a few variants of each person, and the rows' endings."""

    variants: Records
    endings: Filters

    def encoded(
        self, plan: Plan, derive: DeriveKey, noise_key: bytes, progress: Progress
    ) -> Filters:
        filters = encode(self.variants, plan.schema, derive, noise_key, progress)
        # Endings past the last variant go with a blank CLK, which matches nothing.
        rows = np.zeros((len(self.endings), plan.schema.row_bytes + plan.ending_bytes), np.uint8)
        rows[: len(filters), : filters.shape[1]] = filters
        rows[:, filters.shape[1] :] = self.endings
        return rows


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
    check_options(plan.schema, options)
    with folder.open_run(plan, identity.name) as store:
        outgoing: list[_Outgoing] = []

        def encode_records(derive: DeriveKey, noise_key: bytes) -> Filters:
            # Popped, so that the plain records are freed as soon as they are encoded.
            return outgoing.pop().encoded(plan, derive, noise_key, progress)

        machine: CustodianSession = role_of(plan.protocol, "custodian")(
            plan, identity, store, encode_records, probe_digest, progress
        )
        stored = StoredInput(store, file, options)
        stored.check_files()
        if not (machine.has_reached("uploading") or machine.has_outcome):
            outgoing.append(_take_in(stored, plan, folder, identity.name, store[SEED]))
        if not machine.has_outcome:
            note(describe_part(plan, identity.name, stored.clk_count()))

        pins = Pins(folder.key_file(identity.name), [plan.linkage_unit], server=False)
        driver = Driver(machine, store, Transcript(folder.transcript_file(plan)), timeout)
        driver.run(partial(keep_dialling, address, pins, report=driver.report))
        link_ids = stored.for_each_row(machine.link_ids())
        with replacing(out) as draft:
            write_csv(draft, {"id": stored.ids(), "link_id": link_ids})
        if not machine.settled:
            note(
                f"{plan.linkage_unit.name} has not acknowledged that the ids arrived. "
                "If it is still waiting, run the same command again."
            )
    return link_ids


def _take_in(
    stored: StoredInput, plan: Plan, folder: PartyFolder, name: str, seed: bytes
) -> _Outgoing:
    """Read the file, and tie the run to it."""
    returns = plan.previous and name in plan.previous.custodians
    earlier = recall(folder, plan, CustodianMemory) if returns else None
    intake = load_records(stored.file, plan.schema, stored.options)
    stored.check_parsed(intake)
    rows, people = intake.records, None
    outgoing, clk_of_row = _Outgoing(rows, np.zeros((rows.count, 0), np.uint8)), None
    if plan.knows_people:
        people = name_people(intake, str(stored.file), seed, plan.run_id, earlier)
        variants = pick_variants(rows, plan.schema)
        outgoing = _Outgoing(variants, people.row_endings(variants.person))
        clk_of_row = np.unique(variants.person, return_index=True)[1][rows.person]
    if (count := len(outgoing.endings)) > plan.max_records:
        plan.terms.cost(plan.schema, [count])  # Raises if no plan of this protocol would do.
        raise InputError(
            f"{stored.file} has {count:,} records{'' if count == rows.count else ' to send'}, and "
            f"the plan allows {plan.max_records:,}. Make a plan with a higher --max-records."
        )
    summary = summarise(intake, people)
    for line in summary.notes:
        note(line)
    write_whole(folder.summary_file(plan), msgspec.json.encode(summary), private=True)
    if people:
        write_whole(memory_file(folder, plan.run_id), memory_bytes(people.memory), private=True)
    if intake.repeats:
        write_csv(repeats_file(folder, plan), repeats_table(intake).to_dict())
    stored.keep(intake, count, clk_of_row)
    return outgoing
