export const range = (length) => Array.from({ length }, (_, index) => index);
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const dot = (one, other) => one.reduce((total, value, at) => total + value * other[at], 0);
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
