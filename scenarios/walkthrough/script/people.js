// Who is being followed, and their records as the run encoded them.
import { encode } from "./clk.js";
import { data } from "./data.js";
import { fromHex } from "./hashes.js";
import { runKeys } from "./keys.js";
import { scorer } from "./similarity.js";
import * as state from "./state.js";
import { indexOfMost } from "./sums.js";

export const { a: clinic, b: register } = data.lists;
export const standard = data.rules.presets.standard;

export const fieldName = (name) => name.replaceAll("_", " ");
export const isTrue = (row, column) => data.truth.some(([a, b]) => a === row && b === column);
export const threshold = () => state.number("threshold", 0, 1, data.threshold);

/** The same person in the register or, if there is none, the record that looks most like them. */
export const counterpart = (row) =>
  data.truth.find(([a]) => a === row)?.[1] ?? indexOfMost(data.scores[row]);

export function followed() {
  const row = state.whole("who", 0, clinic.length - 1);
  const column = counterpart(row);
  return { row, column, one: clinic[row], other: register[column], same: isTrue(row, column) };
}

export const clkOf = (person, preset = standard, keys = runKeys) =>
  keys.remember(`CLK ${person.id} ${preset.name}`, () => encode(person.cleaned, preset, keys));

function bitsSent({ clk }) {
  const bytes = fromHex(clk);
  return new Uint8Array(8 * bytes.length).map((_, at) => (bytes[at >> 3] >> (7 - (at & 7))) & 1);
}

/** Under the run's keys and preset nothing needs encoding, as the CLK was sent. */
const bitsUnder = (person, preset, keys) =>
  preset === standard && keys === runKeys
    ? keys.remember(`sent ${person.id}`, () => bitsSent(person))
    : clkOf(person, preset, keys).bits;

/** Scores two CLKs as the run would have, had they stood in for this row and this column. */
export function scoreInPlace(a, b, { row, column }, preset = standard, keys = [runKeys, runKeys]) {
  const others = (list, place, side) =>
    list.filter((_, at) => at !== place).map((person) => bitsUnder(person, preset, keys[side]));
  const rivals = others(register, column, 1);
  const score = scorer(preset.similarity, [a.bits, b.bits, ...others(clinic, row, 0), ...rivals]);
  return { ...score(a.bits, b.bits), rivals: rivals.map((bits) => score(a.bits, bits).score) };
}
