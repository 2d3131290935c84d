"""Linking in this process, for scenarios that try many settings. No party is started."""

from collections.abc import Sequence

import numpy as np
import scipy  # It loads its slow `stats` on first use, which most scenarios never make.

from nearlink.core.base.arrays import Filters, Ints
from nearlink.core.base.randomness import stream_bytes
from nearlink.core.encoding.encoder import encode
from nearlink.core.matching.link import Linkage, link_filters
from nearlink.core.matching.scoring import Scoring
from nearlink.core.records import Records
from nearlink.core.schema.model import Schema
from nearlink.protocol.keys.schedule import KeySchedule
from nearlink.scenarios.evaluation.scores import Quality, best_threshold

# Lower than any threshold worth choosing, and high enough to keep the search quick.
_LOW_THRESHOLD = {"centred": 0.2, "dice": 0.5, "jaccard": 0.33}


def seeded_key(seed: int, purpose: str = "master") -> bytes:
    return stream_bytes(str(seed).encode(), purpose, 32)


def encode_all(sets: Sequence[Records], schema: Schema, seed: int) -> list[Filters]:
    keys = KeySchedule(seeded_key(seed))
    return [
        encode(records, schema, keys.derive, seeded_key(seed, f"noise {index}"))
        for index, records in enumerate(sets)
    ]


def with_hindsight(
    filters: Sequence[Filters], schema: Schema, truth: Ints
) -> tuple[float, Quality]:
    """The best threshold given the truth, and the quality there."""
    linkage = generous_links(filters, schema)
    return best_threshold(linkage.groups, linkage.scores, truth)


def generous_links(filters: Sequence[Filters], schema: Schema) -> Linkage:
    """Best first, so that any threshold worth choosing just cuts the list short."""
    low = 0.0 if schema.layout == "fields" else _LOW_THRESHOLD[schema.similarity]
    return link_filters(filters, Scoring(threshold=low), schema)


def mean_and_margin(values: Sequence[float]) -> tuple[float, float]:
    """The mean, and half the width of its 95% interval. One value gives no interval."""
    if len(values) < 2:
        return float(np.mean(values)), 0.0
    margin = scipy.stats.t.ppf(0.975, len(values) - 1) * scipy.stats.sem(values)
    return float(np.mean(values)), float(margin)
