"""The analyst's part: joining the custodians' link ids and the linkage unit's grades."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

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


def join_link_ids(link_ids: Mapping[str, Mapping[str, str]]) -> dict[str, list[str]]:
    """The records that share a link id, in order of their own ids.

    A person's first records make one line. Each further record makes another, beside the first
    records of the other files, so the lines grow with the rows and not with their product.
    """
    holders: list[dict[str, list[str]]] = []
    files_with: dict[str, int] = defaultdict(int)
    for links in link_ids.values():
        holders.append(defaultdict(list))
        for id_, link in links.items():
            holders[-1][link].append(id_)
        for link in holders[-1]:
            files_with[link] += 1
    lines = []
    for link in (link for link, count in files_with.items() if link and count > 1):
        records = [holder.get(link, [""]) for holder in holders]
        lines.append(first := tuple(ids[0] for ids in records))
        for side, ids in enumerate(records):
            lines += [(*first[:side], id_, *first[side + 1 :]) for id_ in ids[1:]]
    lines.sort()
    return {f"{name}_id": [line[side] for line in lines] for side, name in enumerate(link_ids)}
