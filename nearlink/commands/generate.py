"""`nearlink generate`."""

from typing import Annotated

import typer

from nearlink.commands.options import OutFolder, Records
from nearlink.parties.console import say
from nearlink.scenarios.people.rates import MOVED, OVERLAP, ErrorRates, Extract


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
    visits: Annotated[float, typer.Option(help="Mean rows a person in a.csv.")] = Extract.visits,
    identifiers: Annotated[
        float, typer.Option(help="Share of rows with an NHS number.")
    ] = Extract.identifiers,
    placeholders: Annotated[
        float, typer.Option(help="Share of rows with a stand-in, such as John Doe.")
    ] = Extract.placeholders,
    second_wave: Annotated[
        float, typer.Option(help="Also write a-next.csv: a.csv with this share more rows.")
    ] = Extract.second_wave,
) -> None:
    """Make files of invented people, and the truth about who is in more than one."""
    from nearlink.parties.storage.output_folder import output_folder
    from nearlink.scenarios.people import generator

    rates = ErrorRates(typos, nicknames, changed_surnames, swapped_dates, missing)
    people = generator.generate(
        records,
        seed=seed,
        moved=moved,
        overlap=overlap,
        custodians=custodians,
        rates=rates,
        extract=Extract(visits, identifiers, placeholders, second_wave),
    )
    with output_folder(out, people.file_names()) as draft:
        people.write(draft)
    *names, last = people.file_names()
    say(f"{people.describe()}\nWrote {', '.join(names)} and {last} to {out}")
