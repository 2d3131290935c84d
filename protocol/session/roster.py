"""The people of one run as the linkage unit has them, with what it remembers of each."""

from collections.abc import Sequence
from functools import cached_property

import msgspec
import numpy as np

from nearlink.core.base.arrays import Filters, Ints, Mask
from nearlink.core.matching.known import Known
from nearlink.protocol.plan import PSEUDONYM_BYTES
from nearlink.protocol.session.decided import Decided, Member, clashes
from nearlink.protocol.session.persons import (
    Mark,
    find_rows,
    label_rows,
    marked,
    persons_of,
    without_withdrawn,
)


class History(msgspec.Struct, frozen=True):
    """What passes from run to run beside the link ids."""

    decisions: list[Decided] = []
    """Oldest first."""
    released: dict[str, int] = {}
    """How many of each custodian's remembered link ids, which come first, that run released."""


class Roster:
    """Each list has an entry a custodian, and people are labels from 0 up."""

    def __init__(
        self,
        names: Sequence[str],
        endings: Sequence[Filters],
        remembered: Sequence[Filters],
        history: History,
    ) -> None:
        self._names, self.endings, self._history = list(names), endings, history
        self._remembered = remembered

    @cached_property
    def persons(self) -> list[Ints]:
        """Whose each uploaded row is."""
        return list(map(persons_of, self.endings))

    @cached_property
    def pseudonyms(self) -> list[Filters]:
        return [
            endings[np.unique(persons, return_index=True)[1], :PSEUDONYM_BYTES]
            for endings, persons in zip(self.endings, self.persons, strict=True)
        ]

    @cached_property
    def remembered(self) -> list[Filters]:
        return list(map(without_withdrawn, self._remembered, self.endings))

    def known(self) -> Known | None:
        if not self._history.decisions and not any(map(len, self._remembered)):
            return None
        earlier, settled = self._earlier(), self._marked(Mark.UNCHANGED)
        pairs = np.array([(*one, *other) for one, other, _ in self._present], int).reshape(-1, 4)
        same = np.array([decision.same for *_, decision in self._present], bool)
        # A new decision may free a person whom an earlier link had taken, so judge those again.
        anew = [who for *two, decision in self._present if decision.line for who in two]
        keys = [earlier[side][person] for side, person in anew]
        for side, person in anew:
            settled[side][person] = False
        for own, flags in zip(earlier, settled, strict=True):
            flags &= (own < 0) | ~np.isin(own, keys)
        return Known(same=pairs[same], different=pairs[~same], earlier=earlier, settled=settled)

    def holds_doubtful_join(self, groups: Ints) -> Mask:
        """For each group, whether a custodian joined some of its rows with doubt."""
        doubtful = zip(self._marked(Mark.DOUBTFUL_JOIN), groups.T, strict=True)
        found: Mask = np.any([np.append(flags, False)[members] for flags, members in doubtful], 0)
        return found

    def lasting_decisions(self) -> list[Decided]:
        """Under today's pseudonyms, and without those about someone who was withdrawn."""
        gone = {
            (name, bytes(pseudonym))
            for name, before, now in zip(
                self._names, self._remembered, self.remembered, strict=True
            )
            if len(now) < len(before)
            for pseudonym in _pseudonyms(before)[find_rows(before, now) < 0]
        }
        return [
            Decided(self._today(decision.one), self._today(decision.other), decision.same)
            for decision in self._history.decisions
            if gone.isdisjoint((decision.one, decision.other))
        ]

    @property
    def overruled(self) -> int:
        """Decisions that no longer fit, because a custodian has since merged their people."""
        return len(self._decided) - len(self._present)

    def _marked(self, mark: Mark) -> list[Mask]:
        return [marked(*own, mark) for own in zip(self.endings, self.persons, strict=True)]

    def _earlier(self) -> list[Ints]:
        """A label for each person's link id in the last run that they were in, or -1."""
        labels = label_rows(np.concatenate(self._remembered)[:, PSEUDONYM_BYTES:])[0]
        ends, found = np.cumsum([len(own) for own in self._remembered]), []
        each = self._names, self._remembered, np.split(labels, ends[:-1]), self.pseudonyms
        for name, remembered, keys, pseudonyms, unchanged in zip(
            *each, self._marked(Mark.UNCHANGED), strict=True
        ):
            places = find_rows(pseudonyms, _pseudonyms(remembered))
            # Under `--release matched`, a link id is remembered also after its link has broken.
            places[unchanged & (places >= self._history.released.get(name, len(keys)))] = -1
            found.append(np.append(keys, -1)[places])
        return found

    @cached_property
    def _places(self) -> dict[Member, tuple[int, int]]:
        """The custodian and person of each decided pseudonym that is in this run."""
        members = {who for one in self._history.decisions for who in (one.one, one.other)}
        places = {}
        for side, name in enumerate(self._names):
            if not (own := [pseudonym for whose, pseudonym in members if whose == name]):
                continue
            wanted = np.frombuffer(b"".join(own), np.uint8).reshape(-1, PSEUDONYM_BYTES)
            formers, own_first = np.split(self.endings[side], 2, axis=1)[::-1]
            for column in (formers, own_first):
                rows = find_rows(column, wanted)
                for row in np.flatnonzero(rows >= 0).tolist():
                    places[name, own[rows[row]]] = side, int(self.persons[side][row])
        return places

    def _today(self, member: Member) -> Member:
        if member not in self._places:
            return member
        side, person = self._places[member]
        return member[0], bytes(self.pseudonyms[side][person])

    @cached_property
    def _decided(self) -> list[tuple[tuple[int, int], tuple[int, int], Decided]]:
        """Those whose people are both here, newest first."""
        return [
            (self._places[decision.one], self._places[decision.other], decision)
            for decision in self._history.decisions[::-1]
            if decision.one in self._places and decision.other in self._places
        ]

    @cached_property
    def _present(self) -> list[tuple[tuple[int, int], tuple[int, int], Decided]]:
        unfit = clashes([(one, other, decision.same) for one, other, decision in self._decided])
        return [entry for place, entry in enumerate(self._decided) if place not in unfit]


def _pseudonyms(remembered: Filters) -> Filters:
    return remembered[:, :PSEUDONYM_BYTES]
