"""`nearlink generate`."""

from typing import Annotated

import typer

from nearlink.parties.console import say
from nearlink.scenarios.commands.options import OutFolder, Records
from nearlink.scenarios.people.rates import MOVED, OVERLAP, ErrorRates


def generate(
    records: Records,
    out: OutFolder,
    seed: Annotated[int | None, typer.Option(min=0, help="Repeats the data exactly.")] = None,
    moved: Annotated[float, typer.Option(help="Share of people who move house.")] = MOVED,
    overlap: Annotated[float, typer.Option(help="Share of a file that is in all.")] = OVERLAP,
    custodians: Annotated[int, typer.Option(help="How many files.")] = 2,
    typos: Annotated[float, typer.Option(help="Rate a name or street.")] = ErrorRates.typos,
    nicknames: Annotated[float, typer.Option(help="Rate a given name.")] = ErrorRates.nicknames,
    changed_surnames: Annotated[
        float, typer.Option(help="Rate a person.")
    ] = ErrorRates.changed_surnames,
    swapped_dates: Annotated[
        float, typer.Option(help="Rate of swapping day and month.")
    ] = ErrorRates.swapped_dates,
    missing: Annotated[float, typer.Option(help="Rate a field.")] = ErrorRates.missing,
) -> None:
    """Make files of invented people, and the truth about who is in more than one."""
    from nearlink.scenarios.people import generator

    rates = ErrorRates(typos, nicknames, changed_surnames, swapped_dates, missing)
    people = generator.generate(
        records, seed=seed, moved=moved, overlap=overlap, custodians=custodians, rates=rates
    )
    names = ", ".join(path.name for path in people.write(out))
    say(f"{people.describe()}\nWrote {names} and truth.csv to {out}")
