import { data } from "./data.js";
import { all, byId, choice, count, fill, make, show } from "./dom.js";
import { clinic, followed, isTrue, register } from "./people.js";
import { shown } from "./similarity.js";
import * as state from "./state.js";

export const steps = data.steps.map((step) => step.title);

const VIEWS = { all: "Everyone", ...data.parties };
const roomy = matchMedia("(min-width: 52rem)");

const view = () => state.oneOf("view", Object.keys(VIEWS));

/** The person followed is the clinic's, so the other two parties have no name for them. */
export const hidesNames = () => !["all", "a"].includes(view());

function arrow({ source, target, kind, size, fields }) {
  const side = [source, target].includes("a") ? "left" : "right";
  const way = source === "a" || target === "b" ? "east" : "west";
  const words = `${kind} · ${count(size)} B`;
  const label = `${words}, from ${data.parties[source]} to ${data.parties[target]}`;
  const parts = Object.entries(fields).flatMap(([name, value]) => [
    make("dt", {}, name),
    make("dd", {}, value),
  ]);
  return make(
    "details",
    {},
    make("summary", { class: `${side} ${way}`, "aria-label": label }, words),
    make("dl", {}, parts),
  );
}

function panel(party, step, at, marked) {
  const line = ({ text, about }) =>
    make("li", { class: marked.includes(about) && "followed" }, text);
  const item = ({ label, lines, since }, place) => {
    const isNew = since === step.name;
    return make(
      "details",
      {
        open: ((isNew && at > 0) || place === 0) && (roomy.matches || view() !== "all"),
        class: isNew && "new",
      },
      make("summary", {}, label, isNew && at ? " (new)" : ""),
      make("ul", { tabindex: 0 }, lines.map(line)),
    );
  };
  return make(
    "div",
    { class: "panel", "data-party": party },
    make("h4", {}, `${data.parties[party]} holds`),
    step.deletes[party].map((what) => make("p", { class: "deleted" }, `Deletes ${what}.`)),
    step.holds[party].map(item),
  );
}

/** What becomes of the person followed, as far as this view can tell. */
function trace(step, everything) {
  const { row, one, same } = followed();
  const partner = register.findIndex((person) => person.linkId === one.linkId);
  const other = register[partner];
  const [clk, id] = [`${one.clk.slice(0, 8)}…`, `${one.linkId.slice(0, 8)}…`];
  const own = {
    encode: `${one.name} becomes the CLK ${clk}, shuffled to row ${one.row} of ${clinic.length}.`,
    upload: `${one.name} is sent as row ${one.row}: ${clk}, and nothing more.`,
    match: `The clinic is not told how row ${one.row}, ${one.name}, scores.`,
    release: `Row ${one.row}, ${one.name}, gets the link id ${id} Is the id in the register too? The clinic cannot tell.`,
    end: `The clinic's data on ${one.name} can go out under the link id ${id}`,
  };
  if (!everything) return own[step.name];
  const score = shown(other ? data.scores[row][partner] : Math.max(...data.scores[row]));
  const linked = other && {
    match: `Clinic row ${one.row} (${one.name}) and register row ${other.row} (${other.name}) score ${score}, which reaches the threshold of ${shown(data.threshold)}.`,
    release: `For their score of ${score}, ${one.name} (row ${one.row}) and ${other.name} (row ${other.row}) both get the link id ${id}`,
    end: `An analyst finds ${id} in both lists, and takes ${one.name} and ${other.name} for one person${isTrue(row, partner) ? ", rightly" : ". They are two, so this link is false"}.`,
  };
  const taken = Math.max(...data.scores[row]) >= data.threshold;
  const alone = {
    match: `Clinic row ${one.row} (${one.name}) scores ${score} at best, ${taken ? "but its partner was taken by a pair that scores as much or more" : "and gets no partner"}.`,
    release: `With ${taken ? "its partner taken" : `a best score of ${score}`}, ${one.name} (row ${one.row}) gets the link id ${id}, which nobody else has.`,
    end: `An analyst finds ${one.name}'s link id, ${id}, in the clinic's list alone${same ? ". The register has this person too, so a link was missed" : ", rightly"}.`,
  };
  return { ...own, ...(linked || alone) }[step.name];
}

function ask(setting, { text, choices, answer, why }) {
  const chosen = state.whole(setting, 0, choices.length - 1, -1);
  const mark = choices[chosen] === answer ? "✓ Yes." : `✗ No: ${answer}.`;
  fill(
    "predictions",
    choices.map((words, at) => choice(setting, at, words, at === chosen)),
  );
  show("run", { question: text, why: chosen < 0 ? "" : `${mark} ${why}` });
}

export function render(at) {
  const step = data.steps[at];
  const { one, other, same } = followed();
  const everything = view() === "all";
  const seen = (party) => everything || party === view();
  const marked = hidesNames() ? [] : [one.id, same && other.id];
  const told =
    trace(step, everything) ??
    `${one.name} is known to the clinic, and nothing about anyone has left it.`;
  show("run", { text: step.text, trace: hidesNames() || step.question ? "" : told });
  byId("question").hidden = !step.question;
  if (step.question) ask(step.name, step.question);
  fill(
    "views",
    Object.entries(VIEWS).map(([key, name]) => choice("view", key, name, key === view())),
  );
  const arrows = step.arrows.filter(({ source, target }) => seen(source) || seen(target));
  fill("messages", arrows.length ? arrows.map(arrow) : make("p", {}, "No message in this step"));
  byId("messages-hint").hidden = !arrows.length;
  fill(
    "panels",
    Object.keys(data.parties)
      .filter(seen)
      .map((party) => panel(party, step, at, marked)),
  );
  for (const line of all("[open] .followed", byId("panels"))) {
    line.parentElement.scrollTop = line.offsetTop - line.parentElement.clientHeight / 2;
  }
}
