"""What was read from a file, in words."""

from nearlink.core.schema.model import Schema
from nearlink.parties.intake.load import Intake
from nearlink.parties.intake.origins import is_alias


def describe(intake: Intake, schema: Schema) -> str:
    report = intake.report
    rows: list[tuple[str, ...]] = [("field", "from", "read", "missing", "unreadable")]
    for name in (field.name for field in schema.fields):
        counts = report.missing[name], report.unreadable[name]
        numbers = (f"{count:,}" for count in (report.rows - sum(counts), *counts))
        rows.append((name, intake.origins[name], *numbers))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    read_as = f" read as {report.encoding}," if report.encoding else ""
    lines = [f"{report.rows:,} records,{read_as} with ids from {intake.origins['id']}.", ""]
    for row in rows:
        cells = zip(row, "<<>>>", widths, strict=True)
        lines.append("  ".join(f"{cell:{side}{width}}" for cell, side, width in cells))
    lines.append("")
    if levels := [f"{count:,} {level}" for level, count in report.geocoding.items() if count]:
        lines.append(f"Positions: {', '.join(levels)}")
    if report.people != report.rows:
        lines.append(f"People: {report.people:,}")
    fields = {field.name for field in schema.fields}
    if others := [
        to for name, to in intake.origins.items() if is_alias(name) and name not in fields
    ]:
        lines.append(f"Former or further values are from {', '.join(others)}.")
    for name, reasons in report.set_aside.items():
        lines += [f"Set aside: {count:,} of {name} ({why})" for why, count in reasons.items()]
    lines.append(f"Columns not used: {', '.join(map(repr, intake.unused_headers)) or 'none'}")
    lines.append(f"Repeats of an earlier record: {report.duplicates:,}")
    lines.append(f"Too little to identify anyone: {report.too_sparse:,}")
    return "\n".join(lines)
