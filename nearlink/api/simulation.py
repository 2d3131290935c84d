"""nearlink from Python: a run in which any party may misbehave, and what each then knows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from string import ascii_lowercase
from typing import Any

import networkx as nx
import polars as pl
from matplotlib.axes import Axes

from nearlink.api.arguments import (
    Options,
    SchemaChoice,
    Table,
    as_files,
    as_schema,
    as_source,
    options_for_each,
    unpacked,
    warn,
)
from nearlink.api.graphs import links_graph
from nearlink.core.errors import InputError
from nearlink.core.matching.scoring import scoring_from
from nearlink.parties.storage.scratch import scratch_folder
from nearlink.parties.tables.options import DEFAULT_OPTIONS
from nearlink.protocol.plan import CHUNK_BYTES, MAX_CUSTODIANS, Release
from nearlink.protocol.protocols import CLK
from nearlink.protocol.session.steps import ABORTED, DONE
from nearlink.scenarios.audit.of_a_run import AttackResult, Truth, attack_names, attack_run
from nearlink.scenarios.people.population import Population
from nearlink.scenarios.reports.notebook import notebook_html
from nearlink.scenarios.runner.analyst import join_link_ids
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.simulator import knowledge, timeline
from nearlink.scenarios.simulator.behaviour import Behaviour, CheatingNetwork, overridden
from nearlink.scenarios.simulator.cast import Cast
from nearlink.scenarios.simulator.network import Fault, Network
from nearlink.scenarios.simulator.processes import check_real_parties_can, run_as_processes
from nearlink.scenarios.simulator.ready_made import Crashes, Leaves, Lies
from nearlink.scenarios.simulator.views import PartyView, PooledView, pooled_view, seats_in, view_of

# Every message is kept, and a sealed run sends tens of kilobytes a row.
_MOST_SEALED_ROWS = 20_000


@dataclass(frozen=True, repr=False)
class Simulation:
    """How a run ended, and what each party saw.

    A seat is a party's name, "eavesdropper" or "wiretap". Several seats pool what they have.
    """

    _network: Network
    _truth: Population | None = field(compare=False)

    @cached_property
    def views(self) -> dict[str, PartyView]:
        """By party: "a", "b" and so on, and "linkage-unit"."""
        return {name: view_of(self._network, name) for name in self._network.machines}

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

    @property
    def graph(self) -> "nx.Graph[tuple[str, str]]":
        """The links."""
        return links_graph(self.pairs)

    @property
    def story(self) -> pl.DataFrame:
        """What happened, but for the routine messages."""
        columns = {"step": int, "party": str, "type": str, "event": str}
        return pl.DataFrame(timeline.story(self._network), columns, orient="row")

    def view(self, *seats: str) -> PooledView:
        return pooled_view(self._network, seats)

    @property
    def attacks(self) -> list[str]:
        """The names that `attack` takes."""
        return attack_names(self._network.cast.plan.protocol)

    def attack(
        self,
        name: str,
        *,
        by: str | Sequence[str] = LINKAGE_UNIT,
        on: str = "b",
        truth: Population | Table | None = None,
        **given: Any,
    ) -> AttackResult:
        """Attack one custodian from these seats. `given` changes what else the attacker has."""
        known = self._truth if truth is None else truth
        people = None if known is None else _persons_by_id(known, list(self.views))
        return attack_run(self._network, name, pooled_view(self._network, by), on, people, **given)

    @cached_property
    def knowledge(self) -> "nx.DiGraph[str]":
        """The seats, the messages, and what can be worked out from what."""
        return knowledge.knowledge_graph(self._network)

    def reach(self, *seats: str) -> list[str]:
        """The facts that these seats can work out together."""
        known = knowledge.derivation(self.knowledge, seats_in(self._network, seats))
        return [fact for fact in knowledge.facts_of(self.knowledge) if fact in known]

    def knowledge_chart(self, *seats: str) -> Axes:
        return knowledge.knowledge_chart(self.knowledge, seats_in(self._network, seats))

    def sequence_chart(self) -> Axes:
        return timeline.sequence_diagram(self._network)

    def _lines(self) -> list[str]:
        noticed = (f"{v.name} {text}" for v in self.views.values() for text in v.noticed)
        return [f"The run is {self.outcome}, with {len(self.pairs):,} links.", *noticed]

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _repr_html_(self) -> str:
        return notebook_html(self._lines(), self.pairs)


def _persons_by_id(truth: Population | Table, parties: list[str]) -> Truth:
    people = truth.true_people() if isinstance(truth, Population) else as_source(truth)
    if not isinstance(people, pl.DataFrame) or not {"file", "id", "person"} <= {*people.columns}:
        raise InputError("`truth` is what `generate` returns, or a frame of file, id and person.")
    columns = pl.col("id").cast(pl.String), "person"
    return {name: dict(people.filter(file=name).select(*columns).rows()) for name in parties}


def simulate(
    *tables: Table | Population,
    behaviours: Mapping[str, Behaviour] | None = None,
    schema: SchemaChoice = "standard",
    protocol: str = CLK,
    threshold: float | None = None,
    release: Release = "all",
    options: Options = DEFAULT_OPTIONS,
    seed: int = 1,
    faults: Sequence[Fault] = (),
    chunk_bytes: int = CHUNK_BYTES,
    processes: bool = False,
    previous: Simulation | None = None,
) -> Simulation:
    """Link tables through the parties' own machines, on a network in memory.

    `behaviours` is by party: "a", "b" and so on, and "linkage-unit". The others are honest.
    With `processes`, the real programs run over TLS instead. With `previous`, each party remembers
    that run, and link ids last.
    """
    given, behaviours = unpacked(tables), behaviours or {}
    if not 2 <= len(given) <= MAX_CUSTODIANS:
        raise InputError(f"A simulation takes 2 to {MAX_CUSTODIANS} tables, not {len(given)}.")
    names = list(ascii_lowercase[: len(given)])
    _check(behaviours, [*names, LINKAGE_UNIT])
    if not isinstance(faults, Sequence) or not all(isinstance(one, Fault) for one in faults):
        raise InputError("`faults` is a list of nearlink.Fault.")
    if not isinstance(previous, Simulation | None):
        raise InputError("`previous` is what an earlier call of `simulate` returned.")
    if processes:
        check_real_parties_can(behaviours, bool(faults or previous) or chunk_bytes != CHUNK_BYTES)
    each = options_for_each(options, len(given))
    # The schema is agreed before anyone cheats.
    agreed = as_schema(schema, list(map(as_source, given)), each)
    sources = [
        as_source(behaviours.get(name, Behaviour()).submits(table))
        for name, table in zip(names, given, strict=True)
    ]
    cast = Cast(
        len(given),
        seed=seed,
        release=release,
        chunk_bytes=chunk_bytes,
        protocol=protocol,
        tables=sources,
        options=each,
        schema=agreed,
        scoring=scoring_from(None, threshold, "greedy", exhaustive=False),
        previous=previous._network if previous else None,
    )
    rows = sum(records.count for records in cast.records.values())
    if protocol != CLK and rows > _MOST_SEALED_ROWS:
        raise InputError(
            f"A simulation keeps every message, so a sealed one takes up to "
            f"{_MOST_SEALED_ROWS:,} rows in all, and these tables have {rows:,}. Use fewer."
        )
    truth = tables[0] if isinstance(tables[0], Population) else None
    if not processes:
        network = CheatingNetwork(cast, behaviours, faults)
        network.run()
        warn(_idle(network, faults))
        return Simulation(network, truth)
    with scratch_folder() as folder:
        files = as_files(sources, folder)
        return Simulation(run_as_processes(cast, files, each, behaviours, folder / "run"), truth)


def _check(behaviours: Mapping[str, Behaviour], parties: list[str]) -> None:
    for name, behaviour in behaviours.items():
        if name not in parties:
            raise InputError(f"There is no party {name!r}. Choose from {', '.join(parties)}.")
        if not isinstance(behaviour, Behaviour):
            raise InputError(
                f"The behaviour of {name} must be an instance of a subclass of nearlink.Behaviour."
            )
        for method in ["submits"] if name == LINKAGE_UNIT else ["opens", "links"]:
            if method in overridden(behaviour):
                raise InputError(f"{name} is never asked what it {method}. Check whose it is.")


def _idle(network: CheatingNetwork, faults: Sequence[Fault]) -> Iterator[str]:
    """A run in which nothing went wrong must not pass for one that withstood it."""
    acted = {event.party for event in network.events if event.type == "fault"}
    for name, behaviour in network.behaviours.items():
        if isinstance(behaviour, Leaves | Crashes | Lies) and name not in acted:
            kind = type(behaviour).__name__
            yield f"{kind} changed nothing for {name}. Check that it sends such a message."
    for fault in faults:
        if fault not in network.struck:
            yield f"The fault {fault.name!r} found no such message to strike."
