// The sealed protocol of docs/protocol.md, made small enough to do by hand.
import { hmacWith, utf8, view } from "./hashes.js";
import { permutation, runKeys } from "./keys.js";
import { indexOfMost, modulo, range, sum } from "./sums.js";

/** A prime, so that multiplying can be undone. */
export const CLOCK = 13;
export const SLOTS = 5;
export const FIELDS = ["given_name", "surname", "date_of_birth", "suburb"];
export const DECOYS = 4;
export const BUDGET = 2;

const secret = runKeys.derive("lesson", "seal");
const hmac = hmacWith(secret);
const keyed = (label) => runKeys.remember(`seal ${label}`, () => view(hmac(utf8(label))));

export const padFrom = (label) => ({
  times: 1 + (keyed(label).getUint32(0) % (CLOCK - 1)),
  plus: keyed(label).getUint32(4) % CLOCK,
});

export const masked = (value, { times, plus }) => modulo(times * value + plus, CLOCK);

/** A pad that turns each of these values into the number that was sent for it, if there is one. */
export const padThatFits = (values, sent) =>
  range(CLOCK - 1)
    .flatMap((less) => range(CLOCK).map((plus) => ({ times: less + 1, plus })))
    .find((pad) => values.every((value, at) => masked(value, pad) === sent[at]));

/** Each slot's MinHash: the bigram that comes first in the slot's secret order, and its number. */
export function sketch(value) {
  const letters = ["_", ...value.replaceAll(" ", "_"), "_"];
  const bigrams = letters.slice(1).map((letter, at) => letters[at] + letter);
  return range(SLOTS).map((slot) => {
    const hashes = bigrams.map((bigram) => keyed(`slot ${slot} ${bigram}`));
    const first = indexOfMost(hashes.map((hash) => -hash.getUint32(0)));
    return { bigram: bigrams[first], number: hashes[first].getUint32(4) % CLOCK };
  });
}

/** A value's slots as they are sent: shuffled, and each under a pad of its own. */
export function sealValue(value, label) {
  const slots = sketch(value);
  return permutation(secret, label, SLOTS).map((slot, place) => {
    const pad = padFrom(`${label} ${place}`);
    return { ...slots[slot], pad, sent: masked(slots[slot].number, pad) };
  });
}

export const agreeing = (one, other) => sum(one.map(({ sent }, at) => sent === other[at].sent));

export const SHAPES = {
  "Surname, birth year": (one) => [one.surname, one.date_of_birth.slice(0, 4)],
  "Date of birth": (one) => [one.date_of_birth],
  Postcode: (one) => [one.postcode],
  "First letter": (one) => [[...one.given_name][0]],
  "Birth month": (one) => [one.date_of_birth.slice(4, 6)],
  "Birth decade": (one) => [one.date_of_birth && `${one.date_of_birth.slice(0, 3)}0s`],
};

/** "" if a part is missing. */
export function matchKey(person, shape) {
  const parts = SHAPES[shape](person.cleaned);
  return parts.every(Boolean) ? parts.join(" ") : "";
}

export const addressOf = (shape, key) =>
  keyed(`address ${shape} ${key}`).getUint32(0).toString(16).padStart(8, "0");

/** A list's envelopes, by address. Of the people who share a key, one stands for all. */
export function envelopesOf(people) {
  const envelopes = new Map();
  for (const shape of Object.keys(SHAPES)) {
    for (const person of people.filter((one) => matchKey(one, shape))) {
      const address = addressOf(shape, matchKey(person, shape));
      const content = FIELDS.map((field) => person.cleaned[field]);
      const rank = keyed(`holder ${address} ${content}`).getUint32(0);
      if (!(envelopes.get(address)?.rank <= rank)) envelopes.set(address, { person, rank });
    }
  }
  return envelopes;
}

/** What two envelopes with one address show: a count for each field, or null if either lacks it. */
function meeting(one, other, address) {
  const counts = FIELDS.map((field) => {
    const values = [one, other].map((person) => person.cleaned[field]);
    if (!values.every(Boolean)) return null;
    return agreeing(...values.map((value) => sealValue(value, `${address} ${field}`)));
  });
  const compared = counts.filter((count) => count !== null);
  return { one, other, counts, total: sum(compared), most: SLOTS * compared.length };
}

/** Each pair that meets, once, in the order of the addresses. */
export function meetings(clinic, register) {
  const [ours, theirs] = [clinic, register].map(envelopesOf);
  const pairs = new Map();
  for (const address of [...ours.keys()].filter((at) => theirs.has(at)).sort()) {
    const [one, other] = [ours, theirs].map((envelopes) => envelopes.get(address).person);
    pairs.set(`${one.id} ${other.id}`, meeting(one, other, address));
  }
  return [...pairs.values()];
}

/** Pairs of different people from the clinic's own list, those who share a key first. */
export function decoys(clinic) {
  const shared = ([one, other]) =>
    Object.keys(SHAPES).some((s) => matchKey(one, s) && matchKey(one, s) === matchKey(other, s));
  return clinic
    .flatMap((one, at) => clinic.slice(at + 1).map((other) => [one, other]))
    .sort((first, second) => shared(second) - shared(first))
    .slice(0, DECOYS)
    .map(([one, other], at) => ({ ...meeting(one, other, `decoy ${at}`), decoy: true }));
}

/** How many of a request's pairs are answered before the budget of decoys is spent. */
export function answered(request) {
  const places = range(request.length).filter((at) => request[at].decoy);
  return places.length < BUDGET ? request.length : places[BUDGET - 1] + 1;
}
