"""A custodian, or someone on the wire, looks for a sign of how many pairs were opened.

Each attack on one view returns a number that it expects to be higher when more people are shared.
"""

from collections.abc import Sequence

import numpy as np

from nearlink.core.records import Records
from nearlink.core.sealed.opening import Shuffle, read_request
from nearlink.core.sealed.shapes import Shapes, choose_shapes
from nearlink.core.sealed.sizes import A, B
from nearlink.core.sealed.sketches import sketch
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.sealed_view import SealedView

_ONE_PERSON = [{"question": "person"}]


@attack(
    title="Reading the places that are asked for",
    words="The custodian of the larger file counts the places in the request that lie among the "
    "envelopes or break an ascending run, as those of real pairs would with no shuffle.",
    who="The custodian of the larger file",
    trial="sealed-overlap",
    protocols=("sealed",),
    variants=_ONE_PERSON,
    seat="larger",
)
def asked_places(view: SealedView) -> float:
    places = read_request(view.whole("request", A, False), view.sizes)[0]
    signs = np.sum(places < view.sizes.envelopes(B)) + np.sum(np.diff(places) < 0)
    return float(signs + _bytes_in(view))


@attack(
    title="Reading the sums that are asked for",
    words="The custodian of the smaller file knows the shuffle. It works out the sums that a "
    "request of blanks alone would name, and counts the stages whose sums are others.",
    who="The custodian of the smaller file",
    trial="sealed-overlap",
    protocols=("sealed",),
    variants=_ONE_PERSON,
    seat="smaller",
)
def asked_sums(view: SealedView) -> float:
    shuffle = Shuffle(bytes(view.parts("table", B, False)[0]), view.sizes)
    blanks = np.argsort(shuffle.entries)[view.sizes.envelopes(B) :]
    sums = np.cumsum(shuffle.masks(blanks)[:, 1])[view.sizes.stages - 1].astype(np.uint32)
    asked = np.frombuffer(view.whole("tickets", B, False), "<u4")
    # One blind for all the stages would cancel between two of them.
    signs = np.sum(asked != sums) + np.sum(np.diff(asked) != np.diff(sums))
    return float(signs + _bytes_in(view))


@attack(
    title="Choosing the shapes again",
    words="The custodian of the smaller file knows all the other rows but one, which is one of "
    "two people. It chooses shapes for both files, and sees which are more like those it was sent.",
    who="The custodian of the smaller file",
    trial="sealed-last-row",
    protocols=("sealed",),
)
def replayed_shapes(view: SealedView, files: Sequence[Records]) -> list[float]:
    """How likely each of `files` is to be A's."""
    assert view.secrets
    layout, seed = view.layout, view.secrets.sketch_seed
    sent = Shapes.parse(view.secrets.shapes, layout).columns
    each = [choose_shapes(sketch(one, layout, seed), layout, len(sent)).columns for one in files]
    return [-float(abs(own.sum(axis=0) - sent.sum(axis=0)).sum()) for own in each]


def _bytes_in(view: SealedView) -> int:
    return sum(len(frame.body) for frame in view.frames)


@attack(
    title="Reading the sizes",
    words="Sees only the length of each message, and takes more bytes or more messages for more "
    "people shared.",
    who="Someone on the network",
    trial="sealed-overlap",
    protocols=("sealed",),
    variants=_ONE_PERSON,
    seat="wire",
)
def message_sizes(lengths: Sequence[int]) -> float:
    return sum(lengths) + len(lengths)
