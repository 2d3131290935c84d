"""What does a linkage unit gain if it breaks the rules of the sealed protocol?"""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from nearlink.core.errors import InputError
from nearlink.parties.console import progress_display
from nearlink.scenarios.attacks.base import attack_named
from nearlink.scenarios.audit.lab import Lab
from nearlink.scenarios.audit.results import share
from nearlink.scenarios.audit.schemas import variant
from nearlink.scenarios.audit.sealed_cheats import Cheat, with_pairs
from nearlink.scenarios.audit.sealed_files import MOST_RECORDS, honest_view, two_files
from nearlink.scenarios.audit.sealed_trials import name_people
from nearlink.scenarios.reports.page import Report

HONEST, GREEDY, MARKING = "Follows the protocol", "Opens all that it may", "Marks the known rows"
READ = ("given_name", "surname", "suburb")


def run(out: Path, seed: int = 1, records: int = 1000, known: int = 100) -> None:
    if not (100 <= records <= MOST_RECORDS and 1 <= known <= records // 2):
        raise InputError(f"Give 100 to {MOST_RECORDS:,} --records, and 1 to half as many --known.")
    lab, attack = Lab(variant("standard"), seed, protocol="sealed"), attack_named("opened-pairs")
    with progress_display() as progress:
        progress("Linking", 0, 1)
        files = two_files(lab, records)
        views = {HONEST: honest_view(lab, files)}
        for name, marked in ((GREEDY, 0), (MARKING, known)):
            views[name] = with_pairs(views[HONEST], Cheat(lab, files).open_all(np.arange(marked)))
        named = {}
        for done, (name, view) in enumerate(views.items()):
            progress("Attacking", done, len(views))
            named[name] = name_people(lab, attack, files, view, 1.0, known)
        read = values_read(Lab(variant("fields"), seed, protocol="sealed"), records, known)

    report = Report(out, "Cheating under the sealed protocol")
    report.introduce(
        "The sealed protocol assumes that the linkage unit follows it. What if it does not?",
        f"Two files of {records:,} generated people share half of them. The linkage unit has an "
        f"exact list of them all, and knows who is behind {known:,} rows of the first file. The "
        "custodians are honest, and answer with the protocol's own code.",
    )
    report.define("Custodian", "The holder of one file, who shows nobody a name.")
    report.define("Linkage unit", "The third party, which finds the pairs of rows that match.")
    report.define(
        "Sealed protocol",
        "A way to link in which the linkage unit sees every pair's score, but shuffled, so that it "
        "cannot tell whose each is.",
    )
    report.define("Re-identified", "A row to which the linkage unit put the right name.")
    report.heading("Spending the openings")
    report.text(
        "To open a pair is to learn which two rows a score belongs to. The custodians limit how "
        "many are opened, and cannot see which. To mark a row is to shift its scores before the "
        "shuffle, so that they can be picked out after it."
    )
    report.table(
        ["The linkage unit", "Pairs opened", "Re-identified"],
        [[name, f"{o.details['opened']:,}", share(o.success)] for name, o in named.items()],
        "What the lower rows add to the first is the gain from cheating, under the standard "
        f"preset. Shares are of the first file's {named[HONEST].scored:,} people who were not "
        f"known. Guessing gets {share(named[HONEST].chance)}.",
    )
    report.heading("Fingerprinting each field")
    report.text(
        "The fields preset encodes each field apart. The linkage unit can then have every row of "
        "the smaller file compared with a row that it made up. Equal values give equal numbers, "
        "so a known row gives away all who share a value with it. This needs no list."
    )
    report.table(
        ["Field", "Read rightly", "Guessing"],
        [[name, share(one["success"]), share(one["chance"])] for name, one in read.items()],
        "The gap between the columns is what leaks. Shares are of the rows that were not known, "
        "and guessing gives each the commonest known value.",
    )
    report.caution(
        "These are lower bounds. The larger the share of a file that the linkage unit knows, the "
        "more it gains, so a small file can leak more than a large one."
    )
    worst = max(named[GREEDY].success, named[MARKING].success)
    finding = (
        f"By cheating, the linkage unit re-identified {share(worst)} of people, against "
        f"{share(named[HONEST].success)} by following the protocol. No custodian refused it."
    )
    report.write(finding, {"named": {k: asdict(o) for k, o in named.items()}, "read": read}, seed)


def values_read(lab: Lab, records: int, known: int) -> dict[str, dict[str, float]]:
    files, read = two_files(lab, records), {}
    for field, prints in zip(lab.schema.clk_fields, Cheat(lab, files).fingerprints(), strict=False):
        if field.name in READ:
            given, hidden = np.split(files.people.records.codes(field.name)[:records], [known])
            value_of, usual = dict(zip(prints, given, strict=False)), np.bincount(given).argmax()
            guesses = [value_of.get(one, usual) for one in prints[known:]]
            success, chance = (float(np.mean(hidden == one)) for one in (guesses, usual))
            read[field.name] = {"success": success, "chance": chance}
    return read
