import json

import pytest

from nearlink.core.errors import InputError
from nearlink.scenarios.scripts import faults
from nearlink.scenarios.simulator.cast import Cast
from nearlink.scenarios.simulator.network import Network
from nearlink.scenarios.simulator.timeline import in_words, sequence_diagram


@pytest.mark.slow
@pytest.mark.parametrize(("fault", "aborted"), [("swap-keys", True), ("reorder", False)])
def test_the_report_tells_who_noticed_and_what_followed(tmp_path, fault, aborted):
    faults.run(tmp_path, fault=fault)
    result = json.loads((tmp_path / "result.json").read_text())
    assert result["aborted"] == aborted
    assert result["noticed_by"]
    assert (result["clk_chunks_sent"] == 0) == aborted
    page = (tmp_path / "report.html").read_text()
    assert "The run ended with the same links" in page
    assert "aborted before any CLK was sent" in page
    assert "The protocol failed" not in page


@pytest.mark.parametrize("options", [{"fault": "flood"}, {"message": "clks"}])
def test_an_impossible_fault_is_refused(tmp_path, options):
    with pytest.raises(InputError, match="Choose from"):
        faults.run(tmp_path, **options)


@pytest.mark.slow
def test_a_swapped_key_is_shown_as_the_linkage_units_doing(tmp_path):
    faults.run(tmp_path, fault="swap-keys")
    timeline = json.loads((tmp_path / "result.json").read_text())["timeline"]
    assert [row["party"] for row in timeline if "its own key" in row["event"]] == ["linkage-unit"]
    (finder,) = json.loads((tmp_path / "result.json").read_text())["noticed_by"]
    assert finder in ("a", "b")
    assert {row["party"] for row in timeline if "is told" in row["event"]} >= {"linkage-unit"}


@pytest.mark.parametrize(
    ("event", "words"),
    [
        ("the ids message from linkage-unit to a is lost", "the linkage unit to custodian a is"),
        ("it found that a message from a was altered", "that a message from custodian a was"),
        ("it found that a sent a frame", "that custodian a sent a frame"),
        ("times out waiting for a, b", "for custodian a, custodian b"),
    ],
)
def test_a_custodians_letter_is_not_left_to_be_read_as_a_word(event, words):
    assert words in in_words(event)


def test_each_label_lies_on_its_own_arrow_and_no_other():
    network = Network(Cast(records=4, seed=1), seed=1).run()
    texts = sequence_diagram(network).texts
    arrows, labels = texts[::2], texts[1::2]
    arrived = [event.message.kind.label for event in network.events if event.type == "received"]
    assert [label.get_text().split()[0] for label in labels] == arrived
    for label in labels:
        x, y = label.get_position()
        spans = [(sorted((a.xy[0], a.xyann[0])), sorted((a.xy[1], a.xyann[1]))) for a in arrows]
        met = [
            a
            for a, (xs, ys) in zip(arrows, spans, strict=True)
            if xs[0] < x < xs[1] and ys[0] <= y <= ys[1]
        ]
        assert met == [arrows[labels.index(label)]]
