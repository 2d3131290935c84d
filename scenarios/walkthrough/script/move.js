import { clean } from "./cleaning.js";
import { encode } from "./clk.js";
import { byId, fill, percent, show, table } from "./dom.js";
import { runKeys } from "./keys.js";
import * as map from "./map.js";
import { clinic, clkOf, followed, scoreInPlace, standard } from "./people.js";
import { byField } from "./score.js";
import { shown } from "./similarity.js";
import { indexOfMost, range, sum } from "./sums.js";

const SPELLING = ["street", "suburb", "postcode"];
const FAR_KM = 15;

map.makeClickable("move-map", (place) => ({ place }));

function movedTo(person, place) {
  const { cleaned } = clean({ ...person.written, ...map.addressOf(place) }, person);
  const address = [...SPELLING, "location"].map((name) => [name, cleaned[name]]);
  return encode({ ...person.cleaned, ...Object.fromEntries(address) }, standard, runKeys);
}

function kept(a, b, names) {
  const fields = byField(a, b).filter((field) => names.includes(field.name));
  return [sum(fields.map((field) => field.shared.length)), sum(fields.map((field) => field.size))];
}

const inWords = ([part, whole]) =>
  whole ? `${part} of ${whole} (${percent(part, whole)})` : "none";

function bigrams(place) {
  const text = SPELLING.map((name) => place[name]).join(" ");
  return new Set(range(text.length - 1).map((at) => text.slice(at, at + 2).toLowerCase()));
}

/** The distant address that is spelt most like home. */
function lookAlike(one, home) {
  const far = map.places.filter((place) => home && map.kmApart(home, place) > FAR_KM);
  if (!far.length) return "";
  const own = bigrams(home);
  const alike = (other) => [...bigrams(other)].filter((pair) => own.has(pair)).length;
  const place = far[indexOfMost(far.map(alike))];
  const [a, b] = [clkOf(one), movedTo(one, place)];
  const [spelling, cells] = [kept(a, b, SPELLING), kept(a, b, ["location"])];
  return `Try ${map.placeName(place)}. It is ${map.kmApart(home, place).toFixed(0)} km away, and keeps ${inWords(spelling)} of the spelling's bits and ${inWords(cells)} of the cells'.`;
}

/** Each of the clinic's cells, and whether the other record is in it too. */
function cellsKept(a, b) {
  const [own, theirs] = [a, b].map((clk) => clk.fields.find((f) => f.name === "location").tokens);
  return own.map((cell, at) => ({ ...cell, stays: cell.label === theirs[at]?.label }));
}

const staying = (cells) => cells.filter((cell) => cell.stays).length;

function cellTable(cells) {
  const widths = Map.groupBy(cells, (cell) => cell.width.toFixed(0));
  return table(
    ["km wide", ...[...widths.keys()].map((width) => `#${width}`)],
    [["Kept, of 5", ...[...widths.values()].map(staying)]],
  );
}

export function render() {
  const who = followed();
  const { one, other, same } = who;
  const mover = same ? other : one;
  const place = map.chosenPlace("place");
  const [from, to] = [map.homeOf(one), place ?? map.homeOf(mover)];
  const [a, b] = [clkOf(one), place ? movedTo(mover, place) : clkOf(mover)];
  const parts = { spelling: kept(a, b, SPELLING), cells: kept(a, b, ["location"]) };
  map.drawMove("move-map", "place", from, to);
  for (const [name, [part, whole]] of Object.entries(parts)) {
    byId(`${name}-bar`).value = part / (whole || 1);
  }
  const cells = cellsKept(a, b);
  fill("move-cells", cells.length ? cellTable(cells) : []);
  byId("unplaced").hidden = Boolean(from);
  show("move", {
    from: map.placeName(one.written) || "no known address",
    start: same
      ? `The register has ${other.name} at ${map.placeName(other.written) || "no known address"}, and the figures start as that pair's in chapter 3.`
      : `${one.name} is not in the register, so imagine a copy of the record there.`,
    placed: clinic.some(map.homeOf)
      ? `Follow ${clinic.find(map.homeOf).name} to see the cells.`
      : "Nobody's could be. To see the cells, make the lesson with latitudes and longitudes, or with no addresses.",
    distance: from && to ? `${map.kmApart(from, to).toFixed(0)} km` : "unknown, with no position",
    spelling: inWords(parts.spelling),
    cells: inWords(parts.cells),
    cellCount: `${staying(cells)} of ${cells.length}`,
    score: shown(scoreInPlace(a, b, who).score),
    lookAlike: runKeys.remember(`look-alike ${one.id}`, () => lookAlike(one, from)),
  });
}
