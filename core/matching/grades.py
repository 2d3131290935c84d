"""Which links are sure. The rest are possible."""

import numpy as np

from nearlink.core.base.arrays import Ints, Mask
from nearlink.core.compare.shortlists import Pairs
from nearlink.core.matching.candidates import Candidates

# How far a sure link leads every other candidate: a share of the scale from stranger to sure.
_LEAD = 0.1


def sure_links(found: Candidates, links: Pairs) -> Mask:
    """Those that could be sure on their own evidence, and have no close rival."""
    ranked = found.ranked
    strong = (
        ranked.take(ranked.scores >= found.scale.sure) if found.strong is None else found.strong
    )
    linked = np.isin(ranked.codes(), links.codes())
    own = np.full(found.sizes[0], np.inf)
    own[ranked.rows[linked]] = ranked.scores[linked]
    rivals, lead = ranked.take(~linked), _LEAD * (found.scale.sure - found.scale.stranger)
    sure = np.isin(links.codes(), strong.codes())
    for size, ends, own_ends in zip(found.sizes, rivals[:2], links[:2], strict=True):
        best_rival = np.full(size, -np.inf)
        np.maximum.at(best_rival, ends, rivals.scores)
        sure &= own[links.rows] >= best_rival[own_ends] + lead
    return sure


def sure_groups(groups: Ints, sure: dict[tuple[int, int], Pairs]) -> Mask:
    """A group is sure if sure links alone hold it together."""
    reached = np.arange(groups.shape[1]) == np.argmax(groups >= 0, axis=1)[:, None]
    joined = {
        sides: np.isin(
            Pairs(groups[:, sides[0]], groups[:, sides[1]], links.scores).codes(), links.codes()
        )
        for sides, links in sure.items()
    }
    for _ in range(groups.shape[1] - 1):
        for (first, second), link in joined.items():
            either = link & (reached[:, first] | reached[:, second])
            reached[either, first] = reached[either, second] = True
    whole: Mask = (reached == (groups >= 0)).all(axis=1)
    return whole
