"""What the sealed protocol accepts, what it costs, and its words."""

from collections.abc import Sequence
from itertools import combinations

from nearlink.core.errors import InputError
from nearlink.core.matching.scoring import Scoring
from nearlink.core.matching.summary import LinkageSummary
from nearlink.core.schema.model import Schema

FEWEST_RECORDS = 0
DEFAULT_MAX_RECORDS = 5_000_000
USES_CLUSTER = False
AHEAD = 4
"""Questions to a custodian that may be open at once, at a megabyte an answer."""

# From the benchmark's processor times, with all three parties on two cores.
_SECONDS_TO_START, _SECONDS_PER_ROW, _SECONDS_PER_BYTE = 3, 35e-6, 6e-9
_LINK_BYTES_PER_SECOND = 100e6 / 8


def check(schema: Schema, scoring: Scoring, max_records: int) -> None:
    if scoring.similarity not in (None, "centred"):
        raise InputError(
            f"--similarity {scoring.similarity} does not work with the sealed protocol, which "
            "compares field by field. Leave it out, or use --protocol clk."
        )
    if max_records > DEFAULT_MAX_RECORDS:
        raise InputError(
            f"The sealed protocol takes up to {DEFAULT_MAX_RECORDS:,} records a custodian. "
            "Lower --max-records, or use --protocol clk."
        )


def row_bytes(schema: Schema) -> int:
    return 1


def is_news(done: int, total: int) -> bool:
    """Progress is told a hundred times a step at most."""
    return 100 * done // total != 100 * (done - 1) // total


def traffic(schema: Schema, records: Sequence[int]) -> int:
    """The bytes of envelopes and openings, into and out of the linkage unit."""
    from nearlink.core.sealed.envelopes import envelope_bytes
    from nearlink.core.sealed.layout import Layout
    from nearlink.core.sealed.opening import ENTRY_BYTES, reply_bytes, request_bytes
    from nearlink.core.sealed.sizes import A, B, Sizes

    layout, total = Layout(schema), 0
    for couple in filter(all, combinations(records, 2)):
        sizes = Sizes(max(couple), min(couple))
        total += sum(sizes.envelopes(side) * envelope_bytes(layout, side) for side in (A, B))
        total += 2 * ENTRY_BYTES * sizes.table + request_bytes(sizes) + reply_bytes(sizes)
    return total


def cost(schema: Schema, records: Sequence[int]) -> str:
    if max(records) > DEFAULT_MAX_RECORDS:
        raise InputError(
            f"A file has {max(records):,} records, and the sealed protocol takes up to "
            f"{DEFAULT_MAX_RECORDS:,} a custodian. Link it in parts."
        )
    sent = traffic(schema, records)
    work = _SECONDS_TO_START + _SECONDS_PER_ROW * sum(records) + _SECONDS_PER_BYTE * sent
    amount = f"{sent / 1e9:,.1f} GB" if sent >= 1e9 else f"{sent / 1e6:,.1f} MB"
    return (
        f"{amount} through the linkage unit. About {_roughly(work)} on a fast network, or "
        f"{_roughly(max(work, sent / _LINK_BYTES_PER_SECOND))} at 100 Mbit/s."
    )


def _roughly(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 6000 else f"{seconds / 3600:.1f} hours"


def custodian_sends(schema: Schema, records: int, chunk_bytes: int) -> str:
    return (
        f"masked envelopes for {records:,} rows, and counts of how alike your own\n"
        "  records are. Where two envelopes meet, it sees how much of each field agrees, and not\n"
        "  whose they are. It learns the row numbers of the likely matches, and of a few others.\n"
        "  It could return wrong links, and nobody outside the project has reviewed this protocol."
    )


def unit_saw(schema: Schema, summary: LinkageSummary) -> str:
    met = sum(one.met or one.pairs for one in summary.openings)
    opened = sum(one.opened for one in summary.openings)
    return (
        f"no name, id or key: how well {met:,} anonymous pairs agree, and the row numbers of "
        f"{opened:,} of them"
    )
