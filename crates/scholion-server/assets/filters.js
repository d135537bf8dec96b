// Applies a filter as it is typed, and gives each search an entry in the browser's history.
import { all, draw } from "./live.js";

const TYPING_MS = 150;

let timer = 0;
/** This is the field that made the latest entry and what it held, for as long as more typing may replace that entry. */
let unfinished = /** @type {{name: string, value: string, wasCut: boolean} | null} */ (null);
let shown = location.search;

/**
 * @param {HTMLFormElement} form
 * @param {HTMLInputElement} [field] The field that is being typed in. Without one, the search is finished.
 * @returns {Promise<boolean>}
 */
export function applyFilter(form, field) {
  clearTimeout(timer);
  const pairs = [...new FormData(form)].filter(([, value]) => value !== "").map(([key, value]) => [key, String(value)]);
  const address = new URL(`${form.action}?${new URLSearchParams(pairs)}`);
  const last = unfinished?.name === (field ?? document.activeElement)?.getAttribute("name") ? unfinished : null;
  const value = last ? String(new FormData(form).get(last.name)) : "";
  const goesOn = last !== null && (last.wasCut || field?.type === "range" || value.startsWith(last.value));
  if (goesOn) history.replaceState(null, "", address);
  else if (address.search !== location.search) history.pushState(null, "", address);
  const before = last?.value ?? new URLSearchParams(shown).get(field?.name ?? "") ?? "";
  unfinished = field ? { name: field.name, value: field.value, wasCut: before.startsWith(field.value) } : null;
  shown = location.search;
  all("[data-done]").forEach((item) => item.removeAttribute("data-done"));
  return draw();
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLInputElement | HTMLSelectElement} field
 * @returns {void}
 */
export function onFilterInput(form, field) {
  all(`output[for="${field.id}"]`).forEach((output) => (output.textContent = field.value));
  clearTimeout(timer);
  timer = setTimeout(() => applyFilter(form, field instanceof HTMLInputElement ? field : undefined).catch(() => false), TYPING_MS);
}

/** @returns {void} */
export function onHistoryMove() {
  // The fields must show the earlier search too. A move within the page changes only the hash.
  if (location.search !== shown) location.reload();
}
