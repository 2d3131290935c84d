"""The parties' state machines on a network in memory, where anything can go wrong."""

import math
import random
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, TypeAlias, get_args

from nearlink.core.errors import InputError
from nearlink.protocol.keys.agreement import KeyAgreement
from nearlink.protocol.session.ledger import Effects, Task
from nearlink.protocol.session.machine import Job, Machine
from nearlink.protocol.session.steps import ABORTED
from nearlink.protocol.wire.errors import RefusedError
from nearlink.protocol.wire.frames import Kind, Message, from_frame, to_frame
from nearlink.protocol.wire.signatures import sign
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.simulator.cast import Cast

FaultName: TypeAlias = Literal[
    "drop", "delay", "duplicate", "reorder", "tamper", "crash", "cut", "swap-keys"
]
Route: TypeAlias = tuple[str, str]
"""From, to."""

_TICKS_A_COUPLE = 5_000
_MAX_TIMEOUTS = 12


@dataclass(frozen=True)
class Fault:
    """Strikes a message of one kind as it is about to arrive, after `skip` of them have."""

    name: FaultName | str
    message: Kind | str
    """The kind, or its label."""
    skip: int = 0

    def __post_init__(self) -> None:
        if self.name not in get_args(FaultName):
            names = ", ".join(get_args(FaultName))
            raise InputError(f"There is no fault {self.name!r}. Choose from {names}.")
        kinds = [Kind.OFFER] if self.name == "swap-keys" else list(Kind)
        kind = next((one for one in kinds if self.message in (one, one.label)), None)
        if kind is None:
            labels = ", ".join(one.label for one in kinds)
            raise InputError(f"{self.name} cannot strike {self.message!r}. Choose from {labels}.")
        object.__setattr__(self, "message", kind)


@dataclass(frozen=True)
class Event:
    tick: int
    type: Literal["sent", "received", "entered", "fault", "noticed", "recovery"]
    party: str
    text: str = ""
    peer: str = ""
    message: Message | None = None
    sent_at: int = 0


@dataclass
class _Parcel:
    message: Message
    """As it was sent."""
    frame: bytes = field(repr=False)
    """As it will arrive."""
    sent_at: int
    due: int = 0


class Network:
    """Each tick, one thing happens, chosen by the seed: a delivery, a job or a connection."""

    def __init__(self, cast: Cast, faults: Sequence[Fault] = (), seed: int = 0) -> None:
        self.cast = cast
        self.events: list[Event] = []
        self.struck: list[Fault] = []
        self.stores = {name: cast.new_store(name) for name in cast.identities}
        self.machines = {name: self._machine(name) for name in self.stores}
        self.gone: set[str] = set()
        self.tick = 0
        self._armed = list(faults)
        self._random = random.Random(seed)
        self._wires: dict[Route, deque[_Parcel]] = {}
        self._jobs: dict[str, Job] = {}
        self._tasks: list[tuple[str, Task]] = []
        self._arrivals: Counter[Kind] = Counter()

    def run(self, until: Callable[[], bool] = lambda: False) -> "Network":
        """Go on until every party has settled, or running the commands again no longer helps."""
        for name, machine in self.machines.items():
            self._apply(name, machine.start())
        timeouts, ticks_left = 0, _TICKS_A_COUPLE * math.comb(len(self.cast.plan.custodians), 2)
        while ticks_left and timeouts < (1 if self.gone else _MAX_TIMEOUTS) and not until():
            ticks_left -= 1
            self.tick += 1
            if choices := self._choices():
                self._random.choice(choices)()
            elif all(machine.settled for machine in self.machines.values()):
                break
            elif held_up := [wire[0].due for wire in self._wires.values() if wire]:
                self.tick = min(held_up) - 1
            else:
                timeouts += 1
                self._time_out()
        return self

    def restart(self, name: str) -> None:
        """Lose everything but the store."""
        self._stop(name)
        self.machines[name] = self._machine(name)
        self._apply(name, self.machines[name].start())

    def _machine(self, name: str) -> Machine:
        return self.cast.machine(name, self.stores[name])

    def _stop(self, name: str) -> None:
        for custodian in self.cast.plan.custodians if name == LINKAGE_UNIT else [name]:
            self._cut(custodian)
        self._jobs.pop(name, None)
        self._tasks = [(owner, task) for owner, task in self._tasks if owner != name]

    def _choices(self) -> list[Callable[[], None]]:
        choices: list[Callable[[], None]] = [partial(self._work, name) for name in self._jobs]
        choices += [partial(self._do_task, index) for index in range(len(self._tasks))]
        for route, wire in self._wires.items():
            if wire and wire[0].due <= self.tick:
                choices.append(partial(self._deliver, route))
        for name in self.cast.plan.custodians:
            if self.gone & {name, LINKAGE_UNIT}:
                continue
            if (name, LINKAGE_UNIT) not in self._wires and not self.machines[name].settled:
                choices.append(partial(self._connect, name))
        return choices

    def _work(self, name: str) -> None:
        self._apply(name, self.machines[name].finish(self._jobs.pop(name)()))

    def _do_task(self, index: int) -> None:
        name, task = self._tasks.pop(index)
        self._apply(name, self.machines[name].completed(task, task.work()))

    def _connect(self, custodian: str) -> None:
        if any(event.party == custodian and event.type == "sent" for event in self.events):
            self._log("recovery", custodian, "connects again, and repeats what it has said")
        self._wires[custodian, LINKAGE_UNIT] = deque()
        self._wires[LINKAGE_UNIT, custodian] = deque()
        self._apply(LINKAGE_UNIT, self.machines[LINKAGE_UNIT].connected(custodian))
        self._apply(custodian, self.machines[custodian].connected(LINKAGE_UNIT))

    def _cut(self, *ends: str) -> None:
        (custodian,) = set(ends) - {LINKAGE_UNIT}
        for source, target in ((custodian, LINKAGE_UNIT), (LINKAGE_UNIT, custodian)):
            self._wires.pop((source, target), None)
            self.machines[source].disconnected(target)

    def _time_out(self) -> None:
        for name, machine in self.machines.items():
            if not machine.settled and name not in self.gone:
                self._log(
                    "noticed", name, f"times out waiting for {', '.join(machine.waiting_for())}"
                )
                self.restart(name)

    def _deliver(self, route: Route) -> None:
        fault = self._due_fault(route)
        if fault:
            self._armed.remove(fault)
            self.struck.append(fault)
            self._strike(fault, route)
        else:
            self._apply(route[1], self._receive(route))

    def _receive(self, route: Route) -> Effects:
        source, target = route
        parcel = self._wires[route].popleft()
        self._arrivals[parcel.message.kind] += 1
        try:
            message = from_frame(parcel.frame)
        except RefusedError as error:
            return self.machines[target].refuse(source, error.reason)
        self.events.append(
            Event(self.tick, "received", target, "", source, message, parcel.sent_at)
        )
        return self._hand_over(target, source, message)

    def _hand_over(self, name: str, peer: str, message: Message) -> Effects:
        if message.kind == Kind.HEARTBEAT:
            return Effects()
        return self.machines[name].receive(peer, message)

    def _send(self, name: str, peer: str, message: Message, delay: int = 0) -> None:
        self.events.append(Event(self.tick, "sent", name, "", peer, message))
        parcel = _Parcel(message, to_frame(message), self.tick, self.tick + delay)
        self._wires[name, peer].append(parcel)

    def _due_fault(self, route: Route) -> Fault | None:
        wire = self._wires[route]
        kind = wire[0].message.kind
        for fault in self._armed:
            if (
                fault.message == kind
                and fault.skip <= self._arrivals[kind]
                and (fault.name != "reorder" or len(wire) > 1)
                and (fault.name != "swap-keys" or route[0] == LINKAGE_UNIT)
            ):
                return fault
        return None

    def _strike(self, fault: Fault, route: Route) -> None:
        source, target = route
        wire = self._wires[route]
        parcel = wire[0]
        subject = f"the {parcel.message.kind.label} message from {source} to {target}"
        # A swapped key is the sender's doing. Every other fault befalls the receiver.
        party, peer = route if fault.name == "swap-keys" else (target, source)
        log = partial(self._log, "fault", party, peer=peer)
        match fault.name:
            case "drop":
                wire.popleft()
                log(f"{subject} is lost")
            case "delay":
                parcel.due = self.tick + self._random.randint(5, 30)
                log(f"{subject} is held up")
            case "duplicate":
                wire.appendleft(replace(parcel))
                log(f"{subject} arrives twice")
            case "reorder":
                wire[0], wire[1] = wire[1], wire[0]
                log(f"{subject} is overtaken by the next one")
            case "tamper":
                parcel.frame = self._with_a_bit_flipped(parcel.frame)
                log(f"one bit of {subject} is flipped")
            case "cut":
                self._cut(source, target)
                log(f"the connection breaks, with {subject} on its way")
            case "swap-keys":
                parcel.frame = self._forged_offer(parcel.message.sender)
                log(f"{source} puts its own key in {parcel.message.sender}'s offer to {target}")
            case "crash":
                self._crash(route, f"the {parcel.message.kind.label} message from {source}")

    def _crash(self, route: Route, subject: str) -> None:
        target = route[1]
        effects = self._receive(route)
        saved = self._random.random() < 0.5
        moment = "after it is saved, and before any answer" if saved else "before it is saved"
        self._log("fault", target, f"{subject} crashes {target} {moment}", route[0])
        if saved:
            self._commit(target, effects)
        self.restart(target)
        self._log("recovery", target, "is started again, and reads its run store")

    def _with_a_bit_flipped(self, frame: bytes) -> bytes:
        # Headers are short, so they are given more than their share of the damage.
        span = min(len(frame), 16) if self._random.random() < 0.25 else len(frame)
        altered = bytearray(frame)
        altered[self._random.randrange(span)] ^= 1 << self._random.randrange(8)
        return bytes(altered)

    def _forged_offer(self, victim: str) -> bytes:
        """The best that the linkage unit can do: its own key, signed with its own identity."""
        plan = self.cast.plan
        body = KeyAgreement(plan, victim, self._random.randbytes(32)).offer()
        signed = sign(self.cast.identities[LINKAGE_UNIT], Kind.OFFER, plan.digest, body)
        return to_frame(replace(signed, sender=victim))

    def _apply(self, name: str, effects: Effects) -> None:
        self._commit(name, effects)
        for peer, message in effects.sends:
            self._send(name, peer, message)
        for peer, complaint in effects.hang_ups:
            self._log("noticed", name, f"drops the connection: {complaint}", peer)
            self._cut(name, peer)
        self._tasks += [(name, task) for task in effects.tasks]
        if name not in self._jobs and (job := self.machines[name].job()):
            self._jobs[name] = job

    def _commit(self, name: str, effects: Effects) -> None:
        store = self.stores[name]
        if rewritten := effects.saves.keys() & store.keys():
            raise AssertionError(f"{name} wrote {rewritten} twice")
        store.update(effects.saves)
        for record in effects.forgets:
            del store[record]
        for state in effects.entered:
            self._log("entered", name, state)
            if state == ABORTED:
                self._log("noticed", name, f"aborts the run: {self.machines[name].failure}")

    def _log(
        self,
        kind: Literal["entered", "fault", "noticed", "recovery"],
        party: str,
        text: str,
        peer: str = "",
    ) -> None:
        self.events.append(Event(self.tick, kind, party, text, peer))
