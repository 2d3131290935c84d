"""The linkage unit's decisions by link id. Pseudonyms and link ids are letters, 16 times over."""

import pytest

from nearlink.core.errors import InputError
from nearlink.parties.project.decisions import Decision, Row, remembered
from nearlink.parties.project.memory import UnitMemory
from nearlink.parties.project.unit_decisions import decide_by_link_id
from nearlink.protocol.session.roster import History

LINK_IDS = {"clinic": "pK qL", "registry": "xK yM zN", "school": "sK"}


def decide(*lines, earlier=(), custodians=LINK_IDS):
    """A line is two link ids, each perhaps as custodian:id, and = or !."""
    packed = {
        name: "".join(16 * letter for letter in LINK_IDS[name].replace(" ", "")).encode()
        for name in custodians
    }

    def row(word):
        file, _, letter = word.rpartition(":")
        return Row(file, (16 * letter).encode().hex())

    words = [line.split() for line in lines]
    decisions = [Decision(row(a), row(b), how == "=", n) for n, (a, how, b) in enumerate(words, 2)]
    return decide_by_link_id(decisions, UnitMemory("run", packed, History(remembered(earlier))))


def pairs(decided):
    return [(chr(one.one[1][0]) + chr(one.other[1][0]), one.same) for one in decided]


def test_link_ids_lead_to_the_pseudonyms_that_hold_them():
    assert pairs(decide("L = M", "clinic:K ! school:K")) == [("qy", True), ("ps", False)]
    assert pairs(decide("K ! K", custodians=["clinic", "registry"])) == [("px", False)]


def test_a_later_decision_replaces_an_earlier_one_on_its_pair_alone():
    earlier = decide("L = M")
    assert pairs(decide("L ! M", "L = N", earlier=earlier)) == [("qy", False), ("qz", True)]
    with pytest.raises(InputError, match="row 2: this contradicts an earlier decision"):
        decide("L = N", earlier=earlier)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["L = M", "clinic:K = N", "L ! M"], "rows 2, 4: these contradict each other"),
        (["K ! K"], "Say which two are meant"),
        (["M = N"], "both are registry's"),
        (["L = Q"], "no link id"),
    ],
)
def test_what_cannot_be_followed_is_refused(lines, message):
    with pytest.raises(InputError, match=message):
        decide(*lines)
