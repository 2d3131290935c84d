import { bitsOf } from "./clk.js";
import { choice, fill, options, show, table } from "./dom.js";
import { drawOverlay } from "./grid.js";
import { clkOf, fieldName, followed, isTrue, register, scoreInPlace } from "./people.js";
import { shown } from "./similarity.js";
import * as state from "./state.js";
import { sum } from "./sums.js";

/** For each field: how many bits it sets in `a`, and which of them it sets in `b` too. */
export const byField = (a, b) =>
  a.fields.map(({ name, tokens }, at) => {
    const [own, theirs] = [bitsOf(tokens), bitsOf(b.fields[at].tokens)];
    return { name, size: own.size, shared: [...own].filter((bit) => theirs.has(bit)) };
  });

export function render() {
  const { row, column: usual, one } = followed();
  const column = state.whole("other", 0, register.length - 1, usual);
  const other = register[column];
  const [a, b] = [clkOf(one), clkOf(other)];
  const { shared, chance, ownA, ownB, score, working } = scoreInPlace(a, b, { row, column });
  const fields = byField(a, b);
  const chosen = fields[state.whole("field", 0, fields.length - 1)];
  const added = sum(fields.map((field) => field.shared.length));
  const distinct = new Set(fields.flatMap((field) => field.shared)).size;
  const value = ({ written, cleaned }, name) =>
    (name === "location" ? cleaned.location && "map cells" : written[name]) || "missing";
  const fieldRow = (field, at) => [
    choice("field", at, fieldName(field.name), field === chosen),
    `${field.shared.length} of ${field.size}`,
    value(one, field.name),
    value(other, field.name),
  ];
  const total = (words, figure) => ({ class: "total", cells: [words, figure, "", ""] });
  fill(
    "other",
    options(
      register.map((person, at) => [at, person.name]),
      column,
    ),
  );
  fill(
    "score-fields",
    table(
      ["Field", "#Shared bits", "Clinic", "Register"],
      [
        ...fields.map(fieldRow),
        total("Added up", added),
        total("Counted again", `− ${added - distinct}`),
        total("By accident", `+ ${shared - distinct}`),
        total("In both CLKs", `${shared} of ${sum(a.bits)}`),
      ],
    ),
  );
  drawOverlay("score-grid", a.bits, b.bits, new Set(chosen.shared), fieldName(chosen.name));
  show("score", {
    other: other.name,
    truth: isTrue(row, column) ? "the same person" : "somebody else",
    size: sum(a.bits),
    otherSize: sum(b.bits),
    rough: ((sum(a.bits) * sum(b.bits)) / a.bits.length).toFixed(0),
    shared,
    chance: chance.toFixed(2),
    ownA: ownA.toFixed(2),
    ownB: ownB.toFixed(2),
    working,
    score: shown(score),
  });
}
