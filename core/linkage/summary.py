"""What the linkage unit reports. Run stores keep these, so a new key needs a default."""

import msgspec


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
