"""From what the linkage unit has opened to candidates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nearlink.core.base.arrays import Floats, Ints
from nearlink.core.compare.fieldwise import merge_crosswise
from nearlink.core.compare.shortlists import Pairs
from nearlink.core.matching.candidates import LOG_ODDS, Candidates, Within
from nearlink.core.matching.field_weights import FieldModel, Patterns
from nearlink.core.matching.persons import by_person
from nearlink.core.matching.summary import Opening
from nearlink.core.schema.model import Schema
from nearlink.core.sealed.sizes import ONE
from nearlink.core.sealed.survey import SCALE, Survey

# Rounding leaves equal values a little short of 1.
_EQUAL = 0.99
# The strangers who would show a lower threshold to be wrong are the ones left unopened.
_LEAST_LOG_ODDS = float(np.log(1 / 4))
_BAND, _SLOWEST_THINNING = 0.1, 0.7


@dataclass(frozen=True, repr=False)
class Opened:
    """All that the linkage unit keeps of two files. `rows` are in the one that is listed first."""

    sizes: tuple[int, int]
    surveys: tuple[Survey, Survey]
    counts: Ints
    """The histogram of every pair's score."""
    opening: Opening
    pairs: Pairs
    fields: tuple[Pairs, Ints] | None = None
    """The pairs that were also compared field by field, and their [comparison, pair] products."""


def candidates_from(
    opened: Opened, schema: Schema, persons: tuple[Ints, Ints] | None
) -> Candidates:
    """Between people. `persons` labels the rows of each file."""
    a, b = (_within(survey, survey.scores()) for survey in opened.surveys)
    found = Candidates(
        opened.pairs, opened.sizes, (a, b), SCALE, "centred", opened.opening.floor, persons=persons
    )
    if opened.fields:
        found = _weighed(found, opened, *opened.fields, schema)
    return replace(by_person(found), within=found.within)  # The surveys are of people already.


def field_scores(products: Ints, schema: Schema) -> Floats:
    """[field, pair]: 1 for equal values, and NaN for a missing one, which is the zero vector."""
    scores = np.where(products == 0, np.nan, products / ONE)
    return merge_crosswise(np.where(scores >= _EQUAL, 1, scores), schema)


def _within(survey: Survey, scores: Floats) -> Within:
    alike = scores >= SCALE.sure
    return Within(
        _nameless(scores[~alike]), survey.looked_at, survey.records, _nameless(scores[alike])
    )


def _nameless(scores: Floats) -> Pairs:
    nobody = np.zeros(len(scores), np.int32)
    return Pairs(nobody, nobody, -np.sort(-scores))


def _weighed(
    found: Candidates, opened: Opened, pairs: Pairs, products: Ints, schema: Schema
) -> Candidates:
    """No value is seen twice, so agreeing on a rare one counts no more than on a common one."""
    fields, surveys = len(schema.clk_fields), opened.surveys
    inside = [survey.best.patterns(fields) for survey in surveys]
    model = FieldModel(
        schema,
        (surveys[0].records, surveys[1].records),
        strangers=_joined([survey.random.patterns(fields) for survey in surveys]),
        within=inside,
        looked_at=sum(survey.looked_at for survey in surveys),
    )
    between = Patterns.of(field_scores(products, schema))
    person_a, person_b = found.persons or map(np.arange, found.sizes)
    model.fit(person_a[pairs.rows], person_b[pairs.columns], between)
    a, b = (
        replace(
            own,
            pairs=_nameless(model.log_odds(best)),
            alike=_nameless(model.log_odds(survey.alike.patterns(fields))),
        )
        for own, best, survey in zip(found.within, inside, surveys, strict=True)
    )
    overall, pairs = pairs, pairs._replace(scores=model.log_odds(between))
    matches = overall.take(pairs.scores > 0)
    return replace(
        found,
        ranked=pairs.ranked(),
        strong=pairs.take(model.is_strong(between, pairs.scores)),
        ruled_out=model.ruled_out(pairs, between),
        within=(a, b),
        scale=LOG_ODDS,
        measure="match probability",
        unopened=_under_the_floor(matches, person_a, opened.opening.floor),
        least_automatic=_LEAST_LOG_ODDS,
    )


def _under_the_floor(matches: Pairs, person: Ints, floor: float) -> float:
    """Matches thin out as the one score falls, and are taken to go on doing so at that rate."""
    best = np.full(len(person), -np.inf)
    np.maximum.at(best, person[matches.rows], matches.scores)
    lowest, higher = np.histogram(best, floor + _BAND * np.arange(3))[0]
    ratio = min(_SLOWEST_THINNING, lowest / max(1, higher))
    return float(lowest * ratio / (1 - ratio))


def _joined(parts: Sequence[Patterns]) -> Patterns:
    return Patterns(
        np.hstack([one.levels for one in parts]), np.hstack([one.rarity for one in parts])
    )
