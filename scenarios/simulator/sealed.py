"""Sealed runs in memory: what each party holds of one, and parties whose steps are altered."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Ints, Words
from nearlink.core.errors import InputError
from nearlink.core.model.comparisons import LEVEL_NAMES
from nearlink.core.sealed.envelopes import Envelopes
from nearlink.core.sealed.evidence import Evidence
from nearlink.core.sealed.mailing import Mailing
from nearlink.core.sealed.opening import Request, Shuffle
from nearlink.core.sealed.sizes import Sizes
from nearlink.protocol.sealed.answers import Answerer, Work
from nearlink.protocol.sealed.custodian import Custodian
from nearlink.protocol.sealed.questions import Bytes, Couple, Topic, unpack
from nearlink.protocol.sealed.steps import Enquiry
from nearlink.protocol.session.machine import Machine
from nearlink.protocol.wire.frames import Kind
from nearlink.scenarios.attacks.sealed_view import Frame, SealedView, Secrets
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.simulator.network import Network


def names_by_side(network: Network) -> list[str]:
    """A's and B's, in a run of two custodians."""
    names = list(network.cast.plan.custodians)
    couple = Couple.of({at: network.cast.records[name].count for at, name in enumerate(names)})
    return [names[couple.a], names[couple.b]]


def sealed_view(network: Network, seats: Collection[str] = (LINKAGE_UNIT,)) -> SealedView:
    """Every message that these parties sent or received, and a custodian's own secrets."""
    names, frames = names_by_side(network), []
    for event in network.events:
        if event.party in seats and (message := event.message):
            to_unit = (event.party == LINKAGE_UNIT) == (event.type == "received")
            side = names.index(event.peer if event.party == LINKAGE_UNIT else event.party)
            if message.kind in (Kind.QUESTION, Kind.ANSWER):
                topic, body = unpack(message.body)
                frames.append(Frame(side, to_unit, topic.step.name.lower(), topic.part, body))
            else:
                frames.append(Frame(side, to_unit, message.kind.label, message.index, message.body))
    answerers = {name: _answerer_of(network.machines[name]) for name in names}
    own = next((one for name, one in answerers.items() if one and name in seats), None)
    counts = (network.cast.records[name].count for name in names)
    sizes = next((one.sizes for one in answerers.values() if one), Sizes(*counts))
    secrets = None
    if own and {"seed", "shapes"} <= own._recalled.keys():
        secrets = Secrets(own._keys, own._recalled["seed"], own._recalled["shapes"])
    return SealedView(network.cast.plan.schema, sizes, frames, secrets)


def _answerer_of(machine: Machine) -> Answerer | None:
    return machine._answerer if isinstance(machine, Custodian) else None


@dataclass(frozen=True)
class Steps:
    """The classes that take the sealed steps. Each method gives them with one thing altered."""

    enquiry: type[Enquiry] = Enquiry
    answerer: type[Answerer] = Answerer

    def __call__(self, machine: Machine) -> None:
        vars(machine).update(ENQUIRY=self.enquiry, ANSWERER=self.answerer)

    def _with(self, enquiry: dict[str, Any], answerer: dict[str, Any]) -> "Steps":
        return Steps(_altered(self.enquiry, **enquiry), _altered(self.answerer, **answerer))

    def _with_sizes(self, **sizes: Any) -> "Steps":
        change = {"SIZES": _altered(self.enquiry.SIZES, **sizes)}
        return self._with(change, change)

    def _with_mailing(self, **methods: Any) -> "Steps":
        return self._with({}, {"MAILING": _altered(self.answerer.MAILING, **methods)})

    # A linkage unit that cheats. The custodians are as they always are.

    def choosing(self, choose: Callable[[Evidence, Sizes], Ints]) -> "Steps":
        """`choose` gives places among `evidence.pairs`. The seed is its own choice too."""

        def wanted(enquiry: Enquiry, evidence: Evidence) -> Ints:
            return evidence.pairs[choose(evidence, enquiry.sizes)]

        return self._with({"wanted": wanted, "shuffle_seed": lambda _: bytes(32)}, {})

    def asking(self, opens: Callable[[pl.DataFrame, Ints], Ints]) -> "Steps":
        """The same for a script, which gets a table of the pairs and the honest choice."""

        def wanted(enquiry: Enquiry, evidence: Evidence) -> Ints:
            met, pairs = evidence.met, evidence.pairs
            levels = enquiry.layout.levels(met.readings[pairs])
            columns = [
                pl.Series(field.name, LEVEL_NAMES, pl.Enum(LEVEL_NAMES)).gather(own)
                for field, own in zip(enquiry.layout.schema.fields, levels, strict=True)
            ]
            table = pl.DataFrame(columns).with_columns(keys_met=met.keys_met[pairs])
            honest = np.searchsorted(pairs, Enquiry.wanted(enquiry, evidence))
            chosen = np.asarray(opens(table, honest))
            if chosen.ndim != 1 or len(np.intersect1d(chosen, range(len(pairs)))) < len(chosen):
                raise InputError("`opens` must return row numbers of `pairs`, each at most once.")
            return pairs[chosen.astype(np.int64)]

        return self._with({"wanted": wanted}, {})

    # Controls. Each takes away one guard, to show that an attack wins without it.

    def without_budget(self) -> "Steps":
        """The request has room for every pair that meets, and for any number of decoys."""
        room = property(lambda sizes: 50 + 20 * sizes.b_rows)
        return self._with_sizes(places=room, budget=room, stages=property(_one_stage))

    def opening_all(self) -> "Steps":
        return self.without_budget().choosing(lambda evidence, _: np.arange(len(evidence.pairs)))

    def without_fresh_masks(self) -> "Steps":
        """One mask and one shuffle of the slots serve every envelope."""

        def pads_at(envelopes: Envelopes, addresses: Words) -> tuple[Words, Words, Words]:
            factors, offsets, others = Envelopes._pads_at(envelopes, np.zeros_like(addresses))
            kept = Envelopes._pads_at(envelopes, addresses)[2]
            others[:, 0] = kept[:, 0]  # The label's, which the table also uses.
            return factors, offsets, others

        def envelopes(mailing: Mailing, *arguments: Any) -> Envelopes:
            made = Mailing.envelopes(mailing, *arguments)
            alike: Envelopes = _altered(Envelopes, _pads_at=pads_at)(**vars(made))
            return alike

        return self._with_mailing(envelopes=envelopes)

    def without_tag_vectors(self) -> "Steps":
        """A pair's tag is the product of one number for each person."""

        def numbers(mailing: Mailing) -> Words:
            whole = Mailing.numbers(mailing)
            whole[:, 1:-1] = 0
            return whole

        return self._with_mailing(numbers=numbers)

    def without_secret_shapes(self) -> "Steps":
        """A chooses the shapes from its file and the sketches' seed alone."""

        def shapes(answerer: Answerer, topic: Topic, note: Bytes) -> Work:
            answerer._standing = replace(answerer._standing, shapes_secret=b"")
            return Answerer._shapes(answerer, topic, note)

        return self._with({}, {"_shapes": shapes})

    def without_blinds(self) -> "Steps":
        def request(enquiry: Enquiry, envelopes: Ints) -> Request:
            made = Enquiry.request(enquiry, envelopes)
            return replace(made, blinds=np.zeros_like(made.blinds))

        return self._with({"request": request}, {})

    def without_shuffle(self) -> "Steps":
        """The table's entries stay in the order of the envelopes."""

        def in_order(seed: bytes, sizes: Sizes) -> Shuffle:
            shuffle = Shuffle(seed, sizes)
            shuffle.entries.sort()
            return shuffle

        def request(enquiry: Enquiry, envelopes: Ints) -> Request:
            shuffle = in_order(enquiry.shuffle_seed(), enquiry.sizes)
            return Request.of(envelopes, shuffle, enquiry.sizes, enquiry._secret.under("blinds"))

        def table(answerer: Answerer, topic: Topic, seed: Bytes) -> Work:
            answerer._shuffle.get(lambda: in_order(bytes(seed), answerer.sizes))
            return Answerer._table(answerer, topic, seed)

        return self._with({"request": request}, {"_table": table})

    def without_fixed_request(self, places: int) -> "Steps":
        """The request is as long as the caller says that this run needs."""
        return self._with_sizes(places=places)


def _one_stage(sizes: Sizes) -> Ints:
    return np.array([sizes.places])


def _altered(base: type[Any], **members: Any) -> type[Any]:
    return type(base.__name__, (base,), members)
