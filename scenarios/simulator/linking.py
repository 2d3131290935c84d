"""A run in memory of records that are already clean, for experiments that hold the truth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from nearlink.core.base.arrays import Ints
from nearlink.core.errors import RunError
from nearlink.core.matching.scoring import Scoring
from nearlink.core.matching.summary import LinkageSummary
from nearlink.core.records import Records
from nearlink.core.schema.model import Schema
from nearlink.protocol.plan import CHUNK_BYTES
from nearlink.protocol.session.linkage_unit import LinkageUnitSession
from nearlink.protocol.session.machine import Machine
from nearlink.protocol.session.steps import DONE
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.simulator.behaviour import Behaviour, CheatingNetwork
from nearlink.scenarios.simulator.cast import Cast
from nearlink.scenarios.simulator.network import Network
from nearlink.scenarios.simulator.views import view_of

_AUTOMATIC = Scoring()


@dataclass(frozen=True, repr=False)
class Run:
    network: Network

    @property
    def summary(self) -> LinkageSummary:
        unit = self.network.machines[LINKAGE_UNIT]
        assert isinstance(unit, LinkageUnitSession)
        return unit.summary()

    @property
    def groups(self) -> Ints:
        """[link, file]: the first row of each person, or -1, as the link ids join them."""
        names, rows = list(self.network.cast.plan.custodians), dict[str, list[int]]()
        for side, name in enumerate(names):
            link_ids = view_of(self.network, name).link_ids.values()
            for row, link_id in reversed([*enumerate(link_ids)]):
                rows.setdefault(link_id, [-1] * len(names))[side] = row
        groups = np.array(list(rows.values()), np.int64).reshape(-1, len(names))
        linked: Ints = groups[(groups >= 0).sum(axis=1) > 1]
        return linked


class _Altered(Behaviour):
    def __init__(self, alter: Callable[[Machine], None]) -> None:
        self._alter = alter

    def _adapt(self, machine: Machine) -> None:
        self._alter(machine)


def link_in_memory(
    files: Sequence[Records],
    schema: Schema,
    protocol: str,
    seed: int,
    scoring: Scoring = _AUTOMATIC,
    *,
    alter: Callable[[Machine], None] = lambda machine: None,
    previous: Network | None = None,
) -> Run:
    """`alter` is given each party's machine as it is made."""
    cast = Cast(
        len(files),
        seed=seed,
        chunk_bytes=CHUNK_BYTES,
        protocol=protocol,
        tables=files,
        schema=schema,
        scoring=scoring,
        previous=previous,
    )
    network = CheatingNetwork(cast, dict.fromkeys(cast.identities, _Altered(alter))).run()
    for name, machine in network.machines.items():
        if machine.state != DONE:
            raise RunError(f"{name} stopped at {machine.state!r}: {machine.failure}")
    return Run(network)
