"""The custodian as a program."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import polars as pl

from nearlink.core.base.arrays import Filters
from nearlink.core.base.progress import Progress
from nearlink.core.base.randomness import DeriveKey
from nearlink.core.encoding.encoder import encode
from nearlink.core.encoding.variants import pick_variants
from nearlink.core.errors import InputError
from nearlink.core.matching.wording import one_file_warnings
from nearlink.core.records import Records
from nearlink.parties.console import note
from nearlink.parties.intake.load import load_records
from nearlink.parties.network.address import Address
from nearlink.parties.network.tls import Pins
from nearlink.parties.network.transport import keep_dialling
from nearlink.parties.project.analyst_files import review_file
from nearlink.parties.project.memory import CustodianMemory, memory_bytes, memory_file, recall
from nearlink.parties.project.own_people import NO_INSTRUCTIONS, Instructions, OwnFile
from nearlink.parties.project.review import review_table
from nearlink.parties.project.settings import (
    earlier_reading,
    for_counting,
    inherit_reading,
    reading_notes,
    stored_reading,
)
from nearlink.parties.project.succession import claim_succession, confirm_succession
from nearlink.parties.roles.briefing import describe_part
from nearlink.parties.roles.custodian_files import (
    CustodianSummary,
    check_options,
    repeats_file,
)
from nearlink.parties.roles.driver import Driver
from nearlink.parties.roles.evidence import write_evidence
from nearlink.parties.roles.stored_input import INSTRUCTIONS, READING, StoredInput
from nearlink.parties.roles.stored_instructions import check_instructions, instructions_digest
from nearlink.parties.storage.files import write_whole
from nearlink.parties.storage.outputs import replacing
from nearlink.parties.storage.party_folder import PartyFolder
from nearlink.parties.storage.spreadsheet import write_csv
from nearlink.parties.storage.transcript import Transcript
from nearlink.parties.tables.options import ReadOptions
from nearlink.protocol.keys.probe import probe_digest
from nearlink.protocol.plan import Plan, require_people
from nearlink.protocol.protocols import CLK, role_of
from nearlink.protocol.sealed.custodian import Variants
from nearlink.protocol.session.custodian import CustodianSession
from nearlink.protocol.session.machine import SEED


@dataclass(frozen=True, repr=False)
class _Outgoing:
    """What is encoded and sent: a few variants of each person, and the rows' endings."""

    variants: Records
    endings: Filters
    project_secret: bytes = b""

    def encoded(
        self, plan: Plan, derive: DeriveKey, noise_key: bytes, progress: Progress
    ) -> Filters:
        filters = encode(self.variants, plan.schema, derive, noise_key, progress)
        # Endings past the last variant go with a blank CLK, which matches nothing.
        rows = np.zeros((len(self.endings), plan.schema.row_bytes + plan.ending_bytes), np.uint8)
        rows[: len(filters), : filters.shape[1]] = filters
        rows[:, filters.shape[1] :] = self.endings
        return rows

    def sealed(self) -> Variants:
        return Variants.of(self.variants, self.endings, self.project_secret)


def run_custodian(
    file: Path,
    options: ReadOptions,
    plan: Plan,
    folder: PartyFolder,
    address: Address,
    out: Path | None,
    *,
    timeout: float,
    progress: Progress,
    instructions: Instructions = NO_INSTRUCTIONS,
) -> list[str]:
    """Write `out`, and return its link ids. `options` are as `reading_for` gives them."""
    identity = folder.identity_among(plan.custodians.values(), "a custodian")
    check_options(plan.schema, options)
    if instructions:
        require_people(plan.schema, "--decisions" if instructions.decisions else "--withdraw")
    with folder.open_run(plan, identity.name) as store:
        outgoing: list[_Outgoing] = []

        def encode_records(derive: DeriveKey, noise_key: bytes) -> Filters:
            # Popped, so that the plain records are freed as soon as they are encoded.
            return outgoing.pop().encoded(plan, derive, noise_key, progress)

        variants: list[Variants] = []
        brings = encode_records if plan.protocol == CLK else lambda: variants[0]
        machine: CustodianSession = role_of(plan.protocol, "custodian")(
            plan, identity, store, brings, probe_digest, progress
        )
        stored = StoredInput(store, file, options)
        stored.check_files()
        check_instructions(store, instructions, stored.has_begun)
        if not machine.has_outcome:
            claim_succession(folder, plan)
        if not (machine.has_reached("uploading") or machine.has_outcome):
            outgoing.append(_take_in(stored, plan, folder, identity.name, instructions))
        if plan.protocol != CLK and not (machine.has_reached("collecting") or machine.has_outcome):
            variants.append(outgoing.pop().sealed() if outgoing else _read_again(stored, plan))
        if not machine.has_outcome:
            note(describe_part(plan, identity.name, stored.clk_count()))

        pins = Pins(folder.key_file(identity.name), [plan.linkage_unit], server=False)
        driver = Driver(machine, store, Transcript(folder.transcript_file(plan)), timeout)
        try:
            driver.run(partial(keep_dialling, address, pins, report=driver.report))
        finally:
            with suppress(OSError):  # A full disk must not hide why the run stopped.
                write_evidence(folder, plan, identity.name, stored.clk_count())
        link_ids = stored.for_each_row(machine.link_ids())
        confirm_succession(folder, plan)
        if out:
            grades = {} if (own := stored.grades()) is None else {"grade": own}
            with replacing(out) as draft:
                write_csv(draft, {"id": stored.ids(), "link_id": link_ids, **grades})
        if not machine.settled:
            note(
                f"{plan.linkage_unit.name} has not acknowledged that the ids arrived. "
                "If it is still waiting, run the same command again."
            )
    return link_ids


def reading_for(
    file: Path, given: ReadOptions, dedupe: bool | None, plan: Plan, folder: PartyFolder
) -> ReadOptions:
    """The flags given, with those that this run began with, or else the previous run had."""
    name = folder.identity_among(plan.custodians.values(), "a custodian").name
    with folder.open_run(plan, name) as store:
        if READING in store:
            return inherit_reading(given, msgspec.json.decode(store[READING]), dedupe)
        if StoredInput(store, file, given).has_begun:  # Under a release that inherited none.
            return given
    earlier = _earlier(plan, folder, name)
    options = inherit_reading(given, earlier_reading(earlier, given, str(file)), dedupe)
    kept, changed = reading_notes(str(file), given, options, earlier)
    for line in kept + changed:
        note(line)
    counts_people = plan.release == "count" and plan.knows_people
    return for_counting(options, dedupe) if counts_people else options


def _earlier(plan: Plan, folder: PartyFolder, name: str) -> CustodianMemory | None:
    returns = plan.previous and name in plan.previous.custodians
    return recall(folder, plan, CustodianMemory) if returns else None


def _read_again(stored: StoredInput, plan: Plan) -> Variants:
    """A sealed run stores no value, so one that resumes needs its file. Who is who was stored."""
    intake = load_records(stored.file, plan.schema, stored.options, find_repeats=False)
    stored.check_parsed(intake)
    records, no_endings = intake.records, np.zeros((0, 0), np.uint8)
    if (uploaded := stored.clk_of_each_row()) is None:
        return Variants.of(records, no_endings, b"")
    kept = set(stored.ids())  # Those who were withdrawn are not among them.
    records = records.take(np.flatnonzero([id_ in kept for id_ in intake.ids]))
    variants = pick_variants(replace(records, person=uploaded), plan.schema)
    return Variants(variants, variants.person, no_endings, b"")


def _take_in(
    stored: StoredInput, plan: Plan, folder: PartyFolder, name: str, instructions: Instructions
) -> _Outgoing:
    """Read the file, and tie the run to it."""
    store = stored.store
    records = instructions_digest(store, instructions)
    if INSTRUCTIONS in store:
        instructions = msgspec.msgpack.decode(store[INSTRUCTIONS], type=Instructions)
    records[INSTRUCTIONS] = msgspec.msgpack.encode(instructions)
    records[READING] = msgspec.json.encode(stored_reading(stored.options))
    own = OwnFile(stored.file, plan.schema, stored.options, _earlier(plan, folder, name))
    stored.check_parsed(own.intake)
    people = own.people(instructions, store[SEED], plan.run_id, plan) if plan.knows_people else None
    intake = people.intake if people else own.intake
    rows = intake.records
    outgoing, clk_of_row = _Outgoing(rows, np.zeros((rows.count, 0), np.uint8)), None
    if people:
        variants = pick_variants(rows, plan.schema)
        endings = people.pseudonyms.row_endings(variants.person)
        outgoing = _Outgoing(variants, endings, people.pseudonyms.memory.project_secret)
        clk_of_row = np.unique(variants.person, return_index=True)[1][rows.person]
    if (count := len(outgoing.endings)) > plan.max_records:
        plan.terms.cost(plan.schema, [count])  # Raises if no plan of this protocol would do.
        raise InputError(
            f"{stored.file} has {count:,} records{'' if count == rows.count else ' to send'}, and "
            f"the plan allows {plan.max_records:,}. Make a plan with a higher --max-records."
        )
    summary = CustodianSummary(intake.report, intake.notes)
    if people:
        named = people.pseudonyms
        cautions = one_file_warnings(intake.repeats.assessment) if intake.repeats else []
        notes = intake.notes + named.notes + [f"{stored.file}: {one}" for one in cautions]
        summary = CustodianSummary(intake.report, notes, named.returning, people.left_out.tolist())
    for line in summary.notes:
        note(line)
    write_whole(folder.summary_file(plan), msgspec.json.encode(summary), private=True)
    if people and plan.keeps_keys:
        memory = memory_bytes(people.pseudonyms.memory)
        write_whole(memory_file(folder, plan.run_id), memory, private=True)
    if people and people.repeats is not None:
        write_csv(repeats_file(folder, plan), people.repeats.to_dict())
    # Someone may have filled it in since an earlier start.
    if people and people.judged and plan.keeps_keys and not review_file(folder, plan).exists():
        review = review_table(people.judged, {"a": (stored.file, stored.options)}, plan.schema)
        review = review.with_columns(a_file=pl.lit(name), b_file=pl.lit(name))
        write_csv(review_file(folder, plan), review.to_dict())
    possible = people.possible if people and stored.options.dedupe else None
    stored.keep(intake, count, clk_of_row, possible, records)
    return outgoing
