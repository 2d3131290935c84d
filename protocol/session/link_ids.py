"""Random link ids, which are all that the linkage unit releases."""

from collections.abc import Sequence

import numpy as np

from nearlink.core.base.arrays import Filters, Ints
from nearlink.core.base.randomness import stream_bytes
from nearlink.protocol.plan import LINK_ID_BYTES, Release


def assign_link_ids(
    key: bytes, counts: Sequence[int], groups: Ints, release: Release
) -> list[Filters]:
    """Each custodian's ids, one a row. The rows of a group share one. All zeros is no id."""
    shared = _random_ids(key, "groups", len(groups))
    tables = []
    for side, count in enumerate(counts):
        if release == "all":
            ids = _random_ids(key, f"custodian {side}", count)
        else:
            ids = np.zeros((count, LINK_ID_BYTES), np.uint8)
        member = groups[:, side] >= 0
        ids[groups[member, side]] = shared[member]
        tables.append(ids)
    return tables


def link_id_texts(ids: Filters) -> list[str]:
    """Hexadecimal, or "" for no id."""
    texts = ids.tobytes().hex(" ", LINK_ID_BYTES).split()
    for row in np.flatnonzero(~ids.any(axis=1)).tolist():
        texts[row] = ""
    return texts


def _random_ids(key: bytes, label: str, count: int) -> Filters:
    stream = stream_bytes(key, label, count * LINK_ID_BYTES)
    return np.frombuffer(stream, np.uint8).reshape(count, LINK_ID_BYTES).copy()
