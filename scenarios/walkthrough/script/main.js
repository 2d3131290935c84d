// Shows one chapter at a time, and turns clicks and keys into changes of state.
import * as attack from "./attack.js";
import * as bits from "./bits.js";
import * as cheat from "./cheat.js";
import { all, byId, fill, options, setValue, show } from "./dom.js";
import * as move from "./move.js";
import { clinic, followed } from "./people.js";
import * as play from "./play.js";
import * as run from "./run.js";
import * as score from "./score.js";
import * as seal from "./seal.js";
import * as start from "./start.js";
import * as state from "./state.js";
import * as threshold from "./threshold.js";

const CHAPTERS = { start, run, bits, score, move, threshold, play, attack, cheat, seal };
const NAMES = Object.keys(CHAPTERS);
const KEYS = { ArrowLeft: -1, PageUp: -1, ArrowRight: 1, PageDown: 1 };

const stepCount = (name) => CHAPTERS[name].steps?.length ?? 1;
const STOPS = NAMES.flatMap((chapter) =>
  Array.from({ length: stepCount(chapter) }, (_, at) => ({ chapter, step: at + 1 })),
);

function currentStop() {
  const chapter = state.oneOf("chapter", NAMES);
  const step = state.whole("step", 1, stepCount(chapter));
  return STOPS.find((stop) => stop.chapter === chapter && stop.step === step);
}

const neighbour = (by) => STOPS[STOPS.indexOf(currentStop()) + by];

function go(by) {
  if (neighbour(by)) state.choose(neighbour(by));
}

function renderChapter({ chapter, step }) {
  const { steps, render } = CHAPTERS[chapter];
  for (const part of all("[data-steps]", byId(chapter))) {
    part.hidden = !part.dataset.steps.split(" ").includes(`${step}`);
  }
  const title = steps && `Step ${step} of ${steps.length}: ${steps[step - 1]}`;
  show(chapter, { who: followed().one.name, step: title });
  render(step - 1);
}

function renderAll() {
  for (const chapter of NAMES) renderChapter({ chapter, step: 1 });
  renderChapter(currentStop());
}

/** A step's first drawing and layout are its slowest, so no keystroke should wait for them. */
function warmUp() {
  const slow = STOPS.filter(({ chapter, step }) => step === 1 || chapter === "attack");
  for (const stop of slow.filter((one) => one !== currentStop())) {
    const section = byId(stop.chapter);
    section.classList.add("current");
    renderChapter(stop);
    section.getBoundingClientRect();
    section.classList.remove("current");
  }
}

let lastStop = null;

function render() {
  const stop = currentStop();
  const focused = document.activeElement;
  document.body.dataset.chapter = stop.chapter;
  for (const name of NAMES) byId(name).classList.toggle("current", name === stop.chapter);
  for (const link of all("#chapters a")) {
    link.href = state.addressWith({ chapter: link.dataset.chapter, step: null });
    link.setAttribute("aria-current", link.dataset.chapter === stop.chapter);
  }
  for (const button of all("[data-go]")) {
    button.setAttribute("aria-disabled", !neighbour(Number(button.dataset.go)));
  }
  byId("follow").hidden = stop.chapter === "run" && run.hidesNames();
  setValue("who", followed().row);
  renderChapter(stop);
  // A control that has been drawn afresh keeps the focus.
  if (!focused.isConnected) byId(focused.id)?.focus({ preventScroll: true });
  if (lastStop && stop !== lastStop) arrive(stop);
  lastStop = stop;
}

function arrive({ chapter }) {
  const stepped = chapter === lastStop.chapter;
  // On a phone the step needs the whole screen.
  if (stepped && innerWidth < 832)
    byId(chapter).querySelector(".stepper").previousElementSibling.scrollIntoView();
  else scrollTo(0, 0);
  if (!stepped) byId(`${chapter}-title`).focus({ preventScroll: true });
}

function onKey(event) {
  const by = KEYS[event.key];
  if (!by || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const { target } = event;
  if (event.key.startsWith("Arrow")) {
    const typing = target.matches("input:not([type=checkbox])");
    if (typing || (target.matches(".scroll") && target.scrollWidth > target.clientWidth)) return;
  } else if (currentStop().chapter !== "run") {
    // A presenter's clicker sends these, so they show the rest of a long page before they turn it.
    const room =
      by < 0
        ? scrollY
        : document.querySelector("main").getBoundingClientRect().bottom - innerHeight;
    if (room > 1) {
      event.preventDefault();
      return scrollBy(0, by * 0.8 * innerHeight);
    }
  }
  event.preventDefault();
  go(by);
}

function onClick({ target }) {
  const { sets, go: by } = target.dataset;
  if (by) go(Number(by));
  else if (sets) state.choose({ [sets]: target.value || null });
  else if (target.closest("a")) state.save();
}

function onInput({ target }) {
  const { setting } = target.dataset;
  if (!setting) return;
  if (target.type === "checkbox") state.choose({ [setting]: target.checked ? target.value : null });
  else if (target.matches("select")) state.choose({ [setting]: target.value });
  else state.adjust({ [setting]: target.value });
}

fill("who", options(clinic.map((person, row) => [row, person.name])));
byId("who").addEventListener("change", ({ target }) => {
  const lapsed = { other: null, place: null, token: null, names: null, checked: null };
  state.choose({ ...play.EDITS, ...lapsed, who: target.value });
});
document.addEventListener("keydown", onKey);
document.addEventListener("click", onClick);
document.addEventListener("input", onInput);
document.addEventListener("change", state.save);
addEventListener("beforeprint", renderAll);
state.watch(render);
warmUp();
render();
