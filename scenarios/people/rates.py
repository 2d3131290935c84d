"""The generator's defaults, apart from it so that `--help` need not load it."""

from dataclasses import dataclass

MOVED = 0.43
OVERLAP = 0.5


@dataclass(frozen=True)
class ErrorRates:
    """Each is a chance from 0 to 1."""

    typos: float = 0.12
    """For each name and the street. A third of it for the date, suburb and postcode."""
    nicknames: float = 0.08
    """For a given name that has one."""
    changed_surnames: float = 0.04
    swapped_dates: float = 0.05
    """For a date whose day could be a month."""
    missing: float = 0.03
    """For each name, the date, the sex and the address as a whole."""


@dataclass(frozen=True)
class Extract:
    """How far the tables are like real extracts. The defaults give one clean row a person."""

    visits: float = 1.0
    """The mean rows a person in the first table. At 1.5, a third of its people are repeated."""
    identifiers: float = 0.0
    """The share of rows that have their person's NHS number."""
    placeholders: float = 0.0
    """The share of rows with a stand-in, such as John Doe or 1 January 1900."""
    second_wave: float = 0.0
    """The rows that the first table has gained when it is extracted again, as a share of it."""
