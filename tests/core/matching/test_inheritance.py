from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nearlink.core.matching.inheritance import inherit


def plain(people, claims):
    weights = Counter()
    for person, key, weight in claims:
        weights[person, key] += weight
    kept = [-1] * people
    for (person, key), _ in weights.most_common():
        if kept[person] == -1 and key not in kept:
            kept[person] = key
    rivals = Counter(key for _, key in weights)
    return kept, sorted((p, k, rivals[k] > 1) for p, k in weights if kept[p] != k)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.integers(1, 3)), max_size=15))
def test_it_equals_its_plain_twin(claims):
    heirs = inherit(6, *np.array(claims, int).reshape(-1, 3).T)
    failed = list(zip(heirs.losers, heirs.lost, heirs.split, strict=True))
    assert (heirs.kept.tolist(), failed) == plain(6, claims)
