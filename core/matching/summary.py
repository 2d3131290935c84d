"""What the linkage unit reports. Run stores keep these, so a new key needs a default."""

import msgspec

from nearlink.core.model.assessment import Doubt, Learnt, Range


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
    precision_range: Range | None = None
    """The share of the links that are right, low and high. None with no links."""
    recall_range: Range | None = None
    """The share of the shared people who were linked. None with no sign that any are shared."""
    shared_range: tuple[int, int] | None = None
    """How many people are in both, linked or not."""
    doubts: list[Doubt] = []
    automatic_threshold: float | None = None
    """Also where another was given, unless the scores under that were not looked at."""
    identifiers_unrelated: bool = False
    """The two files' identifiers proved to be different kinds of number, and were not used."""
    learnt: Learnt | None = None
    """None for a single CLK."""


class Opening(msgspec.Struct, frozen=True, kw_only=True):
    """How few of two data sets' pairs the sealed protocol showed to the linkage unit."""

    pairs: int
    opened: int
    did_not_fit: int
    """Pairs above the floor that stayed shut, for want of room or past the budget of decoys."""
    floor: float
    met: int = 0
    """The anonymous pairs whose fields it saw compared, decoys included."""
    decoys: int = 0
    """How many of those that it asked for were."""


class LinkageSummary(msgspec.Struct, frozen=True, kw_only=True):
    records: list[int]
    blank_records: list[int]
    mean_fill: list[float]
    groups: int
    comparisons: list[Comparison]
    openings: list[Opening] = []
    """One for each comparison under the sealed protocol, and none otherwise."""
