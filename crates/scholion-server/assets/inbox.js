// The inbox's keys. They act on the record that has the focus, or else on the first one.
import { all } from "./live.js";

/** @type {Record<string, string>} */
const ACTIONS = { k: "confirm", r: "reword", d: "retire" };

/** @returns {HTMLElement[]} */
const waiting = () => all(".inbox > article:not([data-done], :has([aria-busy]))");

/**
 * Puts the focus on the next record that waits, or on the previous one.
 * @param {Element} item
 * @param {number} direction
 * @returns {void}
 */
export function moveOn(item, direction = Node.DOCUMENT_POSITION_FOLLOWING) {
  const others = waiting().filter((other) => item.compareDocumentPosition(other) & direction);
  const next = others.at(direction === Node.DOCUMENT_POSITION_FOLLOWING ? 0 : -1);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "center" });
}

/** @returns {void} */
export function focusFirst() {
  waiting()[0]?.focus({ preventScroll: true });
}

/**
 * @param {KeyboardEvent} event
 * @returns {void}
 */
export function onInboxKey(event) {
  const { target } = event;
  if (!(target instanceof Element) || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const item = target.closest(".inbox > article") ?? (target.matches("body, main") ? waiting()[0] : null);
  const key = event.key.toLowerCase();
  if (!(item instanceof HTMLElement)) return;
  if (key === "escape") {
    all("details.fold", item).forEach((fold) => fold.removeAttribute("open"));
    item.focus();
  }
  if (target.matches("input, textarea")) return;
  if (key === "n" || key === "p") moveOn(item, key === "n" ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING);
  const form = item.querySelector(`form[data-key="${ACTIONS[key]}"]`);
  if (!(form instanceof HTMLFormElement)) return;
  event.preventDefault();
  const fold = form.closest("details");
  if (!fold) return form.requestSubmit();
  fold.open = true;
  const [field] = all("input:not([type=hidden])", form);
  field.focus();
  if (field instanceof HTMLInputElement) field.select();
}
