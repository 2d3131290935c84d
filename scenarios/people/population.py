"""Generated tables with their truth, and the files that they are saved as."""

import os
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Floats, Ints, Mask
from nearlink.parties.storage.files import atomic_writer
from nearlink.parties.storage.outputs import check_output, replacing
from nearlink.scenarios.reports.notebook import notebook_html


@dataclass(frozen=True, repr=False)
class Wave:
    """The first table as it is extracted again later: its rows, and then new ones."""

    table: pl.DataFrame
    persons: Ints


@dataclass(frozen=True, repr=False)
class Population:
    tables: list[pl.DataFrame]
    """One for each custodian. A person's first visit in the first table has no typing mistakes."""
    truth: Ints
    """For each row of the first table whose person is shared: their row in each table."""
    moved_km: Floats
    """For each row of `truth`, how far the person moved between the first two tables."""
    households: list[Ints]
    """For each table, the family that each row comes from."""
    persons: list[Ints]
    """For each table, who each row is."""
    second_wave: Wave | None = None

    def truth_ids(self) -> dict[str, list[str]]:
        return {
            f"{letter}_id": table["id"].gather(rows).to_list()
            for letter, table, rows in zip(ascii_lowercase, self.tables, self.truth.T, strict=False)
        }

    def true_people(self) -> pl.DataFrame:
        """`file`, `id` and `person` for every row, and for those of the second wave."""
        sides = list(zip(self.tables, self.persons, strict=True))
        if self.second_wave:
            sides[0] = self.second_wave.table, self.second_wave.persons
        return pl.concat(
            table.select(file=pl.lit(letter), id="id", person=pl.Series(persons))
            for letter, (table, persons) in zip(ascii_lowercase, sides, strict=False)
        )

    def changed_surname(self) -> Mask:
        """For each shared person, a new initial, which no typo gives. It misses a few changes."""
        first, second = (self.tables[n]["surname"].gather(self.truth[:, n]) for n in (0, 1))
        return (first.str.head(1) != second.str.head(1)).fill_null(False).to_numpy()

    def describe(self) -> str:
        _, once = np.unique(self.truth[:, 1], return_index=True)
        rows = f" The first has {len(self.tables[0]):,} rows." if self._repeats() else ""
        return (
            f"Generated {len(self.tables)} files of {len(self.tables[1]):,} people. "
            f"{len(once):,} are shared, and {np.count_nonzero(self.moved_km[once]):,} of those "
            f"moved house.{rows}"
        )

    def file_names(self) -> list[str]:
        """What `write` writes. Pairs alone cannot say which rows of one file are one person."""
        names = [f"{letter}.csv" for letter in ascii_lowercase[: len(self.tables)]]
        names += ["a-next.csv"] * bool(self.second_wave)
        return [*names, "truth.csv"] + ["truth-people.csv"] * (
            self._repeats() or bool(self.second_wave)
        )

    def write(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write a.csv, b.csv, ... and the truth. Returns the custodians' files."""
        tables = [*self.tables, *([self.second_wave.table] if self.second_wave else [])]
        tables.append(pl.DataFrame(self.truth_ids()).with_columns(moved_km=self.moved_km.round(3)))
        paths = [Path(folder, name) for name in self.file_names()]
        if len(paths) > len(tables):
            tables.append(self.true_people())
        for path in paths:
            check_output(path, [])
        for path, table in zip(paths, tables, strict=True):
            with replacing(path) as draft, atomic_writer(draft) as file:
                table.write_csv(file)
        return paths[: len(self.tables)]

    def _repeats(self) -> bool:
        return len(self.tables[0]) > len(self.tables[1])

    def __repr__(self) -> str:
        return f"<Population: {self.describe()}>"

    def _repr_html_(self) -> str:
        return notebook_html([self.describe()], self.tables[0])


def numbered(prefix: str, numbers: Ints, most: int) -> pl.Series:
    """Ids of one length, such as a007."""
    return prefix + pl.Series(numbers).cast(pl.String).str.zfill(len(str(most)))
