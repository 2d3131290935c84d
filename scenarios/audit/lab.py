"""What every trial shares: a schema, people, the run's keys, and the form of a result.

A trial sets an attack up, keeps the truth from it, and scores its guesses.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from inspect import signature
from typing import TypeVar

import numpy as np

from nearlink.core.base.randomness import DeriveKey
from nearlink.core.base.registry import Registry
from nearlink.core.encoding.encoder import encode
from nearlink.core.errors import InputError
from nearlink.core.records import Records
from nearlink.core.schema.model import Schema
from nearlink.protocol.keys.schedule import KeySchedule
from nearlink.scenarios.attacks.view import View
from nearlink.scenarios.audit.encoder_function import Encoder, bits_from
from nearlink.scenarios.audit.subjects import Generated, OwnFile, Rows, Sample, Subjects
from nearlink.scenarios.evaluation.in_process import seeded_key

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
    encoder: Encoder | None = None
    """Another's encoding, in place of the schema's."""
    schema_known: bool = True
    """If not, `schema` gives only the CLKs' length and the fields of the attacker's list."""
    keys: KeySchedule | None = None
    """Those of the run that made the subjects' CLKs, if the attacker has them."""

    def __post_init__(self) -> None:
        if self.protocol not in PROTOCOLS:
            raise InputError(
                f"There is no protocol {self.protocol!r}. Choose from {', '.join(PROTOCOLS)}."
            )

    @property
    def makes_clks(self) -> bool:
        """Whether the lab encodes under its own keys, and so can try other schemas."""
        given = isinstance(self.subjects, OwnFile) and self.subjects.every_row.clks is not None
        return not given and self.encoder is None

    @property
    def derive(self) -> DeriveKey:
        if self.keys:
            return self.keys.derive
        if not self.makes_clks:
            raise NotTriedError("It needs the keys, and these CLKs were made elsewhere.")
        return KeySchedule(seeded_key(self.seed)).derive

    def random(self) -> np.random.Generator:
        return np.random.default_rng([self.seed, 1])

    def draw(self, count: int, fewest: int = FEWEST_RECORDS) -> Sample:
        """So many people, or all that there are."""
        count = min(count, self.subjects.count)
        if count < fewest:
            raise NotTriedError(f"It needs {fewest:,} or more usable people, and has {count:,}.")
        return self.subjects.draw(count, self.schema, self.seed)

    def view(self, records: Records | Rows, custodian: str = "a") -> View:
        rows = records if isinstance(records, Rows) else Rows(records)
        if rows.clks is not None:
            filters = rows.clks
        elif self.encoder:
            filters = np.packbits(bits_from(self.encoder, rows.records, self.schema.length), axis=1)
        else:
            noise_key = seeded_key(self.seed, f"noise {custodian}")
            filters = encode(rows.records, self.schema, self.derive, noise_key)
        return View(filters, self.schema, self.schema_known)


Function = TypeVar("Function", bound=Callable[..., Outcome])


@dataclass(frozen=True)
class Trial:
    run: Callable[..., Outcome]
    """Takes a `Lab`, an `Attack`, a number of records, and the attack's `setup`."""
    learns: str
    """What success means, with a place for the share."""
    names: bool
    """Whether success is the share of people re-identified."""
    counts: bool
    """Counting is cheap and needs many records, so an audit gives it more."""

    @property
    def takes(self) -> list[str]:
        """What a set-up may name."""
        return list(signature(self.run).parameters)[3:]


TRIALS: Registry[Trial] = Registry("trial")


def trial(
    name: str, learns: str, *, names: bool = False, counts: bool = False
) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        TRIALS.add(name, Trial(function, learns, names, counts), function.__module__)
        return function

    return register
