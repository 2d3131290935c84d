// Grids of marks. Each kind of mark has a shape of its own, so none depends on colour.
import { count, fill, make, shape } from "./dom.js";
import { range } from "./sums.js";

const OUTLINES = {
  square: "m.08 .08h.84v.84h-.84z",
  disc: "m.16 .5a.34 .34 0 1 0 .68 0a.34 .34 0 1 0 -.68 0",
  up: "m.12 .85h.76l-.38 -.7z",
  down: "m.12 .15h.76l-.38 .7z",
  cross: "m.2 .2l.6 .6m0 -.6l-.6 .6",
  speck: "m.43 .43h.14v.14h-.14z",
};

/** One path for many marks, each given by the corner of its unit square. */
export const marks = (kind, corners) =>
  shape("path", {
    class: `mark ${kind}`,
    d: corners.map(([x, y]) => `M${x} ${y}${OUTLINES[kind]}`).join(""),
  });

export function legend(entries) {
  const sample = (kind) =>
    shape("svg", { viewBox: "0 0 1 1", "aria-hidden": "true" }, marks(kind, [[0, 0]]));
  const entry = ([kind, words]) => make("li", { "data-mark": kind }, sample(kind), words);
  return make("ul", { class: "legend" }, entries.map(entry));
}

/** `meanings` says what each kind of mark stands for. The legend counts them. */
export function drawGrid(id, label, length, kindOf, meanings, across = 32) {
  const kinds = Map.groupBy(range(length), (at) => kindOf(at));
  const having = (kind) => kinds.get(kind) ?? [];
  const corners = (kind) => having(kind).map((at) => [at % across, Math.floor(at / across)]);
  const viewBox = `0 0 ${across} ${Math.ceil(length / across)}`;
  const drawn = Object.keys(meanings).map((kind) => marks(kind, corners(kind)));
  const counted = Object.entries(meanings).map(([kind, meaning]) => [
    kind,
    `${count(having(kind).length)} ${meaning}`,
  ]);
  fill(
    id,
    shape("svg", { class: "grid", viewBox, role: "img", "aria-label": label }, drawn),
    make("figcaption", {}, legend(counted)),
  );
}

/** Two CLKs laid over each other. `chosen` are shared bits to pick out. */
export function drawOverlay(id, a, b, chosen = new Set(), source = "") {
  const kindOf = (bit) => {
    if (a[bit] && b[bit]) return chosen.has(bit) ? "square" : "disc";
    return (a[bit] && "up") || (b[bit] && "down") || "speck";
  };
  drawGrid(id, "The two CLKs, laid over each other", a.length, kindOf, {
    ...(source && { square: `in both, from the ${source}` }),
    disc: source ? "more in both" : "in both",
    up: "in the clinic's alone",
    down: "in the register's alone",
    speck: "in neither",
  });
}
