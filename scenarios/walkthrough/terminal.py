"""The walkthrough's story in the terminal, a step for each key press."""

import sys
import textwrap
from dataclasses import replace
from pathlib import Path

import typer

from nearlink.parties.console import say
from nearlink.parties.storage.output_folder import output_folder
from nearlink.parties.storage.spreadsheet import write_csv
from nearlink.scenarios.walkthrough import endings
from nearlink.scenarios.walkthrough.recording import record_run
from nearlink.scenarios.walkthrough.story import PARTIES, Step, tell


def step_through(out: Path, seed: int) -> None:
    say("Running a clinic, a register and a linkage unit, each in its own process...")
    with output_folder(out) as draft:
        run = record_run(draft, seed)
        write_csv(draft / "pairs.csv", run.result.ids)
    run = replace(run, files=[out / path.name for path in run.files])
    steps = tell(run)
    for number, step in enumerate(steps, 1):
        _show(f"Step {number} of {len(steps)}: {step.title}", step.text, _changes(step))
        if question := step.question:
            _show("Predict", question.text, list(question.choices))
            _wait_for_key()
            _show(f"The answer: {question.answer}", question.why, [])
        _wait_for_key()
    for ending_of in (
        endings.swapped_keys,
        endings.collusion,
        lambda r: endings.recovered_map(r)[0],
    ):
        ending = ending_of(run)
        _show(f"What if the linkage unit cheats? {ending.title}", ending.text, ending.evidence)
        _wait_for_key()
    say(f"\nThe files are in {out}. `nearlink scenario walkthrough` tells this with pictures.")


def _changes(step: Step) -> list[str]:
    lines = [
        f"{PARTIES[arrow.source]} -> {PARTIES[arrow.target]}: {arrow.kind}, {arrow.size:,} bytes"
        for arrow in step.arrows
    ]
    for party, items in step.holds.items():
        for item in items:
            if item.since == step.name:
                lines += [
                    f"{PARTIES[party]} holds: {item.label}",
                    *(f"    {line.text}" for line in item.lines),
                ]
        lines += [f"{PARTIES[party]} deletes {what}" for what in step.deletes[party]]
    return lines


def _show(title: str, text: str, lines: list[str]) -> None:
    say(f"\n{title}\n{textwrap.fill(text, 88)}\n")
    for line in lines:
        say(f"  {line}")


def _wait_for_key() -> None:
    """With no terminal to press a key at, the story runs straight through."""
    if sys.stdin.isatty():
        say("\n[any key: go on, q: quit]")
        if typer.getchar().lower() == "q":
            raise typer.Exit
