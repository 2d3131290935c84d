"""nearlink from Python: a run in this process, in which any party may misbehave."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from string import ascii_lowercase

import polars as pl

from nearlink.core.errors import InputError
from nearlink.core.matching.scoring import scoring_from
from nearlink.parties.tables.options import DEFAULT_OPTIONS
from nearlink.protocol.plan import CHUNK_BYTES, MAX_CUSTODIANS, Release
from nearlink.protocol.protocols import CLK
from nearlink.protocol.session.machine import ABORTED, DONE
from nearlink.scenarios.library.arguments import (
    Options,
    SchemaChoice,
    Table,
    as_schema,
    as_source,
    options_for_each,
    unpacked,
)
from nearlink.scenarios.people.population import Population
from nearlink.scenarios.reports.notebook import notebook_html
from nearlink.scenarios.runner.analyst import join_link_ids
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.simulator.behaviour import Behaviour, CheatingNetwork
from nearlink.scenarios.simulator.cast import Cast
from nearlink.scenarios.simulator.views import PartyView, view_of

# Every message is kept, and a sealed run sends about 8 bytes a pair.
_MOST_SEALED_PAIRS = 50_000_000


@dataclass(frozen=True, repr=False)
class Simulation:
    """How a run ended, and what each party saw."""

    views: dict[str, PartyView]
    """By party: "a", "b" and so on, and "linkage-unit"."""

    @property
    def outcome(self) -> str:
        """It is "done" if every party is, "aborted" if any is, and otherwise "stalled"."""
        states = {view.state for view in self.views.values()}
        return ABORTED if ABORTED in states else DONE if states == {DONE} else "stalled"

    @property
    def pairs(self) -> pl.DataFrame:
        """What an analyst would join from the link ids that the custodians hold."""
        held = {name: view.link_ids for name, view in self.views.items() if name != LINKAGE_UNIT}
        ids = join_link_ids(held)
        return pl.DataFrame(ids, dict.fromkeys(ids, pl.String)).select(pl.all().replace("", None))

    def _lines(self) -> list[str]:
        noticed = (f"{v.name} {text}" for v in self.views.values() for text in v.noticed)
        return [f"The run is {self.outcome}, with {len(self.pairs):,} links.", *noticed]

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _repr_html_(self) -> str:
        return notebook_html(self._lines(), self.pairs)


def simulate(
    *tables: Table | Population,
    behaviours: Mapping[str, Behaviour] | None = None,
    schema: SchemaChoice = "standard",
    protocol: str = CLK,
    threshold: float | None = None,
    release: Release = "all",
    options: Options = DEFAULT_OPTIONS,
    seed: int = 1,
) -> Simulation:
    """Link tables through the parties' own machines, on a network in memory.

    `behaviours` is by party: "a", "b" and so on, and "linkage-unit". The others are honest.
    """
    given, behaviours = unpacked(tables), behaviours or {}
    if not 2 <= len(given) <= MAX_CUSTODIANS:
        raise InputError(f"A simulation takes 2 to {MAX_CUSTODIANS} tables, not {len(given)}.")
    names = list(ascii_lowercase[: len(given)])
    _check(behaviours, [*names, LINKAGE_UNIT])
    each = options_for_each(options, len(given))
    # The schema is agreed before anyone cheats.
    agreed = as_schema(schema, list(map(as_source, given)), each)
    cast = Cast(
        len(given),
        seed=seed,
        release=release,
        chunk_bytes=CHUNK_BYTES,
        protocol=protocol,
        tables=[
            as_source(behaviours.get(name, Behaviour()).submits(table))
            for name, table in zip(names, given, strict=True)
        ],
        options=each,
        schema=agreed,
        scoring=scoring_from(None, threshold, "greedy", exhaustive=False),
    )
    pairs = sum(a.count * b.count for a, b in combinations(cast.records.values(), 2))
    if protocol == "sealed" and pairs > _MOST_SEALED_PAIRS:
        raise InputError(
            f"A simulation keeps every message, so a sealed one takes up to "
            f"{_MOST_SEALED_PAIRS:,} pairs, and these tables make {pairs:,}. Use fewer records."
        )
    network = CheatingNetwork(cast, behaviours).run()
    return Simulation({name: view_of(network, name) for name in network.machines})


def _check(behaviours: Mapping[str, Behaviour], parties: list[str]) -> None:
    for name, behaviour in behaviours.items():
        if name not in parties:
            raise InputError(f"There is no party {name!r}. Choose from {', '.join(parties)}.")
        if not isinstance(behaviour, Behaviour):
            raise InputError(
                f"The behaviour of {name} must be an instance of a subclass of nearlink.Behaviour."
            )
