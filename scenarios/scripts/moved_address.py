"""Does encoding where people live link them better, when many have moved?

Each encoding gets its best address weight and, but for `standard`, its best threshold, both
picked with the truth in hand.
"""

import warnings
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

import nearlink

TEXT = ("given_name", "surname", "date_of_birth", "sex", "street", "suburb", "postcode", "state")
# The last three differ only in the address and the similarity.
ENCODINGS: dict[str, dict[str, Any]] = {
    "no address": {"preset": "ngram", "only": TEXT},
    "ngram": {"preset": "ngram", "only": TEXT},
    "article": {"preset": "article"},
    "standard, text, Dice": {"preset": "standard", "only": TEXT, "similarity": "dice"},
    "standard, text": {"preset": "standard", "only": TEXT},
    "standard": {"preset": "standard"},
}
WEIGHTS, MOVED = (6, 10, 14, 18, 23, 29), 0.43
BANDS = {"0": 0, "0-3": 3, "3-10": 10, "10-50": 50, "over 50": np.inf}
LOW_THRESHOLD = {"centred": 0.2, "dice": 0.5, "jaccard": 0.33}


def measure(people: nearlink.Population, name: str, weight: int, seed: int, auto: bool) -> Any:
    """The errors, and then the recall in each band of distance."""
    schema = nearlink.variant(**ENCODINGS[name], address_share=weight)
    with warnings.catch_warnings(action="ignore"):  # The generated gaps and stand-ins are meant.
        clks = nearlink.encode(people, schema=schema, secret=f"the secret of this scenario, {seed}")
    pairs = nearlink.match(clks, threshold=None if auto else LOW_THRESHOLD[schema.similarity]).pairs
    pairs, truth = pairs.sort("score", descending=True), list(map(tuple, people.truth.tolist()))
    links, is_true = pairs.select("a_row", "b_row").rows(), set(truth).__contains__
    if not auto:  # A higher threshold just cuts the list short, though never within a tie.
        gain = np.cumsum([1 if is_true(link) else -1 for link in links])
        gain[np.diff(pairs["score"].to_numpy(), append=-1) == 0] = -len(links)
        links = links[: gain.argmax() + 1]
    found, km = np.array(list(map(set(links).__contains__, truth))), people.moved_km
    bands = [found[(km > low) & (km <= high)] for low, high in pairwise([-1, *BANDS.values()])]
    return [len(links) + len(truth) - 2 * found.sum(), *(x.sum() / max(1, len(x)) for x in bands)]


def run(
    out: Path, seed: int = 1, records: int = 10_000, seeds: int = 5, sweep: bool = True
) -> None:
    if seeds < 1:
        raise nearlink.InputError("--seeds must be at least 1.")
    shares, trial = (0.0, MOVED, 0.86) if sweep else (MOVED,), nearlink.generate(records, seed=seed)
    weights = {"no address": 0}
    for name in list(ENCODINGS)[1:]:
        weights[name] = min((measure(trial, name, w, seed, False)[0], w) for w in WEIGHTS)[1]
    found = np.zeros((seeds, len(weights), len(shares), 1 + len(BANDS)))
    for turn, (at, moved) in product(range(seeds), enumerate(shares)):
        people = nearlink.generate(records, seed=seed + turn, moved=moved)
        for row, (name, weight) in enumerate(weights.items()):
            found[turn, row, at] = measure(people, name, weight, seed + turn, name == "standard")
    mean, usual = found.mean(axis=0), shares.index(MOVED)
    margin = stats.t.ppf(0.975, seeds - 1) * stats.sem(found) if seeds > 1 else 0 * mean

    report = nearlink.Report(out, "Linking people who have moved")
    spread = f"the mean of {seeds} seeds, with its 95% interval" if seeds > 1 else "from one seed"
    report.introduce(
        "Does encoding where people live link them better, when many have moved?",
        f"Two files of {records:,} generated records share half their people, and {MOVED:.0%} of "
        f"people moved. Errors are false plus missed links, {spread}. The truth picked each "
        "address weight, and each rival's threshold. Standard chose its own from the scores.",
    )
    report.define("Address weight", "The share of a record's bits that its address sets.")
    for preset in ("ngram", "article", "standard"):
        report.define(preset, nearlink.explain(preset))
    report.define("text, Dice", "Standard without the place, and then with the classic score too.")
    errors = dict(zip(weights, mean[:, usual, 0], strict=True))
    cells = map(with_interval, errors.values(), margin[:, usual, 0])
    rows = [[name, f"{weights[name]}%", cell] for name, cell in zip(weights, cells, strict=True)]
    report.table(["Encoding", "Address weight", "Errors"], rows, "A small gap may be chance.")
    by_km = chart(
        "Distance moved (km)", "Recall", list(BANDS), *(x[:, usual, 1:] for x in (mean, margin))
    )
    report.figure("recall-by-distance", by_km, "The more a line falls, the more movers it loses.")
    percents = [100 * share for share in shares]
    by_share = chart("People who moved (%)", "Errors", percents, mean[..., 0], margin[..., 0])
    report.figure("errors-by-share", by_share, "The lowest mark is the best encoding.")
    finding = "; ".join(f"{count:.0f} under “{name}”" for name, count in reversed(errors.items()))
    report.write(f"Errors: {finding}.", {"weights": weights, "errors": errors, "runs": found}, seed)


def chart(x_label: str, y_label: str, x: Any, means: Any, margins: Any) -> Any:
    axes = nearlink.new_axes(x_label, y_label, height=4.6)
    for at, name in enumerate(ENCODINGS):
        reach = np.minimum(margins[at], means[at])
        axes.errorbar(x, means[at], reach, fmt=f"C{5 - at}-{'PvD^so'[at]}", capsize=3, label=name)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    return axes


def with_interval(mean: float, margin: float) -> str:
    """A count cannot be negative, so the interval stops at zero."""
    return f"{mean:.0f}" + f" ({max(0, mean - margin):.0f} to {mean + margin:.0f})" * bool(margin)
