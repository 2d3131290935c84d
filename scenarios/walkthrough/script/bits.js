import { bitsOf } from "./clk.js";
import { choice, count, fill, make, show } from "./dom.js";
import { drawGrid } from "./grid.js";
import { clkOf, fieldName, followed, standard } from "./people.js";
import * as state from "./state.js";
import { sum } from "./sums.js";

/** The five cells of one width are shown as one piece. */
function pieces({ name, tokens }) {
  if (name !== "location") return tokens;
  return [...Map.groupBy(tokens, (token) => token.width)].map(([width, cells]) => ({
    label: `${width.toFixed(0)} km`,
    hits: cells.flatMap((cell) => cell.hits),
  }));
}

const hitCount = (tokens) => sum(tokens.map((token) => token.hits.length));

export function render() {
  const { one } = followed();
  const { fields, bits } = clkOf(one);
  const groups = fields.map(pieces);
  const everyPiece = groups.flat();
  const chosen = everyPiece[state.whole("token", 0, everyPiece.length - 1, 1)];
  const button = (piece) =>
    choice("token", everyPiece.indexOf(piece), piece.label, piece === chosen);
  const group = ({ name, tokens }, at) => {
    const value = name === "location" ? one.cleaned.location?.join(", ") : one.written[name];
    const caption = [`${fieldName(name)}: `, make("b", {}, value || "missing")];
    const tally = ` · ${hitCount(tokens)} hits on ${bitsOf(tokens).size} bits`;
    return [make("p", {}, caption, tally), ...groups[at].map(button)];
  };
  fill("tokens", fields.flatMap(group));
  const picked = bitsOf([chosen]);
  const kindOf = (bit) => (picked.has(bit) ? "square" : bits[bit] ? "disc" : "speck");
  drawGrid("bits-grid", `The CLK of ${one.name}`, bits.length, kindOf, {
    square: `set by “${chosen.label}”`,
    disc: "set by other tokens",
    speck: "left at 0",
  });
  show("bits", {
    length: count(standard.length),
    hits: hitCount(everyPiece),
    size: sum(bits),
    collisions: hitCount(everyPiece) - sum(bits),
    first: bits.slice(0, 8).join(""),
    hex: one.clk.slice(0, 2),
    begins: one.clk.slice(0, 8),
    row: one.row,
    token: chosen.label,
    positions: chosen.hits.join(", "),
  });
}
