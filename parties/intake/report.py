"""What was read from a file: counts that may be shared, and notes that may not."""

from dataclasses import dataclass, field

import msgspec

from nearlink.core.base.arrays import Mask
from nearlink.core.errors import InputError
from nearlink.parties.tables.raw_table import Table, name_rows

_FEW = 5
A_SEX = "a sex, such as F or male"


def say_codes(name: str) -> str:
    return f"say what they mean, as in --codes {name}:0=F,1=M or --codes {name}:0=M,1=F."


class IntakeReport(msgspec.Struct, frozen=True, kw_only=True):
    """Counts only. Nothing here is a value from the file."""

    rows: int
    missing: dict[str, int]
    """By field: empty cells and placeholders."""
    unreadable: dict[str, int]
    """By field: values that were there, and are treated as missing."""
    geocoding: dict[str, int]
    """By level: "given", "address", "street", "locality", "postcode" and "unplaced"."""
    duplicates: int
    """Records that repeat an earlier one in every field."""
    too_sparse: int
    """Records with too little to identify anyone."""
    encoding: str | None = None
    """What a text file was read as."""
    set_aside: dict[str, dict[str, int]] = {}
    """By field and reason: values that say little. They are among the missing."""
    people: int | None = None


@dataclass
class Findings:
    """What turns up while a table is cleaned."""

    table: Table
    notes: list[str]
    unreadable: dict[str, int] = field(default_factory=dict)
    geocoding: dict[str, int] = field(default_factory=dict)
    set_aside: dict[str, dict[str, int]] = field(default_factory=dict)
    gazetteer_digest: bytes | None = None

    def named_notes(self) -> list[str]:
        return [f"{self.table.name}: {note}" for note in self.notes]

    def rows(self, found: Mask) -> str:
        return name_rows(self.table.rows[found])

    def note_rows(self, found: Mask, what: str) -> None:
        if found.any():
            self.notes.append(f"{what}: {self.rows(found)}.")

    def note_unreadable(self, name: str, bad: Mask, good: Mask, expected: str) -> None:
        self.refuse_if_many(name, bad, good, expected)
        self.unreadable[name] = int(bad.sum())
        self.note_rows(bad, f"{name} is not {expected}, so it counts as missing")

    def refuse_if_many(self, name: str, bad: Mask, good: Mask, expected: str) -> None:
        """A few bad values are slips. Many mean that the column is not what it was taken for."""
        count, filled = int(bad.sum()), int((bad | good).sum())
        if (count >= _FEW and 4 * count > filled) or (count > 1 and 2 * count > filled):
            codes = f" If they are codes, {say_codes(name)}" if expected == A_SEX else ""
            raise InputError(
                f"{self.table.name}: {count:,} of the {filled:,} values of {name} are not "
                f"{expected} ({self.rows(bad)}). Correct them, name the right column with "
                f"--column FIELD=HEADER, or leave the field out with --column FIELD=.{codes}"
            )
