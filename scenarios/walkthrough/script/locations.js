// Map cells and the article's stripes, as in core/encoding/locations.py.
import { normals, uniforms } from "./keys.js";
import { dot, modulo, range, unit } from "./sums.js";

const EARTH_KM = 6371;
const RADIANS = Math.PI / 180;
const GRIDS_A_WIDTH = 5;

function inSpace([latitude, longitude]) {
  const [north, east] = [latitude * RADIANS, longitude * RADIANS];
  const axes = [
    Math.cos(north) * Math.cos(east),
    Math.cos(north) * Math.sin(east),
    Math.sin(north),
  ];
  return axes.map((axis) => EARTH_KM * axis);
}

export function distanceKm(one, other) {
  const [from, to] = [one, other].map(inSpace);
  const chord = Math.hypot(...from.map((axis, at) => axis - to[at]));
  return 2 * EARTH_KM * Math.asin(Math.min(1, chord / (2 * EARTH_KM)));
}

const cross = (u, v) =>
  range(3).map((at) => {
    const [next, last] = [(at + 1) % 3, (at + 2) % 3];
    return u[next] * v[last] - u[last] * v[next];
  });

function cells(field, key) {
  const steps = Math.ceil(field.insertions / GRIDS_A_WIDTH);
  const [turns, offsets] = [normals(key, "turn", 6 * steps), uniforms(key, "offset", 3 * steps)];
  return range(field.insertions).map((index) => {
    const [step, grid] = [Math.floor(index / GRIDS_A_WIDTH), index % GRIDS_A_WIDTH];
    const width = field.finest_km * (field.coarsest_km / field.finest_km) ** (step / (steps - 1));
    const [u, v] = [0, 3].map((at) => turns.slice(6 * step + at, 6 * step + at + 3));
    const axes = [u, cross(u, v), cross(u, cross(u, v))].map(unit);
    const shift = (at) => offsets[3 * step + at] + (grid * (at + 1)) / GRIDS_A_WIDTH;
    return {
      width,
      along: (point) => axes.map((axis, at) => dot(axis, point) / width + shift(at)),
    };
  });
}

function stripes(field, key) {
  const directions = normals(key, "direction", 2 * field.insertions);
  return uniforms(key, "offset", field.insertions).map((offset, index) => {
    const direction = directions.slice(2 * index, 2 * index + 2);
    const width = field.width_km;
    return { width, along: (point) => [dot(direction, point) / width + offset] };
  });
}

function onPlane([latitude, longitude], meridian) {
  const east = modulo(longitude - meridian + 180, 360) - 180;
  return [latitude, east].map((degrees) => EARTH_KM * RADIANS * degrees);
}

/** As an integer, which turns into text much faster than a float does. */
const wholeBelow = (value) => Math.floor(value) | 0;

/** For each hash function: its width in km, and its number followed by the position's cell. */
export function cellsOf(position, field, keys) {
  const cubes = field.method === "cells";
  const functions = keys.remember(`${field.method} ${field.insertions}`, () =>
    (cubes ? cells : stripes)(field, keys.derive("field", field.name, "lsh")),
  );
  const point = cubes ? inSpace(position) : onPlane(position, field.meridian);
  return functions.map(({ width, along }, index) => ({
    width,
    numbers: [index, ...along(point).map(wholeBelow)],
  }));
}
