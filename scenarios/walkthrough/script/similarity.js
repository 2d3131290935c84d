// Scores with their working, as in core/compare/similarity.py.
import { data } from "./data.js";
import { dot, sum } from "./sums.js";

const FLAT_FILTERS = 30;

/** Rounded down, so that a score that is shown as reaching a threshold does reach it. */
export function shown(score) {
  const scale = 10 ** data.decimals;
  return (Math.floor(score * scale + 1e-9) / scale).toFixed(data.decimals);
}

/** How common each bit is in `everyone`, and from that how many two CLKs share by chance. */
function commonness(everyone) {
  const counts = new Float64Array(everyone[0].length);
  let filled = 0;
  for (const bits of everyone) {
    for (let at = 0; at < bits.length; at++) counts[at] += bits[at];
    filled += bits.includes(1);
  }
  const everyBit = sum(counts) / counts.length;
  const flat = (FLAT_FILTERS * everyBit) / filled;
  const ratios = counts.map((count) => (count + flat) / (everyBit + flat));
  const typical = dot(ratios, ratios) / counts.length;
  const measured = everyone.map((bits) => {
    const size = sum(bits);
    const count = dot(bits, counts) / size;
    return [bits, { size, count, ratio: (count + flat) / (everyBit + flat) }];
  });
  const of = new Map(measured);
  const allowance = (a, b) => of.get(a).ratio + of.get(b).ratio - typical;
  const chance = (a, b) => (allowance(a, b) * of.get(a).size * of.get(b).size) / counts.length;
  return { everyBit, flat, typical, of, allowance, chance };
}

/** Returns a function from two of `everyone` to their score, and the sum that gives it. */
export function scorer(similarity, everyone) {
  const common = similarity === "centred" && commonness(everyone);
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
    const [both, ownA, ownB] = [common.chance(a, b), common.chance(a, a), common.chance(b, b)];
    const score = (shared - both) / Math.sqrt((sizeA - ownA) * (sizeB - ownB));
    const less = (bits, byChance) => `(${bits} − ${byChance.toFixed(2)})`;
    return {
      shared,
      common,
      score: Math.round(1e10 * score) / 1e10,
      working: `${less(shared, both)} ÷ √(${less(sizeA, ownA)} × ${less(sizeB, ownB)})`,
    };
  };
}
