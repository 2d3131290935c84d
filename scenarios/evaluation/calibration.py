"""What the linkage unit says of its links, beside the truth, over easy and hard cases."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from nearlink.core.matching.judged import Judged
from nearlink.core.matching.link import Linkage, link_filters
from nearlink.core.matching.scoring import Scoring
from nearlink.core.matching.wording import warnings
from nearlink.core.model.assessment import Range
from nearlink.parties.tables.options import DEFAULT_OPTIONS, ReadOptions
from nearlink.scenarios.evaluation.in_process import encode_all
from nearlink.scenarios.evaluation.known_files import (
    KnownFiles,
    files_in,
    generated_files,
    with_split_families,
)
from nearlink.scenarios.people.records import GENERATED_FIELDS
from nearlink.scenarios.simulator.linking import Run, link_in_memory

_SEALED_RECORDS = 500
_PROBABILITY_BANDS = (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)
_FAMILIES = {"households": [], "couples": ["phone", "email"], "twins": ["date_of_birth"]}


@dataclass(frozen=True)
class Case:
    name: str
    files: Callable[[], KnownFiles]
    threshold: float | None = None
    sealed: bool = False


@dataclass(frozen=True)
class Claim:
    """A range that was given, or None if it was declined, and the true figure."""

    said: Range | None
    true: float

    @property
    def miss(self) -> float:
        """How far the truth lies outside the range."""
        if self.said is None:
            return 0
        return max(0, self.said[0] - self.true, self.true - self.said[1])


@dataclass(frozen=True)
class Band:
    """The pairs that were given about one probability."""

    pairs: int
    said: float
    """The sum of their probabilities."""
    right: int


@dataclass(frozen=True)
class Outcome:
    links: int
    precision: Claim | None
    """None with no links."""
    recall: Claim | None
    """None if the files share nobody."""
    warned: bool
    bands: list[Band] = field(default_factory=list)
    """Empty for a single CLK, whose scores are no probabilities."""

    @property
    def claims(self) -> list[Claim]:
        return [claim for claim in (self.precision, self.recall) if claim]

    @property
    def miss(self) -> float:
        return max((claim.miss for claim in self.claims), default=0)

    @property
    def estimated(self) -> bool:
        return any(claim.said for claim in self.claims)

    @property
    def declined(self) -> bool:
        return bool(self.links) and not all(claim.said for claim in self.claims)


def check(case: Case, seed: int) -> Outcome:
    files, scoring = case.files(), Scoring(threshold=case.threshold)
    linkage: Run | Linkage
    if case.sealed:
        linkage = link_in_memory(files.sets, files.schema, "sealed", seed, scoring)
    else:
        linkage = link_filters(encode_all(files.sets, files.schema, seed), scoring, files.schema)
    (said,), true = linkage.summary.comparisons, files.by_person(linkage.groups)
    # A given threshold changes no probability, and would count the same pairs again.
    weighed = said.learnt is not None and case.threshold is None
    return Outcome(
        links=said.links,
        precision=Claim(said.precision_range, true.precision) if said.links else None,
        recall=Claim(said.recall_range, true.recall) if len(files.truth) else None,
        warned=bool(warnings(linkage.summary)),
        bands=_bands(linkage.judged, files) if isinstance(linkage, Linkage) and weighed else [],
    )


def _bands(judged: Judged, files: KnownFiles) -> list[Band]:
    right = files.people[0][judged.pairs[:, 1]] == files.people[1][judged.pairs[:, 3]]
    band = np.searchsorted(_PROBABILITY_BANDS, judged.probability)
    return [
        Band(int(own.sum()), float(judged.probability[own].sum()), int(right[own].sum()))
        for own in (band == at + 1 for at in range(len(_PROBABILITY_BANDS)))
    ]


def generated_cases(preset: str, records: int, seed: int) -> Iterator[Case]:
    """Each changes one thing from the usual files."""
    usual = partial(generated_files, preset, records, seed)
    yield Case("usual files", usual)
    for size in (20, 100):
        yield Case(f"{size} records", partial(generated_files, preset, size, seed))
    for overlap in (0, 0.02, 0.1, 1):
        yield Case(f"{overlap:.0%} overlap", partial(usual, overlap=overlap))
    yield Case("three times the mistakes", partial(usual, mistakes=3))
    yield Case("mistakes in both files", partial(usual, mistakes=2, both_noisy=True))
    for dropped in (["date_of_birth"], ["surname", "date_of_birth"]):
        kept = [name for name in GENERATED_FIELDS if name not in dropped]
        yield Case("no " + " or ".join(dropped).replace("_", " "), partial(usual, fields=kept))
    yield Case("a third repeated", partial(usual, repeated=(1 / 3, 1 / 3)))
    for name, shared in _FAMILIES.items():
        yield Case(f"split {name}", partial(_split_families, usual, preset, shared, seed))
    for threshold in (0.5, 0.95, 0.99):
        yield Case(f"threshold {threshold}", usual, threshold)
    small = partial(generated_files, preset, min(records, _SEALED_RECORDS), seed)
    yield Case("sealed protocol", small, sealed=True)


def _split_families(
    files: Callable[[], KnownFiles], preset: str, shared: list[str], seed: int
) -> KnownFiles:
    return with_split_families(files(), preset, shared, seed)


def cases_in(
    folder: Path, preset: str, seed: int, options: ReadOptions = DEFAULT_OPTIONS
) -> Iterator[Case]:
    files = files_in(folder, preset, options)
    yield Case("as given", lambda: files)
    yield Case("cut to 10% overlap", partial(files.cut_to, 0.1, seed))
    yield Case("threshold 0.95", lambda: files, 0.95)
