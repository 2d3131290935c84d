"""Who learnt what: a graph of a run's messages, and of what can be worked out from what.

A node's `type` is seat, message, fact or rule. A seat has an edge to all that it holds. A rule has
an edge from each thing that it needs, and one to the fact that it gives.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations, permutations
from textwrap import fill

import networkx as nx
from matplotlib.axes import Axes

from nearlink.protocol.plan import Plan
from nearlink.protocol.protocols import CLK
from nearlink.scenarios.reports.figures import BLUE, GREY, INK, RED, new_axes
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.simulator.network import Network
from nearlink.scenarios.simulator.views import EAVESDROPPER, WIRETAP, pooled_view

_LIST = "a public list"
_Rule = tuple[str, str, list[str]]
"""The fact, how it is got, and what that needs."""


def _message(label: str, source: str, target: str) -> str:
    return f"{label}: {source} to {target}"


def knowledge_graph(network: Network) -> "nx.DiGraph[str]":
    """A rule is left out if it needs a message that never arrived."""
    plan, graph = network.cast.plan, nx.DiGraph()
    seats = [*network.machines, EAVESDROPPER, WIRETAP]
    graph.add_nodes_from(seats, type="seat")

    def hold(holders: Iterable[str], node: str, kind: str = "fact") -> None:
        graph.add_node(node, type=kind)
        graph.add_edges_from((holder, node) for holder in holders)

    hold(seats, _LIST)
    for name in plan.custodians:
        hold([name], f"names of {name}")
        hold([name], f"secret of {name}")
    for source, target, message in pooled_view(network, WIRETAP).messages:
        label = message.label + f" of {message.sender}" * (message.sender != source)
        hold([source, target, WIRETAP], node := _message(label, source, target), "message")
        totals = graph.nodes[node]
        totals["count"] = totals.get("count", 0) + 1
        totals["bytes"] = totals.get("bytes", 0) + len(message.body)
        if message.label in ("clks", "upload", "ids"):  # Their sizes count the custodian's rows.
            custodian = target if source == LINKAGE_UNIT else source
            hold([source, target, WIRETAP, EAVESDROPPER], f"traffic of {custodian}")
    waiting = list(_rules(plan))
    while ready := [rule for rule in waiting if all(need in graph for need in rule[2])]:
        for fact, how, needs in ready:
            rule = f"{fact}, from {' and '.join(needs)}"
            graph.add_node(rule, type="rule", how=how)
            graph.add_node(fact, type="fact")
            graph.add_edges_from([*((need, rule) for need in needs), (rule, fact)])
        waiting = [rule for rule in waiting if rule not in ready]
    return graph


def _rules(plan: Plan) -> Iterator[_Rule]:
    """Where `how` is an attack's name, the seat holds what it needs, and it may still fail."""
    names, unit = list(plan.custodians), LINKAGE_UNIT
    yield "keys", "mixing", [f"secret of {name}" for name in names]
    for one in names:
        yield f"size of {one}", "reading", [_message("manifest", one, unit)]
        yield f"size of {one}", "file-size", [f"traffic of {one}"]
        if plan.release != "count":
            yield f"link ids of {one}", "reading", [_message("ids", unit, one)]
        if plan.protocol == CLK:
            yield f"CLKs of {one}", "reading", [_message("clks", one, unit)]
            yield f"names of {one}", "known-key", [f"CLKs of {one}", "keys", _LIST]
            yield f"names of {one}", "graph-matching", [f"CLKs of {one}", _LIST]
        else:
            yield f"envelopes of {one}", "reading", [_message("envelopes", one, unit)]
            yield f"names of {one}", "shared-keys", [f"envelopes of {one}", "keys", _LIST]
    for one, other in combinations(names, 2):
        pair = f"of {one} and {other}"
        yield f"links {pair}", "joining", [f"link ids of {one}", f"link ids of {other}"]
        if plan.protocol == CLK:
            yield f"links {pair}", "matching", [f"scores {pair}"]
            yield f"scores {pair}", "comparing", [f"CLKs of {one}", f"CLKs of {other}"]
        else:
            envelopes = [f"envelopes of {one}", f"envelopes of {other}"]
            yield f"anonymous counts {pair}", "comparing", envelopes
            yield f"links {pair}", "matching", [f"rows of likely pairs {pair}"]
    for one, other in permutations(names, 2):
        pair = "of {} and {}".format(*sorted((one, other)))
        shared = f"who is in both {pair[3:]}"
        box = _message(f"share of {other}", unit, one)
        yield f"secret of {other}", "unlocking", [f"secret of {one}", box]
        yield shared, "link-ids", [f"links {pair}", f"names of {one}"]
        if plan.protocol != CLK:
            answers = [_message("rows", one, unit), _message("tickets", other, unit)]
            yield f"rows of likely pairs {pair}", "opening", [f"anonymous counts {pair}", *answers]
            yield f"size of {other}", "reading", [_message("ask-survey", unit, one)]
        if plan.release == "matched" and len(names) == 2:
            yield shared, "membership", [f"link ids of {one}", f"names of {one}"]


def derivation(graph: "nx.DiGraph[str]", seats: Iterable[str]) -> dict[str, list[str]]:
    """All that the seats reach, in order, each with what it first came from."""
    known: dict[str, list[str]] = {node: [] for seat in seats for node in graph[seat]}
    rules = [node for node, kind in graph.nodes(data="type") if kind == "rule"]
    while True:
        found: dict[str, list[str]] = {}
        for rule in rules:
            (fact,), needs = graph[rule], list(graph.pred[rule])
            if fact not in known and all(need in known for need in needs):
                found.setdefault(fact, needs)
        if not found:
            return known
        known |= found


def facts_of(graph: "nx.DiGraph[str]") -> list[str]:
    """Those worth asking about."""
    return [
        node
        for node, kind in graph.nodes(data="type")
        if kind == "fact" and node != _LIST and not node.startswith("traffic")
    ]


def knowledge_chart(graph: "nx.DiGraph[str]", seats: tuple[str, ...]) -> Axes:
    """A line for each fact, after what it comes from. Arcs at the side lead to it."""
    known, facts = derivation(graph, seats), facts_of(graph)
    order: list[str] = []

    def place(node: str) -> None:
        for need in known[node]:
            place(need)
        if node not in order:
            order.append(node)

    for fact in sorted(
        known.keys() & set(facts), key=lambda one: (bool(known[one]), facts.index(one))
    ):
        place(fact)
    beyond = fill(
        f"Out of reach: {'; '.join(f for f in facts if f not in known) or 'nothing'}.", 66
    )
    rows = len(order) + 1 + 0.7 * beyond.count("\n")
    axes = new_axes("", "", f"What {' with '.join(seats)} can reach", height=0.7 + 0.3 * rows)
    axes.set(xlim=(0, 1), ylim=(rows, -0.6))
    axes.set_axis_off()
    for row, node in enumerate(order):
        needs = known[node]
        rule = f"{node}, from {' and '.join(needs)}"
        how = f"by {graph.nodes[rule]['how']}" if needs else "held"
        private = bool(needs) and node.startswith(("names", "who"))
        marker = "D" if private else "o" if needs else "s"
        axes.plot(0.3, row, marker, color=RED if private else BLUE if needs else INK, zorder=3)
        axes.text(0.33, row, node, va="center", size=10, weight="bold" if private else None)
        axes.text(1, row, how, va="center", ha="right", size=9, color=GREY)
        for need in needs:
            reach = row - order.index(need)
            style = {"arrowstyle": "->", "color": GREY, "shrinkA": 4, "shrinkB": 4}
            style["connectionstyle"] = f"arc3,rad={min(0.7, 7 / reach)}"
            axes.annotate("", (0.3, row), (0.3, row - reach), arrowprops=style)
    axes.text(0, len(order), beyond, va="top", size=10)
    return axes
