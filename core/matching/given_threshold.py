"""The short way to links, for a caller who gives the threshold and wants no estimates."""

from collections.abc import Sequence
from itertools import combinations

from nearlink.core.base.arrays import Filters, Floats, Ints
from nearlink.core.base.progress import Progress, silent
from nearlink.core.base.workers import Workers
from nearlink.core.compare.blocking import is_large
from nearlink.core.compare.exhaustive import Search, compare_all
from nearlink.core.compare.shortlists import PLACES
from nearlink.core.compare.similarity import MEASURES, prepare
from nearlink.core.matching.groups import build_groups
from nearlink.core.matching.one_to_one import finish_greedy, greedy
from nearlink.core.matching.scoring import Scoring
from nearlink.core.schema.model import Schema


def groups_alone(
    filters: Sequence[Filters],
    scoring: Scoring,
    schema: Schema | None,
    workers: Workers,
    progress: Progress = silent,
) -> tuple[Ints, Floats] | None:
    """The groups and scores that `link_filters` gives, or None if they need the model.

    They do not when all pairs of plain CLKs are matched greedily at a given threshold.
    """
    plain = not schema or (schema.layout != "fields" and not schema.beside_fields)
    blocked = not scoring.exhaustive and any(
        is_large(len(one), len(other)) for one, other in combinations(filters, 2)
    )
    if scoring.threshold is None or scoring.solver != "greedy" or blocked or not plain:
        return None
    similarity = scoring.similarity_under(schema)
    wanted = Search(MEASURES[similarity], scoring.threshold, PLACES, workers, progress)
    links = {}
    for (first, a), (second, b) in combinations(enumerate(prepare(filters, similarity)), 2):
        lists = compare_all(a, b, wanted)
        ranked = lists.pairs()
        taken = ranked.take(greedy(ranked))
        links[first, second] = finish_greedy(taken, lists, a, b, wanted.measure, wanted.floor)
    return build_groups(links, len(filters))
