"""`nearlink match`."""

from pathlib import Path
from typing import Annotated

import typer

from nearlink.parties.commands import scoring_options as matching
from nearlink.parties.console import progress_display, say
from nearlink.parties.storage.outputs import ROW_PAIRS, check_output, replacing


def match(
    files: Annotated[list[Path], typer.Argument(metavar="CLKS...", help="Two or more CLK files.")],
    out: Annotated[Path, typer.Option(metavar="PAIRS", help="Linked rows, counted from 0.")],
    threshold: matching.ThresholdOption = None,
    similarity: matching.SimilarityOption = None,
    solver: matching.SolverOption = "greedy",
    exhaustive: matching.ExhaustiveOption = False,
    threads: matching.ThreadsOption = None,
    scheduler: matching.SchedulerOption = None,
    key_check: Annotated[
        bool, typer.Option(help="Refuse JSON files whose bits show different secrets.")
    ] = True,
) -> None:
    """Link CLK files, nearlink's or clkhash's."""
    from nearlink.core.matching.scoring import scoring_from
    from nearlink.parties.network.workers import open_workers
    from nearlink.parties.offline.clk_file import read_clks
    from nearlink.parties.offline.matcher import match_clks, pair_columns
    from nearlink.parties.storage.spreadsheet import write_csv

    scoring = scoring_from(similarity, threshold, solver, exhaustive)
    check_output(out, files, ROW_PAIRS)
    named = [(str(path), read_clks(path)) for path in files]
    with open_workers(threads, scheduler) as workers, progress_display() as progress:
        linkage = match_clks(named, scoring, workers, progress, check_keys=key_check)
    with replacing(out) as draft:
        write_csv(draft, pair_columns(linkage))
    for one in linkage.summary.comparisons:
        first, second = (files[side] for side in one.sides)
        how = "estimated" if one.automatic else "given"
        say(f"{first} and {second}: {one.measure} of at least {one.threshold:.3g} ({how}).")
    say(f"Wrote {out}: {len(linkage.groups):,} links.")
