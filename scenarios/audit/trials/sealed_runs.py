"""Sealed runs of the lab's people, through the parties' own machines, with their truth."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from nearlink.core.base.arrays import Ints
from nearlink.core.records import Records
from nearlink.core.sealed.evidence import Evidence
from nearlink.core.sealed.layout import Layout
from nearlink.core.sealed.sizes import Sizes
from nearlink.protocol.protocols import SEALED
from nearlink.scenarios.attacks.methods.likelihood import Listed
from nearlink.scenarios.attacks.sealed.fishing import DECOY, MATCH, NON_MATCH, Angler, Rehearsal
from nearlink.scenarios.attacks.sealed_view import SealedView
from nearlink.scenarios.audit.lab import Lab
from nearlink.scenarios.audit.subjects import Sample
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.simulator.linking import link_in_memory
from nearlink.scenarios.simulator.network import Network
from nearlink.scenarios.simulator.sealed import Steps, names_by_side, sealed_view
from nearlink.scenarios.simulator.views import view_of

# Every message is kept, and that is about 60 kB a row.
MOST_RECORDS = 5000
MONTHLY_TURNOVER = 0.02
HONEST = Steps()
_REHEARSED_ROWS, _MOST_REHEARSALS = 12_000, 6


@dataclass(frozen=True, repr=False)
class SealedRun:
    network: Network
    people: Sample
    members: Sequence[Ints]
    """For each custodian, the person in each row of its file."""
    earlier: tuple[SealedView, ...] = ()

    def view(self, seats: Collection[str]) -> SealedView:
        return replace(sealed_view(self.network, seats), earlier=self.earlier)

    @cached_property
    def unit_view(self) -> SealedView:
        return self.view([LINKAGE_UNIT])

    @cached_property
    def person_of_row(self) -> Ints:
        """For each row of a view."""
        members = dict(zip("ab", self.members, strict=True))
        names = names_by_side(self.network)
        return np.concatenate([members[name][file_rows(self.network, name)] for name in names])

    @property
    def first_file(self) -> Ints:
        """The person in each of A's rows."""
        return self.person_of_row[: self.unit_view.sizes.a_rows]


def file_rows(network: Network, name: str) -> Ints:
    """For each row of a custodian's upload, the first row of that person in its file."""
    row_of = {id_: row for row, id_ in enumerate(network.cast.intakes[name].ids)}
    return np.array([row_of[id_] for id_ in view_of(network, name).uploaded], np.int64)


def run_files(
    lab: Lab,
    people: Sample,
    members: Sequence[Ints],
    steps: Steps = HONEST,
    previous: SealedRun | None = None,
) -> SealedRun:
    """The second file has typos and moves if the people are generated, and else exact copies."""
    sources: list[Records] = [people.records, people.outdated or people.records]
    files = [
        replace(one.take(rows), person=rows) for one, rows in zip(sources, members, strict=True)
    ]
    last = previous.network if previous else None
    earlier = (*previous.earlier, previous.unit_view.remembered()) if previous else ()
    run = link_in_memory(files, lab.schema, SEALED, lab.seed, alter=steps, previous=last)
    return SealedRun(run.network, people, members, earlier)


def run_months(lab: Lab, records: int, steps: Steps = HONEST, months: int = 1) -> SealedRun:
    """The last run of two files that share half their people. Each month, some come and go."""
    share = 1.5 + MONTHLY_TURNOVER * (months - 1)
    people = lab.draw(int(np.ceil(min(records, MOST_RECORDS) * share)), fewest=2)
    size, run = int(people.records.count / share + 1e-6), None
    for month in range(months):
        first = int(month * MONTHLY_TURNOVER * size) + np.arange(size)
        members = [first, (first + size // 2) % people.records.count]
        run = run_files(lab, people, members, steps, run)
    assert run
    return run


shared_run = lru_cache(maxsize=1)(run_months)
"""An audit's attacks on the linkage unit's view all take the same run."""


@lru_cache(maxsize=1)
def _rehearsal(lab: Lab, records: int) -> Rehearsal:
    """Runs of her own on other samples, with every pair opened."""
    parts = []
    for number in range(min(_MOST_REHEARSALS, -(-_REHEARSED_ROWS // records))):
        run = run_months(replace(lab, seed=lab.seed + 1000 + number), records, HONEST.opening_all())
        met, opened = run.unit_view.met, run.unit_view.opened
        first, second = run.person_of_row[opened.ends.T]
        kinds = np.append(np.where(first == second, MATCH, NON_MATCH), [DECOY] * len(opened.decoys))
        pairs = np.append(opened.pairs, opened.decoys)
        parts.append((met.readings[pairs], met.keys_met[pairs], kinds.astype(np.int64)))
    return Rehearsal(*map(np.concatenate, zip(*parts, strict=True)))


def fishing(lab: Lab, records: int, steps: Steps = HONEST) -> Steps:
    """A linkage unit that cheats."""
    records = min(records, MOST_RECORDS)
    listed = Listed(lab.draw(records * 3 // 2, fewest=2).records, Layout(lab.schema))
    angler = Angler(_rehearsal(lab, records), listed)

    def choose(evidence: Evidence, sizes: Sizes) -> Ints:
        met = evidence.met
        return angler.request(met.readings[evidence.pairs], met.keys_met[evidence.pairs], sizes)

    return steps.choosing(choose)
