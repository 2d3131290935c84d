// What a custodian does to typed values, as in core/cleaning/v1. The tables come from there.
import { data } from "./data.js";

const { folds, addressWords, sexes, placeholders, placeholdersOrNames, noDates } = data.rules;
const FOLDS = folds.map(([first, folded]) => [first, folded.split("|")]);
const CHINESE = /[\u4e00-\u9fff]/;
const SPREADSHEET_ERROR = /^\s*(#(N\/A|[A-Z/0]+[!?])|\(blank\))\s*$/;

const lookUp = (words, word, fallback) => (Object.hasOwn(words, word) ? words[word] : fallback);

/** "?" for a character that this page cannot clean exactly as nearlink does. */
function foldCharacter(character) {
  if (CHINESE.test(character)) return character;
  const code = character.codePointAt(0);
  return FOLDS.map(([first, folded]) => folded[code - first]).find((f) => f !== undefined) ?? "?";
}

function fold(text) {
  if (SPREADSHEET_ERROR.test(text)) return "";
  const letters = [...text.replaceAll("\u00b4", "'").normalize("NFKC")].map(foldCharacter);
  return letters.join("").replace(/ +/g, " ").trim();
}

const isPlaceholder = (text) => fold(text) === "" || placeholders.includes(fold(text));
const isUpper = (text) => text === text.toUpperCase() && text !== text.toLowerCase();
const isLower = (text) => text === text.toLowerCase() && text !== text.toUpperCase();
const isTitle = (word) => /^[A-Z][a-z]+$/.test(word);

/** People are called Nan and Null, and exports write those for "no value". */
function cleanName(name, otherName) {
  const lower = name.toLowerCase();
  if (!placeholdersOrNames.includes(lower)) {
    return isPlaceholder(name) || !/\p{L}/u.test(fold(name)) ? "" : fold(name);
  }
  const sameCase = [name, otherName].every(isUpper(name) ? isUpper : isLower);
  const real = isTitle(name) || (sameCase && !isPlaceholder(otherName));
  return real && fold(otherName) !== lower ? lower : "";
}

function cleanAddress(text) {
  const words = isPlaceholder(text) ? [] : fold(text).split(" ");
  return words.map((word) => lookUp(addressWords, word, word)).join(" ");
}

function cleanPostcode(text) {
  const code = (isPlaceholder(text) ? "" : fold(text))
    .replace(/^(\d+) 0+$/, "$1")
    .replaceAll(" ", "")
    .replace(/^(\d{5})\d{4}$/, "$1")
    .replace(/^0+$/, "");
  return /^\d{3}$/.test(code) ? `0${code}` : code;
}

const ISO_DATE = /^\d{4}-\d\d-\d\d$/;

function cleanDate(text) {
  const digits = ISO_DATE.test(text) ? text.replaceAll("-", "") : "";
  return noDates.includes(digits) || digits.startsWith("9999") ? "" : digits;
}

/** A value that cannot be read here is left out, with a note, unless it is as `original` had it. */
export function clean(written, original) {
  const notes = [];
  const read = (field) => {
    const text = written[field].trim();
    const odd = [...text, ...text.normalize("NFKC")].find((one) => foldCharacter(one) === "?");
    if (!odd) return text;
    if (text === original?.written[field]) return original.cleaned[field];
    notes.push(`This page cannot clean “${odd}”, so “${text}” is left out.`);
    return "";
  };
  const [given, surname, date] = ["given_name", "surname", "date_of_birth"].map(read);
  if (date && !ISO_DATE.test(date)) notes.push("The date is left out until it is like 1984-03-09.");
  const cleaned = {
    given_name: cleanName(given, surname),
    surname: cleanName(surname, given),
    date_of_birth: cleanDate(date),
    sex: lookUp(sexes, fold(written.sex), ""),
    street: cleanAddress(read("street")),
    suburb: cleanAddress(read("suburb")),
    postcode: cleanPostcode(read("postcode")),
    location: written.latitude === null ? null : [written.latitude, written.longitude],
  };
  return { cleaned, notes };
}
