"""What the CLK protocol accepts, and its words."""

from collections.abc import Sequence

from nearlink.core.matching.scoring import Scoring
from nearlink.core.matching.summary import LinkageSummary
from nearlink.core.schema.model import Schema

FEWEST_RECORDS = 1
DEFAULT_MAX_RECORDS = 5_000_000
USES_CLUSTER = True


def check(schema: Schema, scoring: Scoring, max_records: int) -> None:
    """It takes every schema and scoring."""


def row_bytes(schema: Schema) -> int:
    return schema.row_bytes


def cost(schema: Schema, records: Sequence[int]) -> str:
    return f"{sum(records) * schema.row_bytes / 1e6:,.1f} MB of CLKs"


def custodian_sends(schema: Schema, records: int, chunk_bytes: int) -> str:
    tags = f" with keyed tags of {' and '.join(schema.beside_clk)}" if schema.beside_clk else ""
    return (
        f"{records:,} CLKs of {schema.output_length:,} bits{tags}, in shuffled order, with no ids "
        "and no plain values.\n  It sees how alike they are. CLKs are still personal data."
    )


def unit_saw(schema: Schema, summary: LinkageSummary) -> str:
    return (
        f"{sum(summary.records):,} shuffled CLKs of {schema.output_length:,} bits, and no name, id "
        "or key"
    )
