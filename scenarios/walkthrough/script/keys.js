// Keys and the random numbers that come from them, as in protocol/keys and core/encoding.
import { data } from "./data.js";
import { bigEndian, fromHex, hmacWith, joined, shake256, utf8, view } from "./hashes.js";
import { range } from "./sums.js";

function framed(...parts) {
  const encoded = parts.map((part) => (typeof part === "string" ? utf8(part) : part));
  return joined(...encoded.flatMap((part) => [bigEndian([part.length]), part]));
}

export class Keys {
  #remembered = new Map();

  constructor(master) {
    this.master = master;
  }

  /** HKDF-Expand, whose first block is all that we need. */
  derive(...labels) {
    return hmacWith(this.master)(joined(framed(data.rules.tag, "key", ...labels), [1]));
  }

  /** For whatever depends on these keys and `name` alone. */
  remember(name, work) {
    if (!this.#remembered.has(name)) this.#remembered.set(name, work());
    return this.#remembered.get(name);
  }
}

export const runKeys = new Keys(fromHex(data.master));

export function uniforms(key, label, count) {
  const hmac = hmacWith(key);
  const digest = (counter) => hmac(joined(framed(label), bigEndian([counter])));
  const stream = view(joined(...range(Math.ceil(count / 4)).map(digest)));
  return range(count).map((at) => (Number(stream.getBigUint64(8 * at) >> 12n) + 0.5) / 2 ** 52);
}

export function normals(key, label, count) {
  const u = uniforms(key, label, 2 * count);
  return range(count).map(
    (at) => Math.sqrt(-2 * Math.log(u[at])) * Math.cos(2 * Math.PI * u[count + at]),
  );
}

export function permutation(key, label, count) {
  const words = view(shake256(framed(key, label), 8 * count));
  const gap = (one, other, half) =>
    words.getUint32(8 * one + half) - words.getUint32(8 * other + half);
  return range(count).sort((one, other) => gap(one, other, 0) || gap(one, other, 4));
}
