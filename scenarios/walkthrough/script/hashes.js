// SHA-256 (FIPS 180-4), HMAC (RFC 2104) and SHAKE-256 (FIPS 202). They guard nothing here: they
// only repeat Python's bits. Web Crypto has no SHAKE, and is absent from a page served over HTTP.
import { range } from "./sums.js";

const encoder = new TextEncoder();
export const utf8 = (text) => encoder.encode(text);
export const fromHex = (hex) => Uint8Array.from(hex.match(/../g), (at) => Number.parseInt(at, 16));
export const view = (bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);

export function joined(...parts) {
  const bytes = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let at = 0;
  for (const part of parts) {
    bytes.set(part, at);
    at += part.length;
  }
  return bytes;
}

export function bigEndian(words) {
  const bytes = new Uint8Array(4 * words.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = words[at >> 2] >> (24 - 8 * (at & 3));
  return bytes;
}

const PRIMES = range(312).filter((n) => n > 1 && range(n).every((d) => d < 2 || n % d));
const fractionBits = (root) => (root % 1) * 2 ** 32;
const FIRST_STATE = Int32Array.from(PRIMES.slice(0, 8), (prime) => fractionBits(Math.sqrt(prime)));
const ROUND_WORDS = Int32Array.from(PRIMES, (prime) => fractionBits(Math.cbrt(prime)));
const turn = (word, by) => (word >>> by) | (word << (32 - by));
const schedule = new Int32Array(64);

function compress(state, bytes, start) {
  const w = schedule;
  for (let t = 0, at = start; t < 16; t++, at += 4) {
    w[t] = (bytes[at] << 24) | (bytes[at + 1] << 16) | (bytes[at + 2] << 8) | bytes[at + 3];
  }
  for (let t = 16; t < 64; t++) {
    const early = turn(w[t - 15], 7) ^ turn(w[t - 15], 18) ^ (w[t - 15] >>> 3);
    const late = turn(w[t - 2], 17) ^ turn(w[t - 2], 19) ^ (w[t - 2] >>> 10);
    w[t] = w[t - 16] + early + w[t - 7] + late;
  }
  let a = state[0];
  let b = state[1];
  let c = state[2];
  let d = state[3];
  let e = state[4];
  let f = state[5];
  let g = state[6];
  let h = state[7];
  for (let t = 0; t < 64; t++) {
    const chosen = (e & f) ^ (~e & g);
    const first = h + (turn(e, 6) ^ turn(e, 11) ^ turn(e, 25)) + chosen + ROUND_WORDS[t] + w[t];
    const second = (turn(a, 2) ^ turn(a, 13) ^ turn(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    h = g;
    g = f;
    f = e;
    e = (d + first) | 0;
    d = c;
    c = b;
    b = a;
    a = (first + second) | 0;
  }
  const words = [a, b, c, d, e, f, g, h];
  for (let at = 0; at < 8; at++) state[at] += words[at];
  return state;
}

// A new key takes thousands of hashes, and making fresh arrays for each would take the longest.
const working = new Int32Array(8);
const tail = new Uint8Array(128);
const tailView = view(tail);

/** Finishes a hash whose `state` has taken in `before` bytes. */
function finish(state, before, message) {
  working.set(state);
  const whole = message.length - (message.length % 64);
  for (let start = 0; start < whole; start += 64) compress(working, message, start);
  const left = message.length - whole;
  const length = left < 56 ? 64 : 128;
  tail.fill(0);
  for (let at = 0; at < left; at++) tail[at] = message[whole + at];
  tail[left] = 0x80;
  tailView.setUint32(length - 4, 8 * (before + message.length));
  for (let start = 0; start < length; start += 64) compress(working, tail, start);
  return bigEndian(working);
}

export const sha256 = (message) => finish(FIRST_STATE, 0, message);

/** HMAC-SHA256 under a key of 32 bytes, as a function of the message. */
export function hmacWith(key) {
  const block = (pad) => joined(key, new Uint8Array(32)).map((byte) => byte ^ pad);
  const [inner, outer] = [0x36, 0x5c].map((pad) => compress(FIRST_STATE.slice(), block(pad), 0));
  return (message) => finish(outer, 64, finish(inner, 64, message));
}

const SHAKE_RATE = 136;

/** Keccak-f[1600]. Lane n has its low half at 2n and its high half at 2n + 1. */
function permute(state) {
  const parity = new Int32Array(10);
  const moved = new Int32Array(50);
  let register = 1;
  for (let round = 0; round < 24; round++) {
    for (let x = 0; x < 10; x++) {
      parity[x] = state[x] ^ state[x + 10] ^ state[x + 20] ^ state[x + 30] ^ state[x + 40];
    }
    for (let x = 0; x < 10; x++) {
      const next = (x + 2) % 10;
      const change = parity[(x + 8) % 10] ^ (parity[next] << 1) ^ (parity[next ^ 1] >>> 31);
      for (let at = x; at < 50; at += 10) state[at] ^= change;
    }
    moved[0] = state[0];
    moved[1] = state[1];
    for (let t = 0, x = 1, y = 0; t < 24; t++) {
      const by = (((t + 1) * (t + 2)) / 2) % 64;
      const from = 2 * (x + 5 * y) + (by >> 5);
      const row = (2 * x + 3 * y) % 5;
      x = y;
      y = row;
      // Shifts count modulo 32, and no lane turns by exactly 0 or 32.
      moved[2 * (x + 5 * y)] = (state[from] << by) | (state[from ^ 1] >>> -by);
      moved[2 * (x + 5 * y) + 1] = (state[from ^ 1] << by) | (state[from] >>> -by);
    }
    for (let x = 0; x < 10; x++) {
      const next = ((x + 2) % 10) - x;
      const after = ((x + 4) % 10) - x;
      for (let at = x; at < 50; at += 10) {
        state[at] = moved[at] ^ (~moved[at + next] & moved[at + after]);
      }
    }
    for (let power = 0; power < 7; power++) {
      const bit = (1 << power) - 1;
      state[bit >> 5] ^= (register & 1) << bit;
      register = ((register << 1) ^ ((register >> 7) * 0x71)) & 255;
    }
  }
}

/** For a message shorter than one block. */
export function shake256(message, length) {
  const state = new Int32Array(50);
  const bytes = new Uint8Array(state.buffer);
  bytes.set(message);
  bytes[message.length] ^= 0x1f;
  bytes[SHAKE_RATE - 1] ^= 0x80;
  const output = new Uint8Array(length);
  for (let start = 0; start < length; start += SHAKE_RATE) {
    permute(state);
    output.set(bytes.subarray(0, Math.min(SHAKE_RATE, length - start)), start);
  }
  return output;
}
