"""Checking CLK files that were encoded by hand before they are linked, and writing their pairs."""

import csv
import io
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import numpy as np

from nearlink.core.base.arrays import Filters, Floats, Ints
from nearlink.core.errors import InputError
from nearlink.core.schema.model import Schema
from nearlink.parties.offline.clk_file import Clks
from nearlink.parties.storage.files import write_whole

_RECORDS_SAMPLED = 5000
_LEAST_BITS_TO_TELL = 256
_TIMES_CHANCE = 5
_LEAST_CORRELATION = 0.2


def common_schema(files: Sequence[tuple[str, Clks]], check_keys: bool) -> Schema | None:
    """Refuse CLKs that cannot be compared. `files` are names for messages, and their CLKs."""
    if not 2 <= len(files) <= len(ascii_lowercase):
        raise InputError(f"Give from 2 to {len(ascii_lowercase)} sets of CLKs, not {len(files)}.")
    for (name, one), (other_name, other) in combinations(files, 2):
        if fault := _mismatch(one, other, check_keys):
            raise InputError(f"{name} and {other_name} {fault}")
    return next((clks.schema for _, clks in files if clks.schema), None)


def pair_columns(groups: Ints, scores: Floats) -> dict[str, list[Any]]:
    """a_row, b_row, ... and score. A row is None where a file has no record of the person."""
    columns = zip(ascii_lowercase, groups.T.tolist(), strict=False)
    rows = {f"{letter}_row": [None if row < 0 else row for row in own] for letter, own in columns}
    return {**rows, "score": scores.tolist()}


def write_pairs(path: Path, groups: Ints, scores: Floats) -> None:
    """They are all numbers, so this need not wait for Polars to load."""
    columns, text = pair_columns(groups, scores), io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *zip(*columns.values(), strict=True)])
    write_whole(path, text.getvalue(), private=True)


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
