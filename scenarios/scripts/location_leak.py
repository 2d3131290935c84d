"""How well can a linkage unit with no key, and a few known addresses, tell where people live?"""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import nearlink

PRESETS = ("ngram", "article", "standard")
KNOWN = (10, 30, 100, 500, 1000)
FLOORS_KM = (1, 5, 20, 50, 200, 1000)
WITHOUT_TEXT = ("given_name", "surname", "date_of_birth", "sex", "location")
FLOORED = {"article": (), "standard": (), "standard, no address text": WITHOUT_TEXT}
MAPPED, MAP_KM, KM_A_DEGREE = 250, 40, 111.2


def run(out: Path, seed: int = 1, records: int = 5000, known: int = 500) -> None:
    if not (100 <= records <= 50_000 and 1 <= known <= min(records // 2, 5000)):
        raise nearlink.InputError("Give 100 to 50,000 --records, and 1 to 5,000 --known.")

    def place(schemas: list[Any], counts: list[int]) -> pl.DataFrame:
        how: dict[str, Any] = {"records": records, "seeds": [seed], "quality": False}
        return nearlink.sweep(schemas, attacks="geolocation", given={"known": counts}, **how).runs

    counts = sorted({known, *(count for count in KNOWN if count <= records // 2)})
    by_known = {name: place([name], counts) for name in PRESETS}
    floors = [{"type": "location-floor", "km": km} for km in FLOORS_KM]
    by_floor = {
        name: place([nearlink.variant(name.split(",")[0], x, only=only) for x in floors], [known])
        for name, only in FLOORED.items()
    }

    report = nearlink.Report(out, "The location leak")
    report.introduce(
        "An encoding that lets near addresses match also shows who lives near whom. Can a linkage "
        "unit with no key tell where people live?",
        f"It holds the CLKs of {records:,} generated people, and knows the addresses behind "
        f"{known:,}. For each of the rest, it picks the known address that the CLK fits best.",
    )
    for term in ("CLK", *PRESETS):
        report.define(term, nearlink.explain(term))
    report.define("Guessing", "Giving everyone the known address that has the most neighbours.")
    report.define("Location floor", "A defence that blurs each position, but not its text.")
    report.caution("These are lower bounds: another attack, or a larger file, may leak more.")
    caption = "The height of a line above guessing is the leak."
    report.figure("known", curves("Addresses that the attacker knows", counts, by_known), caption)
    caption = (
        "A floor helps where its line falls. The gap between the standard lines is the text's."
    )
    report.figure("floor", curves("Location floor (km)", FLOORS_KM, by_floor), caption)
    report.heading("True and recovered positions")
    table = nearlink.generate(records, seed=seed).tables[0]
    medians = {name: add_map(report, name, table, known, seed) for name in PRESETS}

    at = counts.index(known)
    figures = ", ".join(f"{one['success'][at]:.1%} for {name}" for name, one in by_known.items())
    result = {
        title: {name: line["success"].to_list() for name, line in lines.items()}
        for title, lines in (("by_known", by_known), ("by_floor_km", by_floor))
    }
    report.write(
        f"With {known:,} known addresses and no key, the share placed within 10 km of home is "
        f"{figures}. Guessing gets {by_known['standard']['chance'][at]:.1%}.",
        result | {"known": counts, "floors_km": FLOORS_KM, "median_km": medians},
        seed,
    )


def curves(x_label: str, x: Any, lines: dict[str, pl.DataFrame]) -> Any:
    axes = nearlink.new_axes(x_label, "Placed within 10 km of home (%)", height=4.4)
    for name, line in lines.items():
        style = list(dict.fromkeys([*PRESETS, *FLOORED])).index(name)
        axes.plot(x, 100 * line["success"], f"C{style}-{'os^D'[style]}", label=name)
    axes.plot(x, 100 * line["chance"], "--", color="grey", label="guessing")
    axes.set(ylim=(0, 100), xscale="log")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.figure.legend(loc="outside lower center", ncols=2)
    return axes


def add_map(
    report: nearlink.Report, name: str, table: pl.DataFrame, known: int, seed: int
) -> float:
    """Attacks another sample, and gives the median error in km."""
    schema = nearlink.variant(name)
    clks = nearlink.encode(table, schema=schema, secret=f"the secret of this scenario, {seed}")
    pairs = [(row, row) for row in range(known)]
    at = nearlink.guess(
        "geolocation", nearlink.View(clks.filters, schema), table[:known], pairs=pairs
    )
    true = table.select("longitude", "latitude").to_numpy()
    middle = np.median(true, axis=0)
    scale = KM_A_DEGREE * np.array([np.cos(np.radians(middle[1])), 1])
    homes, guesses = (
        (one - middle)[known:] * scale for one in (true, np.c_[at.longitude, at.latitude])
    )
    median = float(np.median(np.hypot(*(homes - guesses).T)))
    shown = np.flatnonzero((abs(homes) < MAP_KM).all(axis=1))[:MAPPED]
    axes = nearlink.new_axes("East of the middle (km)", "North of the middle (km)", name, 5.8)
    axes.plot(*np.stack([homes[shown], guesses[shown]]).transpose(2, 0, 1), color="grey", lw=0.5)
    axes.plot(*homes[shown].T, "C0o", markersize=3.5, label="Home")
    axes.plot(*guesses[shown].T, "C3x", markersize=4, label="Guess")
    axes.set(xlim=(-MAP_KM, MAP_KM), ylim=(-MAP_KM, MAP_KM), aspect=1)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2)
    caption = (
        f"{name}: a line joins each of some homes to its guess. The median is {median:.1f} km."
    )
    report.figure(f"map-{name}", axes, caption, alt=caption)
    return median
