"""Decisions as the linkage unit holds them: about two pseudonyms of different custodians."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import TypeAlias

import msgspec

Member: TypeAlias = tuple[str, bytes]
"""A custodian's name, and one of its pseudonyms."""
_Person: TypeAlias = tuple[Hashable, Hashable]


class Decided(msgspec.Struct, frozen=True, array_like=True):
    one: Member
    other: Member
    same: bool
    line: int = 0
    """Its row in the file that it came from, or 0 if an earlier run took it."""


def clashes(decisions: Sequence[tuple[_Person, _Person, bool]]) -> dict[int, list[int]]:
    """Those that cannot hold beside the ones before them, each with the places of those.

    A person is a custodian and a name. Two of one custodian's people are never the same.
    """
    groups: dict[_Person, frozenset[_Person]] = {}
    about: dict[_Person, list[int]] = defaultdict(list)
    found = {}
    for place, (one, other, same) in enumerate(decisions):
        first, second = (groups.get(who, frozenset([who])) for who in (one, other))
        both = first | second
        inside = sorted({n for who in both for n in about[who] if both >= set(decisions[n][:2])})
        if same:
            crowded = len({custodian for custodian, _ in both}) < len(both)
            fails = crowded or not all(decisions[n][2] for n in inside)
        else:
            fails = first == second
        if fails:
            found[place] = inside
            continue
        about[one].append(place)
        if same:
            groups |= dict.fromkeys(both, both)
    return found
