"""A finished run in plain words, for the terminal and the report alike."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from nearlink.core.matching.summary import LinkageSummary
from nearlink.core.matching.wording import estimate_lines, warnings
from nearlink.core.schema.epsilon import epsilon_note
from nearlink.core.schema.model import Schema
from nearlink.protocol.protocols import CLK
from nearlink.scenarios.runner.launcher import RunResult

Counts = Mapping[str, Mapping[str, int]]
"""As `PersonKeys.counts`."""


def percent(share: float | None) -> str:
    return "\u2013" if share is None else f"{share:.1%}"


def finding(summary: LinkageSummary, counts: Counts | None = None) -> str:
    """How many links there are, and the ranges of their precision and recall."""
    return " ".join(_finding_lines(summary, counts))


def _finding_lines(summary: LinkageSummary, counts: Counts | None) -> list[str]:
    rows = [own["rows"] for own in counts.values()] if counts else summary.records
    sizes = f"files of {_listed(rows)} records"
    if counts and any(own["people"] != own["rows"] for own in counts.values()):
        sizes += f" ({_listed([own['people'] for own in counts.values()])} people)"
    if not summary.groups:
        return [f"No links between {sizes}: {_why_none(summary)}.", *estimate_lines(summary)]
    noun = "link" if len(rows) == 2 else "group"
    line = f"{summary.groups:,} {noun}{'s' * (summary.groups != 1)} between {sizes}."
    if counts and len(rows) == 2:
        sure = min(own["sure"] for own in counts.values())
        line += f" {sure:,} graded sure, {summary.groups - sure:,} possible."
    return [line, *estimate_lines(summary)]


def _why_none(summary: LinkageSummary) -> str:
    if any(one.recall_range for one in summary.comparisons):
        return "they share people, but no pair reaches the threshold"
    if not all(one.automatic for one in summary.comparisons):
        return "no pair reaches the threshold"
    if any(one.doubts for one in summary.comparisons):
        return "the scores cannot tell whether they share anyone"
    return "they seem to share nobody"


def _listed(numbers: list[int]) -> str:
    *others, last = (f"{number:,}" for number in numbers)
    return f"{', '.join(others)} and {last}"


def cautions(summary: LinkageSummary, schema: Schema) -> list[str]:
    found = warnings(summary)
    if schema.layout == "fields" and not summary.openings:
        found.append(
            "One filter a field leaks more than one CLK does: equal values have equal filters, "
            "so the linkage unit can count them and guess the common ones."
        )
    if noise := epsilon_note(schema):
        found.append(noise)
    return found


def schema_summary(schema: Schema, origin: str, protocol: str | None) -> str:
    """One file is compared with itself under no protocol."""
    if protocol != CLK:
        names = ", ".join(field.name for field in schema.fields)
        return f"Protocol {protocol}, on {names}." if protocol else f"Comparing {names}."
    total = sum(field.share for field in schema.clk_fields)
    lines = [f"Schema ({origin}), {schema.output_length:,} bits:"]
    lines += [f"  {f.name:<15}{f.kind:<10}{f.share / total:>6.1%}" for f in schema.clk_fields]
    lines += [f"  {f.name:<15}{f.kind:<10} compared apart" for f in schema.beside_fields]
    return "\n".join(lines)


def unit_saw(result: RunResult) -> str:
    schema = result.plan.schema
    seen = [result.plan.terms.unit_saw(schema, result.summary)]
    if schema.beside_clk and result.plan.protocol == CLK:
        seen.append(f"keyed tags of {' and '.join(schema.beside_clk)}")
    if result.plan.knows_people:
        seen.append("a random pseudonym for each person")
    return "; also ".join([seen[0], " and ".join(seen[1:])] if seen[1:] else seen)


def run_summary(result: RunResult, out: Path, of_columns: Sequence[str] = ()) -> str:
    summary = result.summary
    lines = [
        f"  Custodian {name}   saw its own {read.rows:,} records, and a random link id for each"
        for name, read in result.reports.items()
    ]
    lines.append(f"  Linkage unit  saw {unit_saw(result)}")
    lines += _finding_lines(summary, result.keys.counts)
    if len(summary.comparisons) == 1:
        only = summary.comparisons[0]
        how = "chosen from the scores" if only.automatic else "as given"
        lines.append(f"Threshold {only.threshold:.3f} ({only.measure}), {how}.")
    lines += of_columns
    lines += [f"Warning: {caution}" for caution in cautions(summary, result.plan.schema)]
    lines.append(f"Wrote pairs.csv, people.csv, report.html, transcripts/ and evidence/ to {out}")
    return "\n".join(lines)
