"""Histograms: a file's shuffled scores are the sum of its people's, and each person's differ."""

from collections.abc import Sequence

import numpy as np

from nearlink.core.base.arrays import Floats, Shorts
from nearlink.core.records import Records
from nearlink.core.schema.model import Schema
from nearlink.core.sealed.products import products
from nearlink.core.sealed.sizes import BINS, BLANK, ONE, even_parts
from nearlink.core.sealed.tally import EDGES, bin_of
from nearlink.core.sealed.vectors import score_vectors
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.resemblance import own_clks
from nearlink.scenarios.attacks.sealed_view import SealedView
from nearlink.scenarios.attacks.view import Knowledge

_KEYS, _FILES_A_KEY = 12, 200
# Another key moves each score a little, so a score counts towards the levels around it.
_LEVELS, _WIDTH = np.arange(-0.25, 0.95, 0.025), 0.02
_NEARNESS = np.exp(-(((EDGES[:, None] - _LEVELS) / _WIDTH) ** 2) / 2)
_RIDGE = 1e-3


@attack(
    title="Reading the histograms",
    words="Knows everyone in the larger file. Works out the scores that each would add, and picks "
    "the people whose scores the histogram of the smaller file seems to hold.",
    trial="sealed-presence",
    protocols=("sealed",),
)
def histograms(views: Sequence[SealedView], knows: Knowledge) -> Floats:
    """[view, person]: how likely each of `people` is to be in the first file. Higher is likelier.

    The runs are of one size, and `people` are the second file of each.
    """
    rows, rng = views[0].opened.sizes[0], np.random.default_rng(0)
    own = [_profiles(knows.people, views[0].schema, rows, key) for key in range(_KEYS)]
    usual = np.mean(own, axis=0)
    # Square roots make the noise of large and small counts alike.
    expected = np.sqrt(usual + (rows - 1) * usual.mean(axis=0))
    errors = []
    for profiles in own:
        for _ in range(_FILES_A_KEY):
            file = rng.choice(len(usual), rows, replace=False)
            errors.append(np.sqrt(profiles[file].sum(axis=0)) - expected[file[0]])
    trust = np.linalg.inv(np.cov(np.transpose(errors)) + _RIDGE * np.eye(len(_LEVELS)))
    seen = np.sqrt([_profile(np.concatenate(view.tiles)) for view in views])
    leaning = expected @ trust
    odds: Floats = seen @ leaning.T - np.einsum("ij,ij->i", leaning, expected) / 2
    return odds


def _profiles(people: Records, schema: Schema, rows: int, key: int) -> Floats:
    """What each person adds to the histogram of a file of `rows`, under a key of her own."""
    clks = own_clks(people, schema, key)
    order = np.random.default_rng(key).permutation(people.count)
    # A custodian centres its CLKs on their own mean, so she deals the people into such files.
    files = [score_vectors(clks[order[part]], schema) for part in even_parts(people.count, rows)]
    scores = products(np.vstack(files)[np.argsort(order)], score_vectors(clks, schema))
    return np.array(list(map(_profile, scores)))


def _profile(scores: Shorts) -> Floats:
    counts = np.bincount(bin_of(scores[scores != BLANK] / ONE), minlength=BINS)
    profile: Floats = counts.astype(float) @ _NEARNESS
    return profile
