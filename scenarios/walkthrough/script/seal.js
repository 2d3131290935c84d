import { byId, choice, fill, make, options, show, table } from "./dom.js";
import * as sealed from "./envelopes.js";
import { clinic, fieldName, followed, isTrue, register } from "./people.js";
import * as state from "./state.js";
import { indexOfMost, modulo, range } from "./sums.js";

export const steps = [
  "Compare one number without showing it",
  "Hide the gap too",
  "Count how much of a name agrees",
  "Give every pair its own pad",
  "What the linkage unit sees",
  "Open the best few",
  "What sealing stops",
];

const { CLOCK, FIELDS, SLOTS } = sealed;
const MONTHS = range(12).map((at) => at + 1);
const SIDES = ["The clinic", "The register"];
const ORDERS = { best: "The likely matches", rest: "Go fishing among the rest" };

const draw = () => state.whole("draw", 0, 1e6);

/** The first pad is one that is easy to work with. */
const chosenPad = () => (draw() ? sealed.padFrom(`draw ${draw()}`) : { times: 2, plus: 8 });

function month(setting, fallback) {
  const chosen = state.whole(setting, 1, 12, fallback);
  fill(
    `seal-${setting}`,
    options(
      MONTHS.map((number) => [number, number]),
      chosen,
    ),
  );
  return chosen;
}

/** A sum on the clock, written out. */
function worked(label, value, pad) {
  const total = pad.times * value + pad.plus;
  const turns = Math.floor(total / CLOCK);
  const product = pad.times === 1 ? value : `${pad.times} × ${value}`;
  const wrapped = `${total}, and ${total} − ${turns > 1 ? `${turns} × ` : ""}${CLOCK} = `;
  return make(
    "li",
    {},
    `${label}: ${product} + ${pad.plus} = ${turns ? wrapped : ""}`,
    make("b", {}, sealed.masked(value, pad)),
  );
}

function sendMonths(months, pad) {
  const sent = months.map((value) => sealed.masked(value, pad));
  fill(
    "sums",
    months.map((value, side) => worked(SIDES[side], value, pad)),
  );
  const verdict = sent[0] === sent[1] ? "equal" : "different";
  show("seal", { ...pad, sent: sent[0], bothSent: sent.join(" and "), verdict });
  return sent;
}

const byMonth = (title, rows) => table([title, ...MONTHS.map((number) => `#${number}`)], rows);

function oneNumber() {
  const [sent] = sendMonths([month("x", 3), month("y", 3)], { ...chosenPad(), times: 1 });
  fill("pads", byMonth("Month", [["Pad", ...MONTHS.map((at) => modulo(sent - at, CLOCK))]]));
}

function theGap() {
  const months = [month("x", 3), month("y", 7)];
  const sent = sendMonths(months, chosenPad());
  const supposed = month("suppose", 1);
  const pads = MONTHS.map((other) => sealed.padThatFits([supposed, other], sent));
  const row = (title, part) => [title, ...pads.map((pad) => pad?.[part] ?? "–")];
  fill("pads", byMonth("Theirs", [row("Times", "times"), row("Plus", "plus")]));
}

function oneName() {
  const { one, other } = followed();
  const fields = FIELDS.filter((name) => one.cleaned[name] && other.cleaned[name]);
  const field = state.oneOf("sketch", fields);
  const [ours, theirs] = [one, other].map(({ cleaned }) =>
    sealed.sealValue(cleaned[field], `draw ${draw()}`),
  );
  const row = (own, at) => {
    const chance = own.bigram === theirs[at].bigram ? "" : " by chance";
    return [
      `${own.bigram} = ${own.number}`,
      `${theirs[at].bigram} = ${theirs[at].number}`,
      `× ${own.pad.times} + ${own.pad.plus}`,
      `${own.sent} and ${theirs[at].sent}`,
      own.sent === theirs[at].sent ? `✓${chance}` : "✗",
    ];
  };
  fill(
    "sketches",
    fields.map((name) => choice("sketch", name, fieldName(name), name === field)),
  );
  const headers = [one.written[field], other.written[field], "Pad", "Sent", "Equal?"];
  fill("slots", table(headers, ours.map(row)));
  const easiest = indexOfMost(ours.map(({ number, pad }) => -number * pad.times));
  fill(
    "slot-sums",
    [ours[easiest], theirs[easiest]].map(({ number, pad }, side) =>
      worked(`${SIDES[side]}, line ${easiest + 1}`, number, pad),
    ),
  );
  show("seal", { agreeing: sealed.agreeing(ours, theirs) });
}

function addresses() {
  const pair = [followed().one, followed().other];
  const lists = [clinic, register].map(sealed.envelopesOf);
  const row = (shape) => {
    const keys = pair.map((person) => sealed.matchKey(person, shape));
    const at = keys.map((key) => sealed.addressOf(shape, key));
    const own = pair.every((person, side) => lists[side].get(at[side])?.person === person);
    const cell = (key, side) => (key ? [key, " → ", make("code", {}, at[side])] : "missing");
    const equal = keys[0] && at[0] === at[1];
    const meets = equal && own ? "✓ Yes" : "✗ Somebody else with this key is sent";
    return [shape, ...keys.map(cell), equal ? meets : "✗ No"];
  };
  const headers = ["Match key", ...pair.map((person) => person.name), "Do they meet?"];
  fill("addresses", table(headers, Object.keys(sealed.SHAPES).map(row)));
}

const MET = sealed.meetings(clinic, register);
const isSame = ({ one, other }) => isTrue(clinic.indexOf(one), register.indexOf(other));
const totalOf = ({ total, most }) => `${total} of ${most}`;

function counts() {
  const told = state.text("checked") === "counts";
  const truth = (pair) => `${isSame(pair) ? "✓" : "✗"} ${pair.one.name} and ${pair.other.name}`;
  const row = (pair) => ({
    class: told && pair.one === followed().one && isSame(pair) && "followed",
    cells: [
      ...pair.counts.map((count) => count ?? "missing"),
      totalOf(pair),
      told ? truth(pair) : "hidden",
    ],
  });
  const fields = FIELDS.map((name) => `#${name[0].toUpperCase()}${fieldName(name).slice(1)}`);
  fill("counts", table([...fields, "#In all", "One person?"], MET.map(row)));
  show("seal", { met: MET.length });
}

function opening() {
  const order = state.oneOf("ask", Object.keys(ORDERS));
  const share = ({ total, most }) => total / most;
  const likely = (pair) => share(pair) >= 0.5;
  const request = [...sealed.decoys(clinic), ...MET]
    .filter((pair) => likely(pair) === (order === "best"))
    .sort((one, other) => share(other) - share(one));
  const answered = sealed.answered(request);
  const answer = ({ decoy, one, other }) =>
    decoy ? "Decoy" : `Clinic row ${one.row}, register row ${other.row}`;
  const row = (pair, at) => ({
    class: at < answered && pair.one === followed().one && isSame(pair) && "followed",
    cells: [totalOf(pair), at < answered ? answer(pair) : "Refused: the budget is spent"],
  });
  fill(
    "requests",
    Object.entries(ORDERS).map(([key, words]) => choice("ask", key, words, key === order)),
  );
  fill("answers", table(["#Slots that agree", "The answer"], request.map(row)));
  const real = (pairs) => pairs.filter((pair) => !pair.decoy).length;
  show("seal", {
    decoys: sealed.decoys(clinic).length,
    budget: sealed.BUDGET,
    opened: `${real(request.slice(0, answered))} of the ${real(request)}`,
  });
}

byId("redraw").addEventListener("click", () => state.choose({ draw: draw() + 1 }));

export function render(at) {
  [oneNumber, theGap, oneName, addresses, counts, opening][at]?.();
  show("seal", { slots: SLOTS });
}
