"""What the sealed protocol accepts, what it costs, and its words."""

from collections.abc import Sequence
from itertools import combinations

from nearlink.core.errors import InputError
from nearlink.core.matching.scoring import Scoring
from nearlink.core.matching.summary import LinkageSummary
from nearlink.core.matching.wording import shuffle_warning
from nearlink.core.schema.model import Schema
from nearlink.core.sealed.sizes import FIELD_ROUNDS, vector_length

FEWEST_RECORDS = 0
DEFAULT_MAX_RECORDS = 1_000_000
USES_CLUSTER = False
MOST_PAIRS = 20_000_000_000
MOST_BITS = 8192
"""In a longer CLK, rounding would take up too much of a row's length."""
ERRANDS_AT_ONCE = 6
"""Enough to keep all three parties and the network busy, at 2 MB a message."""

_USUAL_TILE = 1 << 20
_BYTES_PER_PAIR, _SCREEN_BYTES_PER_PAIR = 8, 3 / 8
# As the benchmark measures it, with all three parties on two cores of 2 GHz.
_SECONDS_PER_PAIR, _SECONDS_PER_PAIR_AND_BIT = 70e-9, 90e-12
_SECONDS_TO_START = 4
_LINK_BYTES_PER_SECOND = 100e6 / 8


def check(schema: Schema, scoring: Scoring, max_records: int) -> None:
    instead = "or use --protocol clk."
    if scoring.similarity not in (None, "centred"):
        raise InputError(
            f"--similarity {scoring.similarity} does not work with the sealed protocol, which "
            f"scores by the centred cosine alone. Leave it out, {instead}"
        )
    on_another_scale = (scoring.similarity or schema.similarity) != "centred"
    if on_another_scale and scoring.threshold is not None and schema.layout == "single":
        raise InputError(
            f"The schema's similarity is {schema.similarity}, and the sealed protocol scores by "
            "the centred cosine, so --threshold would mean something else. Leave it out, give "
            f"--similarity centred with it, {instead}"
        )
    if schema.beside_clk:
        flags = " ".join(f"--column {name}=" for name in schema.beside_clk)
        raise InputError(
            f"The sealed protocol cannot compare {' or '.join(schema.beside_clk)}, which is "
            f"sent beside the CLK. Leave it out of the schema ({flags}), {instead}"
        )
    if schema.output_length > MOST_BITS:
        raise InputError(
            f"The sealed protocol takes CLKs of up to {MOST_BITS:,} bits, and these have "
            f"{schema.output_length:,}. Lower the schema's `length`, {instead}"
        )
    if max_records > DEFAULT_MAX_RECORDS:
        raise InputError(
            f"The sealed protocol takes up to {DEFAULT_MAX_RECORDS:,} records a custodian. "
            f"Lower --max-records, {instead}"
        )


def row_bytes(schema: Schema) -> int:
    return 1


def cost(schema: Schema, records: Sequence[int]) -> str:
    if max(records) > DEFAULT_MAX_RECORDS:
        raise InputError(
            f"A file has {max(records):,} records, and the sealed protocol takes up to "
            f"{DEFAULT_MAX_RECORDS:,} a custodian. Link it in parts, or use --protocol clk."
        )
    couples = [sorted(couple) for couple in combinations(records, 2)]
    pairs = sum(a * b for a, b in couples)
    if pairs > MOST_PAIRS:
        raise InputError(
            f"These files make {pairs:,} pairs, and the sealed protocol, which compares them all, "
            f"takes up to {MOST_PAIRS:,}. Link them in parts, or use --protocol clk."
        )
    vectors = sum(a + b for a, b in couples)
    traffic: float = _BYTES_PER_PAIR * pairs
    if schema.layout == "fields":
        vectors += sum(a + FIELD_ROUNDS * (2 * a + b) for a, b in couples)
        traffic += _SCREEN_BYTES_PER_PAIR * pairs
    traffic += 2 * vector_length(schema) * vectors
    per_pair = _SECONDS_PER_PAIR + _SECONDS_PER_PAIR_AND_BIT * schema.output_length
    work = _SECONDS_TO_START + per_pair * traffic / _BYTES_PER_PAIR
    return (
        f"{pairs:,} pairs and {traffic / 1e9:,.2f} GB through the linkage unit. About "
        f"{_roughly(work)} on a fast network, or "
        f"{_roughly(max(work, traffic / _LINK_BYTES_PER_SECOND))} at 100 Mbit/s."
    )


def _roughly(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 6000 else f"{seconds / 3600:.1f} hours"


def custodian_sends(schema: Schema, records: int, chunk_bytes: int) -> str:
    words = (
        f"{records:,} masked rows, counts of how alike your own records are, and no CLK.\n"
        "  It sees all the scores in an order that it does not know, and the row numbers of the\n"
        "  best few pairs. Nobody outside the project has reviewed this protocol."
    )
    if schema.layout == "fields":
        words += "\n  With a filter for each field, it also sees which fields of those pairs agree."
    if few := shuffle_warning(records):
        words += f"\n  WARNING: {few}"
    if chunk_bytes < _USUAL_TILE:
        words += (
            f"\n  WARNING: this plan shuffles only {chunk_bytes:,} scores at a time, where "
            f"{_USUAL_TILE:,} is usual,\n  which shows more about each of your records."
        )
    return words


def unit_saw(schema: Schema, summary: LinkageSummary) -> str:
    pairs = sum(one.pairs for one in summary.openings)
    opened = sum(one.opened for one in summary.openings)
    words = f"no CLK: {pairs:,} shuffled scores, of which it opened {opened:,} to their row numbers"
    if schema.layout == "fields":
        words += " and field scores"
    return words
