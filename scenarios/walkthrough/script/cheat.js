import { data } from "./data.js";
import { all, byId, count, fill, make, shape } from "./dom.js";
import { legend, marks } from "./grid.js";
import { scaleBar } from "./map.js";
import { followed } from "./people.js";

const { true: homes, guessed, near, reachKm, nearKm } = data.homes;
const MARK_SIZE = 2.2;
const UNITS_A_KM = 50 / reachKm;

const sameSide = homes.filter(([east], person) => east < 0 === guessed[person][0] < 0).length;
const onMap = (point) => point.every((km) => Math.abs(km) <= reachKm);

function drawHomes(id, caption, points, kindOf, meanings, extras = []) {
  const corner = (point) => point.map((km) => (50 + km * UNITS_A_KM) / MARK_SIZE - 0.5);
  const of = (kind) => points.filter((_, person) => kindOf(person) === kind);
  const kinds = Object.keys(meanings);
  const drawn = kinds.map((kind) => marks(kind, of(kind).filter(onMap).map(corner)));
  const counted = kinds.map((kind) => [kind, `${count(of(kind).length)} ${meanings[kind]}`]);
  fill(
    id,
    shape(
      "svg",
      { class: "drawing", viewBox: "0 0 100 100", role: "img", "aria-label": caption },
      shape("g", { transform: `scale(${MARK_SIZE})` }, drawn),
      extras,
      scaleBar(72, 97, UNITS_A_KM, 40),
    ),
    make("figcaption", {}, caption, legend(counted)),
  );
}

drawHomes(
  "true-homes",
  "Where Sydney's people really live. North is at the top.",
  homes,
  (person) => (near[person] ? "disc" : "cross"),
  { disc: `placed within ${nearKm} km of here`, cross: "placed farther off" },
);
drawHomes(
  "guessed-homes",
  `Where the linkage unit put them, often several on one spot. ${count(sameSide)} of ${count(homes.length)} are on their own side of the line. Off the map: ${guessed.filter((point) => !onMap(point)).length}.`,
  guessed,
  (person) => (homes[person][0] < 0 ? "up" : "disc"),
  { up: "really live west (left) of the line", disc: "really live east of it" },
  [shape("path", { class: "rule", d: "M50 0V100", "stroke-dasharray": 2 })],
);

export function render() {
  for (const line of all("[data-about]", byId("cheat"))) {
    line.classList.toggle("followed", line.dataset.about === followed().one.id);
  }
}
