"""Lining up two graphs with no known pair, by a map between their spectral embeddings.

Both sides are samples of one population, so the map can be fitted on small batches that have
few people in common. Its cost does not grow with the files.
"""

from dataclasses import dataclass

import numpy as np

from nearlink.core.base.arrays import Floats, Ints
from nearlink.scenarios.attacks.methods.graphs import Graph, blocks, sample
from nearlink.scenarios.attacks.methods.resemblance import unit_rows
from nearlink.scenarios.attacks.methods.shortlists import Fit, shortlists

_DIMENSIONS = np.geomspace(16, 200, 60).astype(int)
_LANDMARKS, _SPARE_DIMENSIONS = 2500, 100
_BATCH, _MOST_PAIRED = 2000, 4000
_PROFILE_RANKS = 24
_FIRST_HINT, _LATER_HINT = 0.3, 0.05


@dataclass(frozen=True)
class Schedule:
    power: float
    """Of the eigenvalues, in the embedding."""
    sharpness: float
    """Of the soft matching."""
    stretch: float
    """How much of the fitted map's stretch is kept. With none it is a rotation."""


@dataclass(frozen=True, repr=False)
class Embedding:
    vectors: Floats
    values: Floats
    profile: Floats
    """A record's similarities at set ranks say how common its name, age and district are."""


def embed(graph: Graph) -> Embedding:
    """The leading eigenvectors, from the edges to a sample of landmarks (Nyström's method)."""
    landmarks = sample(graph.count, _LANDMARKS)
    among, count = graph.between(landmarks, landmarks), len(landmarks)
    width = min(count, _DIMENSIONS[-1] + _SPARE_DIMENSIONS)
    basis = np.random.default_rng(0).standard_normal((count, width), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(among @ basis)[0]
    turn, values = _leading(basis.T @ among @ basis, width)
    projection = basis @ turn / np.sqrt(values)
    ranks = np.geomspace(min(0.5, 2 / count), 0.5, _PROFILE_RANKS)
    places = (np.concatenate([1 - ranks, ranks[_PROFILE_RANKS // 3 :]]) * (count - 1)).astype(int)
    parts = []
    for rows in blocks(graph.count):
        edges = graph.between(rows, landmarks)
        parts.append((edges @ projection, np.sort(edges, axis=1)[:, places]))
    points, profile = map(np.vstack, zip(*parts, strict=True))
    turn, values = _leading(points.T @ points / len(points), _DIMENSIONS[-1])
    profile = (profile - profile.mean(axis=0)) / (profile.std(axis=0) + 1e-6)
    return Embedding(points @ turn / np.sqrt(values), values, profile)


def _leading(square: Floats, most: int) -> tuple[Floats, Floats]:
    values, vectors = np.linalg.eigh(square)
    kept = min(most, max(1, int(np.sum(values > 1e-4 * values[-1]))))
    return vectors[:, ::-1][:, :kept], np.maximum(values[::-1][:kept], 1e-9)


def anneal(clks: Embedding, people: Embedding, schedule: Schedule, seed: int = 0) -> Ints:
    """Pairs, the clearest first. It fits the map to a soft matching and the matching to the map,
    from the coarsest structure to the finest.
    """
    ours, theirs = (side.vectors * side.values**schedule.power for side in (clks, people))
    our_hint = np.column_stack([clks.profile, np.ones(len(ours), np.float32)])
    their_hint = np.column_stack([people.profile, -(people.profile**2).sum(axis=1) / 2])
    rng, mapping = np.random.default_rng(seed), None
    for size in _DIMENSIONS:
        rows, columns = (rng.permutation(len(side))[:_BATCH] for side in (ours, theirs))
        if mapping is None:
            scores = _FIRST_HINT * our_hint[rows] @ their_hint[columns].T
        else:
            moved, target = _mapped(ours[rows], theirs[columns], mapping)
            spread = np.sum((moved.T @ moved) * (target.T @ target)) / len(rows) / len(columns)
            moved *= schedule.sharpness / (np.sqrt(spread) + 1e-9)
            left = np.hstack([moved, _LATER_HINT * our_hint[rows]])
            scores = left @ np.hstack([target, their_hint[columns]]).T
        partners = _soft_partners(scores, unit_rows(theirs[columns, :size]))
        before, values, after = np.linalg.svd(unit_rows(ours[rows, :size]).T @ partners, False)
        mapping = (before * values**schedule.stretch) @ after
    assert mapping is not None
    paired = sample(len(ours), _MOST_PAIRED)
    fit = Fit(*_mapped(ours[paired], theirs, mapping), np.zeros(len(theirs), np.float32))
    pairs = shortlists(fit).mutual_best()
    pairs[:, 0] = paired[pairs[:, 0]]
    return pairs


def _mapped(ours: Floats, theirs: Floats, mapping: Floats) -> tuple[Floats, Floats]:
    return unit_rows(ours[:, : len(mapping)] @ mapping), unit_rows(theirs[:, : mapping.shape[1]])


def _soft_partners(scores: Floats, theirs: Floats) -> Floats:
    """Each CLK's expected partner, by Sinkhorn's scaling with slack for the unmatched."""
    scores -= scores.max(axis=1, keepdims=True)
    odds = np.exp(np.maximum(scores, -40, out=scores), out=scores)
    column_scale: Floats = np.ones(odds.shape[1], np.float32)
    slack = 0.05 * len(odds) / odds.shape[1]
    for _ in range(3):
        column_scale = 1 / ((1 / (odds @ column_scale)) @ odds + slack)
    partners: Floats = odds @ (theirs * column_scale[:, None]) / (odds @ column_scale)[:, None]
    return partners
