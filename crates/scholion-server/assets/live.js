// Keeps a page current. All markup comes from the server, whose templates escape it.
import { morph } from "./morph.js";

const POLL_MS = 1000;
/** Leases lapse and files change with no write to the store. */
const REDRAW_MS = 10_000;
const PATIENCE_MS = 15_000;

let drawnAt = Date.now();
/** Only the latest request for the page may draw it. */
let latestDraw = 0;

/**
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {HTMLElement[]}
 */
export const all = (selector, within = document) => [...within.querySelectorAll(selector)].filter((node) => node instanceof HTMLElement);

/**
 * The token goes in a header and never in a cookie, which every other port of this host would be sent too.
 * @param {string} url
 * @param {object} [body] With one, it is an action, which takes as long as it takes.
 * @returns {Promise<Response>}
 */
export function request(url, body) {
  const token = sessionStorage.getItem("token");
  const headers = new Headers(token ? { Authorization: `Bearer ${token}` } : {});
  return fetch(url, body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers, signal: AbortSignal.timeout(PATIENCE_MS) });
}

/**
 * @param {ParentNode} within
 * @returns {void}
 */
export function showAges(within) {
  for (const time of all("time", within)) {
    const minutes = Math.floor((Date.now() - Date.parse(time.getAttribute("datetime") ?? "")) / 60_000);
    if (minutes < 1) time.textContent = "just now";
    else if (minutes < 60) time.textContent = `${minutes} min ago`;
    else if (minutes < 24 * 60) time.textContent = `${Math.floor(minutes / 60)} h ago`;
    else time.textContent = time.title.slice(0, 10);
  }
}

/**
 * Runs `change`. If that removes the focused control, the focus goes to its twin or to what held it.
 * @param {() => void} change
 * @returns {void}
 */
function keepingFocus(change) {
  const focused = document.activeElement;
  const holders = [];
  for (let holder = focused?.parentElement; holder; holder = holder.parentElement) holders.push(holder);
  /** @param {Element} node */
  const keyOf = (node) => `${node.closest("[data-key]")?.getAttribute("data-key")} ${node.getAttribute("href") ?? node.textContent}`;
  const key = focused && focused !== document.body ? keyOf(focused) : "";
  change();
  if (!focused || focused.isConnected) return;
  const twin = all("#live :is(a, button, summary)").find((node) => keyOf(node) === key);
  const target = twin ?? holders.find((holder) => holder.isConnected && holder.checkVisibility());
  if (target && !twin) target.tabIndex = -1;
  target?.focus({ preventScroll: true });
}

/** @returns {void} */
export function showTarget() {
  const target = document.getElementById(location.hash.slice(1));
  all(".target").forEach((node) => node.classList.remove("target"));
  if (target instanceof HTMLDetailsElement) target.open = true;
  target?.classList.add("target");
  target?.scrollIntoView();
}

/** @returns {Promise<boolean>} Whether the server let us in. */
export async function draw() {
  const turn = ++latestDraw;
  const response = await request(location.href);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (turn !== latestDraw) return true;
  showAges(page);
  const [live, next] = [document, page].map((root) => root.getElementById("live"));
  if (live && next) {
    page.getElementById(location.hash.slice(1))?.classList.add("target");
    keepingFocus(() => morph(live, next));
    all("main")[0].dataset.pulse = all("main", page)[0].dataset.pulse;
  } else if (live || next) {
    document.body.replaceWith(page.body);
    showTarget();
  }
  document.title = page.title;
  drawnAt = Date.now();
  return response.status !== 401;
}

/** @returns {Promise<void>} */
export async function poll() {
  let isReachable = true;
  try {
    if (!document.hidden && document.getElementById("live")) {
      const pulse = await (await request("/ui/pulse")).text();
      if (pulse !== all("main")[0].dataset.pulse || Date.now() - drawnAt > REDRAW_MS) await draw();
    }
  } catch {
    isReachable = false;
  }
  document.getElementById("offline")?.toggleAttribute("hidden", isReachable);
  setTimeout(poll, POLL_MS);
}
