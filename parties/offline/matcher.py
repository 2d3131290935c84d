"""Linking CLK files that were encoded by hand."""

from collections.abc import Sequence
from itertools import combinations
from string import ascii_lowercase

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Filters, Floats
from nearlink.core.base.progress import Progress, silent
from nearlink.core.base.workers import Workers
from nearlink.core.errors import InputError
from nearlink.core.matching.link import Linkage, link_filters
from nearlink.core.matching.scoring import Scoring
from nearlink.parties.offline.clk_file import Clks

_RECORDS_SAMPLED = 5000
_LEAST_BITS_TO_TELL = 256
_TIMES_CHANCE = 5
_LEAST_CORRELATION = 0.2


def match_clks(
    files: Sequence[tuple[str, Clks]],
    scoring: Scoring,
    workers: Workers,
    progress: Progress = silent,
    *,
    check_keys: bool = True,
) -> Linkage:
    """`files` are names for messages, and their CLKs."""
    if not 2 <= len(files) <= len(ascii_lowercase):
        raise InputError(f"Give from 2 to {len(ascii_lowercase)} sets of CLKs, not {len(files)}.")
    for (name, one), (other_name, other) in combinations(files, 2):
        if fault := _mismatch(one, other, check_keys):
            raise InputError(f"{name} and {other_name} {fault}")
    schema = next((clks.schema for _, clks in files if clks.schema), None)
    return link_filters([clks.filters for _, clks in files], scoring, schema, workers, progress)


def pair_columns(linkage: Linkage) -> dict[str, pl.Series]:
    """a_row, b_row, ... and score. A row is null where a file has no record of the person."""
    columns = zip(ascii_lowercase, linkage.groups.T, strict=False)
    rows = {f"{letter}_row": pl.Series(rows, dtype=pl.Int64) for letter, rows in columns}
    scores = pl.Series(linkage.scores, dtype=pl.Float64)
    return {name: column.set(column < 0, None) for name, column in rows.items()} | {"score": scores}


def _mismatch(one: Clks, other: Clks, check_keys: bool) -> str | None:
    if one.schema and other.schema:
        # A later release may add keys with defaults, which would change the digest alone.
        same_schema = one.schema == other.schema
    else:
        same_schema = len({one.schema_digest, other.schema_digest} - {None}) <= 1
    if not same_schema or one.filters.shape[1] != other.filters.shape[1]:
        return "were encoded with different schemas. Encode both with the same one."
    if one.key_check and other.key_check:
        if one.key_check != other.key_check:
            return "were encoded with different secrets. Encode both with the same secret file."
    elif check_keys and _look_unrelated(one.filters, other.filters):
        return (
            "have different common bits, so they were encoded with different secrets, schemas "
            "or letter case. Encode both alike, or give --no-key-check to match them anyway."
        )
    return None


def _look_unrelated(one: Filters, other: Filters) -> bool:
    """Under one secret, common tokens make the same bits common in both files."""
    first, second = _telling_frequencies(one), _telling_frequencies(other)
    if first is None or second is None:
        return False
    return bool(np.corrcoef(first, second)[0, 1] < _LEAST_CORRELATION)


def _telling_frequencies(filters: Filters) -> Floats | None:
    """How often each bit is set, unless that varies little more than it would by chance."""
    bits = np.unpackbits(filters[:: -(-len(filters) // _RECORDS_SAMPLED)], axis=1)
    shares: Floats = bits.mean(axis=0)
    chance = shares.mean() * (1 - shares.mean()) / len(bits)
    telling = len(shares) >= _LEAST_BITS_TO_TELL and shares.var() > _TIMES_CHANCE * chance
    return shares if telling else None
