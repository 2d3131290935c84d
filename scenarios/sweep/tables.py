"""A sweep's results as tidy tables."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from nearlink.scenarios.audit.results import names_without_keys
from nearlink.scenarios.evaluation.in_process import mean_and_margin
from nearlink.scenarios.sweep.grid import LINKAGE, Run
from nearlink.scenarios.sweep.store import Result

_CASE = {"schema": str, "attack": str, "given": str, "asked": int}
_RUN = _CASE | {
    "seed": int,
    "records": int,
    "success": float,
    "chance": float,
    "scored": int,
    "setting": str,
    "names": bool,
    "not_tried": str,
}


@dataclass(frozen=True, repr=False)
class Tables:
    runs: pl.DataFrame
    """One row for each run that was tried."""
    table: pl.DataFrame
    """The mean over the seeds, and its 95% interval. One seed gives no interval."""
    quality: pl.DataFrame
    """The same for linkage F1."""
    strongest: pl.DataFrame
    """For each schema and size, the row of `table` that names the most people without a key."""
    not_tried: pl.DataFrame
    protocol: str


def tables_of(runs: Sequence[Run], results: Sequence[Result]) -> Tables:
    rows = pl.DataFrame(list(map(_row, runs, results)), _RUN)
    tried = rows.filter(pl.col("not_tried").is_null()).drop("not_tried")
    means = _means(tried)
    attacked = pl.col("attack") != LINKAGE
    best_first = means.filter("names").sort("success", descending=True, maintain_order=True)
    strongest = (
        means.select("schema", "asked")
        .unique(maintain_order=True)
        .join(
            best_first.unique(["schema", "asked"], keep="first"),
            ["schema", "asked"],
            maintain_order="left",
        )
    )
    quality = means.filter(~attacked).rename({"success": "f1"})
    skipped = rows.drop_nulls("not_tried").select("schema", "attack", reason="not_tried")
    return Tables(
        tried.filter(attacked).drop("names", "asked"),
        means.filter(attacked).drop("names", "asked"),
        quality.select("schema", "records", "seeds", "f1", "low", "high"),
        strongest.drop("names", "asked"),
        skipped.unique(maintain_order=True),
        runs[0].lab.protocol,
    )


def _row(run: Run, result: Result) -> dict[str, object]:
    given = ", ".join(f"{key}={value}" for key, value in run.given.items())
    case = {"schema": run.encoding, "attack": run.attack, "given": given, "asked": run.records}
    if isinstance(result, str):
        return case | {"not_tried": result}
    names = run.attack != LINKAGE and names_without_keys(result)
    figures = {key: value for key, value in vars(result).items() if key in _RUN}
    return case | figures | {"seed": run.lab.seed, "names": names}


def _means(runs: pl.DataFrame) -> pl.DataFrame:
    cases = runs.group_by(*_CASE, maintain_order=True).agg(
        pl.col("records", "setting", "names").first(),
        pl.len().cast(int).alias("seeds"),
        pl.col("chance").mean(),
        pl.col("success").alias("each"),
    )
    margins = [
        mean_and_margin(each)[1] if len(each) > 1 else None for each in cases["each"].to_list()
    ]
    mean, margin = pl.col("each").list.mean(), pl.Series(margins, dtype=pl.Float64)
    return cases.select(
        *_CASE,
        "records",
        "seeds",
        mean.alias("success"),
        (mean - margin).clip(0, 1).alias("low"),
        (mean + margin).clip(0, 1).alias("high"),
        "chance",
        "setting",
        "names",
    )
