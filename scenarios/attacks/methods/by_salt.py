"""The attack on salting: each salt's CLKs are a small unsalted file, and are matched as one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from nearlink.core.base.arrays import Floats, Ints, run_starts
from nearlink.scenarios.attacks.methods.graphs import Graph
from nearlink.scenarios.attacks.methods.resemblance import Correlations, Resemblance, salts_of
from nearlink.scenarios.attacks.methods.salt_groups import salt_groups
from nearlink.scenarios.attacks.methods.soft_matching import soft_match
from nearlink.scenarios.attacks.view import Knowledge, Reidentify, View

_FEWEST = 3
_SMALL, _SMALL_LIST, _FEWEST_IN_LARGE = 300, 1000, 20
_TRIES_SMALL, _TRIES_LARGE = 12, 3
_ROUNDS = 20
_CONVINCING = 6
_MISTAKES = 0.02
_QUANTILES = np.array([0.1, 0.3, 0.5, 0.7, 0.9, 0.97])
_SIZE_WEIGHT = 4


def by_salt(view: View, knows: Knowledge, attack: Reidentify) -> Ints:
    """`attack` gets each large group by itself, or the whole file if no groups show."""
    salts = salts_of(knows.people, view.schema)
    listed = _grouped(salts) if salts.any() else 0
    if not listed or _grouped(groups := salt_groups(view)) < listed / 2:
        return attack(view, knows)
    return _Salted(view, knows, attack, groups, salts).guesses()


def _grouped(groups: Ints) -> float:
    return float(np.mean(np.bincount(groups)[groups] >= _FEWEST))


@dataclass(frozen=True, repr=False)
class _Side:
    graph: Graph
    group_of: Ints
    scale: float = 1
    usual: float = 0

    @cached_property
    def groups(self) -> list[Ints]:
        starts = run_starts(np.bincount(self.group_of))
        return np.split(np.argsort(self.group_of, kind="stable"), starts[1:-1])

    @cached_property
    def samples(self) -> list[Floats]:
        """Each group's edges, or some of them."""
        some = (group[:_SMALL] for group in self.groups)
        return [self.edges(rows)[np.triu_indices(len(rows), 1)] for rows in some]

    def edges(self, rows: Ints) -> Floats:
        return self.graph.between(rows, rows) * self.scale - self.usual

    def outlines(self, total: int) -> Floats:
        """Each group's size in a file of `total`, and the spread of its edges."""
        sizes = np.bincount(self.group_of) * total / len(self.group_of)
        spreads = [np.quantile(one if len(one) else 0, _QUANTILES) for one in self.samples]
        return np.column_stack([_SIZE_WEIGHT * np.sqrt(sizes), spreads])


class _Salted:
    def __init__(
        self, view: View, knows: Knowledge, attack: Reidentify, groups: Ints, salts: Ints
    ) -> None:
        self._view, self._knows, self._attack = view, knows, attack
        length = view.schema.output_length
        clks = _Side(Correlations(view.filters[:, : view.schema.clk_bytes], length), groups)
        people = _Side(Resemblance(knows.people, view.schema), salts)
        seen, expected = (float(np.concatenate(side.samples).mean()) for side in (clks, people))
        # Edges become standard errors from the usual one. Flipped bits shrink them all alike.
        scale, shrunk = length**0.5, seen / max(expected, 1e-3)
        self._clks = replace(clks, scale=scale, usual=scale * seen)
        self._people = replace(people, scale=scale * shrunk, usual=scale * seen)
        counts, bounds = np.histogram(np.concatenate(self._people.samples), 100)
        self._levels = np.linspace(bounds[0] - 5, bounds[-1] + 5, 200)
        self._density = _bell(self._levels[:, None] - bounds[1:]) @ counts / counts.sum() + 1e-6

    def guesses(self) -> Ints:
        guesses = np.full(len(self._view.filters), -1)
        done: set[int] = set()
        used: set[int] = set()
        for evidence, group, salt, pairs in sorted(self._tries(), key=lambda one: -one[0]):
            if group not in done and (salt not in used or evidence > _CONVINCING):
                guesses[pairs[:, 0]] = pairs[:, 1]
                done.add(group)
                used.add(salt)
        guesses[self._knows.pairs[:, 0]] = self._knows.pairs[:, 1]
        return guesses

    def _tries(self) -> list[tuple[float, int, int, Ints]]:
        """A known pair gives its group's salt away. Other groups try the likeliest that remain."""
        clks, people, known = self._clks, self._people, self._knows.pairs
        given = dict(zip(clks.group_of[known[:, 0]], people.group_of[known[:, 1]], strict=True))
        tries = [
            (np.inf, group, salt, self._matched(clks.groups[group], people.groups[salt]))
            for group, salt in given.items()
        ]
        ours, theirs = (side.outlines(len(clks.group_of)) for side in (clks, people))
        free = np.setdiff1d(np.arange(len(theirs)), list(given.values()))
        for group in np.argsort(-ours[:, 0], kind="stable"):
            rows = clks.groups[group]
            if group in given or len(rows) < _FEWEST:
                continue
            gaps = theirs[free] - ours[group]
            misfits = np.abs(gaps[:, 0]) + np.linalg.norm(gaps[:, 1:], axis=1)
            most = _TRIES_SMALL if len(rows) <= _SMALL else _TRIES_LARGE
            for salt in free[np.argsort(misfits, kind="stable")[:most]]:
                pairs = self._matched(rows, people.groups[salt])
                evidence = self._evidence(pairs, len(rows), len(people.groups[salt]))
                tries.append((evidence, group, salt, pairs))
                if evidence > _CONVINCING:
                    free = free[free != salt]
                    break
        return tries

    def _matched(self, rows: Ints, people: Ints) -> Ints:
        pairs = self._knows.pairs
        at, to = pairs[np.isin(pairs[:, 0], rows) & np.isin(pairs[:, 1], people)].T
        known = np.column_stack([rows.searchsorted(at), people.searchsorted(to)])
        if len(rows) <= _SMALL and len(people) <= _SMALL_LIST:
            at, to = soft_match(
                self._clks.edges(rows), self._people.edges(people), known, _ROUNDS
            ).T
        elif min(len(rows), len(people)) >= _FEWEST_IN_LARGE:
            view = replace(self._view, filters=self._view.filters[rows])
            guesses = self._attack(view, Knowledge(self._knows.people.take(people), known))
            at, to = np.flatnonzero(guesses >= 0), guesses[guesses >= 0]
        else:
            at, to = known.T
        return np.column_stack([rows[at], people[to]])

    def _evidence(self, pairs: Ints, clks: int, people: int) -> float:
        """The log odds of the best part of a matching, against groups with nobody in common."""
        pairs = pairs[np.unique(pairs[:, 1], return_index=True)[1][:_SMALL]]
        seen, expected = self._clks.edges(pairs[:, 0]), self._people.edges(pairs[:, 1])
        odds = _bell(seen - expected) / np.interp(seen, self._levels, self._density)
        logs = np.log(_MISTAKES + (1 - _MISTAKES) * odds)
        np.fill_diagonal(logs, 0)
        gains, total, best = logs.sum(axis=1), logs.sum() / 2, -np.inf
        for size in range(len(pairs), 0, -1):
            ways = sum(gammaln(count + 1) - gammaln(count - size + 1) for count in (clks, people))
            best = max(best, total - ways + gammaln(size + 1))
            worst = gains.argmin()
            total -= gains[worst]
            gains -= logs[worst]
            gains[worst] = np.inf
        return float(best)


def _bell(errors: Floats) -> Floats:
    heights: Floats = np.exp(-(errors**2) / 2)
    return heights
