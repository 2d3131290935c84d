"""What a file offers, from something that its custodian can send in its place."""

from contextlib import suppress
from pathlib import Path

import msgspec

from nearlink.core.errors import InputError
from nearlink.parties.intake.fields import ROWS_PREVIEWED, read_columns
from nearlink.parties.intake.offers import Offer, offer_of
from nearlink.parties.intake.report import IntakeReport
from nearlink.parties.tables.headers import Columns
from nearlink.parties.tables.limits import MAX_SCHEMA_BYTES
from nearlink.parties.tables.options import ReadOptions


class _Checked(IntakeReport, frozen=True, kw_only=True):
    """What `check --json` prints."""

    offer: Offer | None = None


def checked_json(report: IntakeReport, file: Path, options: ReadOptions) -> str:
    """The counts, and the fields that the file can supply. It has no value, nor the file's name."""
    offer = None
    with suppress(InputError):  # It may have only a schema's own fields.
        found = offer_of(_start_of(file, options), options) if file.is_file() else None
        offer = found and msgspec.structs.replace(found, name="")
    counts = msgspec.to_builtins(report)
    return msgspec.json.encode(
        counts | {"offer": msgspec.to_builtins(offer, order="sorted")}
    ).decode()


def offer_in(file: Path, options: ReadOptions) -> tuple[Offer, Columns | None]:
    """Of what `check --json` printed, a header alone, or records, whose start is returned too."""
    if checked := _read_checked(file):
        offer = checked.offer or Offer(name="", fields=frozenset(checked.missing))
        return msgspec.structs.replace(offer, name=str(file)), None
    columns = _start_of(file, options)
    return offer_of(columns, options), None if columns.table.cells.is_empty() else columns


def _start_of(file: Path, options: ReadOptions) -> Columns:
    return read_columns(file, options, needed=(), most_rows=ROWS_PREVIEWED, may_be_empty=True)


def _read_checked(file: Path) -> _Checked | None:
    if not file.is_file() or file.stat().st_size > MAX_SCHEMA_BYTES:
        return None
    content = file.read_bytes()
    # PowerShell redirects a command's output to UTF-16.
    encoding = "utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    text = content.decode(encoding, "replace").strip()
    if not text.startswith('{"') and file.suffix.lower() != ".json":
        return None
    try:
        return msgspec.json.decode(text, type=_Checked)
    except (msgspec.DecodeError, RecursionError):
        raise InputError(
            f"{file} is not what `nearlink check --json` prints. Ask its custodian for that again."
        ) from None
