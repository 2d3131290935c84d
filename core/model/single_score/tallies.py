"""Counting, in bands of score, the links and four kinds of pair that show what chance does.

Once a record is linked, it stands in for a record that has no match: the first free record that
it then meets, going down the scores, would have been a false link. That gives one sample for
each file. The pairs within each file give two more.
"""

from dataclasses import dataclass

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, Mask
from nearlink.core.model.single_score.candidates import Candidates, Within

BANDS = 40
# Exact copies pile up at 1, so the last band starts short of it and is judged by itself.
_TOP = 0.97
_LOWEST, _HIGHEST_BOTTOM = 0.08, 0.6
# A record keeps only its best eight pairs, so counts fall short well before they reach that.
_UNCUT_PAIRS_A_RECORD = 3


@dataclass(frozen=True)
class Sample:
    """Each array has one entry a band, lowest first."""

    seen: Floats
    pairs: Floats
    """How many pairs could have been seen. It is 0 in a band that was not looked at."""
    records: Floats
    """How many records could have shown a second row of their person."""


@dataclass(frozen=True)
class Tallies:
    edges: Floats
    """The score at which each band starts. The last has no end."""
    links: Floats
    looked_at: Floats
    """The share of each band in which links were looked for."""
    free_pairs: Floats
    """Pairs of records that had no link at a higher score."""
    runners_up: tuple[Sample, Sample]
    within: tuple[Sample, Sample]

    @property
    def middles(self) -> Floats:
        widths = np.diff(self.edges)
        return self.edges + np.append(widths, widths[-1]) / 2

    @property
    def by_chance(self) -> Floats:
        """The links that chance would make, if every sample's pairs were of two people."""
        samples = self.runners_up + self.within
        seen, pairs = np.sum([(one.seen, one.pairs) for one in samples], axis=0)
        links: Floats = seen / np.maximum(1, pairs) * self.free_pairs
        return links

    def band_of(self, scores: Floats) -> Ints:
        """Scores under the first band count as in it."""
        return np.searchsorted(self.edges[1:], scores, side="right")


def tally(found: Candidates, taken: Mask) -> Tallies:
    scores = found.ranked.scores
    edges = _edges(found)
    links = _counts(scores[taken], edges)
    linked = _above(links) + links / 2
    free = [np.maximum(1, own.records - linked) for own in found.within]
    looked_at = _share_above(lowest_seen(found), edges)
    runners_up = []
    for met, others in zip(_first_runners_up(found, taken), reversed(free), strict=True):
        seen = _counts(scores[met], edges)
        waiting = np.maximum(linked - _above(seen) - seen / 2, seen / 2) * looked_at
        runners_up.append(Sample(seen, waiting * others, waiting))
    a, b = (_within(found, own, edges) for own in found.within)
    return Tallies(
        edges, links, looked_at, free[0] * free[1], (runners_up[0], runners_up[1]), (a, b)
    )


def normalised(found: Candidates, similarities: Floats) -> Floats:
    """0 for what two unrelated records score, and 1 for equal filters."""
    return (similarities - found.scale.non_match) / (1 - found.scale.non_match)


def lowest_seen(found: Candidates) -> float:
    return found.floor if found.floor else -np.inf


def sampled_records(own: Within) -> float:
    return own.looked_at / max(1, own.records - 1)


def all_scores(own: Within) -> Floats:
    return np.concatenate([own.alike.scores, own.pairs.scores])


def _edges(found: Candidates) -> Floats:
    """From what a record's nearest few non-matches score, with the narrowest bands there."""
    non_match = found.scale.non_match
    usual = [np.median(own.pairs.scores) for own in found.within if len(own.pairs.scores)]
    bottom = normalised(found, np.array(min(usual, default=non_match))).clip(
        _LOWEST, _HIGHEST_BOTTOM
    )
    edges: Floats = non_match + (1 - non_match) * np.geomspace(bottom, _TOP, BANDS)
    return edges


def _first_runners_up(found: Candidates, taken: Mask) -> list[Ints]:
    """For each file, where in the ranking each linked record first meets a free one."""
    never, places = len(taken), np.flatnonzero(taken)
    linked_at = []
    for records, size in zip(found.ranked[:2], found.sizes, strict=True):
        at = np.full(size, never, np.int32)
        at[records[places]] = places
        linked_at.append(at[records])
    passed_over = ~taken & (np.maximum(*linked_at) > np.arange(never, dtype=np.int32))
    firsts = []
    for side, size in enumerate(found.sizes):
        met = np.flatnonzero(passed_over & (linked_at[side] < linked_at[1 - side]))
        first = np.full(size, never)
        np.minimum.at(first, found.ranked[:2][side][met], met)
        firsts.append(first[first < never])
    return firsts


def _within(found: Candidates, own: Within, edges: Floats) -> Sample:
    scores, sampled = all_scores(own), sampled_records(own)
    seen = _counts(scores, edges)
    whole = _above(seen) <= _UNCUT_PAIRS_A_RECORD * sampled
    whole &= edges >= min(lowest_seen(found), scores.min(initial=np.inf))
    # A pair whose records were both sampled is listed twice, and is still one observation.
    once = whole / (1 + sampled / max(1, own.records))
    return Sample(seen * once, own.looked_at * once, sampled * once)


def _counts(scores: Floats, edges: Floats) -> Floats:
    return np.histogram(scores, np.append(edges, np.inf))[0].astype(float)


def _above(counts: Floats) -> Floats:
    return np.asarray(counts.sum() - np.cumsum(counts))


def _share_above(floor: float, edges: Floats) -> Floats:
    return np.append(np.clip((edges[1:] - floor) / np.diff(edges), 0, 1), 1)
