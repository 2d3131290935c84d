"""A mixture of classes of pair over comparison vectors, and the one EM that fits it.

For each group of fields, a class either shares the value, and then agrees as one person's records
do (m), or agrees as unrelated people do (u). The fit needs no rows, so it also serves pairs whose
rows are still sealed.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import wrightomega

from nearlink.core.base.arrays import Floats, Ints, Mask
from nearlink.core.model import priors
from nearlink.core.model.assessment import Learnt
from nearlink.core.model.comparisons import (
    AFTER_CLOSE,
    ALIKE,
    CLOSE,
    CONTEXT_OF,
    CONTEXTS,
    DIFFERENT,
    EQUAL,
    LEVEL_NAMES,
    LEVELS,
    MISSING,
    NO_CONTEXT,
    PART,
    Comparisons,
    are_unrelated,
    count_cells,
    count_levels,
    groups_of,
    in_context,
)
from nearlink.core.model.priors import HOUSEMATES, ONE_PERSON, level_shares
from nearlink.core.schema.model import Schema

_BATCH, _MOST_TO_FIT, _NEGLIGIBLE = 1 << 15, 20_000, 1e-3
_MOST_ROUNDS, _SETTLED = 200, 1e-3
_TELLING = ("given", "family", "birth")
_IDENTITY = (*_TELLING, "sex")


class Parameters(NamedTuple):
    counts: Floats
    """[class]: how many of all the pairs are of it."""
    shares: Floats
    """[class, group]: the chance that the two have one value."""
    m: Floats
    """[field, context, level]"""
    homes: Floats
    """[class, 3]: the chances that two addresses are one home, are in one area, and are neither."""
    disagreements: Floats
    """How much commoner than independence says each pattern of disagreements is for one person."""
    coincidences: Floats
    """The same for unrelated people, by which of the given name, surname and date are equal."""


class _Vectors(NamedTuple):
    """Comparisons, with all that no parameter changes worked out. The last axis is the pair."""

    cells: Ints
    u: Floats
    group_u: Floats
    unshared: Floats
    """For each group, how much likelier than u it is for relatives who do not share the value."""
    agreeing: Ints
    """One bit each for the given name, the surname and the date."""
    other_number: Mask
    homes: Ints
    """0 with no address, and otherwise 1 to 3."""
    disagreements: Ints
    """One digit each for the same three: missing, equal or not."""


class PairModel:
    def __init__(self, schema: Schema, random_pairs: Ints, pairs: float, people: float) -> None:
        """`random_pairs` is from `count_levels`. Of so many `pairs` in all, up to about `people`
        can be matches. Until it is fitted, it judges by its priors.
        """
        self.schema, self.pairs, self._people = schema, max(1, pairs), max(1, people)
        self.groups = groups_of(schema)
        self._fields_of = dict(self.groups)
        self._telling = [own[0] for role, own in self.groups if role in _TELLING]
        self._identity = [fields[0] for role, fields in self.groups if role in _IDENTITY]
        self.classes = [one for one in priors.CLASSES if one.needs in (None, *self._fields_of)]
        self.related = np.array([one.related for one in self.classes])
        self.u_alone, self.u, m = priors.from_random_pairs(schema, random_pairs)
        self.fitted = self._prior = Parameters(
            # Every class starts large, so that it is the files that make one small.
            counts=np.full(len(self.classes), self._people / 10),
            shares=np.array(
                [[one.shares.get(role, 0.0) for role in self._fields_of] for one in self.classes]
            ),
            m=m,
            homes=priors.HOMES[[int("household" not in one.shares) for one in self.classes]],
            disagreements=np.ones(3 ** len(self._telling)),
            coincidences=np.ones(2 ** len(self._telling)),
        )
        self._by_chance = np.full(1, self.pairs, float)
        for seen in random_pairs[self._telling].sum(axis=1):
            share = seen[EQUAL] / max(1, seen.sum())
            self._by_chance = np.append(self._by_chance * (1 - share), self._by_chance * share)
        self.found, self.converged = np.zeros(len(self.classes)), False
        self._seen: Floats = np.zeros((len(schema.fields), LEVELS))
        self._rarity_norm = np.ones((len(schema.fields), LEVELS))
        self.unrelated_identifiers: list[int] = []

    @classmethod
    def from_sample(
        cls, schema: Schema, random: Comparisons, pairs: float, people: float
    ) -> "PairModel":
        """In a small file one random pair in a few is a match, which would make u too large."""
        first = cls(schema, count_levels(schema, random.levels), pairs, people)
        random = random.take(first.log_odds(random) < 0)
        model = cls(schema, count_levels(schema, random.levels), pairs, people)
        if random.rarity is not None:
            # Rarity moves weight between values, and adds none to a level as a whole.
            for at, (levels, rarity) in enumerate(zip(random.levels, random.rarity, strict=True)):
                total, count = (
                    np.bincount(levels, w, LEVELS) for w in (np.exp(rarity, dtype=float), None)
                )
                model._rarity_norm[at] = (total + priors.PRIOR_PAIRS) / (count + priors.PRIOR_PAIRS)
            model._rarity_norm[:, EQUAL] = 1  # That is so of equal values as they are counted.
        return model

    def fit(self, candidates: Comparisons) -> "PairModel":
        """`candidates` are the pairs of people that were worth comparing, each once."""
        self.unrelated_identifiers = self._of_two_kinds(candidates.levels)
        # Those that could be clear matches may be few, and must not be thinned with the rest.
        alike = ~np.isin(candidates.levels[self._telling], range(DIFFERENT, ALIKE)).any(axis=0)
        (first, one), (second, other) = (
            self._sample(candidates, np.flatnonzero(part)) for part in (alike, ~alike)
        )
        vectors = self._vectors(candidates.take(np.append(first, second)))
        weight = np.repeat([one, other], [len(first), len(second)])
        self.fitted, self.converged = _fixed_point(
            lambda now: self._em_step(now, vectors, weight), self.fitted
        )
        rates = self._rates(self.fitted, vectors)[0]
        chances = rates[:-1] * (weight / rates.sum(axis=0))
        self.found = chances.sum(axis=1)
        self._seen = count_cells(vectors.cells, CONTEXTS, chances[ONE_PERSON]).sum(axis=1)
        # The rare classes' counts are uncertain, and their mean is above the mode that was fitted.
        self.fitted.counts[HOUSEMATES + 1 :] *= np.exp(self.count_spread**2 / 2)
        return self

    def log_odds(self, comparisons: Comparisons) -> Floats:
        """Of each pair being one person, before the rivals for its records are known."""
        return self._in_batches(comparisons, lambda rates: np.log(rates[0] / rates[1:].sum(axis=0)))

    def alternatives(self, comparisons: Comparisons) -> Floats:
        """[class, pair]: what each pair is, if it is not one person. Row 0 is for unrelated."""

        def shares(rates: Floats) -> Floats:
            rates[ONE_PERSON] = rates[-1]
            return np.asarray(rates[:-1] / rates[:-1].sum(axis=0), np.float32)

        return self._in_batches(comparisons, shares)

    def weights(self, comparisons: Comparisons) -> Floats:
        """[field, pair]: the log of how much likelier it is for one person than for unrelated."""
        vectors = self._vectors(comparisons)
        return np.log(_look_up(self.fitted.m, vectors.cells) / vectors.u)

    def learnt(self) -> Learnt:
        m = level_shares(self._seen + priors.PRIOR_PAIRS * self.fitted.m[:, NO_CONTEXT])
        weights, occurs = np.log(m / self.u_alone).round(2), np.maximum(m, self.u_alone) > 0.001
        counts = zip(self.classes, self.found.round(1).tolist(), strict=True)
        return Learnt(
            classes={one.name: count for one, count in counts},
            weights={
                field.name: {
                    LEVEL_NAMES[level]: float(weights[at, level])
                    for level in np.flatnonzero(occurs[at])[1:]
                }
                for at, field in enumerate(self.schema.fields)
            },
            converged=self.converged,
        )

    @property
    def count_spread(self) -> float:
        """How far the logarithm of a class's count may be from what is expected."""
        firmness = max(1, self.fitted.counts[ONE_PERSON] / priors.FIRM_COUNTS)
        return float(priors.COUNT_SPREAD / np.sqrt(firmness))

    def _sample(self, candidates: Comparisons, among: Ints) -> tuple[Ints, float]:
        """An even sample of those that bear on the fit, and how many pairs each stands for."""
        first = -(-max(1, len(among)) // (10 * _MOST_TO_FIT))
        some = candidates.take(among[::first])
        unrelated = self._in_batches(some, lambda rates: rates[-1] / rates.sum(axis=0))
        coincide = (some.levels[self._telling] == EQUAL).sum(axis=0) > 1
        telling = among[::first][(unrelated < 1 - _NEGLIGIBLE) | coincide]
        second = -(-max(1, len(telling)) // _MOST_TO_FIT)
        return telling[::second], first * second

    def _of_two_kinds(self, levels: Ints) -> list[int]:
        """The identifiers that mostly differ where the names and the date are equal."""
        own = levels[self._identity]
        clear = (own == EQUAL).sum(axis=0) >= np.maximum(
            np.count_nonzero(own, axis=0), len(own) - 1
        )
        seen = {at: levels[at, clear] for at in self._fields_of.get("personal", [])}
        return [
            at
            for at, found in seen.items()
            if are_unrelated(int((found >= CLOSE).sum()), int((found == DIFFERENT).sum()))
        ]

    def _in_batches(self, comparisons: Comparisons, of: Callable[[Floats], Floats]) -> Floats:
        batches = (slice(at, at + _BATCH) for at in range(0, max(1, len(comparisons)), _BATCH))
        vectors = (self._vectors(comparisons.take(batch)) for batch in batches)
        return np.concatenate([of(self._rates(self.fitted, some)[0]) for some in vectors], axis=-1)

    def _vectors(self, comparisons: Comparisons) -> _Vectors:
        levels = comparisons.levels.copy()
        levels[self.unrelated_identifiers] = MISSING
        histories, levels = in_context(self.schema, levels)
        u = _look_up(self.u, LEVELS * histories + levels)
        cells = LEVELS * CONTEXT_OF.take(histories) + levels
        if comparisons.rarity is not None:
            first_to_agree = (cells < LEVELS * AFTER_CLOSE) & (levels > MISSING)
            commonness = _look_up(self._rarity_norm, levels) * np.exp(
                -comparisons.rarity, dtype=float
            )
            u = np.where(first_to_agree, np.minimum(1, u * commonness), u)
        unshared = np.ones((len(self.groups), len(comparisons)))
        for group, (role, (at, *_)) in enumerate(self.groups):
            if role in ("given", "personal"):
                near = (levels[at] >= PART) & (levels[at] <= CLOSE)
                unshared[group, near] = np.maximum(1, priors.ALIKE_IN_A_FAMILY / u[at, near])
                unshared[group, levels[at] == EQUAL] = 0
        numbers, address = (levels[self._fields_of.get(role, [])] for role in ("personal", "home"))
        telling, places = levels[self._telling], np.arange(len(self._telling))
        elsewhere = ((address > MISSING) & (address < ALIKE)).any(axis=0)
        return _Vectors(
            cells=cells,
            u=u,
            group_u=np.stack([u[fields].prod(axis=0) for _, fields in self.groups]),
            unshared=unshared,
            agreeing=2**places @ (telling == EQUAL),
            other_number=np.isin(numbers.max(axis=0, initial=MISSING), range(DIFFERENT, CLOSE)),
            homes=np.select(
                [~address.any(axis=0), (address < EQUAL).all(axis=0)], [0, 3], 1 + elsewhere
            ),
            disagreements=3**places @ ((telling > MISSING) * (1 + (telling < EQUAL))),
        )

    def _rates(self, now: Parameters, vectors: _Vectors) -> tuple[Floats, dict[int, Floats]]:
        """[class, pair]: how many pairs of each class, and last of unrelated people, are expected
        to have the vector, over its u. Also, by group, the chance that housemates share it.
        """
        m = _look_up(now.m, vectors.cells)
        shared = np.stack([m[fields].prod(axis=0) for _, fields in self.groups]) / vectors.group_u
        homes = np.pad(now.homes / now.homes[ONE_PERSON], ((0, 0), (1, 0)), constant_values=1)
        rates = np.empty((len(self.classes) + 1, len(vectors.disagreements)))
        rates[:-1], rates[-1] = now.counts[:, None], self.pairs * now.coincidences[vectors.agreeing]
        rates[ONE_PERSON] *= now.disagreements[vectors.disagreements]
        by_housemates = {}
        for (kind, group), share in np.ndenumerate(now.shares):
            either = (1 - share) * (vectors.unshared[group] if self.related[kind] else 1)
            if share:
                same = share * shared[group]
                if self.groups[group].role == "home":
                    same *= homes[kind].take(vectors.homes)
                either = either + same
                if kind == HOUSEMATES and share < 1:
                    by_housemates[group] = same / either
            rates[kind] *= either
        if self.classes[-1].needs == "personal":
            rates[-2] *= vectors.other_number
        return rates, by_housemates

    def _em_step(self, now: Parameters, vectors: _Vectors, weight: Floats) -> Parameters:
        """Each vector stands for `weight` pairs."""
        rates, by_housemates = self._rates(now, vectors)
        rates *= weight / rates.sum(axis=0)
        chances, unrelated = rates[:-1], rates[-1]
        found = chances.sum(axis=1)
        own = chances[ONE_PERSON]
        # A sampled pair is one observation, however many it stands for.
        firmness = max(1, found[ONE_PERSON] / priors.FIRM_LEVELS, own @ weight / (own.sum() + 1))
        shares, imagined = now.shares.copy(), firmness * priors.PRIOR_RELATIVES
        for group, shared in by_housemates.items():
            count = chances[HOUSEMATES] @ shared + imagined * self._prior.shares[HOUSEMATES, group]
            shares[HOUSEMATES, group] = count / (found[HOUSEMATES] + imagined)
        m = self._m_step(vectors, own, firmness)
        # Matches that only ever look a little better than chance are a flaw in the model.
        clear = own @ (own / (own + priors.CLEAR_ODDS * unrelated + 1e-300))
        found[ONE_PERSON] = min(found[ONE_PERSON], clear / priors.LEAST_CLEAR)
        return Parameters(
            counts=self._counts_step(found, shares),
            shares=shares,
            m=m,
            homes=self._homes_step(vectors, chances, firmness),
            disagreements=self._disagreements_step(vectors, own, m, firmness),
            coincidences=self._coincidences_step(vectors, unrelated),
        )

    def _coincidences_step(self, vectors: _Vectors, unrelated: Floats) -> Floats:
        """Fewer than chance gives means only that not all of them were compared."""
        seen = np.bincount(vectors.agreeing, unrelated, len(self._by_chance))
        factors: Floats = (seen + priors.PRIOR_PAIRS) / (self._by_chance + priors.PRIOR_PAIRS)
        factors[-1] = factors[:-1].max(initial=1)
        return factors.clip(1, priors.MOST_TOGETHER)

    def _m_step(self, vectors: _Vectors, chances: Floats, firmness: float) -> Floats:
        seen = count_cells(vectors.cells, CONTEXTS, chances)
        for at in self._fields_of.get("sex", []):  # It is as often wrong whatever the name.
            seen[at] = seen[at].sum(axis=0)
        m = level_shares(seen + firmness * priors.PRIOR_PAIRS * self._prior.m)
        for role, (at, *_) in self.groups:
            if role in _IDENTITY:
                if role == "birth":  # A date that is not even partly right is like anyone's.
                    m[at, :, DIFFERENT:PART] = self.u_alone[at, DIFFERENT:PART]
                # This prior is worth one replaced value. Without the floor, any excess of people
                # who look alike could pass for badly kept records.
                worth = firmness / (1 - priors.SAME_VALUE[role])
                agreeing = level_shares(seen[at] + worth * self._prior.m[at])[:, PART:].sum(axis=1)
                agreeing = np.maximum(agreeing, priors.LEAST_AGREEMENT)[:, None]
                for levels, total in (
                    (m[at, :, PART:], agreeing),
                    (m[at, :, 1:PART], 1 - agreeing),
                ):
                    levels *= total / levels.sum(axis=1, keepdims=True)
        return m

    def _counts_step(self, found: Floats, shares: Floats) -> Floats:
        one_surname = dict(zip(self._fields_of, shares[HOUSEMATES], strict=True)).get("family", 1)
        family_pairs = found[HOUSEMATES] * one_surname
        counts = found + 0.5
        for kind, one in enumerate(self.classes[1:], 1):
            counts[kind] = one.per_person * self._people + one.per_family_pair * family_pairs
            if not one.counted_by or self._fields_of.keys() & one.counted_by:
                # The mode under a log-normal prior solves n + k log n = found + k log expected.
                k = max(1, found[ONE_PERSON] / priors.FIRM_COUNTS) / priors.COUNT_SPREAD**2
                k = priors.HOUSEMATES_SPREAD**-2 if kind == HOUSEMATES else k
                counts[kind] = k * wrightomega(found[kind] / k + np.log(counts[kind] / k))
        return counts

    def _homes_step(self, vectors: _Vectors, chances: Floats, firmness: float) -> Floats:
        """Relatives are apart as one person's addresses are, and no more often."""
        seen = np.stack([np.bincount(vectors.homes, row, 4)[1:] for row in chances])
        homes = self._prior.homes.copy()
        own = seen[ONE_PERSON] + firmness * priors.PRIOR_PAIRS * homes[ONE_PERSON]
        own = homes[ONE_PERSON] = own / own.sum()
        seen = seen[self.related] + firmness * priors.PRIOR_RELATIVES * own
        together = np.maximum(seen[:, :1] / seen.sum(axis=1, keepdims=True), own[0])
        homes[self.related] = np.hstack([together, (1 - together) * own[1:] / own[1:].sum()])
        return homes

    def _disagreements_step(
        self, vectors: _Vectors, chances: Floats, m: Floats, firmness: float
    ) -> Floats:
        """In some files a record seldom has two errors, and in others one comes with more."""
        places = 3 ** np.arange(len(self._telling))
        digits = np.arange(3 ** len(places))[:, None] // places % 3
        equal = m[self._telling, NO_CONTEXT, EQUAL]
        independent = np.choose(digits, [1, equal, 1 - equal]).prod(axis=1)
        seen, gaps = np.bincount(vectors.disagreements, chances, len(digits)), (digits > 0) @ places
        imagined = firmness * priors.PRIOR_PAIRS
        shares = (seen + imagined * independent) / (np.bincount(gaps, seen)[gaps] + imagined)
        return np.asarray(np.minimum(shares / np.maximum(independent, 1e-12), priors.MOST_TOGETHER))


def _look_up(tables: Floats, cells: Ints) -> Floats:
    return np.stack([table.take(row) for table, row in zip(tables, cells, strict=True)])


def _fixed_point(
    step: Callable[[Parameters], Parameters], start: Parameters
) -> tuple[Parameters, bool]:
    """EM, hastened by squared extrapolation (SQUAREM) of the parameters' logarithms.

    Also whether the classes' counts settled, to a small part of their counting noise.
    """
    now, longest = start, 1.0
    for _ in range(_MOST_ROUNDS):
        once = step(now)
        twice = step(once)
        logs = [[np.log(np.maximum(part, 1e-300)) for part in one] for one in (now, once, twice)]
        change = [b - a for a, b, _ in zip(*logs, strict=True)]
        bend = [c - 2 * b + a for a, b, c in zip(*logs, strict=True)]
        size = [sum(np.square(part).sum() for part in parts) for parts in (change, bend)]
        length = float(np.clip(np.sqrt(size[0] / max(size[1], 1e-300)), 1, longest))
        longest *= 2 if length == longest else 1
        moves = (2 * length * r + length**2 * v for r, v in zip(change, bend, strict=True))
        leap = Parameters(*(p * np.exp(d.clip(-1, 1)) for p, d in zip(now, moves, strict=True)))
        shares = np.minimum(leap.shares, (1 + twice.shares) / 2)
        before, now = now, step(leap._replace(shares=shares))
        if np.all(abs(now.counts - before.counts) < _SETTLED * np.sqrt(1 + now.counts)):
            return now, True
    return now, False
