"""The raw bytes that each party receives are uniform, and are not when their mask is removed."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chisquare, kstest

from nearlink.core.sealed import envelopes, opening
from nearlink.core.sealed.envelopes import read_part
from nearlink.core.sealed.keystream import Keystream
from nearlink.core.sealed.layout import Layout
from nearlink.core.sealed.opening import read_request
from nearlink.core.sealed.sizes import A, B, Sizes
from nearlink.protocol.sealed import answers
from nearlink.protocol.sealed.questions import Step, unpack
from nearlink.protocol.wire.frames import Kind
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.simulator.cast import Cast
from nearlink.scenarios.simulator.network import Network
from support.machines import fault_free, shared_cast

ROWS = 120
SIZES = Sizes(ROWS, ROWS)
UNIFORM, PLAINLY_NOT = 1e-3, 1e-9


def cast():
    return shared_cast(2, ROWS, protocol="sealed")


class View:
    def __init__(self, network):
        self.layout, self.payloads = Layout(network.cast.plan.schema), defaultdict(dict)
        for event in network.events:
            if event.type == "received" and event.message.kind in (Kind.QUESTION, Kind.ANSWER):
                topic, payload = unpack(event.message.body)
                self.payloads[event.party, event.peer, topic.step][topic.part] = bytes(payload)

    def parts(self, *route):
        return [payload for _, payload in sorted(self.payloads[route].items())]

    def envelopes(self, side):
        parts = self.parts(LINKAGE_UNIT, "ab"[side], Step.ENVELOPES)
        columns = zip(*(read_part(part, self.layout, side) for part in parts), strict=True)
        return envelopes.Part(*map(np.concatenate, columns))

    def meetings(self):
        a, b = self.envelopes(A), self.envelopes(B)
        _, left, right = np.intersect1d(a.addresses, b.addresses, return_indices=True)
        return a.slots[left], b.slots[right]

    def table_as_a_reads_it(self):
        """A holds the custodians' key, so it sees through the encryption."""
        return np.frombuffer(b"".join(self.read_by_a), np.uint8).reshape(-1, opening.ENTRY_BYTES)


def evenness(values, kinds=256):
    return chisquare(np.bincount(np.ravel(values), minlength=kinds)).pvalue


def of_each_column(table):
    return min(1, table.shape[1] * min(map(evenness, table.T)))


def slots(view):
    return min(of_each_column(view.envelopes(side).slots) for side in (A, B))


def tags_and_labels(view):
    return min(of_each_column(view.envelopes(side).numbers) for side in (A, B))


def addresses(view):
    return min(
        kstest(view.envelopes(side).addresses / 2.0**64, "uniform").pvalue for side in (A, B)
    )


def differences_where_two_meet(view):
    """One pad covers both, so an offset alone would show how two slots differ."""
    a, b = view.meetings()
    return evenness((a ^ b)[a != b] - 1, 255)


def which_hashes_are_equal(view):
    a, b = view.meetings()
    start, fixed, count = view.layout.spans[0]
    equal = (a == b)[:, start + fixed : start + fixed + count]
    return chisquare(equal[~equal.all(axis=1)].sum(axis=0)).pvalue


def places_asked_of_a(view):
    places, _ = read_request(b"".join(view.parts("a", LINKAGE_UNIT, Step.REQUEST)), SIZES)
    assert len(set(places.tolist())) == SIZES.places
    return min(kstest(half / SIZES.table, "uniform").pvalue for half in np.split(places, 2))


def table_at_a(view):
    return of_each_column(view.table_as_a_reads_it())


def notes_that_the_unit_carries(view):
    (shapes,) = view.parts(LINKAGE_UNIT, "a", Step.SHAPES)
    return evenness(np.frombuffer(shapes, np.uint8))


def without_pad(index, value):
    def remove(monkeypatch):
        real = envelopes.Envelopes._pads_at

        def pads_at(self, at):
            pads = real(self, at)
            for one in index:
                pads[one].view(np.uint8)[:] = value[one]
            return pads

        monkeypatch.setattr(envelopes.Envelopes, "_pads_at", pads_at)

    return remove


def without_cipher_on_addresses(monkeypatch):
    real = Keystream.encrypt
    monkeypatch.setattr(Keystream, "encrypt", lambda self, b: b if b.ndim == 3 else real(self, b))


def without_shuffle(monkeypatch):
    monkeypatch.setattr(Keystream, "shuffle", lambda _, count: np.arange(count, dtype=np.int32))


def without_masks(monkeypatch):
    monkeypatch.setattr(opening.Shuffle, "masks", lambda _, at: np.zeros((len(at), 2), np.uint64))


def without_encryption(monkeypatch):
    class Plain:
        encrypt = staticmethod(lambda nonce, text, data: text + bytes(16))
        decrypt = staticmethod(lambda nonce, text, data: bytes(text[:-16]))

    monkeypatch.setattr(answers.Answerer, "_cipher", lambda *_: Plain)


def watched(monkeypatch):
    read, take = [], answers._LookUp.take

    def watch(self, span, table):
        read.append(table.tobytes())
        take(self, span, table)

    monkeypatch.setattr(answers._LookUp, "take", watch)
    view = View(Network(cast()).run())
    view.read_by_a = read
    return view


@pytest.fixture(scope="module")
def honest():
    with pytest.MonkeyPatch.context() as monkeypatch:
        return watched(monkeypatch)


@pytest.mark.parametrize(
    ("measure", "remove_mask"),
    [
        (slots, without_pad([1], {1: 0})),
        (differences_where_two_meet, without_pad([0], {0: 1})),
        (which_hashes_are_equal, without_pad([2], {2: 1})),
        (tags_and_labels, without_pad([2], {2: 1})),
        (addresses, without_cipher_on_addresses),
        (places_asked_of_a, without_shuffle),
        (table_at_a, without_masks),
        (notes_that_the_unit_carries, without_encryption),
    ],
    ids=lambda value: value.__name__,
)
def test_a_view_is_uniform_only_under_its_mask(measure, remove_mask, honest, monkeypatch):
    assert measure(honest) > UNIFORM
    remove_mask(monkeypatch)
    assert measure(watched(monkeypatch)) < PLAINLY_NOT


def test_b_cannot_work_out_the_last_place_from_the_sums(honest):
    """It has the seed, and the last two sums differ by one place's mask but for the blinds."""
    (seed, *_), (sums,) = (honest.parts("b", LINKAGE_UNIT, s) for s in (Step.TABLE, Step.TICKETS))
    places, blinds = read_request(b"".join(honest.parts("a", LINKAGE_UNIT, Step.REQUEST)), SIZES)
    masks = opening.Shuffle(seed, SIZES).masks(np.arange(SIZES.table))[:, 1].astype(np.uint32)
    seen = np.frombuffer(sums, "<u4")
    unblinded = seen - blinds.astype(np.uint32)
    assert np.flatnonzero(masks == np.diff(unblinded)[-1]).tolist() == [places[-1]]
    assert np.diff(seen)[-1] not in masks


def test_no_address_is_sent_twice(honest):
    for side in (A, B):
        assert len(np.unique(honest.envelopes(side).addresses)) == SIZES.envelopes(side)


def sizes_of(network):
    sent = (event for event in network.events if event.type == "sent")
    return sorted((e.party, e.peer, e.message.kind, len(e.message.body)) for e in sent)


@pytest.mark.parametrize("files", ["the same", "identical rows", "no surnames"])
def test_sizes_are_equal_for_different_files_of_equal_length(files):
    a, b = (intake.records for intake in cast().intakes.values())
    tables = {
        "the same": [a, a],
        "identical rows": [replace(a.take(np.zeros(ROWS, int)), person=np.arange(ROWS)), b],
        "no surnames": [replace(one, text=one.text | {"surname": [""] * ROWS}) for one in (a, b)],
    }[files]
    other = Network(Cast(protocol="sealed", tables=tables)).run()
    assert sizes_of(other) == sizes_of(fault_free(cast()))
