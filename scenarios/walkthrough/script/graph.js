// The similarity graph of seven people in the town: the one followed, and six neighbours.
import { data } from "./data.js";
import { fill, make, shape } from "./dom.js";
import { followed } from "./people.js";
import { indexOfMost, orders } from "./sums.js";

const FAINTEST = 0.12;
const { names, rows, neighbours } = data.town;

/** The same people in the order of the upload, and in the order of the public list. */
export function seven() {
  const people = [followed().row, ...neighbours];
  return {
    byRow: people.toSorted((one, other) => rows[one] - rows[other]),
    byName: people.toSorted((one, other) => names[one].localeCompare(names[other], "en")),
  };
}

export const pairsOf = (items) =>
  items.flatMap((one, at) => items.slice(at + 1).map((other) => [one, other]));

export const rowName = (person) => `row ${rows[person]}`;

export const asDrawn = (score) => (score >= FAINTEST ? score : 0);

const edgesAmong = (people, scores) =>
  pairsOf(people).filter(([one, other]) => asDrawn(scores[one][other]));

/** The order round a circle with the fewest crossing lines. */
function seating([first, ...rest], edges) {
  const everyTwo = pairsOf(edges).filter(([one, other]) => !one.some((end) => other.includes(end)));
  const crossings = (order) => {
    const isPast = (end, other) => order.indexOf(end) > order.indexOf(other);
    const isInside = (end, [from, to]) => isPast(end, from) !== isPast(end, to);
    return everyTwo.filter(([one, [a, b]]) => isInside(a, one) !== isInside(b, one)).length;
  };
  const every = orders(rest).map((order) => [first, ...order]);
  return every[indexOfMost(every.map((order) => -crossings(order)))];
}

/** `linesOf` gives each person's label, as one or two lines. */
export function drawGraph(id, caption, people, scores, linesOf) {
  const edges = edgesAmong(people, scores);
  const seats = seating(people, edges);
  const at = (person) => {
    const angle = (2 * Math.PI * seats.indexOf(person)) / seats.length;
    return [50 + 40 * Math.sin(angle), 47 - 40 * Math.cos(angle)];
  };
  const score = ([one, other]) => scores[one][other].toFixed(2);
  const line = (edge) =>
    shape("path", {
      class: "edge",
      d: `M${edge.map(at).join("L")}`,
      "stroke-width": 2.5 * score(edge),
    });
  const figure = (edge) => {
    const [[x1, y1], [x2, y2]] = edge.map(at);
    const [x, y] = [(x1 + x2) / 2, (y1 + y2) / 2];
    return [
      shape("rect", { class: "backing", x: x - 4.6, y: y - 2, width: 9.2, height: 4 }),
      shape("text", { x, y: y + 1.4 }, score(edge)),
    ];
  };
  const node = (person) => {
    const [[x, y], lines] = [at(person), linesOf(person)];
    const top = y + 3.3 - 2.1 * lines.length;
    return shape(
      "g",
      { class: "node" },
      shape("rect", { x: x - 9.5, y: y - 5, width: 19, height: 10, rx: 2 }),
      lines.map((words, down) => shape("text", { x, y: top + 4.2 * down }, words)),
    );
  };
  const told = edges.map(
    (edge) => `${edge.map((end) => linesOf(end).join(" ")).join(" and ")}: ${score(edge)}`,
  );
  const label = told.join("; ") || "No two are alike";
  fill(
    id,
    shape(
      "svg",
      { class: "drawing graph", viewBox: "0 0 100 90", role: "img", "aria-label": label },
      edges.map(line),
      people.map(node),
      edges.flatMap(figure),
    ),
    make("figcaption", {}, `${caption} A line joins two that score ${FAINTEST} or more.`),
  );
}

export const namedRightly = ({ guesses }) =>
  guesses.filter((guess, person) => guess === person).length;
