import { clean } from "./cleaning.js";
import { encode } from "./clk.js";
import { data } from "./data.js";
import { byId, choice, fill, make, setValue, show, table } from "./dom.js";
import { drawOverlay } from "./grid.js";
import { sha256, utf8 } from "./hashes.js";
import { Keys, runKeys } from "./keys.js";
import * as map from "./map.js";
import { fieldName, followed, scoreInPlace, standard, threshold } from "./people.js";
import { shown } from "./similarity.js";
import * as state from "./state.js";

const TYPED = ["given_name", "surname", "date_of_birth", "sex", "street", "suburb", "postcode"];
const LONGEST = 60;
const MEASURES = {
  centred: "Shared bits beyond chance, as in chapter 3",
  dice: "Dice: shared bits over the mean size",
  jaccard: "Jaccard: shared bits over the bits in either",
};

const cleared = (names) => Object.fromEntries(names.map((name) => [name, null]));

/** The settings that belong to one person, and lapse when another is followed. */
export const EDITS = cleared(["b.place", ...TYPED.flatMap((name) => [`a.${name}`, `b.${name}`])]);

const moveTo = (place) => ({
  ...cleared(["b.street", "b.suburb", "b.postcode"]),
  "b.place": place,
});
map.makeClickable("play-map", moveTo);
byId("play-place").addEventListener("change", ({ target }) => state.choose(moveTo(target.value)));
byId("play-reset").addEventListener("click", () =>
  state.choose({ ...EDITS, ...cleared(["key", "keys", "preset", "threshold"]) }),
);

let latest = { phrase: "", keys: runKeys };

/** The clinic's keys and the register's. */
function chosenKeys() {
  const phrase = state.text("key");
  if (phrase !== latest.phrase) {
    latest = { phrase, keys: phrase ? new Keys(sha256(utf8(phrase))) : runKeys };
  }
  const { keys } = latest;
  const another = () => keys.remember("another key", () => new Keys(sha256(keys.master)));
  return [keys, state.text("keys") === "differ" ? another() : keys];
}

function typedRecord(side, start, person) {
  const written = { ...start };
  for (const name of TYPED) {
    written[name] = state.text(`${side}.${name}`, written[name]).slice(0, LONGEST);
    setValue(`${side}.${name}`, written[name]);
  }
  return clean(written, person);
}

const ADDRESS_PARTS = [["street", "suburb", "postcode"], ["suburb"], ["postcode"]];
const sameIn = (parts, one, other) => parts.every((part) => one[part] === other[part]);
const cleanPlace = (place) => clean({ ...followed().one.written, ...map.addressOf(place) }).cleaned;

/** The position follows the address, so equal addresses have equal positions. */
function placed(record, start, starts) {
  if (sameIn(ADDRESS_PARTS[0], record.cleaned, start)) return record;
  const known = [...starts, ...runKeys.remember("places", () => map.places.map(cleanPlace))];
  const found = ADDRESS_PARTS.filter((parts) => parts.some((part) => record.cleaned[part]))
    .map((parts) => known.find((place) => sameIn(parts, record.cleaned, place)))
    .find(Boolean);
  return { ...record, cleaned: { ...record.cleaned, location: found?.location ?? null } };
}

const degrees = (location) => location?.map((part) => part.toFixed(3)).join(", ") ?? "none";

function tokenRow(own, theirs) {
  const labels = (field) => field.tokens.map((token) => token.label);
  const cell = (field, other) => {
    const common = labels(field).filter((label) => labels(other).includes(label));
    if (!field.tokens.length) return "missing";
    if (field.name === "location") return `${common.length} of ${field.tokens.length} cells match`;
    const chip = (label) => [make(common.includes(label) ? "mark" : "s", {}, label), " "];
    return make("span", { class: "chips" }, labels(field).flatMap(chip));
  };
  return [fieldName(own.name), cell(own, theirs), cell(theirs, own)];
}

export function render() {
  const who = followed();
  const presets = Object.keys(data.rules.presets);
  const presetName = state.oneOf("preset", presets);
  const preset = data.rules.presets[presetName];
  const keys = chosenKeys();
  const place = map.chosenPlace("b.place");
  const people = [who.one, who.other];
  const written = [who.one.written, { ...who.other.written, ...(place && map.addressOf(place)) }];
  const starts = written.map((start, side) => clean(start, people[side]).cleaned);
  const records = written.map((start, side) =>
    placed(typedRecord("ab"[side], start, people[side]), starts[side], starts),
  );
  const positions = records.map(({ cleaned }) => cleaned.location);
  const [a, b] = records.map(({ cleaned }, side) => encode(cleaned, preset, keys[side]));
  const { shared, score, working, rivals } = scoreInPlace(a, b, who, preset, keys);
  const blank = !a.bits.includes(1) || !b.bits.includes(1);
  const notes = records.flatMap((record) => record.notes);
  if (blank) notes.push("A record needs two of a given name, a surname, a date and an address.");
  const rivalRange = `${shown(Math.min(...rivals))} to ${shown(Math.max(...rivals))}`;
  if (preset !== standard && !state.text("threshold")) {
    notes.push(`This threshold suits standard. Set one above the other records' ${rivalRange}.`);
  }
  const hex = ({ bits }) =>
    bits.join("").replace(/..../g, (four) => Number.parseInt(four, 2).toString(16));

  setValue("key", state.text("key"));
  setValue("play-threshold", threshold());
  byId("keys").checked = keys[0] !== keys[1];
  fill(
    "presets",
    presets.map((name) => choice("preset", name, name, name === presetName)),
  );
  map.drawMove(
    "play-map",
    "play-place",
    map.placeAt(positions[0], map.homeOf(who.one)),
    map.placeAt(positions[1], place ?? map.homeOf(who.other)),
  );
  drawOverlay("play-grid", a.bits, b.bits);
  const rows = a.fields.map((field, at) => tokenRow(field, b.fields[at]));
  fill("play-tokens", table(["Field", "Clinic", "Register"], rows));
  show("play", {
    verdict: !blank && score >= threshold() ? "✓ Link" : "✗ No link",
    score: shown(score),
    threshold: shown(threshold()),
    shared,
    measure: MEASURES[preset.similarity],
    working,
    notes: notes.join(" "),
    words: preset.words,
    rivals: rivalRange,
    positionA: degrees(positions[0]),
    positionB: degrees(positions[1]),
    clkA: hex(a),
    clkB: hex(b),
  });
}
