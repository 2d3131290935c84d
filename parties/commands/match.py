"""`nearlink match`."""

from pathlib import Path
from typing import Annotated

import typer

from nearlink.parties.commands.outputs import check_output
from nearlink.parties.console import progress_display, say


def match(
    files: Annotated[list[Path], typer.Argument(metavar="CLKS...", help="Two or more CLK files.")],
    out: Annotated[Path, typer.Option(metavar="PAIRS", help="Linked rows, counted from 0.")],
    similarity: Annotated[
        str | None,
        typer.Option(metavar="dice|jaccard|centred", help="Else the schema's, or Dice for JSON."),
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="T", help="The least score. Else it is estimated.")
    ] = None,
    solver: Annotated[
        str, typer.Option(metavar="greedy|optimal", help="How one-to-one links are chosen.")
    ] = "greedy",
    exhaustive: Annotated[
        bool, typer.Option("--exhaustive", help="Compare all pairs, however many.")
    ] = False,
    threads: Annotated[int | None, typer.Option(metavar="N", help="Else every core.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask cluster to compare on.")
    ] = None,
    key_check: Annotated[
        bool, typer.Option(help="Refuse JSON files whose bits show different secrets.")
    ] = True,
) -> None:
    """Link CLK files, nearlink's or clkhash's."""
    from nearlink.parties.clk_file import read_clks
    from nearlink.parties.matcher import match_clks, pair_columns, scoring_from
    from nearlink.parties.spreadsheet import write_csv
    from nearlink.parties.workers import open_workers

    scoring = scoring_from(similarity, threshold, solver, exhaustive)
    check_output(out, files)
    named = [(str(path), read_clks(path)) for path in files]
    with open_workers(threads, scheduler) as workers, progress_display() as progress:
        linkage = match_clks(named, scoring, workers, progress, check_keys=key_check)
    write_csv(out, pair_columns(linkage))
    for one in linkage.summary.comparisons:
        first, second = (files[side] for side in one.sides)
        how = "estimated" if one.automatic else "given"
        say(f"{first} and {second}: {one.measure} of at least {one.threshold:.3g} ({how}).")
    say(f"Wrote {out}: {len(linkage.groups):,} links.")
