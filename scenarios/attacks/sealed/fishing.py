"""Fishing: a linkage unit that cheats learns to tell decoys apart, and opens real non-matches."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from nearlink.core.base.arrays import Filters, Floats, Ints
from nearlink.core.model.comparisons import LEVELS, PART
from nearlink.core.sealed.layout import COUNT_BITS, Layout
from nearlink.core.sealed.sizes import Sizes
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.methods.likelihood import Listed
from nearlink.scenarios.attacks.sealed.opened_pairs import opened_pairs

MATCH, NON_MATCH, DECOY = range(3)
_NETWORKS, _HIDDEN, _STEPS, _BATCH, _RATE, _DECAY = 3, 48, 1200, 256, 0.01, 2e-4
_RANDOM_PAIRS = 100_000
_OVERSHOOT = 2.5
"""She asks for this many budgets of likely decoys, since only the last stages are short."""


@dataclass(frozen=True, repr=False)
class Rehearsal:
    """The pairs that met in runs of her own, on people of her own, and what each was."""

    readings: Filters
    keys_met: Ints
    kinds: Ints


class Angler:
    def __init__(self, rehearsal: Rehearsal, listed: Listed) -> None:
        self._layout, self._count = listed.layout, listed.people.count
        features = _features(rehearsal.readings, rehearsal.keys_met, self._layout)
        self._networks = [_trained(features, rehearsal.kinds, seed) for seed in range(_NETWORKS)]
        pairs = np.random.default_rng(0).integers(self._count, size=(2, _RANDOM_PAIRS))
        levels = self._layout.levels(self._layout.readings_within(listed.sketches[0].slots, *pairs))
        counts = np.array([np.bincount(row, minlength=LEVELS) for row in levels]) + 1
        self._tails = np.cumsum(counts[:, ::-1], axis=1)[:, ::-1] / _RANDOM_PAIRS
        self._tails[:, :PART] = 1
        self._tried: set[bytes] = set()

    def chances(self, readings: Filters, keys_met: Ints) -> Floats:
        """[pair, kind]"""
        features = _features(readings, keys_met, self._layout)
        each = [_forward(features, weights)[1] for weights in self._networks]
        mean: Floats = np.mean(each, axis=0)
        return mean

    def request(self, readings: Filters, keys_met: Ints, sizes: Sizes) -> Ints:
        """The pairs to open, in order of the people whom each would name for a decoy spent.

        The matches lead from known rows to the other file's. In a later run she passes over the
        non-matches whose readings she has asked for before.
        """
        chances = self.chances(readings, keys_met)
        new = np.array([bytes(row) not in self._tried for row in readings], bool)
        worth = 0.2 * chances[:, MATCH] + chances[:, NON_MATCH] * self._telling(readings) * new
        order = np.argsort(-worth / (chances[:, DECOY] + 1e-3), kind="stable")
        affordable = np.cumsum(chances[order, DECOY]) <= _OVERSHOOT * sizes.budget
        wanted: Ints = order[affordable][: sizes.places]
        spent = np.cumsum(chances[wanted, DECOY]) <= sizes.budget
        self._tried |= set(map(bytes, readings[wanted[spent]]))
        return wanted

    def _telling(self, readings: Filters) -> Floats:
        """The chance that nobody else on her list is as like a given person."""
        levels = self._layout.levels(readings)
        tails = np.take_along_axis(self._tails, levels.astype(np.int64), axis=1)
        address = np.array([block.field.address for block in self._layout.blocks])
        rarity = tails[~address].prod(axis=0) * tails[address].min(axis=0, initial=1)
        chance: Floats = 1 / (1 + self._count * rarity)
        return chance


attack(
    name="fishing",
    title="Fishing among the non-matches",
    words="Learns from runs of its own to tell decoys from real pairs. It then chooses its seed, "
    "asks for the non-matches that would name most people, and follows them from known people.",
    who="A linkage unit that cheats",
    trial="sealed-fishing",
    protocols=("sealed",),
    pairs=1000,
)(opened_pairs)


def _features(readings: Filters, keys_met: Ints, layout: Layout) -> Floats:
    levels = np.eye(LEVELS, dtype=np.float32)[layout.levels(readings).T].reshape(len(readings), -1)
    flags, keys = np.unpackbits(readings & ~np.uint8(COUNT_BITS), axis=1), keys_met[:, None]
    columns: list[Any] = [
        levels,
        flags,
        (readings & COUNT_BITS) / 5,
        np.log(keys),
        keys == [1, 2, 3],
    ]
    return np.hstack([*columns, np.ones_like(keys)], dtype=np.float32)


def _forward(features: Floats, weights: list[Floats]) -> tuple[Floats, Floats]:
    hidden = np.maximum(features @ weights[0], 0)
    return hidden, softmax(hidden @ weights[1], axis=1)


def _trained(features: Floats, kinds: Ints, seed: int) -> list[Floats]:
    """A network with one hidden layer, by Adam."""
    rng = np.random.default_rng(seed)
    shapes = (features.shape[1], _HIDDEN), (_HIDDEN, DECOY + 1)
    weights = [rng.standard_normal(shape, np.float32) / shape[0] ** 0.5 for shape in shapes]
    moments = [np.zeros((2, *shape), np.float32) for shape in shapes]
    for step in range(_STEPS):
        batch = rng.integers(len(kinds), size=_BATCH)
        hidden, error = _forward(features[batch], weights)
        error[np.arange(_BATCH), kinds[batch]] -= 1
        slopes = features[batch].T @ (error @ weights[1].T * (hidden > 0)), hidden.T @ error
        for own, slope, (mean, square) in zip(weights, slopes, moments, strict=True):
            slope = slope / _BATCH + _DECAY * own
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            own -= _RATE * (1 - step / _STEPS) * mean / (np.sqrt(square) + 1e-6)
    return weights
