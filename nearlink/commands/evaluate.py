"""`nearlink evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from nearlink.parties.console import note, say


def evaluate(
    pairs: Annotated[Path, typer.Argument(help="The pairs.csv or people.csv of a run.")],
    truth: Annotated[
        Path, typer.Option(metavar="FILE", help="The true pairs, or each id's true person.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    by: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Also score each group in this column of the truth."),
    ] = None,
) -> None:
    """Score linked pairs or person keys against the truth: precision, recall and F1."""
    from nearlink.parties.storage.spreadsheet import read_id_columns
    from nearlink.scenarios.evaluation.scores import evaluate_columns

    quality = evaluate_columns(read_id_columns(pairs), read_id_columns(truth), by)
    for line in quality.notes:
        note(line)
    say(json.dumps(quality.as_dict()) if as_json else str(quality))
