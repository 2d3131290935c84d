"""The one request, by which the linkage unit learns whose a few pairs are.

B makes a table with an entry for each of its envelopes, shuffled and masked under the unit's
seed. A looks up the places that the unit names. So B knows the entries and not the places, and A
the places and not the entries.

An entry's mark is 0, or for a decoy a secret step. A sees marks only under the unit's masks, and
sums them to the end of each stage. It locks the stage under the sums that the masks alone would
have, were there up to a budget of decoys. The unit gets one ticket a stage from B, for the sum
that it names, and that ticket fits only if the unit has kept to the budget.
"""

from dataclasses import dataclass

import numpy as np

from nearlink.core.base.arrays import Filters, Ints, Words
from nearlink.core.sealed.envelopes import NUMBER_BYTES, NUMBER_MASK, Envelopes, label_pads
from nearlink.core.sealed.keystream import Keystream
from nearlink.core.sealed.sizes import A, Sizes

_ROW_BITS = 4 * NUMBER_BYTES
NOBODY = (1 << _ROW_BITS) - 1
"""The row of a decoy."""
_MARK_BYTES = 4
ENTRY_BYTES = NUMBER_BYTES + _MARK_BYTES
_KEY_WORDS, _TICKET_WORDS = 2, 3
"""A lock is a ticket added to a stage's key and a word of zeros, by which a fit is known."""
TICKET_BYTES = 8 * _TICKET_WORDS


def label_of(rows: Ints, side: int) -> Words:
    """A pair's two labels make one number, with A's row in the lower half."""
    return rows.astype(np.uint64) << np.uint64(0 if side == A else _ROW_BITS)


def request_bytes(sizes: Sizes) -> int:
    return 4 * (sizes.places + len(sizes.stages))


def reply_bytes(sizes: Sizes) -> int:
    return NUMBER_BYTES * sizes.places + TICKET_BYTES * len(sizes.stages) * (sizes.budget + 1)


class Shuffle:
    """What B and the linkage unit both make of its seed."""

    def __init__(self, seed: bytes, sizes: Sizes) -> None:
        self.entries = Keystream(seed).under("order").shuffle(sizes.table)
        """For each place: one of B's envelopes, or past those a blank."""
        self._masks = Keystream(seed).under("masks")

    def masks(self, places: Ints) -> Words:
        """[place]: one for the label and one for the mark."""
        return self._masks.at(places)


class Locks:
    """What A and B both make of their key."""

    def __init__(self, keys: Keystream, sizes: Sizes) -> None:
        self._keys, self.sizes = keys, sizes
        self._step = int(keys.under("step").word) & 0xFFFFFFFF | 1

    def table(self, envelopes: Envelopes, shuffle: Shuffle, span: range) -> Filters:
        """B's part. A filler is marked as a decoy is, since an honest unit never asks for one."""
        entries = shuffle.entries[span.start : span.stop]
        real = entries < len(envelopes.rows)
        rows = envelopes.rows.take(entries, mode="clip")
        labels = envelopes.numbers[np.maximum(rows, 0), -1]
        labels ^= label_pads(envelopes.pads, envelopes.addresses.take(entries, mode="clip"))
        marked = real & ((rows < 0) | (rows >= len(envelopes.slots)))
        masks = shuffle.masks(np.arange(span.start, span.stop))
        marks = (masks[:, 1] + marked * np.uint64(self._step)).astype("<u4")
        table = np.empty(len(span), [("label", f"V{NUMBER_BYTES}"), ("mark", "<u4")])
        table["label"], table["mark"] = _packed(labels * real ^ masks[:, 0]), marks
        return table.view(np.uint8).reshape(-1, ENTRY_BYTES)

    def tickets(self, sums: Ints) -> Words:
        """B's part: one for each stage's sum. A makes those of [stage, sum] for its locks."""
        stages = np.arange(len(sums)).reshape(-1, *[1] * (sums.ndim - 1))
        points = stages << 32 | sums.astype(np.int64) & 0xFFFFFFFF
        words = self._keys.under("tickets").at(points.ravel(), 0, 2)[:, :_TICKET_WORDS]
        return words.reshape(*sums.shape, _TICKET_WORDS)

    def reply(self, entries: Filters, blinds: Ints) -> bytes:
        """A's part, from the entries at the places of the request."""
        stages = self.sizes.stages
        marks = entries[:, NUMBER_BYTES:].copy().view("<u4").ravel()
        sums = _running_sums(marks, stages) + blinds
        locks = self.tickets(sums[:, None] - self._step * np.arange(self.sizes.budget + 1))
        keys = self._keys.under("stage keys").at(np.arange(len(stages)))
        locks[..., :_KEY_WORDS] ^= keys[:, None]
        pads = _packed(_stage_pads(keys, stages)).view(np.uint8).reshape(-1, NUMBER_BYTES)
        return (entries[:, :NUMBER_BYTES] ^ pads).tobytes() + locks.tobytes()


@dataclass(frozen=True, repr=False)
class Request:
    """The linkage unit's part. The pairs that it wants come last, best first, after blanks."""

    sizes: Sizes
    places: Ints
    wanted: int
    masks: Words
    blinds: Ints
    """They hide the sums from B, which could work out from them what was asked."""

    @classmethod
    def of(cls, envelopes: Ints, shuffle: Shuffle, sizes: Sizes, secret: Keystream) -> "Request":
        blanks = np.arange(sizes.envelopes(1 - A), sizes.table - len(envelopes))
        place_of = np.empty_like(shuffle.entries)
        place_of[shuffle.entries] = np.arange(sizes.table, dtype=np.int32)
        places = place_of[np.concatenate([blanks, envelopes])]
        blinds = secret.words(len(sizes.stages)).astype(np.uint32)
        return cls(sizes, places, len(envelopes), shuffle.masks(places), blinds)

    def for_a(self) -> bytes:
        return np.concatenate([self.places, self.blinds]).astype("<u4").tobytes()

    def for_b(self) -> bytes:
        sums = _running_sums(self.masks[:, 1].astype(np.uint32), self.sizes.stages) + self.blinds
        return sums.astype("<u4").tobytes()

    def open(self, reply: bytes, tickets: bytes, labels: Words) -> tuple[Ints, Ints]:
        """A's row and B's, for as many of the wanted pairs as the budget allowed."""
        stages, places = self.sizes.stages, self.sizes.places
        locks = np.frombuffer(reply[NUMBER_BYTES * places :], "<u8")
        locks = locks.reshape(len(stages), -1, _TICKET_WORDS)
        tried = locks ^ np.frombuffer(tickets, "<u8").reshape(-1, 1, _TICKET_WORDS)
        fits = tried[..., _KEY_WORDS] == 0
        unlocked = int(np.append(fits.any(axis=1), False).argmin())
        keys = tried[np.arange(unlocked), fits[:unlocked].argmax(axis=1), :_KEY_WORDS]
        pads = _stage_pads(keys, stages[:unlocked])
        entries = np.zeros((len(pads), 8), np.uint8)
        packed = np.frombuffer(reply, np.uint8, NUMBER_BYTES * len(pads))
        entries[:, :NUMBER_BYTES] = packed.reshape(-1, NUMBER_BYTES)
        both = entries.view("<u8").ravel() ^ pads ^ self.masks[: len(pads), 0]
        both = both[places - self.wanted :]
        rows = ((both ^ labels[: len(both)]) & np.uint64(NUMBER_MASK)).astype(np.int64)
        return rows & NOBODY, rows >> _ROW_BITS


def read_request(content: bytes, sizes: Sizes) -> tuple[Ints, Ints]:
    """The places and the blinds."""
    numbers = np.frombuffer(content, "<u4").astype(np.int64)
    return numbers[: sizes.places], numbers[sizes.places :]


def _running_sums(marks: Ints, stages: Ints) -> Ints:
    return np.append(0, np.cumsum(marks, dtype=np.int64))[stages]


def _stage_pads(keys: Words, stages: Ints) -> Words:
    lengths = np.diff(stages, prepend=0).tolist()
    each = (Keystream(key.tobytes()).words(n) for key, n in zip(keys, lengths, strict=True))
    return np.concatenate([np.zeros(0, np.uint64), *each])


def _packed(numbers: Ints) -> np.ndarray:
    low = np.dtype({"names": ["low"], "formats": [f"V{NUMBER_BYTES}"], "itemsize": 8})
    return np.ascontiguousarray(numbers.astype("<u8").view(low)["low"])
