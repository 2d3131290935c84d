"""Reproduce the article: does similarity fall with distance?

Points are drawn in 20 rings of 10 km, and their location tokens are compared with the centre's.
The article is Wilko Henecka, "Distance aware address encoding for Privacy-Preserving Record
Linkage" (Data61, 2019).
"""

from pathlib import Path

import numpy as np
from scipy.special import ndtr
from scipy.stats import spearmanr

from nearlink.core.base.arrays import Floats
from nearlink.core.base.geo import EARTH_RADIUS_KM, destination, distance_km
from nearlink.core.encoding.locations import cell_widths, hash_positions
from nearlink.core.errors import InputError
from nearlink.core.schema.fields import LocationField
from nearlink.parties.console import progress_display
from nearlink.scenarios.evaluation.in_process import seeded_key
from nearlink.scenarios.reports.figures import INK, new_axes
from nearlink.scenarios.reports.page import Report

CENTRES = {"Sydney": (-33.87, 151.21), "Oslo": (59.91, 10.75), "180° meridian": (-16.8, 179.9)}
TITLES = {
    "simhash": "SimHash",
    "e2lsh-3d": "E²LSH in 3-D",
    "e2lsh-2d": "E²LSH on latitude and longitude",
    "default": "nearlink's default: grid cells",
}
ADDRESSES = {
    "Oxford Ave Bankstown": (-33.917, 151.033),
    "Oxford St Blacktown": (-33.767, 150.917),
    "Green Ave Smithfield": (-33.850, 150.933),
}
RINGS, RING_KM = 20, 10


def encodings(meridian: float) -> dict[str, LocationField]:
    return {
        "simhash": LocationField(name="home", method="simhash"),
        "e2lsh-3d": LocationField(name="home", method="e2lsh-3d", width_km=50),
        "e2lsh-2d": LocationField(name="home", method="e2lsh-2d", width_km=50, meridian=meridian),
        "default": LocationField(name="home"),
    }


def run(out: Path, seed: int = 1, points: int = 10_000, tokens: int = 200, keys: int = 3) -> None:
    if min(points - 1, tokens, keys) < 1:
        raise InputError("--points must be at least 2, and --tokens and --keys at least 1.")
    report = Report(out, "Similarity against distance")
    introduce(report, points, tokens, keys)
    report.heading("Around Sydney")
    secrets = [seeded_key(seed, f"key {number}") for number in range(keys)]
    spearman: dict[str, dict[str, float]] = {place: {} for place in CENTRES}
    with progress_display() as progress:
        for done, (place, centre) in enumerate(CENTRES.items()):
            progress("Hashing the rings", done, len(CENTRES))
            north, east, km = ring_points(centre, points, seed)
            for name, field in (
                encodings(centre[1]) | {"unmoved": encodings(0)["e2lsh-2d"]}
            ).items():
                runs = [agreement(north, east, field, key, tokens) for key in secrets]
                spearman[place][name] = correlation(km, runs)
                if place == "Sydney" and name in TITLES:
                    add_violins(report, name, field, jaccard(runs[0]), tokens)

    report.heading("Rank correlation with distance")
    report.text(
        "Does the nearer of two points have the higher similarity? Spearman's rank correlation is "
        "-1 if it always does, and 0 if similarity says nothing about distance."
    )
    labels = TITLES | {"unmoved": "E²LSH on latitude and longitude, meridian not moved"}
    rows = [[labels[n], *(f"{at[n]:.3f}" for at in spearman.values())] for n in labels]
    report.table(
        ["Encoding", *CENTRES],
        rows,
        "The nearer to -1, the better. Each is the mean over the keys, for rings around one "
        "centre. Longitude jumps at the 180° meridian, so the article moves the meridian to the "
        "data. The last row shows what happens if it is left.",
    )

    report.heading("Does dropping a dimension help?")
    north, east, km = ring_points(CENTRES["Sydney"], min(points, 200), seed)
    bare = {
        name: correlation(km, [bare_bucket_jaccard(north, east, f, k, tokens) for k in secrets])
        for name, f in encodings(CENTRES["Sydney"][1]).items()
        if name.startswith("e2lsh")
    }
    sydney = {name: spearman["Sydney"][name] for name in TITLES}
    report.text(
        f"The article finds 2-D much better than 3-D. Here 3-D gives {sydney['e2lsh-3d']:.3f} and "
        f"2-D gives {sydney['e2lsh-2d']:.3f}. By the formula, agreement depends on distance alone. "
        "If a token is the bare number of its strip, and does not say which cut made it, they are "
        f"{bare['e2lsh-3d']:.3f} and {bare['e2lsh-2d']:.3f}. We do not know which the article used."
    )
    examples = add_examples(report, secrets[0], tokens)
    report.write(
        f"Around Sydney, similarity's rank correlation with distance is {sydney['default']:.3f}"
        f" for nearlink's grid cells and {sydney['e2lsh-2d']:.3f} for the article's choice, "
        "E²LSH on latitude and longitude. At -1, a nearer point would always be the more similar.",
        {"spearman": sydney, "by_place": spearman, "bare_buckets": bare, "examples": examples},
        seed,
    )


def introduce(report: Report, points: int, tokens: int, keys: int) -> None:
    rings, width = RINGS, RING_KM
    report.introduce(
        "Can two encoded addresses show how far apart they are?",
        [
            "This repeats the experiment in Wilko Henecka's article “Distance aware address "
            "encoding for Privacy-Preserving Record Linkage” (2019), and adds nearlink's encoding.",
            f"Around a centre we drew {points:,} random points in each of {rings} rings, {width} "
            f"km wide. Each point became {tokens:,} tokens, which we compared with the centre's.",
            f"We did so for {len(TITLES)} encodings, {len(CENTRES)} centres and {keys} "
            f"key{'s' * (keys > 1)}.",
        ],
    )
    report.define("Token", "Which piece a point falls in, when a secret key cuts up the world.")
    report.define(
        "Jaccard similarity",
        "The tokens that two points share, over all that either has: 1 for the same place.",
    )
    report.define("SimHash", "Each cut halves the globe.")
    report.define(
        "E²LSH",
        "Each cut makes parallel strips about 50 km wide: through space (3-D), or on a flat map of "
        "latitude and longitude (2-D).",
    )
    report.define("Grid cells", "Each cut makes cubes. Their widths run from 2 km to 500 km.")


def correlation(km: Floats, runs: list[Floats]) -> float:
    """A key that gives every point the same similarity counts as 0."""
    return float(np.mean([spearmanr(km, one)[0] if np.ptp(one) else 0 for one in runs]))


def add_violins(report: Report, name: str, field: LocationField, found: Floats, count: int) -> None:
    axes = new_axes("Distance from the centre (km)", "Jaccard similarity (0 to 1)", TITLES[name])
    middles = (np.arange(RINGS) + 0.5) * RING_KM
    axes.violinplot(list(found.reshape(RINGS, -1)), middles, widths=8, showmeans=True)
    km = np.linspace(0.1, RINGS * RING_KM, 200)
    theory = jaccard(expected_agreement(km, field, count))
    axes.plot(km, theory, color=INK, linestyle="--", linewidth=1.2, label="Expected, by formula")
    axes.set(ylim=(0, 1.03))
    axes.legend(loc="lower left" if name == "simhash" else "upper right")
    first, *_, last = found.reshape(RINGS, -1).mean(axis=1)
    course = f"Mean similarity goes from {first:.2f} in the first ring to {last:.2f} in the last."
    caption = f"{course} Each shape is one ring's spread under one key, with its mean and extremes."
    report.figure(name, axes, caption, alt=f"{TITLES[name]}: similarity by distance. {course}")


def bigrams(text: str) -> set[str]:
    """As the article makes them: word by word, with no padding."""
    return {word[at : at + 2] for word in text.split() for at in range(len(word) - 1)}


def add_examples(report: Report, key: bytes, tokens: int) -> dict[str, object]:
    report.heading("The article's examples")
    common = sorted(bigrams("Lucas") & bigrams("Lukas"))
    report.text(
        "A bigram is two neighbouring letters. "
        f"Lucas and Lukas share {len(common)} of their {len(bigrams('Lucas Lukas'))} bigrams "
        f"({', '.join(common)}), so spelling suits names. But for a move from Oxford Ave "
        "Bankstown, spelling prefers the farther address. The positions are those of the suburbs."
    )
    (home, start), *moves = ADDRESSES.items()
    north, east = np.array(list(ADDRESSES.values())).T
    fields = encodings(start[1])
    article, ours = (
        jaccard(agreement(north, east, fields[name], key, tokens))
        for name in ("e2lsh-2d", "default")
    )
    shared = {name: len(bigrams(home) & bigrams(name)) for name, _ in moves}
    rows = [
        [name, f"{distance_km(*start, *at):.0f}", shared[name], f"{theirs:.2f}", f"{cells:.2f}"]
        for (name, at), theirs, cells in zip(moves, article, ours, strict=True)
    ]
    report.table(
        ["Moved to", "km", "Shared bigrams", "Jaccard, E²LSH", "Jaccard, cells"],
        rows,
        "In the last three columns, a higher figure means more alike. See which of them put the "
        "nearer address first.",
    )
    return {"lucas_lukas": common, "shared_bigrams": shared}


def ring_points(
    centre: tuple[float, float], per_ring: int, seed: int
) -> tuple[Floats, Floats, Floats]:
    """The centre's latitude and longitude, then the points' ring by ring; and their distances."""
    rng = np.random.default_rng(seed)
    inner = np.repeat(np.arange(RINGS), per_ring) * RING_KM
    km = np.sqrt(rng.uniform(inner**2, (inner + RING_KM) ** 2))
    north, east = destination(*centre, rng.uniform(0, 360, len(km)), km)
    return np.insert(north, 0, centre[0]), np.insert(east, 0, centre[1]), km


def agreement(north: Floats, east: Floats, field: LocationField, key: bytes, count: int) -> Floats:
    """The share of hash functions that put each later point in the first point's bucket."""
    agreeing = np.zeros(len(north) - 1)
    for buckets in hash_positions(north, east, field, key, count):
        agreeing += (buckets.cells[:, 1:] == buckets.cells[:, :1]).all(axis=0)
    return agreeing / count


def jaccard(agreeing: Floats) -> Floats:
    return agreeing / (2 - agreeing)


def bare_bucket_jaccard(
    north: Floats, east: Floats, field: LocationField, key: bytes, count: int
) -> Floats:
    """Jaccard if a token were the bucket's number alone, without which function gave it."""
    hashed = np.vstack([one.cells for one in hash_positions(north, east, field, key, count)])
    centre, *others = (set(numbers) for numbers in hashed.T.tolist())
    return np.array([len(centre & other) / len(centre | other) for other in others])


def expected_agreement(km: Floats, field: LocationField, count: int) -> Floats:
    """What the formulas say that `agreement` should average, over keys."""
    expected: Floats
    if field.method == "simhash":
        expected = 1 - km / EARTH_RADIUS_KM / np.pi
    elif field.method == "cells":
        # A move stays in a cube if it crosses no wall on any axis. Average over directions.
        directions = np.abs(np.random.default_rng(0).normal(size=(3, 400, 1, 1)))
        directions /= np.linalg.norm(directions, axis=0)
        crossed = directions * km / cell_widths(field, count)[:, None]
        expected = np.clip(1 - crossed, 0, 1).prod(axis=0).mean(axis=(0, 1))
    else:
        s = field.width_km / km
        expected = 1 - 2 * ndtr(-s) - 2 * (1 - np.exp(-(s**2) / 2)) / (s * np.sqrt(2 * np.pi))
    return expected
