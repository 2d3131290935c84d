"""Puts the lesson together: its chapters, the run's data and the script, as one report."""

import base64
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2.utils import htmlsafe_json_dumps

from nearlink.core.sealed.layout import HASHES
from nearlink.core.sealed.sizes import A, Sizes
from nearlink.protocol.wire.frames import Kind
from nearlink.scenarios.reports.page import Report
from nearlink.scenarios.simulator.linking import link_in_memory
from nearlink.scenarios.walkthrough import endings, town
from nearlink.scenarios.walkthrough.exhibits import encoding_rules, run_data
from nearlink.scenarios.walkthrough.recording import THRESHOLD, Recording, record_run
from nearlink.scenarios.walkthrough.story import PARTIES, tell

_PACKAGE = "nearlink.scenarios.walkthrough"
CHAPTERS = {
    "start": "The two lists",
    "run": "Who knows what, step by step",
    "bits": "From a record to bits",
    "score": "From shared bits to a score",
    "move": "Move house",
    "threshold": "Where to draw the line",
    "play": "Play with two records",
    "attack": "Put names to CLKs, with no key",
    "cheat": "What if the linkage unit cheats?",
    "seal": "Score without seeing a CLK",
}


def write_lesson(out: Path, run: Recording) -> None:
    mapped, homes = endings.recovered_map(run)
    cheats = [endings.swapped_keys(run), endings.collusion(run), mapped]
    hiding_place = town.Town(run)
    defences = town.defences(run, hiding_place)
    sealed = sealed_run(run)
    data = run_data(run) | {
        "parties": PARTIES,
        "steps": [asdict(step) for step in tell(run)],
        "rules": encoding_rules(),
        "counting": town.counting(run),
        "town": hiding_place.facts(),
        "defences": defences,
        "homes": homes,
    }
    report = Report(out, "Linking two lists without showing a name")
    clinic, register = (len(own.table) for own in run.holdings.values())
    report.introduce(
        "Can two organisations find the people whom they share, without showing anyone a name?",
        f"A clinic lists {clinic} invented people, and a register lists {register}. We ran "
        "nearlink's three real programs on them, and recorded every message. Each number here "
        "comes from that run, from a real attack, or from a sum that this page does as you watch.",
    )
    report.fragment(
        _PACKAGE,
        "page.html",
        chapters=CHAPTERS,
        endings=cheats,
        sealed=sealed,
        data=htmlsafe_json_dumps(data, default=lambda array: array.tolist(), separators=(",", ":")),
        modules=_import_map(),
    )
    links, truth = run.linked_rows(), run.true_rows()
    right = len(set(links) & set(truth))
    false = len(links) - right
    result = {
        "links": len(links),
        "correct": right,
        "shared": len(truth),
        "threshold": THRESHOLD,
        "sealed": sealed,
        "endings": [asdict(one) for one in cheats],
        "defences": {name: one["cost"] | {"named": _named(one)} for name, one in defences.items()},
    }
    report.write(
        f"The run found {right} of the {len(truth)} people whom they share, and made {false} false "
        f"link{'s' * (false != 1)}. The party that matched them saw only rows of bits. Yet from "
        f"such rows and a public list, an attack named {_named(defences['none'])} of "
        f"{len(defences['none']['guesses'])} people.",
        result,
        run.seed,
    )


def lesson(out: Path, seed: int = 1, people: Path | None = None) -> None:
    """Record a real run on a few invented people, and write the interactive lesson into `out`."""
    write_lesson(out, record_run(out, seed, people))


def _named(attack: dict[str, Any]) -> int:
    return sum(person == guess for person, guess in enumerate(attack["guesses"].tolist()))


def _import_map() -> dict[str, dict[str, str]]:
    """The script's modules, inside the page. One at a data: address cannot import by path."""
    imports = {}
    for module in sorted((files(_PACKAGE) / "script").iterdir(), key=lambda file: file.name):
        source = module.read_bytes().replace(b' from "./', b' from "lesson/')
        encoded = base64.b64encode(source).decode()
        imports[f"lesson/{module.name}"] = f"data:text/javascript;base64,{encoded}"
    return {"imports": imports}


def sealed_run(run: Recording) -> dict[str, int]:
    files = [own.records for own in run.holdings.values()]
    sealed = link_in_memory(files, run.schema, "sealed", run.seed)
    sizes = Sizes(*sorted((records.count for records in files), reverse=True))
    opening = sealed.summary.openings[0]
    answers = [e.message for e in sealed.network.events if e.type == "received" and e.message]
    links = {tuple(pair) for pair in sealed.groups.tolist()}
    return {
        "slots": HASHES,
        "keys": sizes.shapes,
        "envelopes": sizes.envelopes(A),
        "kilobytes": sum(len(one.body) for one in answers if one.kind == Kind.ANSWER) // 1000,
        "met": opening.met,
        "opened": opening.opened,
        "right": len(links & set(run.true_rows())),
        "false": len(links - set(run.true_rows())),
        "shared": len(run.true_rows()),
    }
