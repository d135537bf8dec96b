// Makes the page match a newer drawing of itself by changing only what differs, so that the reader keeps their focus,
// their place, their selection and what they have typed.

/** The reader or the script sets these attributes, and the server's drawing knows nothing of them. */
const OWN_ATTRIBUTES = ["open", "aria-busy", "data-done", "data-past", "data-attempt", "tabindex"];

/**
 * Each form whose version has changed has the earlier one here, and when that was.
 * @type {WeakMap<HTMLFormElement, {version: string, at: number}>}
 */
export const earlierVersions = new WeakMap();

/**
 * @param {Node} node
 * @returns {boolean} Whether some of the selected text starts or ends in it.
 */
function isSelected(node) {
  const selection = getSelection();
  return selection?.isCollapsed === false && (node.contains(selection.anchorNode) || node.contains(selection.focusNode));
}

/**
 * @param {Element} element
 * @returns {boolean} Whether the reader has typed in it.
 */
export function hasTypedText(element) {
  return [...element.querySelectorAll("input, textarea")].some(
    (field) =>
      (field instanceof HTMLTextAreaElement || (field instanceof HTMLInputElement && field.type === "text")) &&
      field.value !== field.defaultValue,
  );
}

/**
 * @param {Node} node
 * @returns {boolean} Whether it must stay, although the newer drawing lacks it.
 */
function isHeld(node) {
  if (isSelected(node)) return true;
  // An item that was just dealt with stays too, or the next one would slide under the pointer.
  return node instanceof Element && (node.matches("[data-done], [aria-busy], :has([aria-busy])") || hasTypedText(node));
}

/**
 * @param {Node} node
 * @returns {string} What it is known by among its siblings.
 */
function keyOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return `${node.nodeName} ${node.getAttribute("data-key") ?? node.getAttribute("name") ?? node.classList[0] ?? ""}`;
}

/**
 * @param {Element} old
 * @param {Element} next
 * @returns {void}
 */
function copyAttributes(old, next) {
  for (const name of new Set([...old.getAttributeNames(), ...next.getAttributeNames()])) {
    const value = next.getAttribute(name);
    if (OWN_ATTRIBUTES.includes(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

/**
 * @param {Node} old
 * @param {Node} next
 * @returns {void}
 */
export function morph(old, next) {
  if (!(old instanceof Element && next instanceof Element)) {
    if (old.nodeValue !== next.nodeValue && !isSelected(old)) old.nodeValue = next.nodeValue;
    return;
  }
  if (old.matches(".status") || old.isEqualNode(next)) return;
  if (old instanceof HTMLInputElement && old.name === "seen" && old.form) {
    earlierVersions.set(old.form, { version: old.value, at: Date.now() });
  }
  old.removeAttribute("data-past");
  copyAttributes(old, next);
  morphChildren(old, next);
}

/**
 * @param {Element} old
 * @param {Element} next
 * @returns {void}
 */
function morphChildren(old, next) {
  /** @type {Map<string, ChildNode[]>} */
  const unmatched = new Map();
  for (const child of [...old.childNodes].reverse()) {
    const twins = unmatched.get(keyOf(child)) ?? [];
    twins.push(child);
    unmatched.set(keyOf(child), twins);
  }
  const wanted = [...next.childNodes].map((child) => {
    const match = unmatched.get(keyOf(child))?.pop();
    if (match) morph(match, child);
    return match ?? child;
  });
  for (const child of [...unmatched.values()].flat()) {
    if (!isHeld(child)) child.remove();
    else if (child instanceof Element) child.setAttribute("data-past", "");
  }

  // Moving a node takes its focus and its selection, so the one that has them stays and the others go around it.
  const fixed = wanted.findIndex((child) => child.parentNode === old && (child.contains(document.activeElement) || isSelected(child)));
  /** @type {ChildNode | null} */
  let previous = null;
  for (const [position, child] of wanted.entries()) {
    /** @type {ChildNode | null} */
    let place = previous ? previous.nextSibling : old.firstChild;
    while (place instanceof Element && place !== child && place.hasAttribute("data-past")) place = place.nextSibling;
    if (place !== child && position !== fixed) old.insertBefore(child, place);
    previous = child;
  }
}
