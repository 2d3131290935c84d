"""Graph matching: line up the CLKs' similarity graph with a list's, knowing no pair."""

import numpy as np

from nearlink.core.base.arrays import Floats, Ints
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.growth import Graphs, grow, mutual_best
from nearlink.scenarios.attacks.resemblance import unit_rows
from nearlink.scenarios.attacks.view import Knowledge, View

_DIMENSIONS = np.geomspace(16, 200, 60).astype(int)
# Each try: the power of the eigenvalues, how sharp the matching is, and how much of the fitted
# map's stretch is kept. No one setting suits every schema and overlap.
_TRIES = ((0.25, 2.0, 0.5), (0.25, 3.0, 0.5), (0.1, 4.0, 0.7))
_PROFILE_RANKS = 24
_ROUNDS = 4


@attack(
    title="Graph matching",
    words="Lines up the pattern of likeness among the CLKs with that among the people on a list. "
    "It needs no key and no identified record.",
    variants=[{"overlap": 0.5, "typos": True}],
)
def graph_matching(view: View, knows: Knowledge) -> Ints:
    """Needs `people`. It starts from the coarsest structure, and adds detail as the fit firms."""
    graphs = Graphs.of(view, knows)
    hint = _profile_fit(graphs)
    spectra = _spectrum(graphs.clks), _spectrum(graphs.people)
    tries = [mutual_best(_anneal(spectra, hint, *settings))[0] for settings in _TRIES]
    # She cannot see which try is right, but can see which one makes the two graphs agree.
    fewest = min(map(len, tries))
    pairs = max(tries, key=lambda pairs: _agreement(graphs, pairs[:fewest]))
    return grow(graphs, pairs[:0], pairs[: max(1, min(len(pairs) // 2, 1000))], _ROUNDS)


def _profile(graph: Floats) -> Floats:
    """A record's similarities at set ranks say how common its name, age and district are."""
    count = len(graph)
    ranks = np.geomspace(2 / count, 0.5, _PROFILE_RANKS)
    places = (np.concatenate([1 - ranks, ranks[_PROFILE_RANKS // 3 :]]) * (count - 1)).astype(int)
    profile = np.sort(graph, axis=1)[:, places]
    scaled: Floats = (profile - profile.mean(axis=0)) / (profile.std(axis=0) + 1e-6)
    return scaled


def _profile_fit(graphs: Graphs) -> Floats:
    ours, theirs = _profile(graphs.clks), _profile(graphs.people)
    fit: Floats = ours @ theirs.T - (theirs**2).sum(axis=1) / 2
    return fit


def _spectrum(graph: Floats) -> tuple[Floats, Floats]:
    """The leading eigenvectors and their values, by subspace iteration."""
    width = min(len(graph), _DIMENSIONS[-1] + 30)
    basis = np.random.default_rng(0).standard_normal((len(graph), width), np.float32)
    for _ in range(3):
        basis = np.linalg.qr(graph @ basis)[0]
    values, vectors = np.linalg.eigh(basis.T @ graph @ basis)
    return basis @ vectors[:, ::-1], np.maximum(values[::-1], 0)


def _anneal(
    spectra: tuple[tuple[Floats, Floats], ...],
    hint: Floats,
    power: float,
    sharpness: float,
    stretch: float,
) -> Floats:
    """Fit a map between the two embeddings to a soft matching, and the matching to the map."""
    embeddings = [vectors * values**power for vectors, values in spectra]
    scores, nudge = 0.3 * hint, 0.05 * hint
    for size in _DIMENSIONS:
        ours, theirs = (unit_rows(embedding[:, :size]) for embedding in embeddings)
        left, values, right = np.linalg.svd(ours.T @ _soft_partners(scores, theirs), False)
        moved = unit_rows(ours @ ((left * values**stretch) @ right))
        spread = np.sqrt(np.sum((moved.T @ moved) * (theirs.T @ theirs)) / hint.size)
        scores = (moved * (sharpness / (spread + 1e-9))) @ theirs.T
        scores += nudge
    scores -= nudge
    return scores


def _soft_partners(scores: Floats, theirs: Floats) -> Floats:
    """Each CLK's expected partner, by Sinkhorn's scaling with slack for the unmatched."""
    scores -= scores.max(axis=1, keepdims=True)
    odds = np.exp(np.maximum(scores, -40, out=scores), out=scores)
    column_scale: Floats = np.ones(odds.shape[1], np.float32)
    for _ in range(3):
        column_scale = 1 / ((1 / (odds @ column_scale)) @ odds + 0.05)
    partners: Floats = odds @ (theirs * column_scale[:, None]) / (odds @ column_scale)[:, None]
    return partners


def _agreement(graphs: Graphs, pairs: Ints) -> float:
    ours, theirs = (
        graph[np.ix_(rows, rows)] * (1 - np.eye(len(rows), dtype=np.float32))
        for graph, rows in zip((graphs.clks, graphs.people), pairs.T, strict=True)
    )
    return float(np.sum(ours * theirs) / (np.linalg.norm(ours) * np.linalg.norm(theirs) + 1e-9))
