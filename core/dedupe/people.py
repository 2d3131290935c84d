"""From one file's records to its people."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from nearlink.core.base.arrays import Floats, Ints, Mask, distinct, factorise
from nearlink.core.base.progress import Progress, silent
from nearlink.core.compare.pairs import Pairs, random_pairs
from nearlink.core.dedupe.clusters import clusters, components
from nearlink.core.dedupe.comparing import Column, Frequencies, compare
from nearlink.core.dedupe.estimates import assess
from nearlink.core.dedupe.neighbours import neighbours
from nearlink.core.encoding.identifiable import identifiable
from nearlink.core.errors import InputError
from nearlink.core.matching.judged import NEAR_MISSES, Judged
from nearlink.core.matching.known import Known
from nearlink.core.model.assessment import Assessment
from nearlink.core.model.pair_model import PairModel
from nearlink.core.model.posterior import HOPELESS, SURE, Posterior, Weighed
from nearlink.core.records import Records, joint_codes
from nearlink.core.schema.model import Schema

_BATCH = 500_000
_ONE_FILE = (0, 0)


@dataclass(frozen=True, repr=False)
class People:
    """Each array has one entry a row."""

    person: Ints
    """Labels from 0 up, in the order of each person's first row."""
    scores: Floats
    """The chance that the row belongs with the rest. NaN where nothing was joined to it."""
    sure: Mask
    judged: Judged
    """Its people are the labels that the records came with, counted from 0 up."""
    assessment: Assessment
    """Of the pairs of rows that have one label."""


def find_people(
    records: Records,
    schema: Schema,
    threshold: float | None = None,
    progress: Progress = silent,
    known: Known | None = None,
) -> People:
    """Rows that share a label in `records.person` stay together."""
    if threshold is not None and not 0 < threshold <= 1:
        raise InputError("Within one file, the threshold is a probability above 0 and up to 1.")
    least = Posterior.threshold if threshold is None else float(logit(min(threshold, 1 - 1e-15)))
    given = factorise(records.person)[1]
    count, known = int(given.max(initial=-1)) + 1, known or Known.nothing()
    file = _File(replace(records, person=given).with_aliases(), schema, progress)
    # The people that one pass finds give the next its frequencies.
    labels = _join(file.weigh(file.first_guess()), count, least, Known.nothing())[0]
    weighed = file.weigh(labels[file.person])
    same, different = known.decided(_ONE_FILE)
    if known:
        weighed = weighed.with_decisions(same, different, known.standing(_ONE_FILE))
    labels, linked = _join(weighed, count, least, known)

    pairs = weighed.pairs
    inside = labels[pairs.rows] == labels[pairs.columns]
    links, scores = weighed.take(inside & linked), np.full(count, np.nan)
    least_chance, chance, _ = links.chances()
    for ends in links.pairs[:2]:
        np.fmax.at(scores, ends, chance)
    sure = _sure(labels, links.pairs.take(least_chance >= SURE))
    blank = count - len(distinct(file.person))
    assessment = assess(weighed.hopeful(), labels, np.bincount(given, minlength=count), blank)
    judged = _judged(weighed, inside, linked, same)
    return People(_in_order(labels[given]), scores[given], sure[given], judged, assessment)


class _File:
    """The rows that say enough, and the levels of those pairs of them that are worth comparing."""

    def __init__(self, rows: Records, schema: Schema, progress: Progress) -> None:
        columns = [Column.of(rows, field) for field in schema.fields]
        kept = np.flatnonzero(identifiable(rows, schema))
        # A person's rows that are the same are compared once, as one.
        values = joint_codes([rows.person[kept], *(column.codes[kept] for column in columns)])
        kept = kept[np.unique(values, return_index=True)[1]]
        self.person, self._schema = rows.person[kept], schema
        self._columns = [column.take(kept) for column in columns]
        self._pairs = neighbours(self._columns, self.person)
        self._levels = np.empty((len(columns), len(self._pairs.rows)), np.uint8)
        self._batches = [slice(at, at + _BATCH) for at in range(0, len(self._pairs.rows), _BATCH)]
        for done, batch in enumerate(self._batches, 1):
            self._levels[:, batch] = compare(self._columns, self._pairs.take(batch))
            progress("Finding repeated people", done, len(self._batches))
        self._random = random_pairs(*2 * [np.arange(len(kept))])
        self._random_levels = compare(self._columns, self._random)

    def first_guess(self) -> Ints:
        """Without it, the values of someone with very many rows would look too common to tell."""
        codes = [c.codes for c in self._columns if c.field.kind in ("name", "date")]
        return joint_codes(codes if len(codes) > 2 else [c.codes for c in self._columns])

    def weigh(self, guess: Ints) -> Weighed:
        """`guess` has each row's person, so that values are counted among people and not rows."""
        frequencies, people = Frequencies(self._columns, guess), len(distinct(self.person))
        apart = guess[self._random.rows] != guess[self._random.columns]
        random = frequencies.with_rarity(self._random_levels[:, apart], self._random.take(apart))
        model = PairModel.from_sample(self._schema, random, people * (people - 1) / 2, people / 2)
        comparisons = frequencies.with_rarity(self._levels, self._pairs)
        ends = self.person[self._pairs.rows], self.person[self._pairs.columns]
        return Weighed.fitted(
            model, Pairs(np.minimum(*ends), np.maximum(*ends), self._pairs.scores), comparisons
        )


def _join(weighed: Weighed, count: int, least: float, known: Known) -> tuple[Ints, Mask]:
    """Each person's group, and which pairs are links."""
    pairs, (same, different) = weighed.pairs, known.decided(_ONE_FILE)
    leaning = known.leaning(pairs, _ONE_FILE, least, Posterior.margin)
    linked = (leaning.scores >= least) | np.isin(pairs.codes(), same.codes())
    standing = known.standing(_ONE_FILE)
    if known.earlier:  # A key that a reviewer has split is worked out afresh.
        keys = known.earlier[0]
        split = keys[different.rows][keys[different.rows] == keys[different.columns]]
        standing = standing.take(~np.isin(keys[standing.rows], split))
    apart = pairs.take(~linked & (pairs.scores <= -logit(SURE)))
    links = leaning._replace(scores=expit(leaning.scores)).take(linked)
    return clusters(count, links, apart, same.joined(standing), different), linked


def _judged(weighed: Weighed, inside: Mask, linked: Mask, same: Pairs) -> Judged:
    misses = np.flatnonzero(~inside & (weighed.pairs.scores > HOPELESS))
    misses = misses[np.argsort(-weighed.pairs.scores[misses], kind="stable")[:NEAR_MISSES]]
    at = np.append(np.flatnonzero(inside & linked), misses)
    listed = weighed.take(at)
    decided = np.isin(listed.pairs.codes(), same.codes())
    return Judged.in_order(
        [Judged.of(listed.pairs, _ONE_FILE, listed.evidence(), inside[at], decided)]
    )


def _sure(labels: Ints, sure_links: Pairs) -> Mask:
    """In each group, the members that sure links hold together, if they are most of it."""
    core = components(len(labels), sure_links)
    sizes = np.bincount(core)[core]
    found: Mask = (sizes > 1) & (2 * sizes > np.bincount(labels)[labels])
    return found


def _in_order(labels: Ints) -> Ints:
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]
