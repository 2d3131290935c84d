"""Something to predict at each step that comes before any record is used."""

from dataclasses import dataclass

from nearlink.core.encoding.encoder import encode
from nearlink.scenarios.experiments.in_process import seeded_key
from nearlink.scenarios.walkthrough.recording import Recording, all_scores, shown


@dataclass(frozen=True)
class Question:
    text: str
    choices: tuple[str, ...]
    answer: str
    """One of the choices."""
    why: str


def questions(run: Recording) -> dict[str, Question]:
    """By the name of the step."""
    return {
        "hello": Question(
            "Suppose that the register changes one digit in its copy of the plan. The run",
            ("goes on", "stops here", "makes bad links"),
            "stops here",
            "Any change gives another fingerprint, and nothing has been sent about anyone yet.",
        ),
        "offer": Question(
            "You are the linkage unit, and pass on a padlock of your own instead. You get",
            ("the secret", "nothing", "caught"),
            "caught",
            "The signature fits only the true padlock, and you cannot forge it. We try this later, "
            "when the linkage unit cheats.",
        ),
        "share": Question(
            "The linkage unit has seen both padlocks and both boxes. Who can work out the keys?",
            ("all three", "both custodians", "the clinic"),
            "both custodians",
            "Each knows its own secret, and opens one box. A padlock shuts a box, but opens none.",
        ),
        "confirm": Question(
            "With no check and different keys, two equal records would look",
            ("equal", "fairly alike", "unrelated"),
            "unrelated",
            f"We tried it. They scored {_under_other_keys(run)} on average, where equals score 1 "
            "and strangers about 0. Every link would be lost, and nobody would know why.",
        ),
    }


def _under_other_keys(run: Recording) -> str:
    clinic = run.holdings["a"]
    again = encode(clinic.records, run.schema, lambda *labels: seeded_key(run.seed, str(labels)))
    return shown(all_scores(clinic.filters, again, run.schema).diagonal().mean())
