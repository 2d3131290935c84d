import { data } from "./data.js";
import { count, fill, setValue, show, table } from "./dom.js";
import { clinic, followed, isTrue, register, threshold } from "./people.js";
import { shown } from "./similarity.js";

const WORTH_SHOWING = 0.3;

/** Every pair, best first. A pair is `free` if no better pair has taken either record. */
function ranking() {
  // Of pairs that score the same, the run chose one.
  const linked = ({ row, column }) => clinic[row].linkId === register[column].linkId;
  const pairs = data.scores
    .flatMap((scores, row) => scores.map((score, column) => ({ row, column, score })))
    .sort((one, other) => other.score - one.score || linked(other) - linked(one));
  const [rows, columns] = [new Set(), new Set()];
  return pairs.map((pair) => {
    const free = !rows.has(pair.row) && !columns.has(pair.column);
    if (free) {
      rows.add(pair.row);
      columns.add(pair.column);
    }
    return { ...pair, free, same: isTrue(pair.row, pair.column) };
  });
}

const PAIRS = ranking();
const names = ({ row, column }) => `${clinic[row].name} and ${register[column].name}`;

function verdict({ free, same }, passes) {
  if (passes && free) return same ? ["right", "✓ Linked"] : ["wrong", "✗ False link"];
  if (same) return ["wrong", passes ? "✗ Missed: its partner was taken" : "✗ Missed"];
  return ["idle", passes ? "Already taken" : "Too low"];
}

function dilemma() {
  const impostor = PAIRS.find((pair) => pair.free && !pair.same);
  const weakest = PAIRS.findLast((pair) => pair.same);
  if (!impostor || !weakest) return "";
  const moral =
    impostor.score >= weakest.score
      ? "No threshold separates them."
      : "A threshold between the two separates them.";
  return `${names(impostor)} are two people, and score ${shown(impostor.score)}. ${names(weakest)} are one, and score ${shown(weakest.score)}. ${moral}`;
}

function tally(lowest) {
  const links = PAIRS.filter((pair) => pair.free && pair.score >= lowest);
  const right = links.filter((pair) => pair.same).length;
  return `${right} right, ${links.length - right} false and ${data.truth.length - right} missed.`;
}

export function render() {
  const { cost } = data.defences.none;
  const { row, column } = followed();
  const isFollowed = (pair) => pair.row === row && pair.column === column;
  const pairs = PAIRS.filter(
    (pair) => pair.same || pair.free || pair.score >= WORTH_SHOWING || isFollowed(pair),
  );
  const passing = pairs.filter((pair) => pair.score >= threshold());
  const line = (pair, rank) => {
    const [kind, words] = verdict(pair, rank < passing.length);
    const marks = [kind, rank === passing.length && "first-below", isFollowed(pair) && "followed"];
    return {
      class: marks.filter(Boolean).join(" "),
      cells: [shown(pair.score), words, clinic[pair.row].name, register[pair.column].name],
    };
  };
  setValue("threshold-slider", threshold());
  fill("ranking", table(["#Score", "What happens", "Clinic", "Register"], pairs.map(line)));
  show("threshold", {
    pairs: count(PAIRS.length),
    score: shown(data.scores[row][column]),
    other: register[column].name,
    planned: data.threshold,
    costed: count(cost.records),
    onLongLists: shown(cost.threshold),
    automatic: shown(data.automatic),
    automaticTally: tally(data.automatic),
    threshold: shown(threshold()),
    tally: tally(threshold()),
    dilemma: dilemma(),
  });
}
