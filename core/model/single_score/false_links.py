"""How many of some links are false: at least, most likely, and at most."""

import numpy as np

from nearlink.core.base.arrays import Floats
from nearlink.core.model.assessment import Bounds, count_noise
from nearlink.core.model.single_score.tallies import BANDS, heights, sampled_records
from nearlink.core.model.single_score.threshold import ErrorCurve

# How far the fitted log odds may be off, beyond their standard error. The witnesses overstate
# chance more often than they understate it.
_MAY_BE_WORSE, _MAY_BE_BETTER = 0.25, 0.7
# From this height up, the fit may have taken namesakes for repeats.
_ALIKE_HEIGHT = 0.75
# So many links may be between people who agree on every field, however strong the fields look.
_ALIKE_RELATIVES = 0.2
# Where the nearest strangers score under this, it is the hash's noise, and tells nothing of them.
_NOISE_HEIGHT = 0.15
# Relatives split between the files leave no trace within either. They score in the middle.
_MIDDLING_HEIGHT = 0.8
_RELATIVES_OF_MIDDLING, _RELATIVES_OF_ALL = 0.25, 0.025
# A small file may be full of families. So many may have split, at one for 4 unlinked records.
_ONE_FAMILY, _MOST_FAMILIES, _UNLINKED_A_FAMILY = 3.5, 22, 4
# Between these sizes, a file comes to be like the population.
_SMALL_FILE, _LARGE_FILE = 5000, 10_000


def true_links(curve: ErrorCurve, links: Floats) -> Bounds:
    """`links` are scores."""
    tallies, mixture, count = curve.tallies, curve.mixture, len(links)
    in_band = np.bincount(tallies.band_of(links), minlength=BANDS)
    most = float(in_band @ (1 - mixture.right(-_MAY_BE_WORSE - mixture.spread)))
    likely = float(in_band @ (1 - mixture.right()))
    fewest = in_band * (1 - mixture.right(_MAY_BE_BETTER + mixture.spread))
    # Where witnesses score as the best links do, any of them may be repeats and not chance.
    trust = max(0, 1 - tallies.witnessed[-1] / max(1, tallies.links[-1]))
    least = trust * fewest[tallies.edges < _alike_from(curve)].sum()
    alike = namesakes(curve, links)
    most += alike.high
    return Bounds(
        max(0, count - most - count_noise(most)),
        max(0, count - likely - alike.likely),
        count - max(0, least - count_noise(least)),
    )


def namesakes(curve: ErrorCurve, links: Floats) -> Bounds:
    """False links among the best, which the fit leaves out for being like a person's repeats."""
    tallies = curve.tallies
    in_band = np.bincount(tallies.band_of(links), minlength=BANDS)
    share = in_band / np.maximum(1, np.maximum(in_band, tallies.links))
    unexplained = tallies.witnessed - tallies.links * (1 - curve.mixture.right())
    witnessed = max(0, float(unexplained @ (share * (tallies.edges >= _alike_from(curve)))))
    expected = _namesakes_expected(curve)
    if expected is None:
        return Bounds(0, 0, 1.2 * witnessed)
    # The witnesses are namesakes' records more often than other records are, so they overstate.
    most = min(1.2 * witnessed, 4 * expected + _ALIKE_RELATIVES * len(links))
    return Bounds(0, min(0.7 * witnessed, expected), most)


def _namesakes_expected(curve: ErrorCurve) -> float | None:
    """From how near ordinary strangers come, which repeats hardly change."""
    found = curve.found
    height = float(heights(found, curve.tallies.edges[:1])[0])
    if height < _NOISE_HEIGHT:
        return None
    # A record has about four strangers above the first band. Were the bits independent, going
    # all the way would be as rare as going that far 1 / height times over. They come in whole
    # fields, which makes it some 25 times less rare.
    a, b = (own.records for own in found.within)
    return float(25 * a * b * min(1, 4 / max(a, b, 1)) ** (1 / height))


def unseen_relatives(curve: ErrorCurve, links: Floats) -> float:
    """The most false links that no witness would show."""
    found = curve.found
    middling = np.count_nonzero(heights(found, links) < _MIDDLING_HEIGHT)
    usual = min(_RELATIVES_OF_MIDDLING * middling, _RELATIVES_OF_ALL * len(links))
    at_size = np.interp(min(found.sizes), (_SMALL_FILE, _LARGE_FILE), (_MOST_FAMILIES, _ONE_FAMILY))
    most_families = np.clip(middling, _ONE_FAMILY, at_size)
    families = (min(found.sizes) - len(links)) / _UNLINKED_A_FAMILY
    return float(usual + np.clip(families, 0.5, most_families))


def row_pairs_a_person(curve: ErrorCurve) -> float:
    """How many pairs of rows a shared person has, if all that look like repeats are."""
    a, b = (
        max(fitted, len(own.alike.scores) / max(1, sampled_records(own)))
        for fitted, own in zip(curve.mixture.repeats, curve.found.within, strict=True)
    )
    return (1 + a) * (1 + b)


def _alike_from(curve: ErrorCurve) -> float:
    return curve.found.scale.stranger + _ALIKE_HEIGHT * (1 - curve.found.scale.stranger)
