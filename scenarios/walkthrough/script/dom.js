// Small builders. Text only ever goes in as text.

export const byId = (id) => document.getElementById(id);
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat());
  return element;
}

export const make = (tag, attributes = {}, ...children) =>
  furnish(document.createElement(tag), attributes, children);

export const shape = (tag, attributes = {}, ...children) =>
  furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const fill = (id, ...children) => byId(id).replaceChildren(...children.flat());

/** Writes each value into the elements of a chapter whose `data-show` names it. */
export function show(id, values) {
  for (const element of all("[data-show]", byId(id))) {
    const name = element.dataset.show;
    // Writing the same text again would make a screen reader say it again.
    if (name in values && element.textContent !== `${values[name]}`) {
      element.textContent = values[name];
    }
  }
}

/** Leaves a control alone if it is right already, so that the caret stays put. */
export function setValue(id, value) {
  if (byId(id).value !== `${value}`) byId(id).value = value;
}

export const options = (entries, chosen) =>
  entries.map(([value, label]) =>
    make("option", { value, selected: `${value}` === `${chosen}` }, label),
  );

/** A button that gives a setting one value. */
export const choice = (setting, value, label, pressed) =>
  make(
    "button",
    { id: `${setting}-${value}`, "data-sets": setting, value, "aria-pressed": `${pressed}` },
    label,
  );

/** `headers` that start with "#" are over numbers. A row is its cells, or {cells, class}. */
export function table(headers, rows) {
  const kind = (column) => headers[column].startsWith("#") && "number";
  const heading = (header, column) =>
    make("th", { scope: "col", class: kind(column) }, header.replace(/^#/, ""));
  const cell = (content, column) =>
    column
      ? make("td", { class: kind(column) }, content)
      : make("th", { scope: "row", class: kind(column) }, content);
  const line = (row) => make("tr", { class: row.class ?? false }, (row.cells ?? row).map(cell));
  return make(
    "div",
    { class: "scroll", tabindex: 0, role: "group", "aria-label": "Table" },
    make(
      "table",
      {},
      make("thead", {}, make("tr", {}, headers.map(heading))),
      make("tbody", {}, rows.map(line)),
    ),
  );
}

export const count = new Intl.NumberFormat("en").format;
export const percent = (part, whole) => `${Math.round((100 * part) / whole)}%`;
