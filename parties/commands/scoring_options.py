"""The flags that say how CLKs are compared and matched, and on what."""

from typing import Annotated, Literal

import typer

ThresholdOption = Annotated[
    float | None,
    typer.Option(metavar="T", help="The lowest score that links, 0 to 1. Else it is estimated."),
]
LastingThresholdOption = Annotated[
    str | None,
    typer.Option(
        metavar="T", help="The lowest score that links, 0 to 1, or auto. Else as before, or auto."
    ),
]
SimilarityOption = Annotated[
    Literal["dice", "jaccard", "centred"] | None,
    typer.Option(case_sensitive=False, help="Else the schema's, or Dice for clkhash files."),
]
SolverOption = Annotated[
    Literal["greedy", "optimal"], typer.Option(help="How one-to-one links are chosen.")
]
ExhaustiveOption = Annotated[
    bool, typer.Option("--exhaustive", help="Compare all pairs, with no blocking.")
]
ThreadsOption = Annotated[int | None, typer.Option(min=1, metavar="N", help="Else every core.")]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask cluster to compare on.")
]
ProtocolOption = Annotated[
    str,
    typer.Option(metavar="NAME", help="clk, or sealed, in which the linkage unit sees no CLK."),
]
OwnFilesProtocolOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="sealed, or clk, whose CLKs a linkage unit can re-identify."),
]
