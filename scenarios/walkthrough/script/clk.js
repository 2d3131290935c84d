// From a cleaned record to its CLK, as in core/encoding. A test holds the bits to Python's.
import { bigEndian, hmacWith, joined, utf8 } from "./hashes.js";
import { permutation } from "./keys.js";
import { cellsOf } from "./locations.js";
import { range } from "./sums.js";

function textTokens(value, field) {
  if (field.kind === "category") return [value];
  if (field.kind === "date" && field.tokens === "digits") {
    return [...value].map((digit, place) => `${place}:${digit}`);
  }
  if (field.kind === "date") {
    const [year, [low, high]] = [value.slice(0, 4), [value.slice(4, 6), value.slice(6)].sort()];
    return [`y${year}`, `y${year}:${low}`, `y${year}:${high}`, `d${low}:${high}`];
  }
  const letters = [" ", ...value, " "];
  const bigrams = letters.slice(1).map((letter, at) => letters[at] + letter);
  return field.initial ? [`initial:${letters[1]}`, ...bigrams] : bigrams;
}

function positions(token, count, hmac, length) {
  const found = [];
  for (let counter = 0; found.length < count; counter++) {
    const digest = hmac(joined(token, bigEndian([counter])));
    for (let at = 0; at < digest.length && found.length < count; at += 2) {
      const word = 256 * digest[at] + digest[at + 1];
      if (word < 65536 - (65536 % length)) found.push(word % length);
    }
  }
  return found;
}

/** Each token of a value, with the positions that it hits. */
export function tokensOf(value, field, preset, keys) {
  if (!value) return [];
  const name = field.key ?? field.name;
  const hmac = keys.remember(name, () => hmacWith(keys.derive("field", name, "hmac")));
  const known = keys.remember(`hits ${name} ${preset.length}`, () => new Map());
  const hits = (text, toBytes, count) => {
    const label = `${count} ${text}`;
    if (!known.has(label)) known.set(label, positions(toBytes(text), count, hmac, preset.length));
    return known.get(label);
  };
  if (field.kind === "location") {
    const token = ({ width, numbers }) => {
      const label = numbers.join();
      return { label, width, hits: hits(label, () => bigEndian(numbers), 1) };
    };
    // Most homes are in both lists, and a new key encodes them all between two keystrokes.
    return keys.remember(`home ${preset.name} ${value}`, () =>
      cellsOf(value, field, keys).map(token),
    );
  }
  const tokens = textTokens(value, field);
  const each = Math.max(1, Math.floor(field.insertions / tokens.length + 0.5));
  return tokens.map((token) => ({
    label: token.replaceAll(" ", "_"),
    hits: hits(token, utf8, each),
  }));
}

export const bitsOf = (tokens) => new Set(tokens.flatMap((token) => token.hits));

function diffused(bits, { inputs }, keys) {
  const sources = keys.remember(`diffusion ${inputs} ${bits.length}`, () => {
    const key = keys.derive("hardening", "0", "diffusion");
    const hands = Math.floor(bits.length / inputs);
    return range(Math.ceil(bits.length / hands)).flatMap((deal) =>
      permutation(key, `deal ${deal}`, bits.length).slice(0, hands * inputs),
    );
  });
  const mixed = new Uint8Array(bits.length);
  for (let bit = 0, at = 0; bit < bits.length; bit++) {
    for (let input = 0; input < inputs; input++) mixed[bit] ^= bits[sources[at++]];
  }
  return mixed;
}

/** Two pieces of evidence are needed. The address is one in all, and a category is none. */
function identifiable(record, preset) {
  const given = preset.fields.filter((field) => field.kind !== "category" && record[field.name]);
  return new Set(given.map((field) => field.address || field.name)).size >= 2;
}

/** `bits` has a 0 or 1 for each position, and `fields` has the tokens that it was made from. */
export function encode(record, preset, keys) {
  const fields = preset.fields.map((field) => ({
    name: field.name,
    tokens: tokensOf(record[field.name], field, preset, keys),
  }));
  const plain = new Uint8Array(preset.length);
  if (!identifiable(record, preset)) return { fields, bits: plain };
  for (const { tokens } of fields) {
    for (const { hits } of tokens) for (const bit of hits) plain[bit] = 1;
  }
  const [diffusion] = preset.hardening;
  return { fields, bits: diffusion ? diffused(plain, diffusion, keys) : plain };
}
