// Plain loops, as a keystroke runs these over every bit of every CLK.
export function range(length) {
  const numbers = [];
  for (let at = 0; at < length; at++) numbers.push(at);
  return numbers;
}

export function sum(values) {
  let total = 0;
  for (let at = 0; at < values.length; at++) total += values[at];
  return total;
}

export function dot(one, other) {
  let total = 0;
  for (let at = 0; at < one.length; at++) total += one[at] * other[at];
  return total;
}

export const modulo = (value, base) => ((value % base) + base) % base;
export const indexOfMost = (values) => values.indexOf(Math.max(...values));

export function unit(vector) {
  const length = Math.sqrt(dot(vector, vector));
  return vector.map((value) => value / length);
}

export const orders = (items) =>
  items.length
    ? items.flatMap((first, at) => orders(items.toSpliced(at, 1)).map((rest) => [first, ...rest]))
    : [[]];
