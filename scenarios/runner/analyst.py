"""The analyst's part: joining the custodians' link ids and the linkage unit's grades."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from nearlink.core.cleaning.distinct import Distinct
from nearlink.parties.project.memory import LinkMemory
from nearlink.parties.project.review import Judgements

_GRADED = {"grade": pl.String, "score": pl.Float64}


@dataclass(frozen=True, repr=False)
class PersonKeys:
    people: pl.DataFrame
    """file, id, person, grade and score, for every row of every file, in order."""
    repeats: pl.DataFrame | None
    """The same columns, for the rows that --dedupe joined, with its own grade and score."""
    changes: pl.DataFrame | None
    """change, old and new, for the keys of a previous run that were merged or split."""
    memory: LinkMemory | None
    """None under a version 1 schema."""
    judged: Judgements | None = None
    """The links and near misses with their evidence. None under a version 1 schema."""
    own_reviews: Sequence[pl.DataFrame] = ()
    """What each custodian would review of its own repeats."""

    @cached_property
    def counts(self) -> dict[str, dict[str, int]]:
        """For each file: its `rows`, its `people`, and how many are `linked` and `sure`."""
        person, grade = pl.col("person"), pl.col("grade")
        each = self.people.group_by("file", maintain_order=True).agg(
            rows=pl.len(),
            people=person.drop_nulls().n_unique() + person.null_count(),
            linked=person.filter(pl.col("score").is_not_null()).n_unique(),
            sure=person.filter(grade == "sure").n_unique(),
        )
        return {row.pop("file"): row for row in each.to_dicts()}

    def change_counts(self) -> dict[str, int]:
        kinds = [] if self.changes is None else self.changes["change"].to_list()
        return {"merges": kinds.count("merge"), "splits": kinds.count("split")}

    def describe_changes(self) -> str:
        counts = self.change_counts()
        if not any(counts.values()):
            return "Every earlier key is kept."
        return (
            f"The earlier keys are kept, but for {counts['merges']:,} merged and "
            f"{counts['splits']:,} split, which changes.csv lists."
        )


def file_people(
    name: str, rows: pl.DataFrame, grades: pl.DataFrame | None, repeats: pl.DataFrame | None
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """One file's lines of `PersonKeys.people` and `repeats`, from its rows' id and link_id."""
    rows = rows.select(file=pl.lit(name), id="id", person=pl.col("link_id").replace("", None))
    if grades is None:
        grades = pl.DataFrame(schema={"link_id": pl.String} | _GRADED)
    people = rows.join(
        grades, left_on="person", right_on="link_id", how="left", maintain_order="left"
    )
    if repeats is None:
        return people, None
    # The linkage unit has lowered such a row's key, but grades none that is in one file only.
    doubtful = pl.int_range(pl.len()).is_in(repeats.filter(grade="possible")["row"].to_list())
    lowered = pl.when(doubtful).then(pl.lit("possible"))
    joined = rows[repeats["row"]].hstack(repeats.select(*_GRADED))
    return people.with_columns(grade=lowered.otherwise("grade")), joined


def join_link_ids(link_ids: Mapping[str, Mapping[str, str] | pl.DataFrame]) -> dict[str, list[str]]:
    """The records that share a link id, in order of their own ids.

    Each file gives its link ids by its own ids, or a table of id and link_id.

    A person's first records make one line. Each further record makes another, beside the first
    records of the other files, so the lines grow with the rows and not with their product.
    """
    files = {name: _as_table(own) for name, own in link_ids.items()}
    rows = pl.concat(files.values())
    links, nobody = Distinct.of(rows["link_id"]), len(rows)
    file_of = np.repeat(np.arange(len(files)), [len(own) for own in files.values()])
    first = np.full((len(files), len(links.values)), nobody)
    np.minimum.at(first.ravel(), file_of * len(links.values) + links.of_row, np.arange(nobody))
    shared = ((first < nobody).sum(axis=0) > 1) & (links.values != "").to_numpy()
    is_first = first[file_of, links.of_row] == np.arange(nobody)
    further = np.flatnonzero(links.rows_with(shared) & ~is_first)
    more = first[:, links.of_row[further]]
    more[file_of[further], np.arange(len(further))] = further
    ids = pl.concat([rows["id"], pl.Series([""])], rechunk=True)
    sides = zip(files, np.hstack([first[:, shared], more]), strict=True)
    lines = pl.DataFrame({f"{name}_id": ids.gather(side) for name, side in sides})
    if len(further):  # An id repeats where it is the person's number.
        lines = lines.unique()
    return lines.sort(pl.all()).to_dict(as_series=False)


def _as_table(links: Mapping[str, str] | pl.DataFrame) -> pl.DataFrame:
    if isinstance(links, pl.DataFrame):
        return links["id", "link_id"]
    columns = {"id": list(links), "link_id": list(links.values())}
    return pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
