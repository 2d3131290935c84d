import { fill, table } from "./dom.js";
import { clinic, followed, register } from "./people.js";

export function render() {
  const { one, other, same } = followed();
  const row = (person) => ({
    class: (person === one || (same && person === other)) && "followed",
    cells: [person.name, person.written.date_of_birth, person.written.suburb],
  });
  fill("start-clinic", table(["Name", "Born", "Suburb"], clinic.map(row)));
  fill("start-register", table(["Name", "Born", "Suburb"], register.map(row)));
}
