// Scores with their working, as in core/compare/similarity.py.
import { data } from "./data.js";
import { dot, sum } from "./sums.js";

const FLAT_FILTERS = 30;

/** Rounded down, so that a score that is shown as reaching a threshold does reach it. */
export function shown(score) {
  const scale = 10 ** data.decimals;
  return (Math.floor(score * scale + 1e-9) / scale).toFixed(data.decimals);
}

/** Gives how many bits two CLKs share by chance, judging by how common each is in `everyone`. */
function chanceAmong(everyone) {
  const counts = new Float64Array(everyone[0].length);
  let filled = 0;
  for (const bits of everyone) {
    for (let at = 0; at < bits.length; at++) counts[at] += bits[at];
    filled += bits.includes(1);
  }
  const flat = (FLAT_FILTERS * sum(counts)) / filled / counts.length;
  const whole = sum(counts) + flat * counts.length;
  const mean = counts.map((count) => (count + flat) / whole);
  const overlap = dot(mean, mean);
  const measured = everyone.map((bits) => {
    const size = sum(bits);
    return [bits, { size, lean: dot(bits, mean) - (size * overlap) / 2 }];
  });
  const of = new Map(measured);
  return (a, b) => of.get(a).size * of.get(b).lean + of.get(b).size * of.get(a).lean;
}

/** Returns a function from two of `everyone` to their score, and the sum that gives it. */
export function scorer(similarity, everyone) {
  const chance = similarity === "centred" && chanceAmong(everyone);
  return (a, b) => {
    const [shared, sizeA, sizeB] = [dot(a, b), sum(a), sum(b)];
    if (!sizeA || !sizeB) return { shared, score: 0, working: "a blank CLK scores 0" };
    if (similarity === "dice") {
      const working = `2 × ${shared} ÷ (${sizeA} + ${sizeB})`;
      return { shared, score: (2 * shared) / (sizeA + sizeB), working };
    }
    if (similarity === "jaccard") {
      const working = `${shared} ÷ (${sizeA} + ${sizeB} − ${shared})`;
      return { shared, score: shared / (sizeA + sizeB - shared), working };
    }
    const [both, ownA, ownB] = [chance(a, b), chance(a, a), chance(b, b)];
    const score = (shared - both) / Math.sqrt((sizeA - ownA) * (sizeB - ownB));
    const less = (bits, byChance) => `(${bits} − ${byChance.toFixed(2)})`;
    return {
      shared,
      chance: both,
      ownA,
      ownB,
      score: Math.round(1e10 * score) / 1e10,
      working: `${less(shared, both)} ÷ √(${less(sizeA, ownA)} × ${less(sizeB, ownB)})`,
    };
  };
}
