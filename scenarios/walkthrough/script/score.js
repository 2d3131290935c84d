import { bitsOf } from "./clk.js";
import { choice, fill, make, options, show, table } from "./dom.js";
import { drawOverlay } from "./grid.js";
import { clkOf, fieldName, followed, isTrue, register, scoreInPlace } from "./people.js";
import { shown } from "./similarity.js";
import * as state from "./state.js";
import { dot, sum } from "./sums.js";

/** For each field: how many bits it sets in `a`, and which of them it sets in `b` too. */
export const byField = (a, b) =>
  a.fields.map(({ name, tokens }, at) => {
    const [own, theirs] = [bitsOf(tokens), bitsOf(b.fields[at].tokens)];
    return { name, size: own.size, shared: [...own].filter((bit) => theirs.has(bit)) };
  });

function showChance(a, b, { everyBit, flat, typical, of, allowance, chance }) {
  const lines = {
    "Clinic and register": [a, b],
    "Clinic, itself": [a, a],
    "Register, itself": [b, b],
  };
  const beyond = (one, other) => (dot(one, other) - chance(one, other)).toFixed(2);
  const row = ([title, [one, other]]) => {
    const even = (sum(one) * sum(other)) / one.length;
    return [
      title,
      `${sum(one)} × ${sum(other)} ÷ ${one.length} = ${even.toFixed(2)}`,
      `${even.toFixed(2)} × ${allowance(one, other).toFixed(4)} = ${chance(one, other).toFixed(2)}`,
      `${dot(one, other)} − ${chance(one, other).toFixed(2)} = ${beyond(one, other)}`,
    ];
  };
  const headers = ["CLKs", "Even chance", "With the allowance", "Beyond chance"];
  fill("score-sums", table(headers, Object.entries(lines).map(row)));

  const ratio = (bits) => of.get(bits).ratio.toFixed(4);
  const own = (whose, bits) =>
    `${whose} bits are set in ${of.get(bits).count.toFixed(3)} CLKs on average: ` +
    `(${of.get(bits).count.toFixed(3)} + ${flat.toFixed(3)}) ÷ (${everyBit.toFixed(3)} + ${flat.toFixed(3)}) = ${ratio(bits)}`;
  const added = ([title, [one, other]]) =>
    `${title}: ${ratio(one)} + ${ratio(other)} − ${typical.toFixed(4)} = ${allowance(one, other).toFixed(4)}`;
  const words = [
    own("The clinic's", a),
    own("The register's", b),
    `Over all the CLKs, that ratio averages ${typical.toFixed(4)}. An allowance is two ratios, less this.`,
    ...Object.entries(lines).map(added),
  ];
  fill(
    "allowances",
    words.map((line) => make("li", {}, line)),
  );
  show("score", {
    everyBit: everyBit.toFixed(3),
    flat: flat.toFixed(3),
    beyond: `${beyond(a, b)} ÷ √(${beyond(a, a)} × ${beyond(b, b)})`,
  });
}

export function render() {
  const { row, column: usual, one } = followed();
  const column = state.whole("other", 0, register.length - 1, usual);
  const other = register[column];
  const [a, b] = [clkOf(one), clkOf(other)];
  const { shared, common, score } = scoreInPlace(a, b, { row, column });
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
  showChance(a.bits, b.bits, common);
  show("score", {
    other: other.name,
    truth: isTrue(row, column) ? "the same person" : "somebody else",
    size: sum(a.bits),
    otherSize: sum(b.bits),
    shared,
    score: shown(score),
  });
}
