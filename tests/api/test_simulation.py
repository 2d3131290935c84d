import hashlib
from dataclasses import replace

import polars as pl
import pytest

import nearlink
from nearlink.api import simulation

PEOPLE = nearlink.generate(40, seed=3)
A, B = PEOPLE.tables
UNIT = "linkage-unit"


def run(party=None, sends=None, **settings):
    behaviour = nearlink.Behaviour()
    behaviour.sends = sends
    return nearlink.simulate(PEOPLE, behaviours={party: behaviour} if party else {}, **settings)


def kinds(messages):
    return [message.kind.label for _, message in messages]


@pytest.fixture(scope="module")
def honest():
    return run()


@pytest.mark.slow
def test_honest_parties_give_the_links_and_ids_of_the_real_programs():
    visits = pl.concat([A, B[:5].with_columns(id="again" + pl.col("id")), A[:3]])
    visits = visits.with_columns(
        id=pl.format("r{}", pl.int_range(pl.len())), patient=pl.int_range(pl.len()) % len(A)
    )
    options = [nearlink.ReadOptions(columns={"person": "patient"}), nearlink.ReadOptions()]
    real = nearlink.link(visits, B, protocol="clk", options=options, seed=5)
    simulated = nearlink.simulate(visits, B, options=options, seed=5)
    assert len(real) > 15
    assert simulated.pairs.equals(real.pairs)
    ids = real.people.filter(file="a").select("id", "person").rows()
    assert simulated.views["a"].link_ids == dict(ids)


def test_a_view_holds_only_what_its_party_has(honest):
    a, unit = honest.views["a"], honest.views[UNIT]
    assert (honest.outcome, a.noticed, unit.noticed) == ("done", [], [])
    assert nearlink.evaluate(honest.pairs, PEOPLE).f1 > 0.9
    assert (a.clks, unit.uploaded, unit.link_ids) == ({}, [], {})
    assert "clks" not in kinds(a.received)
    assert [m for _, m in a.sent] == [m for peer, m in unit.received if peer == "a"]
    assert list(a.link_ids) == A["id"].to_list() == sorted(a.uploaded) != a.uploaded


class Twin(nearlink.Behaviour):
    def submits(self, table):
        return pl.concat([table, table[7].with_columns(id=pl.lit("planted"))])


def test_a_planted_record_reaches_the_linkage_unit_where_its_custodian_says():
    views = nearlink.simulate(A, B, behaviours={"a": Twin()}).views
    clks = dict(zip(views["a"].uploaded, map(bytes, views[UNIT].clks["a"].filters), strict=True))
    assert [id_ for id_ in sorted(clks) if clks[id_] == clks["planted"]] == [A["id"][7], "planted"]
    assert "repeat an earlier record" in " ".join(views["a"].warnings)
    assert "repeat" not in " ".join(views["b"].warnings)


@pytest.mark.slow
def test_dedupe_sends_equal_rows_as_one_clk():
    options = nearlink.ReadOptions(dedupe=True)
    views = nearlink.simulate(A, B, behaviours={"a": Twin()}, options=options).views
    assert len(views[UNIT].clks["a"].filters) == len(A)
    assert views["a"].link_ids["planted"] == views["a"].link_ids[A["id"][7]]


def test_replayed_messages_change_no_link(honest):
    replayed = run(UNIT, lambda message, to: [message] * (1 + (message.kind.label == "share")))
    assert kinds(replayed.views["b"].received).count("share") == 2
    assert replayed.pairs.equals(honest.pairs)


def test_an_altered_offer_of_anothers_aborts_before_any_upload():
    def alter(message, to):
        mine = message.kind.label == "offer" and to == "b"
        return [replace(message, body=message.body[::-1]) if mine else message]

    altered = run(UNIT, alter)
    assert altered.outcome == "aborted"
    assert "b found that a message from a was altered" in altered.views["b"].noticed[0]
    assert [len(view.filters) for view in altered.views[UNIT].clks.values()] == [0, 0]
    assert altered.pairs.is_empty()


def test_a_cheat_signs_its_own_lies_so_a_false_release_is_believed():
    false_ids = b"\x07" * 16 * len(B)

    def lie(message, to):
        bodies = {
            "release": message.body[:8] + hashlib.sha256(false_ids).digest(),
            "ids": false_ids,
        }
        return [replace(message, body=bodies.get(message.kind.label, message.body))]

    lied = run(UNIT, lambda message, to: lie(message, to) if to == "b" else [message])
    assert set(lied.views["b"].link_ids.values()) == {"07" * 16}


def test_a_party_that_withholds_a_message_stalls_the_run():
    stalled = run("b", lambda message, to: [message] * (message.kind.label != "confirm"))
    assert stalled.outcome == "stalled"
    assert stalled.views["a"].noticed == ["times out waiting for b"]
    assert "a times out waiting for b" in repr(stalled)


def test_a_behaviour_hears_its_own_partys_messages_alone():
    heard, listener = [], nearlink.Behaviour()
    listener.hears = lambda message, peer: heard.append((peer, message))
    views = nearlink.simulate(PEOPLE, behaviours={"b": listener}).views
    assert heard == views["b"].received != views["a"].received


@pytest.mark.slow
def test_a_sealed_run_shows_the_linkage_unit_no_clk():
    sealed = run(protocol="sealed")
    assert nearlink.evaluate(sealed.pairs, PEOPLE).f1 > 0.9
    assert sealed.views[UNIT].clks == {}
    assert "answer" in kinds(sealed.views[UNIT].received)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (lambda: nearlink.simulate(A), "takes 2 to 26 tables"),
        (lambda: run("c"), "no party 'c'. Choose from a, b, linkage-unit"),
        (lambda: nearlink.simulate(A, B, behaviours={"a": Twin}), "must be an instance"),
        (lambda: run("a", lambda message, to: message), "must return a list of messages"),
        (lambda: run(protocol="open"), "no protocol 'open'"),
        (lambda: run(protocol="sealed"), "these tables have 80"),
    ],
)
def test_bad_requests_are_refused(start, message, monkeypatch):
    monkeypatch.setattr(simulation, "_MOST_SEALED_ROWS", 50)
    with pytest.raises(nearlink.InputError, match=message):
        start()
