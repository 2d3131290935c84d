// One tile of the sealed protocol, as in docs/sealed.md. Every sum is modulo 65,536.
import { dot, modulo, range, unit } from "./sums.js";

export const BASE = 65536;
export const BLANK = -BASE / 2;

export const wrap = (value) => modulo(value, BASE);
export const signed = (value) => (value < BASE / 2 ? value : value - BASE);
const plus = (one, other) => one.map((value, at) => wrap(value + other[at]));
const minus = (one, other) => one.map((value, at) => wrap(value - other[at]));
const products = (rows, columns) => rows.flatMap((row) => columns.map((to) => wrap(dot(row, to))));
const shuffled = (list, order) => order.map((from) => list[from]);

/** As many numbers a vector as Y has rows, with nearly the same products. No party could do it. */
export function shortened(X, Y) {
  const axes = [];
  for (const row of Y) {
    const along = axes.map((axis) => dot(row, axis));
    axes.push(
      unit(
        row.map(
          (value, at) =>
            value -
            dot(
              along,
              axes.map((axis) => axis[at]),
            ),
        ),
      ),
    );
  }
  // Rounding toward 0 makes no vector longer, so no score can wrap.
  const short = (row) => axes.map((axis) => Math.trunc(dot(row, axis)) || 0);
  return [X.map(short), Y.map(short)];
}

/**
 * Every list that any party makes, from the clinic's vectors X and the register's Y.
 * `mask` and `shuffle` each take a label and a length. The tile has as many blanks as `openings`.
 */
export function sealTile(X, Y, { mask, shuffle }, floor, openings) {
  const pairs = X.length * Y.length;
  const places = pairs + openings;
  const R = X.map((row, at) => mask(`R ${at}`, row.length));
  const Q = Y.map((row, at) => mask(`Q ${at}`, row.length));
  const [M, N, Z] = [mask("M", pairs), mask("N", places), mask("Z", places)];
  const [P1, P2] = ["P1", "P2"].map((label) => shuffle(label, places));

  const maskedX = X.map((row, at) => plus(row, R[at]));
  const maskedY = Y.map((row, at) => plus(row, Q[at]));
  const correction = minus(M, products(X, Q));
  const blanks = (value) => range(openings).map(() => wrap(value));
  const U = [...plus(products(maskedX, maskedY), correction), ...blanks(BLANK)];
  const V = [...plus(products(R, maskedY), M).map((value) => wrap(-value)), ...blanks(0)];
  const [atClinic, atRegister] = [plus(shuffled(U, P1), N), minus(shuffled(V, P1), N)];
  const fromClinic = plus(shuffled(atClinic, P2), Z);
  const fromRegister = minus(shuffled(atRegister, P2), Z);
  const scores = plus(fromClinic, fromRegister).map(signed);

  const best = range(places).sort((one, other) => scores[other] - scores[one]);
  const wanted = best.filter((place) => scores[place] >= floor);
  const filler = best.filter((place) => scores[place] === BLANK);
  const asked = [...wanted, ...filler].slice(0, openings).sort((one, other) => one - other);
  const masks = { R, Q, M, N, Z, P1, P2 };
  const lists = { correction, U, V, atClinic, atRegister, fromClinic, fromRegister, scores };
  return { X, Y, maskedX, maskedY, ...masks, ...lists, asked };
}
