"use strict";
// Every value here was computed in Python, from the run. This only shows them.
const data = JSON.parse(document.getElementById("run-data").textContent);
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function draw(svg, tag, attributes, text = "") {
  const shape = document.createElementNS(svg.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  return svg.appendChild(shape);
}

/** Returns a function that gives each bit of the grid a class. */
function bitGrid(svg) {
  const across = 32;
  svg.setAttribute("viewBox", `0 0 ${across} ${Math.ceil(data.length / across)}`);
  const cells = Array.from({ length: data.length }, (_, bit) =>
    draw(svg, "rect", { x: (bit % across) + 0.1, y: Math.floor(bit / across) + 0.1, width: 0.8, height: 0.8 }));
  return (classOf) => cells.forEach((cell, bit) => cell.setAttribute("class", classOf(bit)));
}

/** A button among others in `group`, of which one is pressed. */
function choice(group, label, onChoose) {
  const button = make("button", {}, label);
  button.onclick = () => {
    for (const other of group.querySelectorAll("button")) other.setAttribute("aria-pressed", other === button);
    onChoose();
  };
  return button;
}

const bitsOf = (...fields) => new Set(fields.flatMap((field) => field.tokens.flatMap(([, bits]) => bits)));

function fillWithPeople(select, people, first) {
  select.append(...people.map((person, row) => make("option", { value: row }, person.name)));
  select.value = people.findIndex((person) => person.name.startsWith(first));
}

function setUpSteps() {
  let at = 0;
  const last = data.steps.length - 1;
  function show(index) {
    at = Math.max(0, Math.min(last, index));
    const step = data.steps[at];
    byId("step-count").textContent = `Step ${at + 1} of ${last + 1}`;
    byId("step-title").textContent = step.title;
    byId("step-text").textContent = step.text;
    byId("back").setAttribute("aria-disabled", at === 0);
    byId("next").setAttribute("aria-disabled", at === last);
    all(".round").forEach((round, number) => {
      round.classList.toggle("now", number === at);
      round.inert = number > at;
    });
    byId("diagram").scrollTop = all(".round")[at].offsetTop;
    for (const panel of all(".panel")) {
      panel.lastElementChild.replaceChildren(...step.holds[panel.dataset.parties].map((item, place) => {
        const isNew = item.since === step.name;
        return make("details", { open: isNew || place === 0, className: isNew ? "new" : "" },
          make("summary", {}, item.label + (isNew && at ? " (new)" : "")),
          make("ul", {}, ...item.lines.map((line) => make("li", {}, line))));
      }));
    }
  }
  function restrictTo(view) {
    for (const part of all("[data-parties]")) {
      part.hidden = view !== "all" && !part.dataset.parties.split(" ").includes(view);
    }
    byId("all-seeing").hidden = view !== "all";
    byId("restricted").hidden = view === "all";
    for (const figures of all(".figures")) figures.hidden = view !== "all";
    show(at);
  }
  byId("back").onclick = () => show(at - 1);
  byId("next").onclick = () => show(at + 1);
  for (const radio of all("[name=view]")) radio.onchange = () => restrictTo(radio.value);
  document.addEventListener("keydown", (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (move && !event.altKey && !event.target.matches("input, select")) show(at + move);
  });
  restrictTo(document.querySelector("[name=view]:checked").value);
}

function setUpPerson() {
  const paint = bitGrid(byId("person-bits"));
  const list = byId("tokens");
  function show() {
    const person = data.people.a[byId("person").value];
    const set = bitsOf(...person.fields);
    const highlight = (token, bits) => {
      paint((bit) => (bits.includes(bit) ? "chosen" : set.has(bit) ? "set" : ""));
      byId("person-caption").textContent =
        `${person.name}'s CLK has ${set.size} bits set. The ${new Set(bits).size} black ones come from “${token}”.`;
    };
    list.replaceChildren(...person.fields.flatMap((field) => [
      make("p", {}, `${field.name}: `, make("b", {}, field.value)),
      ...field.tokens.map(([token, bits]) => choice(list, token, () => highlight(token, bits))),
    ]));
    list.querySelectorAll("button")[2].click();
  }
  fillWithPeople(byId("person"), data.people.a, "Lucas");
  byId("person").onchange = show;
  show();
}

function setUpPair() {
  const paint = bitGrid(byId("pair-bits"));
  const table = byId("pair-fields");
  function show() {
    const [row, column] = ["pair-a", "pair-b"].map((id) => Number(byId(id).value));
    const [a, b] = [data.people.a[row], data.people.b[column]];
    const [inA, inB] = [bitsOf(...a.fields), bitsOf(...b.fields)];
    const { score } = data.ranking.find((pair) => pair.a === row && pair.b === column);
    table.replaceChildren(...a.fields.map((field, index) => {
      const theirs = bitsOf(b.fields[index]);
      const shared = [...bitsOf(field)].filter((bit) => theirs.has(bit));
      const highlight = () => {
        paint((bit) => (shared.includes(bit) ? "chosen" : ["", "one", "set"][inA.has(bit) + inB.has(bit)]));
        byId("pair-caption").textContent =
          `Score ${score.toFixed(2)}. Filled: the ${[...inA].filter((bit) => inB.has(bit)).length} bits that both have. ` +
          `Black: the ${shared.length} of them from the ${field.name}. Outlined: bits that only one has.`;
      };
      return make("tr", {}, make("td", {}, choice(table, field.name, highlight)), make("td", {}, field.value),
        make("td", {}, b.fields[index].value), make("td", { className: "number" }, shared.length));
    }));
    table.querySelector("button").click();
  }
  fillWithPeople(byId("pair-a"), data.people.a, "Lucas");
  fillWithPeople(byId("pair-b"), data.people.b, "Lukas");
  byId("pair-a").onchange = byId("pair-b").onchange = show;
  show();
}

function setUpMap() {
  const [map, slider, places] = [byId("map"), byId("home"), data.moves];
  const [xs, ys] = ["x", "y"].map((axis) => places.map((place) => place[axis]));
  const [left, top] = [Math.min(...xs) - 6, Math.min(...ys) - 5];
  map.setAttribute("viewBox", `${left} ${top} ${Math.max(...xs) + 6 - left} ${Math.max(...ys) + 4 - top}`);
  for (const r of [10, 20, 30, 40]) draw(map, "circle", { r, class: "ring" });
  for (const place of places) draw(map, "circle", { cx: place.x, cy: place.y, r: 0.5, class: "place" });
  const path = draw(map, "line", {});
  draw(map, "rect", { x: -0.9, y: -0.9, width: 1.8, height: 1.8 });
  const mover = draw(map, "circle", { r: 1.2, class: "mover" });
  for (const place of places.filter((one) => one.landmark)) {
    draw(map, "text", { x: place.x, y: place.y + (place.km ? -1.7 : 3.4) }, place.suburb);
  }
  function show() {
    const place = places[slider.value];
    for (const [shape, x, y] of [[path, "x2", "y2"], [mover, "cx", "cy"]]) {
      shape.setAttribute(x, place.x);
      shape.setAttribute(y, place.y);
    }
    byId("home-name").textContent = `${place.street}, ${place.suburb}: ${place.km.toFixed(0)} km away`;
    for (const key of ["text", "article", "ours"]) {
      byId(`${key}-bar`).value = place[key];
      byId(`${key}-value`).textContent = `${(100 * place[key]).toFixed(0)}%`;
    }
  }
  map.onpointerdown = map.onpointermove = (event) => {
    if (!event.buttons) return;
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(map.getScreenCTM().inverse());
    const gaps = places.map((place) => Math.hypot(place.x - point.x, place.y - point.y));
    slider.value = gaps.indexOf(Math.min(...gaps));
    show();
  };
  slider.max = places.length - 1;
  slider.value = places.findIndex((place) => place.suburb === "Smithfield");
  slider.oninput = show;
  show();
}

function setUpThreshold() {
  const slider = byId("threshold");
  const pairs = data.ranking.filter((pair) => pair.score >= slider.min);
  function verdict(pair, passes) {
    if (!passes) return pair.true ? ["wrong", "✗ Missed: one person"] : ["idle", "Too low"];
    if (!pair.free) return ["idle", "Skipped: already taken"];
    return pair.true ? ["right", "✓ Linked"] : ["wrong", "✗ Linked, but two people"];
  }
  function show() {
    const passing = pairs.filter((pair) => pair.score >= slider.value).length;
    const links = pairs.slice(0, passing).filter((pair) => pair.free);
    const right = links.filter((pair) => pair.true).length;
    byId("threshold-value").textContent = Number(slider.value).toFixed(2);
    byId("tally").textContent = `${right} right, ${links.length - right} false, ` +
      `${data.ranking.filter((pair) => pair.true).length - right} missed.`;
    byId("ranking").replaceChildren(...pairs.map((pair, rank) => {
      const [className, words] = verdict(pair, rank < passing);
      const cells = [data.people.a[pair.a].name, data.people.b[pair.b].name, words];
      return make("tr", { className: className + (rank === passing ? " first-below" : "") },
        make("td", { className: "number" }, pair.score.toFixed(2)), ...cells.map((text) => make("td", {}, text)));
    }));
  }
  slider.oninput = show;
  show();
}

setUpSteps();
setUpPerson();
setUpPair();
setUpMap();
setUpThreshold();
