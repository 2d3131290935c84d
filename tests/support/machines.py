"""State machines in memory, for tests that play a dishonest party by hand."""

from functools import cache

from nearlink.protocol.wire.frames import Kind
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.simulator.cast import Cast
from nearlink.scenarios.simulator.network import Network
from nearlink.scenarios.simulator.schedules import collected_ids

shared_cast = cache(Cast)


@cache
def fault_free(cast):
    return Network(cast).run()


def fault_free_ids(cast):
    return collected_ids(fault_free(cast))


def said(cast, party, kind, peer=None):
    """The messages of one kind that a party sent when nothing went wrong."""
    return [
        event.message
        for event in fault_free(cast).events
        if (event.type, event.party) == ("sent", party)
        and event.message.kind == kind
        and peer in (None, event.peer)
    ]


def paused(cast, party, state):
    """A run that has been stopped as one party enters a state."""
    network = Network(cast)
    return network.run(until=lambda: network.machines[party].state == state)


class Puppet:
    """One machine with its store, whose jobs are run at once and whose words are kept."""

    def __init__(self, cast, name, store=None, plan=None):
        self.store = dict(store or cast.new_store(name))
        self.machine = cast.machine(name, self.store, plan)
        self.sent, self.hang_ups = [], []
        self._apply(self.machine.start())

    @classmethod
    def greeted(cls, cast, name, store=None, plan=None, peer=LINKAGE_UNIT):
        puppet = cls(cast, name, store, plan)
        puppet.connect(peer)
        greeting = Kind.HELLO if name == LINKAGE_UNIT else Kind.WELCOME
        puppet.hear(said(cast, peer, greeting)[0], peer)
        return puppet

    def connect(self, peer):
        self._apply(self.machine.connected(peer))

    def hear(self, message, peer=LINKAGE_UNIT):
        self._apply(self.machine.receive(peer, message))
        while job := self.machine.job():
            self._apply(self.machine.finish(job()))

    def last(self, kind):
        return [message for message in self.sent if message.kind == kind][-1]

    def _apply(self, effects):
        self.store.update(effects.saves)
        for name in effects.forgets:
            del self.store[name]
        self.sent += [message for _, message in effects.sends]
        self.hang_ups += [complaint.reason for _, complaint in effects.hang_ups]
