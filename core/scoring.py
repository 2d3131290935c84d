"""What the parties agree about matching, and what the linkage unit reports of it."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from nearlink.core.errors import InputError
from nearlink.core.schema import Similarity


class Scoring(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    similarity: Similarity | None = None
    """None takes the schema's."""
    threshold: Annotated[float, Meta(ge=0, le=1)] | None = None
    """None estimates it from the scores."""
    solver: Literal["greedy", "optimal"] = "greedy"
    exhaustive: bool = False


def scoring_from(
    similarity: str | None, threshold: float | None, solver: str, exhaustive: bool
) -> Scoring:
    given = {"similarity": similarity and similarity.lower(), "solver": solver.lower()}
    try:
        return msgspec.convert(given | {"threshold": threshold, "exhaustive": exhaustive}, Scoring)
    except msgspec.ValidationError as error:
        raise InputError(
            f"{str(error).replace(' - at `$.', ' for `')}. The similarity is dice, jaccard or "
            "centred, the threshold is from 0 to 1, and the solver is greedy or optimal."
        ) from None


class Comparison(msgspec.Struct, frozen=True, kw_only=True):
    """Counts from linking two of the data sets. Nothing here is about a single record."""

    sides: tuple[int, int]
    measure: str
    threshold: float
    automatic: bool
    links: int
    close_calls: int
    estimated_precision: float | None
    estimated_recall: float | None
    estimated_blocking_loss: float | None
    """None when all pairs were compared."""
    bin_edges: list[float]
    best_counts: list[int]
    runner_up_counts: list[int]


class LinkageSummary(msgspec.Struct, frozen=True, kw_only=True):
    records: list[int]
    blank_records: list[int]
    mean_fill: list[float]
    groups: int
    comparisons: list[Comparison]
