// The map and the list on which a new home is chosen.
import { data } from "./data.js";
import { byId, fill, options, setValue, shape } from "./dom.js";
import { distanceKm } from "./locations.js";
import * as state from "./state.js";
import { indexOfMost } from "./sums.js";

export const { places } = data.map;
const { unitsAKm, height } = data.map;
const ADDRESS = ["street", "suburb", "postcode", "latitude", "longitude"];

export const addressOf = (place) => Object.fromEntries(ADDRESS.map((part) => [part, place[part]]));
export const homeOf = (person) =>
  places.find((place) => ADDRESS.every((part) => place[part] === person.written[part]));
/** Several places may have one position, so the one to prefer comes first. */
export const placeAt = (position, preferred = places[0]) =>
  [preferred, ...places].find((place) => `${place.latitude},${place.longitude}` === `${position}`);
export const chosenPlace = (setting) => places[state.whole(setting, 0, places.length - 1, -1)];
export const kmApart = (one, other) =>
  distanceKm([one.latitude, one.longitude], [other.latitude, other.longitude]);
export const placeName = (place) => [place.street, place.suburb].filter(Boolean).join(", ");

/** A scale bar of a round length, whose left end is at x, y. */
export function scaleBar(x, y, unitsPerKm, longest) {
  const km = 10 ** Math.floor(Math.log10(longest / unitsPerKm));
  return [
    shape("path", { class: "rule", d: `M${x} ${y - 1}v1h${km * unitsPerKm}v-1` }),
    shape("text", { class: "from-left", x: x + km * unitsPerKm + 1, y }, `${km} km`),
  ];
}

/** Only a click or a mouse's drag moves the home, so a finger can scroll from the map. */
export function makeClickable(id, changesFor) {
  const map = byId(id);
  const nearest = (event) => {
    const toMap = map.getScreenCTM().inverse();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toMap);
    return indexOfMost(places.map((place) => -Math.hypot(place.x - x, place.y - y)));
  };
  const pointedAt = (event) => changesFor(event.target.dataset.place ?? nearest(event));
  map.addEventListener("click", (event) => state.choose(pointedAt(event)));
  map.addEventListener("pointermove", (event) => {
    if (event.pointerType === "mouse" && event.buttons === 1) state.adjust(pointedAt(event));
  });
  const label = (place, at) =>
    place.labelled
      ? [shape("text", { x: place.x, y: place.y - 2, "data-place": at }, place.suburb)]
      : [];
  map.setAttribute("viewBox", `0 0 100 ${height}`);
  map.append(
    ...places.map((place) => shape("circle", { class: "place", cx: place.x, cy: place.y, r: 0.6 })),
    ...scaleBar(3, height - 3, unitsAKm, 40),
    shape("g", { id: `${id}-move` }),
    ...places.flatMap(label),
  );
}

const nearestFirst = (from) =>
  places
    .map((place, at) => ({ place, at, km: from ? kmApart(from, place) : 0 }))
    .sort((one, other) => one.km - other.km)
    .map(({ place, at, km }) => [at, placeName(place) + (from ? ` (${km.toFixed(0)} km)` : "")]);

/** Either home is undefined if it has no position. `listId` is the map's twin for the keyboard. */
export function drawMove(id, listId, from, to) {
  const drawn = [
    from && to && shape("path", { class: "rule", d: `M${from.x} ${from.y}L${to.x} ${to.y}` }),
    to && shape("circle", { class: "new-home", cx: to.x, cy: to.y, r: 1.7 }),
    from && shape("rect", { class: "old-home", x: from.x - 1, y: from.y - 1, width: 2, height: 2 }),
  ];
  fill(`${id}-move`, drawn.filter(Boolean));
  const list = byId(listId);
  const listed = `${places.indexOf(from)} ${!to}`;
  if (list.dataset.listed !== listed) {
    list.dataset.listed = listed;
    fill(listId, options([...(to ? [] : [[-1, "No position"]]), ...nearestFirst(from)]));
  }
  setValue(listId, places.indexOf(to));
}
