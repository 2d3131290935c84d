"""The pairs that are worth a person's look, side by side with their evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nearlink.core.base.arrays import Ints, Mask
from nearlink.core.model.comparisons import LEVEL_NAMES
from nearlink.core.schema.model import Schema
from nearlink.parties.intake.origins import origins_of, read_for
from nearlink.parties.tables.options import ReadOptions
from nearlink.parties.tables.reading import Source
from nearlink.protocol.session.judgements import (
    LEVEL,
    MOST_REVIEWED,
    WEIGHT,
    judgement_rows,
    unpack_judgements,
    worth_a_look,
)
from nearlink.protocol.session.link_ids import link_id_texts

if TYPE_CHECKING:
    from nearlink.core.matching.judged import Judged

HEADERS = ("a_id", "b_id", "decision", "a_file", "b_file", "linked", "probability", "doubt")
_VALUES_SHOWN, _LONGEST_SHOWN = 4, 100


@dataclass(frozen=True, repr=False)
class Judgements:
    pairs: pl.DataFrame
    """a_file, a_key, b_file and b_key, then the columns of `judgements.judgement_rows`."""
    members: pl.DataFrame
    """file, id and key, for the rows that the keys stand for."""


def pairs_by_link_id(packed: bytes, custodians: Sequence[str]) -> pl.DataFrame:
    rows, ends = unpack_judgements(packed), {}
    for end in "ab":
        ends[f"{end}_file"] = pl.Series(custodians).gather(
            np.ascontiguousarray(rows[end]["custodian"])
        )
        ends[f"{end}_key"] = pl.Series(link_id_texts(rows[end]["link_id"]), dtype=pl.String)
    return _with_evidence(ends, rows)


def within_file(
    judged: "Judged", ids: Sequence[str], labels: Ints, kept: Mask, file: str
) -> Judgements:
    """`labels` has each row's person before --dedupe. Only the rows that are `kept` are listed."""
    members = pl.DataFrame({"id": ids, "key": labels}).filter(kept)
    members = members.select(pl.lit(file).alias("file"), "id", pl.col("key").cast(pl.String))
    ends = {}
    for end, people in zip("ab", judged.pairs.T[1::2], strict=True):
        ends[f"{end}_file"] = pl.repeat(file, len(people), eager=True)
        ends[f"{end}_key"] = pl.Series(np.ascontiguousarray(people)).cast(pl.String)
    both_kept = np.asarray(np.isin(judged.pairs[:, 1::2], labels[kept]).all(axis=1))
    return Judgements(_with_evidence(ends, judgement_rows(judged)).filter(both_kept), members)


def _with_evidence(ends: dict[str, pl.Series], rows: NDArray[Any]) -> pl.DataFrame:
    names = [name for name in rows.dtype.names or () if name not in ("a", "b")]
    return pl.DataFrame(ends | {name: pl.Series(rows[name].copy()) for name in names})


def doubtful(pairs: pl.DataFrame) -> pl.DataFrame:
    wanted = worth_a_look(pairs["doubt"].to_numpy(), pairs["decided"].to_numpy())
    return pairs.filter(wanted)[:MOST_REVIEWED]


def evidence_of(pair: Mapping[str, Any]) -> list[tuple[str, str | None, float]]:
    """Each term of the log odds: its name, a field's level of agreement, and its weight."""
    terms = [name.removeprefix(WEIGHT) for name in pair if name.startswith(WEIGHT)]
    return [
        (
            term,
            LEVEL_NAMES[pair[LEVEL + term]] if LEVEL + term in pair else None,
            pair[WEIGHT + term],
        )
        for term in terms
    ]


def review_by_key(pairs: pl.DataFrame) -> pl.DataFrame:
    """With no personal value, as the linkage unit has it."""
    evidence = [
        "; ".join(
            f"{term} {level} {weight:+.1f}"
            for term, level, weight in evidence_of(pair)
            if level not in (None, "missing")
        )
        for pair in pairs.iter_rows(named=True)
    ]
    return pairs.with_columns(
        pl.col("probability", "doubt").cast(pl.Float64).round(4),
        a_id="a_key",
        b_id="b_key",
        decision=pl.lit(None, pl.String),
        linked=pl.when("linked").then(pl.lit("yes")).otherwise(pl.lit("no")),
        evidence=pl.Series(evidence, dtype=pl.String),
    ).select(*HEADERS, "evidence")


def review_table(
    judged: Judgements, files: Mapping[str, tuple[Source, ReadOptions]], schema: Schema
) -> pl.DataFrame:
    """Each person has the id of their first row, and the different values of all their rows."""
    review = review_by_key(doubtful(judged.pairs))
    if review.is_empty():
        return review
    each = []
    for name, (source, options) in files.items():
        keys = pl.concat(review.filter(pl.col(f"{end}_file") == name)[f"{end}_id"] for end in "ab")
        members = judged.members.filter(pl.col("key").is_in(keys.implode()), file=name)
        if len(members):
            each.append(_details(source, schema, options, members))
    details = pl.concat(each, how="diagonal")
    a, b = (
        review.select(file=f"{end}_file", key=f"{end}_id").join(
            details, on=["file", "key"], how="left", maintain_order="left"
        )
        for end in "ab"
    )
    shown = _worth_showing(details.drop("file", "key", "id"))
    review = review.with_columns(a_id=a["id"], b_id=b["id"])
    if (review["evidence"] == "").all():  # A single CLK has one score, and no field's own.
        review = review.with_columns(evidence=_as_written(a[shown], b[shown]))
    sides = {"a": a, "b": b}
    return review.with_columns(
        sides[end][name].alias(f"{end}_{name}") for name in shown for end in sides
    )


def merged(reviews: list[pl.DataFrame]) -> pl.DataFrame:
    whole = pl.concat(reviews, how="diagonal_relaxed")
    return whole.sort("doubt", descending=True, maintain_order=True)[:MOST_REVIEWED]


def _details(
    source: Source, schema: Schema, options: ReadOptions, members: pl.DataFrame
) -> pl.DataFrame:
    columns = read_for(source, schema, options)
    table, count = columns.table, len(columns.table.rows)
    ids = columns["id"] if "id" in columns else pl.int_range(1, count + 1, eager=True).cast(str)
    rows = ids.is_in(members["id"].implode()).arg_true()
    written = {"id": ids.gather(rows)}
    for name, headers in origins_of(schema, columns).items():
        if headers and name not in ("id", "file", "key"):
            parts = [table.column(table.headers.index(one)).gather(rows) for one in headers]
            whole = pl.concat_str(parts, separator=" ").str.strip_chars().str.head(_LONGEST_SHOWN)
            written["person_number" if name == "person" else name] = pl.select(whole).to_series()
    values = pl.exclude("file", "key", "id")
    distinct = values.replace("", None).drop_nulls().unique(maintain_order=True)
    return (
        pl.DataFrame(written)
        .join(members.unique(), on="id", maintain_order="left")
        .group_by("file", "key", maintain_order=True)
        .agg(pl.first("id"), distinct.head(_VALUES_SHOWN).str.join(" | "))
    )


def _worth_showing(details: pl.DataFrame) -> list[str]:
    """Once each: a full name is the origin of several fields."""
    shown: list[str] = []
    for column in details.fill_null(""):
        if (column != "").any() and not any(column.equals(details[n].fill_null("")) for n in shown):
            shown.append(column.name)
    return shown


def _as_written(a: pl.DataFrame, b: pl.DataFrame) -> pl.Series:
    lines = []
    for pair in zip(a.iter_rows(named=True), b.iter_rows(named=True), strict=True):
        found: dict[str, list[str]] = {"equal": [], "written differently": []}
        for name in a.columns:
            one, other = ({*(side[name] or "").lower().split(" | ")} - {""} for side in pair)
            if one and other:
                found["equal" if one & other else "written differently"].append(name)
        lines.append(
            "; ".join(f"{how}: {', '.join(names)}" for how, names in found.items() if names)
        )
    return pl.Series(lines, dtype=pl.String)
