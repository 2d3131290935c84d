"""Links and near misses with their evidence, by link id, as the linkage unit stores them."""

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from nearlink.core.base.arrays import Filters, Floats, Mask, run_starts
from nearlink.protocol.plan import LINK_ID_BYTES

if TYPE_CHECKING:
    from nearlink.core.matching.judged import Judged

WEIGHT, LEVEL = "weight/", "level/"
MOST_REVIEWED = 10_000
_LEAST_DOUBT = 0.001
_END = np.dtype([("custodian", np.uint8), ("link_id", np.uint8, LINK_ID_BYTES)])


def worth_a_look(doubt: Floats, decided: Mask) -> Mask:
    return (doubt >= _LEAST_DOUBT) & ~decided


def judgement_rows(judged: "Judged") -> NDArray[Any]:
    """One a pair, with room for its two ends, `a` and `b`."""
    columns: dict[str, NDArray[Any]] = {"linked": judged.linked, "decided": judged.decided}
    numbers = {"probability": judged.probability, "doubt": judged.wrong}
    numbers |= {WEIGHT + name: weights for name, weights in judged.evidence.items()}
    columns |= {name: values.astype("<f4") for name, values in numbers.items()}
    columns |= {LEVEL + name: levels.astype(np.uint8) for name, levels in judged.levels.items()}
    kinds = [(name, values.dtype) for name, values in columns.items()]
    rows = np.zeros(len(judged.pairs), [("a", _END), ("b", _END), *kinds])
    for name, values in columns.items():
        rows[name] = values
    return rows


def pack_judgements(ids: Sequence[Filters], judged: "Judged", every: bool) -> bytes:
    """In NumPy's .npy format: the pairs to review, or `every` one. Both people need a link id."""
    rows, starts = judgement_rows(judged), run_starts(np.array([len(own) for own in ids]))
    everyone = np.concatenate(ids)
    for end, (sides, people) in zip("ab", np.split(judged.pairs.T, 2), strict=True):
        rows[end]["custodian"], rows[end]["link_id"] = sides, everyone[starts[sides] + people]
    rows = rows[rows["a"]["link_id"].any(axis=1) & rows["b"]["link_id"].any(axis=1)]
    if not every:
        rows = rows[worth_a_look(rows["doubt"], rows["decided"])][:MOST_REVIEWED]
    packed = io.BytesIO()
    np.save(packed, rows)
    return packed.getvalue()


def unpack_judgements(packed: bytes) -> NDArray[Any]:
    rows: NDArray[Any] = np.load(io.BytesIO(packed), max_header_size=len(packed))
    return rows
