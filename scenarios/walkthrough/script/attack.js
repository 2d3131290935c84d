import { data } from "./data.js";
import { byId, choice, count, fill, make, options, percent, show, table } from "./dom.js";
import { asDrawn, drawGraph, namedRightly, pairsOf, rowName, seven } from "./graph.js";
import { drawGrid } from "./grid.js";
import { followed } from "./people.js";
import { shown } from "./similarity.js";
import * as state from "./state.js";
import { indexOfMost, orders, range, sum } from "./sums.js";

export const steps = ["Count", "Match two graphs", "Name a whole town", "Turn on a defence"];

const DEFENCES = { none: "No defence", noise: "Noise", hardened: "Hardened" };
const { names } = data.town;
const { patterns, census } = data.counting;

const defenceName = () => state.oneOf("defence", Object.keys(DEFENCES));

/** A puzzle's guesses are kept as one digit each, or "-". Here, no guess is -1. */
function guessesIn(puzzle, length, choices) {
  const digits = range(length).map((at) => Number.parseInt(state.text(puzzle)[at], 10));
  return digits.map((digit) => (digit < choices ? digit : -1));
}

function guess(puzzle, guesses) {
  const digits = guesses.map((at) => (at < 0 ? "-" : at)).join("");
  state.choose({ [puzzle]: digits, checked: null });
}

function guesser(puzzle, guesses, at, label, choices) {
  const entries = [[-1, "?"], ...choices.entries()];
  const attributes = { id: `${puzzle}-${at}`, "aria-label": `Your guess for ${label}` };
  const select = make("select", attributes, options(entries, guesses[at]));
  select.addEventListener("change", () => guess(puzzle, guesses.with(at, Number(select.value))));
  return select;
}

const marked = (puzzle, right, truth) =>
  state.text("checked") === puzzle ? `${right ? "✓" : "✗"} ${truth}` : "hidden";

const tally = (puzzle, rights) =>
  state.text("checked") === puzzle ? `${sum(rights)} of ${rights.length} right.` : "";

function renderCounting() {
  const surnames = census.map(({ name }) => name);
  const guesses = guessesIn("surnames", patterns.length, census.length);
  const rights = patterns.map(({ truth }, at) => surnames[guesses[at]] === truth);
  const row = (pattern, at) => [
    `${pattern.begins}…`,
    pattern.count,
    guesser("surnames", guesses, at, pattern.begins, surnames),
    marked("surnames", rights[at], pattern.truth),
  ];
  fill("patterns", table(["Pattern", "#Times", "Your guess", "Truth"], patterns.map(row)));
  fill(
    "census",
    table(
      ["Surname", "#Expected"],
      census.map((one) => [one.name, one.count]),
    ),
  );
  show("attack", {
    counted: count(data.counting.records),
    surnamesTally: tally("surnames", rights),
  });
}

/** For each line of either graph between two rows that have a name, how far the scores are apart. */
function gaps(guesses, { byRow, byName }, { seen, expected }) {
  const named = range(byRow.length).filter((at) => guesses[at] >= 0);
  const scores = ([i, j]) =>
    [seen[byRow[i]][byRow[j]], expected[byName[guesses[i]]][byName[guesses[j]]]].map(asDrawn);
  return pairsOf(named)
    .map(scores)
    .filter(([one, other]) => one || other)
    .map(([one, other]) => Math.abs(one - other));
}

const misfit = (...puzzle) => sum(gaps(...puzzle));

function renderPuzzle(defence) {
  const people = seven();
  const { byRow, byName } = people;
  const listed = byName.map((person) => names[person]);
  const guesses = guessesIn("names", byRow.length, byName.length);
  const rights = byRow.map((person, at) => byName[guesses[at]] === person);
  const row = (person, at) => [
    rowName(person),
    guesser("names", guesses, at, rowName(person), listed),
    marked("names", rights[at], names[person]),
  ];
  drawGraph("seen-graph", "The CLKs that you were sent.", byRow, defence.seen, (person) => {
    const name = listed[guesses[byRow.indexOf(person)]];
    return name ? [rowName(person), name.replace(/ (\S)\S*$/u, " $1?")] : [rowName(person)];
  });
  drawGraph(
    "list-graph",
    "The public list, under your own key.",
    byName,
    defence.expected,
    (person) => names[person].split(/ (?=\S+$)/),
  );
  fill("puzzle", table(["CLK", "Your guess", "Truth"], byRow.map(row)));
  const terms = gaps(guesses, people, defence).map((gap) => gap.toFixed(2));
  const truth = byRow.map((person) => byName.indexOf(person));
  show("attack", {
    gaps: terms.length > 1 ? ` (here ${terms.join(" + ")})` : "",
    leftOver: misfit(truth, people, defence).toFixed(2),
    misfit: misfit(guesses, people, defence).toFixed(2),
    guessed: guesses.filter((at) => at >= 0).length,
    namesTally: tally("names", rights),
  });
}

function renderTown(defence) {
  const { row, column, other } = followed();
  const { guesses } = defence;
  const nameOf = (person) => names[guesses[person]] ?? "nobody";
  const sentOrder = range(names.length).sort((i, j) => data.town.rows[i] - data.town.rows[j]);
  const kindOf = (at) => (guesses[sentOrder[at]] === sentOrder[at] ? "disc" : "cross");
  const meanings = { disc: "named rightly", cross: "named wrongly" };
  drawGrid("town-grid", "One mark for each CLK of the town", names.length, kindOf, meanings, 25);
  const near = defence.nearest[row].map(({ person, seen, expected }) => [
    rowName(person),
    seen.toFixed(2),
    nameOf(person),
    expected.toFixed(2),
  ]);
  fill("nearest", table(["Nearest", "#Score", "Named as", "#On the list"], near));
  const costs = Object.entries(DEFENCES).map(([key, title]) => {
    const { cost, pairScores } = data.defences[key];
    const named = count(namedRightly(data.defences[key]));
    const scores = [cost.threshold, pairScores[row][column]].map(shown);
    const cells = [title, named, cost.missed, cost.false, ...scores];
    return { class: key === defenceName() && "total", cells };
  });
  fill(
    "costs",
    table(
      [
        "Defence",
        `#Named, of ${names.length}`,
        "#Missed links",
        "#False links",
        "#Threshold",
        "#The pair",
      ],
      costs,
    ),
  );
  show("attack", {
    named: `${namedRightly(defence)} of the ${names.length} (${percent(namedRightly(defence), names.length)})`,
    row: rowName(row),
    guess: `${nameOf(row)}, which is ${guesses[row] === row ? "right" : "wrong"}`,
    other: other.name,
    costed: count(defence.cost.records),
    shared: count(defence.cost.shared),
  });
}

byId("by-rank").addEventListener("click", () => guess("surnames", range(patterns.length)));
byId("try-all").addEventListener("click", () => {
  const [people, defence] = [seven(), data.defences[defenceName()]];
  const every = orders(range(people.byRow.length));
  guess("names", every[indexOfMost(every.map((order) => -misfit(order, people, defence)))]);
});

export function render(at) {
  const defence = data.defences[defenceName()];
  const button = ([key, title]) => choice("defence", key, title, key === defenceName());
  fill("defences", Object.entries(DEFENCES).map(button));
  [renderCounting, renderPuzzle, renderTown, renderTown][at](defence);
  const title = DEFENCES[defenceName()];
  show("attack", {
    town: names.length,
    distinct: data.town.distinct,
    defence: title,
    defended: defenceName() === "none" ? "" : `The defence “${title}” is on, from step 4.`,
  });
}
