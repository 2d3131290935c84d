"""Parties that break the rules in ways that a script chooses."""

from collections.abc import Iterable, Mapping
from typing import Any

from nearlink.core.errors import InputError
from nearlink.protocol.session.ledger import Effects
from nearlink.protocol.wire.errors import RefusedError
from nearlink.protocol.wire.frames import SIGNED, Message
from nearlink.protocol.wire.signatures import sign
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.simulator.cast import Cast
from nearlink.scenarios.simulator.network import Network


class Behaviour:
    """An honest party. Override a method to make it something else."""

    def submits(self, table: Any) -> Any:
        """The table that a custodian links, in place of the one that it was given."""
        return table

    def sends(self, message: Message, to: str) -> Iterable[Message]:
        """What goes out in place of the honest message: nothing, an altered one, or several."""
        return [message]

    def hears(self, message: Message, peer: str) -> None:
        """Called as each message arrives, before the party acts on it."""


class CheatingNetwork(Network):
    """Behind its behaviour, each party is the protocol's own machine."""

    def __init__(self, cast: Cast, behaviours: Mapping[str, Behaviour]) -> None:
        super().__init__(cast, seed=cast.seed)
        self._behaviours = {name: behaviours.get(name, Behaviour()) for name in self.machines}

    def _hand_over(self, name: str, peer: str, message: Message) -> Effects:
        self._behaviours[name].hears(message, peer)
        return super()._hand_over(name, peer, message)

    def _send(self, name: str, peer: str, message: Message) -> None:
        behaviour = self._behaviours[name]
        chosen = behaviour.sends(message, peer)
        for one in chosen if isinstance(chosen, Iterable) else [None]:
            if not isinstance(one, Message):
                raise InputError(
                    f"{type(behaviour).__name__}.sends must return a list of messages, such as "
                    "[message], or [] to send none."
                )
            super()._send(name, peer, one if one is message else self._signed(name, peer, one))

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
