import { data } from "./data.js";
import { byId, choice, count, fill, make, show, table } from "./dom.js";
import { drawGraph, namedRightly, rowName, seven } from "./graph.js";
import { permutation, runKeys, stream } from "./keys.js";
import { clinic, counterpart, followed, register } from "./people.js";
import { shown } from "./similarity.js";
import * as state from "./state.js";
import { dot, range } from "./sums.js";
import { BASE, BLANK, sealTile, shortened, wrap } from "./tile.js";

export const steps = [
  "A score is a sum of products",
  "Mask and upload",
  "Split each score in two",
  "The first shuffle",
  "The second shuffle",
  "Add the halves",
  "Open the best few",
  "Try the attack again",
];

const SIDE = 3;
const OPENINGS = 3;
const FULL_SCORE = data.sealed.scale ** 2;

const draw = () => state.whole("draw", 0, 1e6);
const isFull = () => state.text("vectors") === "full";

const randomness = (key) => ({
  mask(label, length) {
    const words = stream(key, label, 2 * length);
    return range(length).map((at) => words.getUint16(2 * at));
  },
  shuffle: (label, length) => permutation(key, label, length),
});

/** The pair that is followed comes first, so it starts in place 1. */
function currentTile() {
  const rows = range(SIDE).map((at) => (followed().row + at) % clinic.length);
  const likely = [counterpart(rows[0]), counterpart(rows[1]), ...range(register.length)];
  const columns = [...new Set(likely)].slice(0, SIDE);
  const full = [
    rows.map((at) => data.sealed.vectors.a[at]),
    columns.map((at) => data.sealed.vectors.b[at]),
  ];
  const key = runKeys.derive("lesson", "tile", `${draw()} ${rows} ${isFull()}`);
  const floor = Math.ceil(data.threshold * FULL_SCORE);
  const tile = sealTile(
    ...(isFull() ? full : shortened(...full)),
    randomness(key),
    floor,
    OPENINGS,
  );
  return {
    ...tile,
    floor,
    people: [rows.map((at) => clinic[at]), columns.map((at) => register[at])],
  };
}

const term = (value) => (value < 0 ? `(${value})` : value);
const start = (row) => row.slice(0, SIDE).join(", ") + (row.length > SIDE ? ", …" : "");

function productOf(one, other) {
  const terms = range(SIDE).map((at) => `${term(one[at])} × ${term(other[at])}`);
  const rest = dot(one.slice(SIDE), other.slice(SIDE));
  if (one.length > SIDE) terms.push(`${term(rest)} from the other ${count(one.length - SIDE)}`);
  return terms.join(" + ");
}

/** A sum written out. `result` is what the protocol got, and `total` is the sum before it wraps. */
function worked(label, words, total, result) {
  const turns = (total - result) / BASE;
  const wrapped = turns
    ? `, and ${turns > 0 ? "less" : "plus"} ${Math.abs(turns)} × ${BASE} is `
    : "";
  return make(
    "li",
    {},
    make("b", {}, `${label}: `),
    `${words} = ${turns ? total : ""}${wrapped}${result}`,
  );
}

/** A table with a row for each place. `columns` maps a heading to its list. */
function places(columns, marked) {
  const lists = Object.values(columns);
  const row = (place) => ({
    class: place === marked && "followed",
    cells: [place + 1, ...lists.map((list) => list[place] ?? "")],
  });
  return table(["#Place", ...Object.keys(columns)], range(lists[0].length).map(row));
}

function pairName({ people: [ours, theirs] }, place) {
  const [one, other] = [ours[Math.floor(place / SIDE)], theirs[place % SIDE]];
  return one ? `${one.written.given_name}, ${other.written.given_name}` : "blank";
}

const asScore = (value) => (value === BLANK ? "blank" : shown(value / FULL_SCORE));

function vectorTable({ people }, headers, ...lists) {
  const rows = people.flatMap((side, at) =>
    side.map((person, row) => ({
      class: row === 0 && "followed",
      cells: [
        `${["Clinic", "Register"][at]}: ${person.written.given_name}`,
        ...lists.map((list) => start(list[at][row])),
      ],
    })),
  );
  return table(["Record", ...headers], rows);
}

function vectors(tile) {
  const [[x], [y]] = [tile.X, tile.Y];
  return [
    vectorTable(tile, ["#Vector"], [tile.X, tile.Y]),
    [
      worked("The product", productOf(x, y), dot(x, y), dot(x, y)),
      make(
        "li",
        {},
        make("b", {}, "The score: "),
        `${dot(x, y)} ÷ ${FULL_SCORE} = ${asScore(dot(x, y))}`,
      ),
    ],
  ];
}

function upload(tile) {
  const { X, Y, R, Q, maskedX, maskedY } = tile;
  const first = (label, [[value]], [[mask]], [[sent]]) =>
    worked(label, `${value} + ${mask}`, value + mask, sent);
  return [
    vectorTable(
      tile,
      ["#Vector: X or Y", "#Mask: R or Q", "#Uploaded"],
      [X, Y],
      [R, Q],
      [maskedX, maskedY],
    ),
    [first("The clinic's first number", X, R, maskedX), first("The register's", Y, Q, maskedY)],
  ];
}

function shares(tile) {
  const { U, V, M, correction } = tile;
  const [x, r, q, sentX, sentY] = ["X", "R", "Q", "maskedX", "maskedY"].map(
    (name) => tile[name][0],
  );
  const pairs = U.map((_, place) => pairName(tile, place));
  return [
    places(
      {
        Pair: pairs,
        "#Mask M": M,
        "#Clinic sends": correction,
        "#U, at the linkage unit": U,
        "#V, at the register": V,
      },
      0,
    ),
    [
      worked("The clinic sends", `${M[0]} − (${productOf(x, q)})`, M[0] - dot(x, q), correction[0]),
      worked(
        "U",
        `${productOf(sentX, sentY)} + ${correction[0]}`,
        dot(sentX, sentY) + correction[0],
        U[0],
      ),
      worked("V", `−(${productOf(r, sentY)}) − ${M[0]}`, -dot(r, sentY) - M[0], V[0]),
      worked(
        "U + V, which nobody can add yet",
        `${U[0]} + ${V[0]}`,
        U[0] + V[0],
        wrap(U[0] + V[0]),
      ),
    ],
  ];
}

/** Both shuffles have one form: reorder two lists, then add a mask to one and take it from the other. */
function shuffle(order, maskName, mask, before, after, from) {
  const to = order.indexOf(from);
  const [[added, sums], [taken, differences]] = Object.entries(after);
  const [one, other] = before.map((list) => list[from]);
  return [
    places(
      {
        "#Was at": order.map((place) => place + 1),
        [`#Mask ${maskName}`]: mask,
        [`#${added}`]: sums,
        [`#${taken}`]: differences,
      },
      to,
    ),
    [
      make(
        "li",
        {},
        `Place ${from + 1}, which held ${one} and ${other}, moves to place ${to + 1}.`,
      ),
      worked(added, `${one} + ${mask[to]}`, one + mask[to], sums[to]),
      worked(taken, `${other} − ${mask[to]}`, other - mask[to], differences[to]),
    ],
  ];
}

const firstShuffle = ({ P1, N, U, V, atClinic, atRegister }) =>
  shuffle(P1, "N", N, [U, V], { "Clinic gets": atClinic, "Register keeps": atRegister }, 0);

const secondShuffle = ({ P1, P2, Z, atClinic, atRegister, fromClinic, fromRegister }) =>
  shuffle(
    P2,
    "Z",
    Z,
    [atClinic, atRegister],
    { "Clinic sends": fromClinic, "Register sends": fromRegister },
    P1.indexOf(0),
  );

function addition({ P1, P2, fromClinic, fromRegister, scores }) {
  const at = P2.indexOf(P1.indexOf(0));
  const [one, other] = [fromClinic[at], fromRegister[at]];
  return [
    places(
      {
        "#From the clinic": fromClinic,
        "#From the register": fromRegister,
        "#Sum": scores,
        "#Score": scores.map(asScore),
      },
      at,
    ),
    [
      worked(`Place ${at + 1}`, `${one} + ${other}`, one + other, scores[at]),
      make("li", {}, "That is the product from step 1."),
    ],
  ];
}

function opening(tile) {
  const { P1, P2, scores, asked, floor } = tile;
  const origin = (place) => P1[P2[place]];
  const row = (place) => ({
    class: origin(place) === 0 && "followed",
    cells: [
      place + 1,
      asScore(scores[place]),
      P2[place] + 1,
      origin(place) + 1,
      pairName(tile, origin(place)),
    ],
  });
  const at = P2.indexOf(P1.indexOf(0));
  const fate = asked.includes(at)
    ? `The clinic says that place ${at + 1} was ${P2[at] + 1}. The linkage unit knows that ${P2[at] + 1} was 1.`
    : `Place ${at + 1} holds ${scores[at]} and is not asked for, so nobody learns whose score it is.`;
  return [
    table(["#Place asked", "#Score", "#Clinic answers", "#First place", "Pair"], asked.map(row)),
    [
      make(
        "li",
        {},
        `Our floor is the run's threshold: ${data.threshold} of ${FULL_SCORE}, so ${floor} or more.`,
      ),
      make("li", {}, fate),
    ],
  ];
}

const TILE_STEPS = [vectors, upload, shares, firstShuffle, secondShuffle, addition, opening];

byId("redraw").addEventListener("click", () => state.choose({ draw: draw() + 1 }));

export function render(at) {
  const { row, column, other } = followed();
  const { none } = data.defences;
  const { attack } = data.sealed;
  const label = (person) => [rowName(person)];
  if (TILE_STEPS[at]) {
    const [lists, sums] = TILE_STEPS[at](currentTile());
    fill("tile", lists);
    fill("sums", sums);
  } else {
    const { byRow } = seven();
    drawGraph("open-graph", "Seven CLKs, as in chapter 7.", byRow, none.seen, label);
    drawGraph("sealed-graph", "The same seven, masked.", byRow, attack.seen, label, none.seen);
  }
  fill(
    "lengths",
    choice("vectors", "short", "3 numbers", !isFull()),
    choice("vectors", "full", "All 1,024", isFull()),
  );
  show("seal", {
    other: other.name,
    open: shown(data.scores[row][column]),
    scale: data.sealed.scale,
    town: attack.guesses.length,
    namedOpen: namedRightly(none),
    namedSealed: namedRightly(attack),
  });
}
