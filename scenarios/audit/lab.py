"""What every trial shares: a schema, people, the run's keys, and the form of a result."""

from dataclasses import dataclass, field

import numpy as np

from nearlink.core.base.randomness import DeriveKey
from nearlink.core.encoding.encoder import encode
from nearlink.core.errors import InputError
from nearlink.core.records import Records
from nearlink.core.schema.model import Schema
from nearlink.protocol.keys.schedule import KeySchedule
from nearlink.scenarios.attacks.view import View
from nearlink.scenarios.audit.subjects import Generated, Sample, Subjects
from nearlink.scenarios.experiments.in_process import seeded_key

FEWEST_RECORDS = 100
PROTOCOLS = ("clk", "sealed")


class NotTriedError(InputError):
    """An attack cannot be set up or scored on these people. The message says why."""


@dataclass(frozen=True)
class Outcome:
    """Counts and shares alone: nothing here comes from a record."""

    name: str
    success: float
    chance: float
    """What guessing achieves, by the same measure."""
    records: int
    setting: str
    """What the attacker was given."""
    details: dict[str, float] = field(default_factory=dict)
    scored: int = 0
    """How many people, names or bits `success` is a share of."""


@dataclass(frozen=True)
class Lab:
    schema: Schema
    seed: int = 1
    subjects: Subjects = field(default_factory=Generated)
    protocol: str = "clk"
    """Under another, the linkage unit holds no `view`, and a trial builds what it does hold."""

    def __post_init__(self) -> None:
        if self.protocol not in PROTOCOLS:
            raise InputError(
                f"There is no protocol {self.protocol!r}. Choose from {', '.join(PROTOCOLS)}."
            )

    @property
    def derive(self) -> DeriveKey:
        return KeySchedule(seeded_key(self.seed)).derive

    def random(self) -> np.random.Generator:
        return np.random.default_rng([self.seed, 1])

    def draw(self, count: int, fewest: int = FEWEST_RECORDS) -> Sample:
        """So many people, or all that there are."""
        count = min(count, self.subjects.count)
        if count < fewest:
            raise NotTriedError(f"It needs {fewest:,} or more usable records, and has {count:,}.")
        return self.subjects.draw(count, self.schema, self.seed)

    def view(self, records: Records, custodian: str = "a") -> View:
        noise_key = seeded_key(self.seed, f"noise {custodian}")
        return View(encode(records, self.schema, self.derive, noise_key), self.schema)
