"""Random link ids, which are all that the linkage unit releases."""

from collections.abc import Sequence

import numpy as np

from nearlink.core.base.arrays import Filters, Floats, Ints, Mask, whole_rows
from nearlink.core.base.randomness import stream_bytes
from nearlink.protocol.plan import LINK_ID_BYTES, Release

GRADE = np.dtype([("link_id", np.uint8, LINK_ID_BYTES), ("sure", "?"), ("score", ">f8")])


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


def pack_grades(tables: Sequence[Filters], groups: Ints, sure: Mask, scores: Floats) -> bytes:
    """A `GRADE` for each group, in order of link id."""
    grades = np.zeros(len(groups), GRADE)
    grades["sure"], grades["score"] = sure, scores
    for ids, members in zip(tables, groups.T, strict=True):
        grades["link_id"][members >= 0] = ids[members[members >= 0]]
    return grades[np.argsort(whole_rows(grades["link_id"]))].tobytes()


def link_id_texts(ids: Filters) -> list[str]:
    """Hexadecimal, or "" for no id."""
    texts = ids.tobytes().hex(" ", LINK_ID_BYTES).split()
    for row in np.flatnonzero(~ids.any(axis=1)).tolist():
        texts[row] = ""
    return texts


def _random_ids(key: bytes, label: str, count: int) -> Filters:
    stream = stream_bytes(key, label, count * LINK_ID_BYTES)
    return np.frombuffer(stream, np.uint8).reshape(count, LINK_ID_BYTES).copy()
