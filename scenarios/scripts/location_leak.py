"""How well can a linkage unit with no key, and a few known addresses, tell where people live?"""

from dataclasses import asdict
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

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
    MARKERS,
    RED,
    log_scale,
    new_axes,
)
from nearlink.scenarios.reports.page import Report

ENCODINGS = ("ngram", "article", "standard")
KNOWN = (10, 30, 100, 500, 1000)
FLOORS_KM = (1, 5, 20, 50, 200, 1000)
WITHOUT_TEXT = ("given_name", "surname", "date_of_birth", "sex", "location")
FLOORED: dict[str, tuple[str, tuple[str, ...]]] = {
    "article": ("article", ()),
    "standard": ("standard", ()),
    "standard, no address text": ("standard", WITHOUT_TEXT),
}
MAPPED = 250


def run(out: Path, seed: int = 1, records: int = 5000, known: int = 500) -> None:
    if not (100 <= records <= 50_000 and 1 <= known <= min(records // 2, 5000)):
        raise InputError("Give 100 to 50,000 --records, with 1 to 5,000 --known and half at most.")
    counts = sorted({known, *(count for count in KNOWN if count <= records // 2)})
    maps, by_known, by_floor = {}, {}, {}
    with progress_display() as progress:
        for done, name in enumerate(ENCODINGS):
            progress("Known addresses", done, len(ENCODINGS))
            placed = {count: place(Lab(variant(name), seed), records, count) for count in counts}
            maps[name] = placed[known]
            by_known[name] = {count: one.outcome for count, one in placed.items()}
        for done, (name, (preset, only)) in enumerate(FLOORED.items()):
            progress("Floors", done, len(FLOORED))
            floors = ({"type": "location-floor", "km": km} for km in FLOORS_KM)
            labs = (Lab(variant(preset, floor, only=only), seed) for floor in floors)
            outcomes = (place(lab, records, known).outcome for lab in labs)
            by_floor[name] = dict(zip(FLOORS_KM, outcomes, strict=True))

    report, guess = Report(out, "The location leak"), maps["standard"].outcome
    rows = [
        [name, share(one.outcome.success), f"{one.outcome.details['median_km']:.1f} km"]
        for name, one in maps.items()
    ]
    rows.append(["Guessing", share(guess.chance), f"{guess.details['chance_median_km']:.1f} km"])
    report.table(["Preset", f"Within {NEAR_KM} km", "Median error"], rows)
    report.text(f"{records:,} records. Each guess is one of the known addresses. {LOWER_BOUND}")
    report.heading("True and recovered positions")
    for name, placement in maps.items():
        caption = f"{name}: a line joins each home in the most crowded region to its guess."
        report.figure(f"map-{name}", draw_map(name, placement), caption)
    report.heading("What changes the leak")
    report.figure("known", curves("Known addresses", by_known), "With no floor.")
    report.figure("floor", curves("Location floor (km)", by_floor), f"With {known:,} known.")
    figures = ", ".join(f"{share(one.outcome.success)} for {name}" for name, one in maps.items())
    finding = (
        f"With {known:,} known addresses and no key, the share placed within {NEAR_KM} km of home "
        f"is {figures}. Guessing gets {share(guess.chance)}."
    )
    result = {
        title: {name: {x: asdict(one) for x, one in line.items()} for name, line in lines.items()}
        for title, lines in (("by_known", by_known), ("by_floor_km", by_floor))
    }
    report.write(finding, result, seed)


def draw_map(name: str, placement: Placement) -> Axes:
    true, found = placement.true, placement.recovered
    north, east = np.median(true.latitude), np.median(true.longitude)
    inside = (abs(true.latitude - north) < 0.35) & (abs(true.longitude - east) < 0.45)
    shown = np.flatnonzero(inside)[:MAPPED]
    axes = new_axes("Longitude (degrees)", "Latitude (degrees)", name, height=5.4)
    xs, ys = (
        np.stack([true.longitude, found.longitude])[:, shown],
        np.stack([true.latitude, found.latitude])[:, shown],
    )
    axes.plot(xs, ys, color=GREY, linewidth=0.6, alpha=0.7)
    axes.plot(xs[0], ys[0], "o", color=BLUE, markersize=3.5, label="True")
    axes.plot(xs[1], ys[1], "x", color=RED, markersize=4, label="Recovered")
    axes.set(xlim=(east - 0.5, east + 0.5), ylim=(north - 0.4, north + 0.4))
    axes.set_aspect(1 / np.cos(np.radians(north)))
    axes.legend(loc="lower right", frameon=True)
    return axes


def curves(x_label: str, lines: dict[str, dict[int, Outcome]]) -> Axes:
    axes = new_axes(x_label, f"Share placed within {NEAR_KM} km", height=4.4)
    for name, line in lines.items():
        style, successes = [*ENCODINGS, *FLOORED].index(name), [o.success for o in line.values()]
        axes.plot(list(line), successes, marker=MARKERS[style], color=COLOURS[style], label=name)
    axes.plot(list(line), [one.chance for one in line.values()], "--", color=GREY, label="guessing")
    axes.set(ylim=(0, 1))
    log_scale(axes, "x")
    axes.figure.legend(loc="outside lower center", ncols=2)
    return axes
