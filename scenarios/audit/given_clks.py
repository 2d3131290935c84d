"""Whether CLKs that came with a file seem to belong to its rows."""

import numpy as np

from nearlink.scenarios.attacks.graphs import ClkGraph, ListGraph, agreement, likenesses
from nearlink.scenarios.attacks.inverses import undone
from nearlink.scenarios.attacks.view import Knowledge
from nearlink.scenarios.audit.lab import FEWEST_RECORDS, Lab

_CHECKED = 1000
_STANDARD_ERRORS = 5


def doubts(lab: Lab) -> tuple[str, ...]:
    """CLKs in another order would be scored wrong, and so look private. No attack hears of this."""
    if lab.makes_clks or lab.encoder or lab.subjects.count < FEWEST_RECORDS:
        return ()
    rows = lab.draw(_CHECKED).rows
    view, count = undone(lab.view(rows)), rows.records.count
    clks, pairs = ClkGraph(view), np.arange(count).repeat(2).reshape(-1, 2)
    luck = (2 / count / (count - 1)) ** 0.5
    for likeness in likenesses(view, Knowledge(rows.records)):
        if agreement(clks, ListGraph(likeness), pairs) > _STANDARD_ERRORS * luck:
            return ()
    return (
        "Rows that are alike do not have alike CLKs. Either the encoding hides that well, or the "
        "CLKs are not of these rows in this order, and then the figures here mean nothing.",
    )
