"""A finished run in plain words, for the terminal and the report alike."""

from pathlib import Path

from nearlink.core.linkage.summary import LinkageSummary
from nearlink.core.schema.epsilon import epsilon_note
from nearlink.core.schema.model import Schema
from nearlink.scenarios.runner.launcher import RunResult

_LOW_PRECISION = 0.9
_OVERFULL = 0.7


def percent(share: float | None) -> str:
    return "\u2013" if share is None else f"{share:.1%}"


def finding(summary: LinkageSummary) -> str:
    *others, last = (f"{count:,}" for count in summary.records)
    sizes = f"files of {', '.join(others)} and {last} records"
    if not summary.groups:
        return f"No links between {sizes}: they seem to share nobody."
    noun = "link" if len(others) == 1 else "group"
    return f"{summary.groups:,} {noun}{'s' * (summary.groups != 1)} between {sizes}."


def cautions(summary: LinkageSummary, schema: Schema) -> list[str]:
    found = []
    if schema.layout == "fields":
        found.append(
            "One filter a field leaks more than one CLK does: equal values have equal filters, "
            "so the linkage unit can count them and guess the common ones."
        )
    if noise := epsilon_note(schema):
        found.append(noise)
    precisions = [one.estimated_precision for one in summary.comparisons]
    if (lowest := min((p for p in precisions if p is not None), default=1)) < _LOW_PRECISION:
        found.append(f"Many links may be false: precision is estimated at {percent(lowest)}.")
    if max(summary.mean_fill) > _OVERFULL:
        found.append("The filters are overfull. Lower `load` in the schema.")
    losses = [one.estimated_blocking_loss for one in summary.comparisons]
    if blocked := [loss for loss in losses if loss is not None]:
        found.append(
            f"Blocking lost an estimated {percent(max(blocked))} of the links. "
            "--exhaustive compares all pairs."
        )
    return found


def schema_summary(schema: Schema, origin: str) -> str:
    total = sum(field.share for field in schema.fields)
    lines = [f"Schema ({origin}), {schema.output_length:,} bits:"]
    lines += [f"  {f.name:<15}{f.kind:<10}{f.share / total:>6.1%}" for f in schema.fields]
    return "\n".join(lines)


def run_summary(result: RunResult, out: Path) -> str:
    summary, schema = result.summary, result.plan.schema
    lines = [
        f"  Custodian {name}   saw its own {read.rows:,} records, and a random link id for each"
        for name, read in result.reports.items()
    ]
    lines.append(
        f"  Linkage unit  saw {sum(summary.records):,} shuffled CLKs of "
        f"{schema.output_length:,} bits, and no name, id or key"
    )
    lines.append(finding(summary))
    if len(summary.comparisons) == 1:
        only = summary.comparisons[0]
        how = "chosen from the scores" if only.automatic else "as given"
        lines.append(f"Threshold {only.threshold:.3f} ({only.measure}), {how}.")
    lines += cautions(summary, schema)
    lines.append(f"Wrote pairs.csv, report.html and transcripts/ to {out}")
    return "\n".join(lines)
