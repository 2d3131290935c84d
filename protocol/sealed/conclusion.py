"""From what was opened to the links."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import msgspec

from nearlink.core.base.arrays import Ints
from nearlink.core.matching.link import Linkage, link_candidates
from nearlink.core.matching.scoring import Scoring
from nearlink.core.schema.model import Schema
from nearlink.core.sealed.evidence import Opened, candidates_from


def conclude(
    opened: Mapping[tuple[int, int], Opened],
    schema: Schema,
    scoring: Scoring,
    persons: Sequence[Ints] | None,
) -> Linkage:
    files = {
        side: (size, survey)
        for sides, one in opened.items()
        for side, size, survey in zip(sides, one.sizes, one.surveys, strict=True)
    }
    found = {
        (a, b): candidates_from(one, schema, (persons[a], persons[b]) if persons else None)
        for (a, b), one in opened.items()
    }
    linkage = link_candidates(
        found,
        scoring,
        records=[size for size, _ in files.values()],
        blank_records=[survey.blank_rows for _, survey in files.values()],
        mean_fill=[survey.mean_fill for _, survey in files.values()],
    )
    openings = [one.opening for one in opened.values()]
    return replace(linkage, summary=msgspec.structs.replace(linkage.summary, openings=openings))
