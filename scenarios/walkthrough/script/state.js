// Every setting lives in the address, so a reload, a shared link and Back all show the same page.

// Browsers ration changes to the history, so typing and sliding are written down after a pause.
const PAUSE_MS = 150;

let values = new URLSearchParams(location.hash.slice(1));
let listener = () => {};
let unsaved = null;

export const text = (name, fallback = "") => values.get(name) ?? fallback;

export const oneOf = (name, options) => (options.includes(text(name)) ? text(name) : options[0]);

export function number(name, least, most, fallback = least) {
  const value = Number.parseFloat(text(name));
  return value >= least && value <= most ? value : fallback;
}

export const whole = (...range) => Math.floor(number(...range));

/** A change to null puts a setting back to its default. */
function changed(changes) {
  const next = new URLSearchParams(values);
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) next.delete(name);
    else next.set(name, value);
  }
  return next;
}

export const addressWith = (changes) => `#${changed(changes)}`;

export function save() {
  if (unsaved === null) return;
  clearTimeout(unsaved);
  unsaved = null;
  history.replaceState(null, "", `#${values}`);
}

/** A choice, which Back undoes. */
export function choose(changes) {
  save();
  if (`${changed(changes)}` !== `${values}`) history.pushState(null, "", addressWith(changes));
  values = changed(changes);
  listener();
}

/** One of a stream of small changes. */
export function adjust(changes) {
  values = changed(changes);
  clearTimeout(unsaved);
  unsaved = setTimeout(save, PAUSE_MS);
  listener();
}

export function watch(onChange) {
  listener = onChange;
  addEventListener("hashchange", () => {
    values = new URLSearchParams(location.hash.slice(1));
    listener();
  });
}
