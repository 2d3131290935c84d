"""`nearlink match`."""

from itertools import combinations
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
    from nearlink.core.matching.given_threshold import groups_alone
    from nearlink.core.matching.scoring import scoring_from
    from nearlink.parties.network.workers import open_workers
    from nearlink.parties.offline.clk_file import read_clks
    from nearlink.parties.offline.matcher import common_schema, write_pairs

    scoring = scoring_from(similarity, threshold, solver, exhaustive)
    check_output(out, files, ROW_PAIRS)
    named = [(str(path), read_clks(path)) for path in files]
    schema, filters = common_schema(named, key_check), [clks.filters for _, clks in named]
    couples = list(combinations(files, 2))
    with open_workers(threads, scheduler) as workers, progress_display() as progress:
        if found := groups_alone(filters, scoring, schema, workers, progress):
            used = [(str(scoring.similarity_under(schema)), threshold)] * len(couples)
        else:
            from nearlink.core.matching.link import link_filters

            linkage = link_filters(filters, scoring, schema, workers, progress)
            found = linkage.groups, linkage.scores
            used = [(one.measure, one.threshold) for one in linkage.summary.comparisons]
    with replacing(out) as draft:
        write_pairs(draft, *found)
    how = "estimated" if threshold is None else "given"
    for (first, second), (measure, least) in zip(couples, used, strict=True):
        say(f"{first} and {second}: {measure} of at least {least:.3g} ({how}).")
    say(f"Wrote {out}: {len(found[0]):,} links.")
