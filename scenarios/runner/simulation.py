"""One linkage on this machine, from the custodians' files to pairs.csv and its report."""

from collections.abc import Sequence
from pathlib import Path

from nearlink.core.base.progress import Progress, silent
from nearlink.core.linkage.scoring import Scoring
from nearlink.core.schema.model import Schema
from nearlink.parties.intake.schemas import schema_text
from nearlink.parties.storage.files import write_whole
from nearlink.parties.storage.spreadsheet import write_csv
from nearlink.parties.tables.options import ReadOptions
from nearlink.protocol.protocols import DEFAULT_PROTOCOL
from nearlink.scenarios.runner.launcher import RunResult, run_parties
from nearlink.scenarios.runner.report import write_link_report

OUTPUTS = ("pairs.csv", "schema-used.toml", "report.html", "result.json")


def simulate(
    files: Sequence[Path],
    schema: Schema,
    scoring: Scoring,
    out: Path,
    *,
    options: Sequence[ReadOptions] | None = None,
    seed: int | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    protocol: str = DEFAULT_PROTOCOL,
) -> RunResult:
    """Write OUTPUTS and transcripts/ into `out`."""
    out.mkdir(parents=True, exist_ok=True)
    result = run_parties(
        files,
        schema,
        scoring=scoring,
        options=options,
        seed=seed,
        transcripts=out / "transcripts",
        threads=threads,
        scheduler=scheduler,
        progress=progress,
        protocol=protocol,
    )
    write_csv(out / "pairs.csv", result.ids)
    write_whole(out / "schema-used.toml", schema_text(schema))
    write_link_report(out, result, schema, seed)
    return result
