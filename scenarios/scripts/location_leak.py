"""How well can a linkage unit with no key, and a few known addresses, tell where people live?"""

from dataclasses import asdict
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from nearlink.core.base.arrays import Floats
from nearlink.core.errors import InputError
from nearlink.parties.console import progress_display
from nearlink.scenarios.audit.geolocation import NEAR_KM, Placement, place
from nearlink.scenarios.audit.lab import Lab, Outcome
from nearlink.scenarios.audit.results import LOWER_BOUND, share
from nearlink.scenarios.audit.schemas import variant
from nearlink.scenarios.reports.figures import (
    BLUE,
    COLOURS,
    GREY,
    INK,
    MARKERS,
    RED,
    log_scale,
    new_axes,
)
from nearlink.scenarios.reports.page import Report
from nearlink.scenarios.reports.terms import CLK
from nearlink.scenarios.sweep.grid import Run
from nearlink.scenarios.sweep.running import outcomes_of

ENCODINGS = ("ngram", "article", "standard")
KNOWN = (10, 30, 100, 500, 1000)
FLOORS_KM = (1, 5, 20, 50, 200, 1000)
WITHOUT_TEXT = ("given_name", "surname", "date_of_birth", "sex", "location")
FLOORED: dict[str, tuple[str, tuple[str, ...]]] = {
    "article": ("article", ()),
    "standard": ("standard", ()),
    "standard, no address text": ("standard", WITHOUT_TEXT),
}
MAPPED, MAP_KM = 250, 40
KM_A_DEGREE = 111.2


def run(out: Path, seed: int = 1, records: int = 5000, known: int = 500) -> None:
    if not (100 <= records <= 50_000 and 1 <= known <= min(records // 2, 5000)):
        raise InputError("Give 100 to 50,000 --records, with 1 to 5,000 --known and half at most.")
    counts = sorted({known, *(count for count in KNOWN if count <= records // 2)})
    labs = {name: Lab(variant(name), seed) for name in ENCODINGS}
    runs = {
        ("by_known", name, count): Run(name, labs[name], "geolocation", records, {"known": count})
        for name, count in product(ENCODINGS, counts)
    }
    for (name, (preset, only)), km in product(FLOORED.items(), FLOORS_KM):
        lab = Lab(variant(preset, {"type": "location-floor", "km": km}, only=only), seed)
        runs["by_floor_km", name, km] = Run(name, lab, "geolocation", records, {"known": known})
    lines: dict[str, dict[str, dict[int, Outcome]]] = {"by_known": {}, "by_floor_km": {}}
    with progress_display() as progress:
        for (title, name, x), outcome in outcomes_of(runs, progress).items():
            lines[title].setdefault(name, {})[x] = outcome
    # A sweep keeps no position, so the three maps are attacked once more.
    maps = {name: place(lab, records, known) for name, lab in labs.items()}

    report, guess = Report(out, "The location leak"), maps["standard"].outcome
    report.introduce(
        "An encoding that lets near addresses match also shows who lives near whom. Can a linkage "
        "unit with no key tell where people live?",
        f"It holds the CLKs of {records:,} generated people, and knows the "
        f"addresses behind {known:,} of them. For each of the other {guess.scored:,}, it picks the "
        "known address that the CLK fits best.",
    )
    report.define("CLK", CLK)
    report.define("ngram", "A preset that encodes the address as text, in pairs of letters.")
    report.define("article", "The position, as in Henecka's “Distance aware address encoding”.")
    report.define("standard", "Our default, which encodes both the text and the position.")
    report.define("Guessing", "Giving everyone the known address that has the most neighbours.")
    rows = [
        [name, share(one.outcome.success), f"{one.outcome.details['median_km']:.1f} km"]
        for name, one in maps.items()
    ]
    rows.append(["Guessing", share(guess.chance), f"{guess.details['chance_median_km']:.1f} km"])
    report.table(
        ["Preset", f"Placed within {NEAR_KM} km", "Median error"],
        rows,
        "The further a row is from guessing, the more that preset gives away.",
    )
    report.caution(LOWER_BOUND)
    add_maps(report, maps)
    add_curves(report, lines, known)
    figures = ", ".join(f"{share(one.outcome.success)} for {name}" for name, one in maps.items())
    finding = (
        f"With {known:,} known addresses and no key, the share placed within {NEAR_KM} km of home "
        f"is {figures}. Guessing gets {share(guess.chance)}."
    )
    result = {
        title: {name: {x: asdict(one) for x, one in line.items()} for name, line in each.items()}
        for title, each in lines.items()
    }
    report.write(finding, result, seed)


def add_maps(report: Report, maps: dict[str, Placement]) -> None:
    report.heading("True and recovered positions")
    report.text(
        f"Each map shows the same homes, up to {MAPPED} from the middle of the population. A line "
        "joins each home to the attacker's guess, and one that leaves the map is a distant guess."
    )
    for name, placement in maps.items():
        homes, guesses = mapped(placement)
        errors = np.hypot(*(homes - guesses))
        caption = (
            f"{name}: {np.sum(errors < NEAR_KM)} of these {len(errors)} lines are under {NEAR_KM} "
            "km long. The shorter the lines, the worse the leak."
        )
        alt = f"A map, {2 * MAP_KM} km across, of homes joined to their guesses. {caption}"
        report.figure(f"map-{name}", draw_map(name, homes, guesses), caption, alt)


def mapped(placement: Placement) -> tuple[Floats, Floats]:
    """Kilometres east and north of the median home: of some homes near it, and their guesses."""
    north, east = np.median(placement.true.latitude), np.median(placement.true.longitude)
    homes, guesses = (
        KM_A_DEGREE
        * np.stack([(at.longitude - east) * np.cos(np.radians(north)), at.latitude - north])
        for at in (placement.true, placement.recovered)
    )
    shown = np.flatnonzero((abs(homes) < MAP_KM).all(axis=0))[:MAPPED]
    return homes[:, shown], guesses[:, shown]


def draw_map(name: str, homes: Floats, guesses: Floats) -> Axes:
    axes = new_axes("East of the middle (km)", "North of the middle (km)", name, height=5.8)
    axes.plot(*np.stack([homes, guesses], axis=1), color=GREY, linewidth=0.6, alpha=0.7)
    axes.plot(*homes, "o", color=BLUE, markersize=3.5, label="Home")
    axes.plot(*guesses, "x", color=RED, markersize=4, label="Guess")
    start, low = MAP_KM - NEAR_KM - 3, 3 - MAP_KM
    axes.plot([start, start + NEAR_KM], [low, low], color=INK, linewidth=3, solid_capstyle="butt")
    axes.text(start + NEAR_KM / 2, low + 1.2, f"{NEAR_KM} km", ha="center")
    axes.set(xlim=(-MAP_KM, MAP_KM), ylim=(-MAP_KM, MAP_KM), aspect=1)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=True)
    return axes


def add_curves(report: Report, lines: dict[str, dict[str, dict[int, Outcome]]], known: int) -> None:
    report.heading("What changes the leak")
    report.define(
        "Location floor",
        "A defence that moves each position to the middle of its cell in a grid, before it is "
        "encoded. Its size is the cell's. The address's text is left as it is.",
    )
    by_known, by_floor = (each["standard"] for each in lines.values())
    report.figure(
        "known",
        curves("Addresses that the attacker knows", lines["by_known"]),
        "The height of a line above guessing is the leak, here with no floor. Standard places "
        f"{ends(by_known, 'with {:,} known')}.",
    )
    report.figure(
        "floor",
        curves("Location floor (km)", lines["by_floor_km"]),
        f"A floor helps only where its line falls. With {known:,} known addresses, standard places "
        f"{ends(by_floor, 'at {:,} km')}. The gap between the two standard lines is what the "
        "address's text does.",
    )


def ends(line: dict[int, Outcome], words: str) -> str:
    both = sorted({min(line), max(line)})
    return " and ".join(f"{share(line[x].success)} {words.format(x)}" for x in both)


def curves(x_label: str, lines: dict[str, dict[int, Outcome]]) -> Axes:
    axes = new_axes(x_label, f"Placed within {NEAR_KM} km of home (%)", height=4.4)
    for name, line in lines.items():
        style = list(dict.fromkeys([*ENCODINGS, *FLOORED])).index(name)
        placed = [100 * one.success for one in line.values()]
        axes.plot(list(line), placed, marker=MARKERS[style], color=COLOURS[style], label=name)
    chances = [100 * one.chance for one in line.values()]
    axes.plot(list(line), chances, "--", color=GREY, label="guessing")
    axes.set(ylim=(0, 100))
    log_scale(axes, "x")
    axes.figure.legend(loc="outside lower center", ncols=2)
    return axes
