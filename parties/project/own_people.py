"""From a custodian's file to its people in a project: joined, withdrawn and named."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec
import numpy as np
import polars as pl

from nearlink.core.base.arrays import Ints, Mask
from nearlink.core.base.progress import Progress, silent
from nearlink.core.errors import InputError
from nearlink.core.matching.known import Known
from nearlink.core.schema.model import Schema
from nearlink.parties.intake.load import Intake, load_records
from nearlink.parties.project import decisions as deciding
from nearlink.parties.project.decisions import Decision, Row
from nearlink.parties.project.memory import CustodianMemory, Withdrawn
from nearlink.parties.project.pseudonyms import Pseudonyms, name_people, recognise_rows
from nearlink.parties.project.review import Judgements, within_file
from nearlink.parties.project.settings import stored_reading
from nearlink.parties.project.withdrawal import Withdrawal, find_removal, was_withdrawn
from nearlink.parties.tables.options import ReadOptions
from nearlink.parties.tables.raw_table import name_rows
from nearlink.parties.tables.reading import Source
from nearlink.protocol.plan import PSEUDONYM_BYTES, Plan
from nearlink.protocol.wire.hashing import private_key


class Instructions(msgspec.Struct, frozen=True):
    """What an officer adds to one run. Its memory carries them on."""

    decisions: list[Decision] = []
    withdrawals: list[Withdrawal] = []

    def __bool__(self) -> bool:
        return bool(self.decisions or self.withdrawals)


NO_INSTRUCTIONS = Instructions()


@dataclass(frozen=True, repr=False)
class OwnPeople:
    intake: Intake
    """Without the rows of those who were withdrawn."""
    pseudonyms: Pseudonyms
    repeats: pl.DataFrame | None
    """With --dedupe: row, id, grade and score, for the rows that it joined to others."""
    judged: Judgements | None
    """With --dedupe: its joins and near misses, as file "a"."""
    left_out: Ints
    """The places among the file's records of those who were withdrawn."""

    @property
    def possible(self) -> Mask:
        """For each row, whether it was joined to its person with doubt."""
        rows = np.zeros(len(self.intake.ids), bool)
        if self.repeats is not None:
            rows[self.repeats.filter(grade="possible")["row"].to_numpy()] = True
        return rows


class OwnFile:
    """A file that has been read, beside the memory of the run before."""

    def __init__(
        self, file: Source, schema: Schema, options: ReadOptions, earlier: CustodianMemory | None
    ) -> None:
        self.intake = load_records(file, schema, options, find_repeats=False)
        self._name = "the data frame" if isinstance(file, pl.DataFrame) else str(file)
        self._schema, self._options = schema, options
        self._earlier = earlier
        self._withdrawn = earlier.withdrawn if earlier else Withdrawn()

    def look_up(self, ids: Sequence[tuple[str, int]]) -> dict[str, Row]:
        """The rows of some ids, each with its line. A withdrawn person has none."""
        numbers, found, unknown = self.intake.person_numbers, {}, []
        for id_, line in ids:
            if (row := self._row_of_id.get(id_)) is not None:
                found[id_] = Row("", id_, numbers[row] if numbers else "")
            elif id_ in self._earlier_numbers:
                found[id_] = Row("", id_, self._earlier_numbers[id_] if numbers else "")
            elif not was_withdrawn([id_], self._withdrawn)[0]:
                unknown.append((id_, line))
        if unknown:
            raise InputError(
                f"{deciding.FLAG}, {name_rows(sorted({line for _, line in unknown}))}: neither "
                f"{self._name} nor an earlier run has an id such as {unknown[0][0][:60]!r}. "
                "Correct it. A spreadsheet may have dropped its leading zeros."
            )
        return found

    def people(
        self,
        instructions: Instructions,
        seed: bytes,
        run_id: str,
        plan: Plan | None,
        threshold: float | None = None,
        progress: Progress = silent,
    ) -> OwnPeople:
        """A file that is de-duplicated alone has no `plan`, and may have a `threshold`."""
        decisions = self._with_earlier(instructions.decisions)
        # Nobody counts as unchanged under other settings, so their links are judged again.
        linking = plan and (plan.protocol, plan.scoring.threshold)
        terms = msgspec.json.encode(
            [self._schema.digest(), self._options.dedupe, threshold, linking]
        )
        intake, labels = self._joined(decisions, terms, threshold, progress)
        salt = private_key(seed, "withdrawn")
        removal = find_removal(intake, self._name, instructions.withdrawals, self._earlier, salt)
        judged = None
        if intake.repeats:
            judged = within_file(intake.repeats.judged, intake.ids, labels, ~removal.rows, "a")
        if len(left_out := np.flatnonzero(removal.rows)):
            intake = self._without(intake, removal.rows)
        repeats = _repeats_table(intake) if intake.repeats else None
        gone = removal.ids, removal.numbers
        named = name_people(intake, self._name, seed, run_id, self._earlier, terms, gone)
        kept = [
            decision
            for decision in decisions
            if not any(
                row.id in removal.ids or row.number in removal.numbers for row in decision.rows
            )
        ]
        memory = msgspec.structs.replace(
            named.memory,
            reading=stored_reading(self._options),
            decisions=deciding.remembered(kept),
            withdrawn=removal.withdrawn,
            file_digest=intake.digest,
        )
        return OwnPeople(intake, replace(named, memory=memory), repeats, judged, left_out)

    @cached_property
    def _row_of_id(self) -> dict[str, int]:
        return {id_: row for row, id_ in enumerate(self.intake.ids)}

    @cached_property
    def _row_of_number(self) -> dict[str, int]:
        return {number: row for row, number in enumerate(self.intake.person_numbers or ())}

    @cached_property
    def _earlier_numbers(self) -> dict[str, str]:
        """For each remembered id its person's number, or "" unless they had exactly one."""
        if not self._earlier:
            return {}
        ids, numbers = (
            {
                name: anchors.pseudonyms[n * PSEUDONYM_BYTES : (n + 1) * PSEUDONYM_BYTES]
                for n, name in enumerate(anchors.names)
            }
            for anchors in (self._earlier.ids, self._earlier.numbers)
        )
        counts = Counter(numbers.values())
        sole = {pseudonym: name for name, pseudonym in numbers.items() if counts[pseudonym] == 1}
        return {id_: sole.get(pseudonym, "") for id_, pseudonym in ids.items()}

    def row_of(self, row: Row) -> int | None:
        """Its place in the file, or that of another row of its person's number."""
        if row.number and self.intake.person_numbers:
            return self._row_of_number.get(row.number)
        return self._row_of_id.get(row.id)

    def _with_earlier(self, new: Sequence[Decision]) -> list[Decision]:
        rows = self.look_up([(r.id, one.line) for one in new for r in one.rows if one.line])
        named = [
            Decision(rows[one.one.id], rows[one.other.id], one.same, one.line) if one.line else one
            for one in new
            if not one.line or {one.one.id, one.other.id} <= rows.keys()
        ]
        return deciding.taken_with(self._earlier.decisions if self._earlier else [], named)

    def _joined(
        self, decisions: list[Decision], terms: bytes, threshold: float | None, progress: Progress
    ) -> tuple[Intake, Ints]:
        """The intake with its people, and each row's person before --dedupe."""
        intake, person = self.intake, self.intake.records.person
        same, different = self._decided_rows(decisions)
        if len(same):
            person = _merged(person, person[same])
            intake = _with_people(intake, person)
        if not self._options.dedupe:
            return intake, person
        from nearlink.core.dedupe.people import find_people  # Brings in numba, which loads slowly.

        known = None
        if self._earlier or len(different):
            earlier, settled = recognise_rows(intake, self._earlier, terms)
            anew = [self.row_of(row) for one in decisions if one.line for row in one.rows]
            touched = person[[row for row in anew if row is not None]]
            settled &= ~np.isin(earlier, earlier[touched])
            apart = np.insert(person[different], [0, 1], 0, axis=1)
            known = Known(np.zeros((0, 4), int), apart, [earlier], [settled])
        found = find_people(intake.records, self._schema, threshold, progress, known)
        return replace(_with_people(intake, found.person), repeats=found), person

    def _decided_rows(self, decisions: Sequence[Decision]) -> tuple[Ints, Ints]:
        """The pairs of rows that are the same, and different, also through an absent one."""
        person, rows = self.intake.records.person, {}

        def as_person(row: Row) -> Row:
            if (place := self.row_of(row)) is None:
                return msgspec.structs.replace(row, file="absent")
            rows[label := str(person[place])] = place
            return Row("", label)

        named = [Decision(as_person(one.one), as_person(one.other), one.same) for one in decisions]
        found = [
            (rows[one.one.id], rows[one.other.id], one.same)
            for one in deciding.within_files(named)
            if not one.one.file and one.one != one.other
        ]
        table = np.array(found, int).reshape(-1, 3)
        return table[table[:, 2] == 1, :2], table[table[:, 2] == 0, :2]

    def _without(self, intake: Intake, gone: Mask) -> Intake:
        if gone.all():
            raise InputError(f"Everyone in {self._name} is withdrawn, so nobody is left to link.")
        kept, repeats = np.flatnonzero(~gone), intake.repeats
        people = len(np.unique(intake.records.person[gone]))
        said = (
            f"{self._name}: {people:,} withdrawn {'person is' if people == 1 else 'people are'} "
            f"left out, in {name_rows(intake.rows[gone])}."
        )
        fewer = replace(
            intake,
            ids=[intake.ids[row] for row in kept.tolist()],
            records=intake.records.take(kept),
            report=msgspec.structs.replace(intake.report, rows=len(kept)),
            notes=[*intake.notes, said],
            rows=intake.rows[kept],
            person_numbers=intake.person_numbers and [intake.person_numbers[n] for n in kept],
        )
        fewer = _with_people(fewer, _in_order(fewer.records.person))
        if repeats:
            scores, sure = repeats.scores[kept], repeats.sure[kept]
            repeats = replace(repeats, person=fewer.records.person, scores=scores, sure=sure)
            fewer = replace(fewer, repeats=repeats)
        return fewer


def _with_people(intake: Intake, person: Ints) -> Intake:
    report = msgspec.structs.replace(intake.report, people=int(person.max()) + 1)
    return replace(intake, records=replace(intake.records, person=person), report=report)


def _merged(person: Ints, pairs: Ints) -> Ints:
    """`within_files` pairs each of a group with its first, so one step joins them all."""
    leader = np.arange(person.max() + 1)
    leader[pairs[:, 1]] = pairs[:, 0]
    return _in_order(leader[person])


def _in_order(labels: Ints) -> Ints:
    """From 0 up, in the order of each label's first row."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def _repeats_table(intake: Intake) -> pl.DataFrame:
    assert intake.repeats
    rows = np.flatnonzero(~np.isnan(intake.repeats.scores))
    grades = np.where(intake.repeats.sure[rows], "sure", "possible")
    return pl.DataFrame(
        {
            "row": rows,
            "id": pl.Series(intake.ids).gather(rows),
            "grade": pl.Series(grades, dtype=pl.String),
            "score": intake.repeats.scores[rows].astype(float).round(4),
        }
    )
