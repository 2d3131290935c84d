"""Ready-made parts, attacks from any seat, and the graph of who learnt what."""

from functools import cache
from itertools import combinations

import networkx as nx
import numpy as np
import polars as pl
import pytest

import nearlink

UNIT = "linkage-unit"
FEW, MANY = nearlink.generate(40, seed=3), nearlink.generate(150, seed=3)
SEATS = ["a", UNIT, "eavesdropper", "wiretap"]
PROTOCOLS = ["clk", pytest.param("sealed", marks=pytest.mark.slow)]


def run(party, behaviour, **settings):
    return nearlink.simulate(FEW, behaviours={party: behaviour}, **settings)


@cache
def honest(protocol="clk"):
    return nearlink.simulate(FEW, protocol=protocol)


def labels(messages):
    return {message.label for _, message in messages}


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_custodian_that_leaves_has_the_keys_and_has_sent_no_record(protocol):
    left = run("b", nearlink.Leaves(), protocol=protocol)
    assert (left.outcome, len(left.pairs)) == ("stalled", 0)
    assert labels(left.views["b"].sent) == {"hello", "offer", "share", "confirm"}
    assert left.views[UNIT].noticed == ["times out waiting for b"]
    assert "keys" in left.reach("b") and "size of b" not in left.reach(UNIT)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("party", ["a", UNIT])
def test_a_crash_or_slowness_changes_no_link(protocol, party):
    crashed = run(party, nearlink.Crashes(), protocol=protocol)
    slow = run(party, nearlink.Slow(1000), protocol=protocol)
    assert crashed.story.filter(type="fault")["party"].to_list() == [party]
    assert slow.story["step"].max() > 3000
    assert crashed.pairs.equals(slow.pairs) and slow.pairs.equals(honest(protocol).pairs)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_false_links_go_unnoticed(protocol):
    cheated = run(UNIT, nearlink.Mislinks(0.8), protocol=protocol)
    assert (cheated.outcome, nearlink.evaluate(cheated, FEW).recall < 0.3) == ("done", True)
    assert len(cheated.pairs) == len(honest(protocol).pairs) > 15


def test_a_lie_is_told_in_fields():
    lied = run("a", nearlink.Lies("clks", clks=np.invert))
    assert "does not match its signed manifest" in lied.views[UNIT].noticed[0]
    lied = run("a", nearlink.Lies("manifest", rows=7))
    (manifest,) = (
        m for peer, m in lied.views[UNIT].received if (peer, m.label) == ("a", "manifest")
    )
    assert manifest.fields["rows"] == 7 and lied.outcome == "aborted"


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_every_message_is_its_fields(protocol):
    for _, _, message in honest(protocol).view("wiretap").messages:
        assert "body" not in message.fields and bool(message.fields) == bool(message.body)
        assert message.changed(**message.fields) == message


def test_a_part_that_never_acts_is_warned_of():
    with pytest.warns(nearlink.NearlinkWarning, match="Leaves changed nothing for b"):
        run("b", nearlink.Leaves("envelopes"))
    with pytest.warns(nearlink.NearlinkWarning, match="'drop' found no such message"):
        nearlink.simulate(FEW, faults=[nearlink.Fault("drop", "abort")])


@pytest.mark.slow
def test_a_sealed_count_shows_the_linkage_unit_no_link():
    reached = nearlink.simulate(FEW, protocol="sealed", release="count").reach(UNIT)
    assert "anonymous counts of a and b" in reached
    assert not [fact for fact in reached if fact.startswith(("link", "rows"))]


def test_planted_rows_are_uploaded():
    planted = run("a", nearlink.Plants(FEW.tables[1][:2].drop("state"), copies=[1, 2]))
    assert {"planted0", "planted2"} < set(planted.views["a"].uploaded)


@pytest.mark.parametrize(
    ("fault", "outcome"), [("drop", "done"), ("cut", "done"), ("swap-keys", "aborted")]
)
def test_the_network_can_fail(fault, outcome):
    broken = nearlink.simulate(FEW, faults=[nearlink.Fault(fault, "offer")])
    assert (broken.outcome, len(broken.story.filter(type="fault"))) == (outcome, 1)


def test_an_eavesdropper_reads_nothing_and_counts_the_rows():
    for simulation in (honest(), nearlink.simulate(FEW, chunk_bytes=256)):
        view = simulation.view("eavesdropper")
        assert (view.messages, view.clks, view.link_ids, view.keys) == ([], {}, {}, None)
        assert "counted 40 rows" in simulation.attack("file-size", by="eavesdropper").words
    refused = honest().attack("graph-matching", by="eavesdropper")
    assert not refused.tried and "has seen none of custodian b's" in repr(refused)


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings", [{}, {"release": "matched"}, {"behaviours": {"b": nearlink.Leaves()}}]
)
@pytest.mark.parametrize("protocol", ["clk", "sealed"])
def test_a_coalition_reaches_a_fact_exactly_when_an_attack_gets_it(protocol, settings):
    simulation = nearlink.simulate(MANY, protocol=protocol, **settings)
    attacks = {
        "size of b": ["file-size"],
        "names of b": ["known-key", "shared-keys", "graph-matching"],
        "who is in both a and b": ["link-ids", "membership"],
    }
    for seats in [*combinations(SEATS, 1), *combinations(SEATS[:3], 2)]:
        reached = simulation.reach(*seats)
        assert ("keys" in reached) == bool(simulation.view(*seats).keys)
        for fact, names in attacks.items():
            if fact.startswith("who") and "a" not in seats:
                continue  # It would follow from naming a's people, which the second fact tests.
            got = any(simulation.attack(name, by=seats).leaks for name in names)
            assert got == (fact in reached), (seats, fact)


@pytest.mark.slow
def test_every_attack_runs_on_the_linkage_units_view_or_says_why_not():
    simulation = nearlink.simulate(MANY)
    results = {name: simulation.attack(name) for name in simulation.attacks}
    assert results["graph-matching"].success > 0.9 and results["geolocation"].tried
    assert "needs the keys" in results["known-key"].words
    assert simulation.attack("known-key", by=[UNIT, "a"]).success > 0.95
    assert "20% of the file" in simulation.attack("seeded-matching", overlap=0.2).words


def test_guesses_can_be_had_from_a_table():
    both, table = honest().view(UNIT, "a"), FEW.tables[1]
    guesses = nearlink.guess("known-key", both.clks["b"], table, keys=both.keys)
    assert table["id"].gather(guesses).to_list() == honest().views["b"].uploaded


def test_the_graph_has_the_messages_that_were_sent():
    graph = honest().knowledge
    assert graph.nodes[f"ids: {UNIT} to a"] == {"type": "message", "count": 1, "bytes": 16 * 40}
    assert not nx.has_path(graph, "a", f"clks: b to {UNIT}")
    drawn = {text.get_text() for text in honest().knowledge_chart(UNIT).texts}
    assert set(honest().reach(UNIT)) <= drawn and "keys" not in drawn


def test_links_come_as_a_graph():
    assert {frozenset(edge) for edge in honest().graph.edges} == {
        frozenset({("a", a), ("b", b)}) for a, b in honest().pairs.rows()
    }


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["clk", "sealed"])
def test_processes_give_the_same_links_and_views(protocol):
    real, memory = nearlink.simulate(FEW, protocol=protocol, processes=True), honest(protocol)
    assert real.outcome == "done" and real.pairs.equals(memory.pairs)
    assert real.views["a"].uploaded == memory.views["a"].uploaded
    assert real.view("a").keys == memory.view("b").keys
    assert sorted(real.reach(UNIT, "a")) == sorted(memory.reach(UNIT, "a"))


def test_a_month_later_some_have_moved_and_some_have_joined():
    later = nearlink.next_month(MANY, moved=0.3, joined=0.2, seed=1)
    for before, after in zip(MANY.tables, later.tables, strict=True):
        kept = after[: len(before)]
        assert kept.select("id", "surname").equals(before.select("id", "surname"))
        assert 0.05 < (kept["street"] != before["street"]).mean() < 0.3
        assert len(before) < len(after) == after["id"].n_unique()
    assert len(later.truth) - len(MANY.truth) == sum(map(len, later.tables)) - 300
    assert (later.persons[0][later.truth[:, 0]] == later.persons[1][later.truth[:, 1]]).all()
    assert nearlink.next_month(MANY, moved=0, joined=0).tables[1].equals(MANY.tables[1])


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (lambda: honest().view("c"), "no seat 'c'"),
        (lambda: honest().reach(), "no seat"),
        (lambda: honest().attack("guessing"), "no attack 'guessing'. Choose from file-size"),
        (lambda: honest().attack("link-ids", on=UNIT), "no custodian"),
        (lambda: honest().attack("link-ids", truth=FEW.tables[0]), "file, id and person"),
        (lambda: nearlink.simulate(*FEW.tables).attack("link-ids", by=[UNIT, "a"]), "`truth`"),
        (lambda: run("a", nearlink.Mislinks()), "a is never asked what it links"),
        (lambda: nearlink.simulate(FEW, previous="january"), "earlier call of `simulate`"),
        (lambda: nearlink.Leaves("lunch"), "no message 'lunch'"),
        (lambda: run("a", nearlink.Lies("manifest", size=abs)), "It has rows, row_bytes"),
        (lambda: run("a", nearlink.Leaves(), processes=True), "cannot be given `leaves`"),
        (lambda: nearlink.simulate(FEW, faults=["drop"]), "list of nearlink.Fault"),
        (lambda: nearlink.Knowledge(people=pl.DataFrame()), "nearlink.guess"),
        (lambda: nearlink.audit(FEW, clks=honest().views[UNIT].clks["a"]), "run.attack"),
    ],
)
def test_bad_requests_are_refused(start, message):
    with pytest.raises(nearlink.InputError, match=message):
        start()


@pytest.mark.slow
def test_a_sealed_step_can_be_lied_in_and_left_at():
    lied = run("a", nearlink.Lies("envelopes", addresses=np.flip), protocol="sealed")
    assert "linkage-unit found that a signed" in lied.views[UNIT].noticed[0]
    left = run("b", nearlink.Leaves("tickets"), protocol="sealed")
    assert "anonymous counts of a and b" in left.reach(UNIT)
    assert set(honest("sealed").reach(UNIT)) - set(left.reach(UNIT)) >= {
        "rows of likely pairs of a and b"
    }


def test_what_link_and_match_return_comes_as_a_graph_too():
    matches = nearlink.match(*nearlink.encode(FEW))
    a, b, score = matches.pairs.select("a_id", "b_id", "score").row(0)
    assert matches.graph.edges[("a", a), ("b", b)] == {"score": score}
    assert matches.graph.number_of_edges() == len(matches)


def test_a_linkage_unit_that_opens_what_it_likes_is_stopped_by_the_decoys():
    class Greedy(nearlink.Behaviour):
        def opens(self, pairs, wanted):
            self.asked = [*wanted, *(row for row in range(len(pairs)) if row not in wanted)]
            assert (pairs[wanted]["surname"] == "equal").mean() > 0.6
            return self.asked

    people, cheat = nearlink.generate(150, seed=1), Greedy()
    run = nearlink.simulate(people, protocol="sealed", behaviours={"linkage-unit": cheat})
    assert (run.outcome, len(cheat.asked) > 100) == ("done", True)
    assert run.attack("opened-pairs", on="b", pairs=50).success < 0.1
    assert run.attack("shared-keys", by=["linkage-unit", "a"], on="b").success > 0.95
    assert "needs the keys" in run.attack("shared-keys").words
    assert not run.attack("opened-pairs", by="a").tried
