"""The flags that the real parties' commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_TIMEOUT = 3600

ByOption = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="Show the share linked for each group in this column."),
]
DecisionsOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="a_id,b_id,decision: pairs that are the same, or different."),
]
WithdrawOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The ids of people to leave out, now and in later runs."),
]
FolderOption = Annotated[
    Path, typer.Option("--dir", metavar="DIR", help="This party's own folder: identity and runs.")
]
PlanOption = Annotated[
    Path, typer.Option("--plan", metavar="PLAN", help="The file from `nearlink plan`.")
]
TimeoutOption = Annotated[
    float,
    typer.Option(
        min=1, metavar="SECONDS", help="Stop after this long with no progress by any party."
    ),
]
