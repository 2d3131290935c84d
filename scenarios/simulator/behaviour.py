"""Parties that break the rules in ways that a script chooses."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Ints
from nearlink.core.errors import InputError
from nearlink.protocol.protocols import SEALED
from nearlink.protocol.session.ledger import Effects
from nearlink.protocol.session.linkage_unit import LinkageUnitSession
from nearlink.protocol.session.machine import Machine
from nearlink.protocol.wire.errors import RefusedError
from nearlink.protocol.wire.frames import SIGNED, Message
from nearlink.protocol.wire.signatures import sign
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.simulator.cast import Cast
from nearlink.scenarios.simulator.messages import OpenMessage, opened
from nearlink.scenarios.simulator.network import Fault, Network
from nearlink.scenarios.simulator.sealed import Steps

if TYPE_CHECKING:
    from nearlink.core.matching.link import Linkage


class Behaviour:
    """An honest party. Override a method to make it something else."""

    def submits(self, table: Any) -> Any:
        """The table that a custodian links, in place of the one that it was given."""
        return table

    def opens(self, pairs: pl.DataFrame, wanted: Ints) -> Ints:
        """Which of a sealed run's anonymous `pairs` the linkage unit asks to open, best first."""
        return wanted

    def links(self, groups: Ints) -> Ints:
        """What the linkage unit releases. A row has a person of each custodian's, or -1."""
        return groups

    def sends(self, message: OpenMessage, to: str) -> Iterable[Message]:
        """What goes out in place of the honest message: nothing, an altered one, or several."""
        return [message]

    def hears(self, message: OpenMessage, peer: str) -> None:
        """Called as each message arrives, before the party acts on it."""

    def leaves(self, message: OpenMessage) -> bool:
        """Whether it goes for good, in place of sending this."""
        return False

    def crashes(self, message: OpenMessage) -> bool:
        """Whether it dies before sending this, and is started again. Once for each label."""
        return False

    def delay(self, message: OpenMessage) -> int:
        """How many steps late this goes out."""
        return 0

    def _adapt(self, machine: Machine) -> None:
        """Puts the choices that no single message carries into the party's own machine."""
        if not isinstance(machine, LinkageUnitSession):
            return
        honest = machine._releaser

        def releaser() -> Any:
            release = honest()
            return lambda linkage: release(self._as_released(linkage))

        vars(machine)["_releaser"] = releaser
        if machine.plan.protocol == SEALED:
            Steps().asking(self.opens)(machine)

    def _as_released(self, linkage: "Linkage") -> "Linkage":
        groups = np.asarray(self.links(linkage.groups.copy()))
        if groups.dtype.kind != "i" or groups.shape[1:] != linkage.groups.shape[1:]:
            raise InputError("`links` must return whole numbers, in a column for each custodian.")
        sure, scores = np.resize(linkage.sure, len(groups)), np.resize(linkage.scores, len(groups))
        return replace(linkage, groups=groups, sure=sure, scores=scores)


def overridden(behaviour: Behaviour) -> list[str]:
    """The methods in which it is not the honest party."""
    return [
        name
        for name, honest in vars(Behaviour).items()
        if name[0] != "_" and getattr(getattr(behaviour, name), "__func__", None) is not honest
    ]


class _StoppedError(Exception):
    """The party does no more of what it was doing."""


class CheatingNetwork(Network):
    """Behind its behaviour, each party is the protocol's own machine."""

    def __init__(
        self, cast: Cast, behaviours: Mapping[str, Behaviour], faults: Sequence[Fault] = ()
    ) -> None:
        self.behaviours = {name: behaviours.get(name, Behaviour()) for name in cast.identities}
        self._crashes: set[tuple[str, str]] = set()
        super().__init__(cast, faults, cast.seed)

    def _machine(self, name: str) -> Machine:
        self.behaviours[name]._adapt(machine := super()._machine(name))
        return machine

    def _hand_over(self, name: str, peer: str, message: Message) -> Effects:
        self.behaviours[name].hears(opened(message, self.cast.plan), peer)
        return super()._hand_over(name, peer, message)

    def _apply(self, name: str, effects: Effects) -> None:
        try:
            super()._apply(name, effects)
        except _StoppedError:
            if name in self.gone:
                self._stop(name)
            else:
                self.restart(name)
                self._log("recovery", name, "is started again, and reads its run store")

    def _send(self, name: str, peer: str, message: Message, delay: int = 0) -> None:
        if (name, peer) not in self._wires:  # The peer stopped as the connection was made.
            return
        behaviour, honest = self.behaviours[name], opened(message, self.cast.plan)
        self._stop_if_it_would(name, honest)
        chosen, delay = behaviour.sends(honest, peer), behaviour.delay(honest)
        sent = []
        for one in chosen if isinstance(chosen, Iterable) else [None]:
            if not isinstance(one, Message):
                raise InputError(
                    f"{type(behaviour).__name__}.sends must return a list of messages, such as "
                    "[message], or [] to send none."
                )
            plain = one.plain() if isinstance(one, OpenMessage) else one
            sent.append(message if one is honest else self._signed(name, peer, plain))
        if sent != [message]:
            did = "withholds" if not sent else "repeats" if set(sent) == {message} else "changes"
            self._log("fault", name, f"{did} the {honest.label} message to {peer}", peer)
        for one in sent:
            super()._send(name, peer, one, delay)

    def _stop_if_it_would(self, name: str, message: OpenMessage) -> None:
        behaviour, crash = self.behaviours[name], (name, message.label)
        if behaviour.leaves(message):
            self.gone.add(name)
            self._log("fault", name, f"leaves, before it sends the {message.label} message")
            raise _StoppedError
        if crash not in self._crashes and behaviour.crashes(message):
            self._crashes.add(crash)
            self._log("fault", name, f"crashes, before it sends the {message.label} message")
            raise _StoppedError

    def _signed(self, name: str, peer: str, message: Message) -> Message:
        """A cheat has its own key, so a stale signature must not be what gives it away."""
        if message.sender != name or message.kind not in SIGNED:
            return message
        try:
            context = self.machines[name]._context(
                message.kind, peer if name == LINKAGE_UNIT else name
            )
        except (KeyError, RefusedError):  # What it would be bound to has not been said yet.
            return message
        return sign(self.cast.identities[name], message.kind, context, message.body)
