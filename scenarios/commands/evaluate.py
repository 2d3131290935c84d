"""`nearlink evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from nearlink.parties.console import note, say


def evaluate(
    pairs: Annotated[Path, typer.Argument(help="The pairs.csv of a run.")],
    truth: Annotated[Path, typer.Option(metavar="FILE", help="The true pairs.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score linked pairs against the truth: precision, recall and F1."""
    from nearlink.parties.storage.spreadsheet import read_id_columns
    from nearlink.scenarios.experiments.evaluation import evaluate_ids

    quality = evaluate_ids(read_id_columns(pairs), read_id_columns(truth))
    if quality.false and quality.missed and not quality.correct:
        note("No pair is correct. Check that the truth is for these files, in this order.")
    say(json.dumps(quality.as_dict()) if as_json else str(quality))
