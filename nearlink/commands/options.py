"""Flags that the simulator's commands share."""

from pathlib import Path
from typing import Annotated

import typer

OutFolder = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")]
Records = Annotated[int, typer.Option(help="Records in each file.")]
Seed = Annotated[
    int | None,
    typer.Option(min=0, help="Repeats a run exactly. Anyone who knows it can derive the keys."),
]
