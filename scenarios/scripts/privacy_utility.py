"""What does each preset and defence cost in linkage quality, and what does it stop?

F1 is for two files of --records, and the list for known-plaintext is as long. The attacks with few
or no known pairs get --attacked records, and the others three times that. Each defence is added
to the standard preset. Two more rows are for the sealed protocol.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes

from nearlink.core.errors import InputError
from nearlink.core.schema.epsilon import epsilon, epsilon_note
from nearlink.core.schema.presets import PRESETS
from nearlink.parties.console import progress_display
from nearlink.scenarios.attacks.base import attack_named
from nearlink.scenarios.audit.geolocation import NEAR_KM
from nearlink.scenarios.audit.lab import Lab, Outcome
from nearlink.scenarios.audit.results import LOWER_BOUND, names_without_keys, share, trial_of
from nearlink.scenarios.audit.schemas import variant
from nearlink.scenarios.audit.trials import chosen_attacks, suits
from nearlink.scenarios.reports.figures import BLUE, RED, new_axes
from nearlink.scenarios.reports.page import Report
from nearlink.scenarios.reports.terms import CLK, PRESET_WORDS
from nearlink.scenarios.sweep.grid import LINKAGE, Run
from nearlink.scenarios.sweep.running import outcomes_of

DEFENCES: dict[str, dict[str, Any]] = {
    "xor-fold": {"type": "xor-fold"},
    "balance": {"type": "balance"},
    "rule90": {"type": "rule90"},
    "bit-flip 0.1": {"type": "bit-flip", "probability": 0.1},
    "salt, birth year": {"type": "salt", "field": "date_of_birth", "characters": 4},
    "diffusion 3": {"type": "diffusion", "inputs": 3},
    "diffusion 10": {"type": "diffusion", "inputs": 10},
    "saul 4": {"type": "saul", "votes": 4},
    "location-floor 50": {"type": "location-floor", "km": 50},
}
SCHEMAS = {name: variant(name) for name in PRESETS}
SCHEMAS |= {name: variant("standard", defence) for name, defence in DEFENCES.items()}
SEALED = {f"sealed, {name}": variant(name) for name in ("standard", "fields")}
HEADLINES = {
    "standard": "The standard preset",
    "hardened": "The hardened preset",
    "sealed, standard": "Under the sealed protocol, standard",
}
PLACING = ("places", "sealed-places")
MANY_PAIRS = 1000


@dataclass(frozen=True)
class Row:
    lab: Lab
    linkage: Outcome
    attacks: list[Outcome]

    @property
    def f1(self) -> float:
        return self.linkage.success

    @property
    def strongest(self) -> Outcome:
        return max(filter(names_without_keys, self.attacks), key=attrgetter("success"))

    @property
    def homes(self) -> Outcome:
        placing = (one for one in self.attacks if attack_named(one.name).trial in PLACING)
        return max(placing, key=attrgetter("success"))


def run(out: Path, seed: int = 1, records: int = 10_000, attacked: int = 1000) -> None:
    if not 150 <= attacked <= min(records, 10_000):
        raise InputError("--attacked must be from 150 to 10,000, and no more than --records.")
    labs = {name: Lab(schema, seed) for name, schema in SCHEMAS.items()}
    labs |= {name: Lab(schema, seed, protocol="sealed") for name, schema in SEALED.items()}
    runs = [one for name, lab in labs.items() for one in runs_for(name, lab, records, attacked)]
    found: dict[str, list[Outcome]] = {name: [] for name in labs}
    with progress_display() as progress:
        for number, outcome in outcomes_of(dict(enumerate(runs)), progress).items():
            found[runs[number].encoding].append(outcome)
    rows = {name: Row(labs[name], linkage, rest) for name, (linkage, *rest) in found.items()}
    write_report(out, rows, seed)


def runs_for(name: str, lab: Lab, records: int, attacked: int) -> Iterator[Run]:
    """The linkage, and then every keyless attack that names or places people and suits the lab."""
    yield Run(name, lab, LINKAGE, records)
    larger = min(records, 3 * attacked)
    for attack in chosen_attacks(None, lab.protocol):
        if attack.keys or lab.protocol not in attack.protocols or not suits(attack, lab):
            continue
        if attack.trial in PLACING:
            yield Run(name, lab, attack.name, larger)
        elif attack.name == "known-plaintext":
            yield Run(name, lab, attack.name, larger, {"listed": records})
        elif trial_of(attack.name).names:
            yield Run(name, lab, attack.name, attacked)
            # The sealed protocol has no known-plaintext, so its attacks get as many pairs.
            if lab.protocol == "sealed" and "pairs" in attack.setup:
                yield Run(name, lab, attack.name, larger, {"pairs": MANY_PAIRS})


def write_report(out: Path, rows: dict[str, Row], seed: int) -> None:
    report, standard = Report(out, "Privacy against linkage quality"), rows["standard"]
    report.introduce(
        "Which encoding keeps people from being named, and how many links does that cost?",
        [
            f"Each encoding links two files of {standard.linkage.records:,} generated people, half "
            "of them shared, at the automatic threshold.",
            "Then the linkage unit attacks what it was sent. It has no key, but has a list of "
            "people with no typos, and for some attacks knows who is behind some records.",
            "An encoding's figure is that of the strongest attack on it. There is one seed.",
        ],
    )
    report.define("F1", "One figure for false and missed links together. 1 is perfect.")
    report.define(
        "Re-identified", "Given the right name, of the listed people whom it did not know."
    )
    report.define("Preset", "A ready-made encoding. Each is explained under the first table.")
    report.define("Defence", "A step that hardens an encoding. A + marks one added to standard.")
    report.define("CLK", CLK)
    report.define("Sealed", "The protocol in which the linkage unit sees scores, and no CLK.")
    ranked = dict(sorted(rows.items(), key=lambda row: (row[1].strongest.success, -row[1].f1)))
    best = frontier(ranked)
    report.figure(
        "frontier",
        chart(ranked, best),
        "Look for a short bar beside a dot far to the right. A star is no recommendation: it marks "
        f"an encoding that no other beats on both counts ({'; '.join(map(label, best))}).",
        "A chart of the share re-identified and the F1 of each encoding, as in the next table.",
    )
    report.table(
        ["Encoding", "F1", "Re-identified", "Strongest attack", "Homes placed", "By guessing"],
        [[label(name), *cells(row)] for name, row in rows.items()],
        f"A home is placed if the attacker puts it within {NEAR_KM} km. An encoding can hide names "
        "and still give homes away: compare the last two columns.",
    )
    for name, row in rows.items():
        report.define(label(name), meaning(name, row.lab))
    report.caution(f"{LOWER_BOUND} The sealed rows assume that each party follows the protocol.")
    report.caution(
        "A published attack breaks diffusion, which the hardened preset uses (Armknecht and "
        "Schäfer, 2026). Our version, tuple-matching, is weaker. With real data, use the sealed "
        "protocol."
    )
    for protocol, title in (("clk", "the default protocol"), ("sealed", "the sealed protocol")):
        if under := {name: row for name, row in rows.items() if row.lab.protocol == protocol}:
            report.heading(f"Every attack under {title}")
            add_attacks(report, under)
    for note in filter(None, (epsilon_note(row.lab.schema) for row in rows.values())):
        report.text(f"{note} Epsilon is the bound of differential privacy, and less is better.")
    finding = " ".join(
        f"{words} links at F1 {rows[name].f1:.3f}, and the strongest keyless attack re-identifies "
        f"{share(rows[name].strongest.success)}."
        for name, words in HEADLINES.items()
        if name in rows
    )
    report.write(finding, {"encodings": {name: entry(row) for name, row in rows.items()}}, seed)


def cells(row: Row) -> list[str]:
    named, homes = row.strongest, row.homes
    by = named.name if named.success else "none named anyone"
    return [f"{row.f1:.3f}", share(named.success), by, share(homes.success), share(homes.chance)]


def entry(row: Row) -> dict[str, object]:
    return {
        "f1": row.f1,
        "strongest": row.strongest.success,
        "strongest_attack": row.strongest.name,
        "protocol": row.lab.protocol,
        "epsilon": epsilon(row.lab.schema),
        "attacks": list(map(asdict, row.attacks)),
    }


def label(name: str) -> str:
    return f"+ {name}" if name in DEFENCES else name


def meaning(name: str, lab: Lab) -> str:
    if lab.protocol == "sealed":
        return f"The sealed protocol, on the fields of the {name.split()[-1]} preset."
    if name in PRESET_WORDS:
        return PRESET_WORDS[name]
    step = lab.schema.hardening[-1]
    settings = [f"{key} = {value}" for key, value in DEFENCES[name].items() if key != "type"]
    return f"{step.title}. {step.words}" + f" Here, {' and '.join(settings)}." * bool(settings)


def add_attacks(report: Report, rows: dict[str, Row]) -> None:
    def key(one: Outcome) -> tuple[str, str]:
        return one.name, f"{one.records:,} records, and {one.setting}"

    cases = {key(one): one for row in rows.values() for one in row.attacks}
    titles = [f"{number}. {name}" for number, (name, _) in enumerate(cases, 1)]
    table = []
    for name, row in rows.items():
        shares = {key(one): share(one.success) for one in row.attacks}
        table.append([label(name), *(shares.get(case, "\u2013") for case in cases)])
    report.table(
        ["Encoding", *titles],
        [*table, ["Guessing", *(share(one.chance) for one in cases.values())]],
        "A figure near guessing means that the attack learnt little. A dash marks an attack that "
        "is not made for that encoding.",
    )
    for title, (name, setting) in zip(titles, cases, strict=True):
        report.define(title, f"{attack_named(name).words} It had {setting}.")


def frontier(ranked: dict[str, Row]) -> list[str]:
    """Those with a better F1 than all that leak less."""
    best: list[str] = []
    for name, row in ranked.items():
        if not best or row.f1 > ranked[best[-1]].f1:
            best.append(name)
    return best


def chart(rows: dict[str, Row], starred: list[str]) -> Axes:
    """A line for each encoding, since many have the same figures and would hide each other."""
    leaks = new_axes("Re-identified (%)", "", height=1 + 0.32 * len(rows))
    grid = leaks.figure.add_gridspec(1, 2)
    leaks.set_subplotspec(grid[0])
    quality = leaks.figure.add_subplot(grid[1], sharey=leaks, xlabel="Linkage F1")
    names = ["\u2605 " * (name in starred) + label(name) for name in rows]
    bars = leaks.barh(names, [100 * row.strongest.success for row in rows.values()], 0.6, color=RED)
    leaks.bar_label(bars, [share(row.strongest.success) for row in rows.values()], padding=3)
    leaks.set(xlim=(0, 165), xticks=[0, 50, 100], ylim=(len(rows) - 0.5, -0.5))
    leaks.grid(False)
    leaks.get_yticklabels()[list(rows).index("standard")].set_fontweight("bold")
    scores = [row.f1 for row in rows.values()]
    quality.plot(scores, names, "o", color=BLUE, clip_on=False)
    for name, f1 in zip(names, scores, strict=True):
        where: dict[str, Any] = {
            "xytext": (-7, 0),
            "textcoords": "offset points",
            "ha": "right",
            "va": "center",
        }
        quality.annotate(f"{f1:.3f}", (f1, name), **where)
    quality.set_xlim(min(scores) - 0.8 * (1.01 - min(scores)), 1)
    quality.tick_params(axis="y", left=False, labelleft=False)
    quality.grid(False)
    return leaks
