"""Finding the candidates between two data sets whose CLKs are at hand."""

from dataclasses import replace
from functools import partial

import numpy as np

from nearlink.core.base.arrays import Floats, Mask
from nearlink.core.compare.blocking import compare_blocked, is_large
from nearlink.core.compare.exhaustive import Search, compare_all, sample_rows
from nearlink.core.compare.pairs import Pairs
from nearlink.core.compare.similarity import Side, score_pairs
from nearlink.core.compare.tags import (
    DIFFERENT,
    EQUAL,
    NEAR,
    FieldTags,
    TagLevels,
    compare_tags,
    equal_identifiers,
)
from nearlink.core.matching.data_set import DataSet
from nearlink.core.matching.decision import Scored
from nearlink.core.matching.one_to_one import finish_greedy, greedy
from nearlink.core.matching.scoring import Scoring
from nearlink.core.matching.single_clk import SingleClk
from nearlink.core.matching.weighing import weigh
from nearlink.core.model.comparisons import are_unrelated
from nearlink.core.model.single_score.candidates import Candidates, Scale, Within
from nearlink.core.model.single_score.tallies import normalised
from nearlink.core.schema.model import Schema

# A CLK with less of the usual fill lacks a name or a date, and so could be a relative's.
_FULL_ENOUGH = 0.8
_LIKE_A_MATCH = 0.6
_FEW_PIECES, _MOST_NAMESAKES = 3, 0.01
# These are shares of the way from a non-match's score to 1.
_ALL_BUT_EQUAL = 0.95
_DESPITE_IDENTIFIER = 0.8
# What an equal or nearly equal identifier leaves of the way still to go, as a power of it.
_POWERS = {EQUAL: 3.0, NEAR: 1.25}
_ONE_SUFFIX = 0.85


def find_candidates(
    a: DataSet, b: DataSet, wanted: Search, scoring: Scoring, schema: Schema | None, measure: str
) -> Scored:
    per_field = schema if schema and schema.layout == "fields" else None
    sides, scale = (a.side, b.side), _similarity_scale(a.side, b.side, wanted.measure)
    found = Candidates(
        ranked=Pairs.none(),
        sizes=(len(a.side.words), len(b.side.words)),
        within=(split_alike(a.within, scale), split_alike(b.within, scale)),
        scale=scale,
        measure=measure,
        floor=wanted.floor,
        persons=(a.person, b.person) if a.has_variants or b.has_variants else None,
    )
    if is_large(*(own.records for own in found.within)) and not scoring.exhaustive:
        given = None if per_field else scoring.threshold
        lists, loss = compare_blocked(*sides, wanted, partial(_links_worth_finding, found, given))
        found = replace(found, ranked=lists.pairs(), blocking_loss=loss)
    else:
        lists = compare_all(*sides, wanted)
        found = replace(found, ranked=lists.pairs())
        if not per_field and not a.tags:
            found = replace(
                found,
                complete=lambda links, at: finish_greedy(links, lists, *sides, wanted.measure, at),
            )
    if a.tags:
        found = replace(found, ranked=_with_equal_identifiers(found.ranked, a, b, wanted.measure))
    if per_field:
        return replace(weigh(found.ranked, a, b, per_field), blocking_loss=found.blocking_loss)
    found = _with_tags(found, a, b) if a.tags else found
    return SingleClk(replace(found, strong=_strong_pairs(found, a, b, schema)))


def _with_equal_identifiers(ranked: Pairs, a: DataSet, b: DataSet, measure: int) -> Pairs:
    equal = equal_identifiers(a.tags, b.tags).distinct()
    listed = np.isin(equal.codes(), ranked.codes(), assume_unique=True)
    rows, columns, _ = equal.take(~listed)
    added = Pairs(rows, columns, score_pairs(measure, a.side, rows, b.side, columns))
    return ranked.joined(added).ranked()


def _with_tags(found: Candidates, a: DataSet, b: DataSet) -> Candidates:
    levels = compare_tags(found.ranked, a.tags, b.tags)
    clear = levels.identifier[_all_but_equal(found.ranked.scores, found.scale)]
    unrelated = are_unrelated(int(np.sum(clear >= NEAR)), int(np.sum(clear == DIFFERENT)))

    def judge(pairs: Pairs, levels: TagLevels) -> Pairs:
        return _rescored(pairs, levels.without_identifier() if unrelated else levels, found.scale)

    def inside(own: Within, tags: list[FieldTags]) -> Within:
        pairs = own.pairs.joined(own.alike)
        pairs = judge(pairs, compare_tags(pairs, tags, tags))
        return split_alike(replace(own, pairs=pairs), found.scale)

    kept = judge(found.ranked, levels)
    high = found.ranked.take(normalised(found, found.ranked.scores) >= _LIKE_A_MATCH)
    return replace(
        found,
        ranked=kept,
        ruled_out=high.take(~np.isin(high.codes(), kept.codes())),
        within=(inside(found.within[0], a.tags), inside(found.within[1], b.tags)),
        identifiers_unrelated=unrelated,
    )


def _strong_pairs(found: Candidates, a: DataSet, b: DataSet, schema: Schema | None) -> Pairs:
    """High scores, but not of two patchy records, nor where few fields leave many namesakes."""
    high = found.ranked.take(found.ranked.scores >= found.scale.sure)
    enough = _is_full(a.side)[high.rows] | _is_full(b.side)[high.columns]
    telling = [f for f in schema.clk_fields if f.kind != "category"] if schema else []
    if len(telling) <= _FEW_PIECES:
        alike = sum(len(own.alike.rows) for own in found.within)
        rate = alike / max(1, sum(own.looked_at for own in found.within))
        enough &= rate * found.sizes[0] * found.sizes[1] <= _MOST_NAMESAKES * len(high.rows)
    levels = compare_tags(high, a.tags, b.tags)
    enough |= (levels.identifier == EQUAL) & (not found.identifiers_unrelated)
    return high.take(enough & (levels.suffix != DIFFERENT))


def _is_full(side: Side) -> Mask:
    sizes = side.terms[:, 0]
    full: Mask = sizes >= _FULL_ENOUGH * np.quantile(sizes, 0.75) if len(sizes) else sizes > 0
    return full


def split_alike(within: Within, scale: Scale) -> Within:
    alike = within.pairs.scores >= scale.sure
    return replace(within, pairs=within.pairs.take(~alike), alike=within.pairs.take(alike))


def _links_worth_finding(
    found: Candidates, given: float | None, ranked: Pairs
) -> tuple[Pairs, float]:
    """A threshold near zero asks for chance links, which blocking does not chase."""
    threshold = SingleClk(replace(found, ranked=ranked)).threshold
    if given is not None:
        threshold = max(given, min(threshold, (found.scale.non_match + 1) / 2))
    return ranked.take(greedy(ranked)), threshold


def _similarity_scale(a: Side, b: Side, measure: int) -> Scale:
    rows, columns = sample_rows(a, 40), sample_rows(b, 40)
    scores = score_pairs(measure, a, rows.repeat(len(columns)), b, np.tile(columns, len(rows)))
    # One record a side, or copies of one, show nothing of non-matches.
    non_matches = scores[scores < 0.95]
    non_match = max(0.0, float(np.median(non_matches))) if len(non_matches) > 1 else 0.0
    return Scale.of_similarity(non_match)


def _all_but_equal(scores: Floats, scale: Scale) -> Mask:
    return scores >= scale.non_match + _ALL_BUT_EQUAL * (1 - scale.non_match)


def _rescored(pairs: Pairs, levels: TagLevels, scale: Scale) -> Pairs:
    """The pairs that are not ruled out, rescored and ranked.

    A lower score would not do for ruling out: a namesake would still stand clear of non-matches,
    and the automatic threshold would come down to take them.
    """
    way = np.clip((pairs.scores - scale.non_match) / (1 - scale.non_match), 0, 1)
    gained = np.zeros(len(way))
    for level, power in _POWERS.items():
        gained += (levels.identifier == level) * ((1 - way) - (1 - way) ** power)
    different, equal = levels.identifier == DIFFERENT, levels.identifier == EQUAL
    clear = _all_but_equal(pairs.scores, scale)
    gained -= different * (way - _DESPITE_IDENTIFIER)
    gained -= (
        ((levels.suffix == NEAR) & ~equal & (pairs.scores < scale.sure)) * way * (1 - _ONE_SUFFIX)
    )
    kept = equal | ((levels.suffix != DIFFERENT) & (clear | ~different))
    return pairs._replace(scores=pairs.scores + gained * (1 - scale.non_match)).take(kept).ranked()
