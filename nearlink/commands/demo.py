"""`nearlink demo`."""

from pathlib import Path
from typing import Annotated

import typer

from nearlink.commands.options import OutFolder, Records
from nearlink.core.errors import InputError
from nearlink.parties.commands.scoring_options import ProtocolOption
from nearlink.parties.console import progress_display, say


def demo(
    records: Records = 10_000,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same pairs.")] = 1,
    out: OutFolder = Path("out/demo"),
    step: Annotated[
        bool, typer.Option("--step", help="Explain a run on a dozen people, a step a key press.")
    ] = False,
    protocol: ProtocolOption = "clk",
) -> None:
    """Generate two files of people, link them through three processes, and score the links."""
    if step and protocol != "clk":
        raise InputError("--step tells the story of the clk protocol. Leave out --protocol.")
    if step:
        from nearlink.scenarios.walkthrough.terminal import step_through

        step_through(out, seed)
        return
    from nearlink.parties.intake.schemas import shared_schema
    from nearlink.scenarios.evaluation.scores import evaluate_columns
    from nearlink.scenarios.people.generator import generate
    from nearlink.scenarios.runner.launcher import run_parties
    from nearlink.scenarios.runner.linking import OUTPUTS, Outcome
    from nearlink.scenarios.runner.previous import keys_folder
    from nearlink.scenarios.runner.summary import run_summary

    people = generate(records, seed=seed)
    with keys_folder(out, [*people.file_names(), *OUTPUTS]) as draft:
        files = people.write(draft)
        say(people.describe())
        schema = shared_schema(files)
        with progress_display() as progress:
            result = run_parties(
                files,
                schema,
                seed=seed,
                transcripts=draft / "transcripts",
                progress=progress,
                protocol=protocol,
            )
            Outcome(result, schema, "preset standard", files, seed).write(draft)
    say(run_summary(result, out))
    say(f"Against the truth: {evaluate_columns(result.ids, people.truth_ids())}")
    if protocol == "clk":
        say(
            "A linkage unit with a list of these people could name them from their CLKs. See how "
            "with `nearlink audit --out out/audit`, and prevent it with `--protocol sealed`."
        )
