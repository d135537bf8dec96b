// Keeps a page current, and sends its forms. All markup comes from the server, whose templates escape it.
"use strict";

const POLL_MS = 1000;
/** Leases lapse and files change with no write to the store. */
const REDRAW_MS = 30_000;
const TYPING_MS = 150;

let drawnAt = Date.now();
/** Only the latest request for the page may draw it. */
let latestDraw = 0;
let typingTimer = 0;

/**
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {HTMLElement[]}
 */
const all = (selector, within = document) => [...within.querySelectorAll(selector)].filter((node) => node instanceof HTMLElement);

/**
 * The token goes in a header and never in a cookie, which every other port of this host would be sent too.
 * @param {string} url
 * @param {object} [body]
 * @returns {Promise<Response>}
 */
function request(url, body) {
  const token = sessionStorage.getItem("token");
  const headers = new Headers(token ? { Authorization: `Bearer ${token}` } : {});
  const signal = AbortSignal.timeout(15_000);
  return fetch(url, body ? { method: "POST", headers, signal, body: JSON.stringify(body) } : { headers, signal });
}

/**
 * What a control is known by from one drawing to the next.
 * @param {HTMLElement} node
 * @returns {string}
 */
function keyOf(node) {
  const place = node.closest(".margin") ? "margin" : "";
  const own = node.dataset.key ?? node.getAttribute("href") ?? node.getAttribute("aria-label") ?? node.textContent;
  return `${place} ${node.closest("article")?.dataset.id} ${own}`;
}

/** @returns {Promise<boolean>} Whether the server let us in. */
async function draw() {
  const turn = ++latestDraw;
  const response = await request(location.href);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (turn !== latestDraw) return true;
  const [live, next] = [document, page].map((root) => root.getElementById("live"));
  if (live && next) {
    const open = new Set(all("details[open]", live).map(keyOf));
    const focused = all(":focus", live).map(keyOf)[0];
    live.replaceWith(next);
    all("details", next).forEach((details) => details.toggleAttribute("open", open.has(keyOf(details))));
    all("a, button, summary", next).find((node) => keyOf(node) === focused)?.focus({ preventScroll: true });
    all("main")[0].dataset.pulse = all("main", page)[0].dataset.pulse;
  } else if (live || next) {
    document.body.replaceWith(page.body);
  }
  document.title = page.title;
  drawnAt = Date.now();
  showAges();
  return response.status !== 401;
}

/** @returns {boolean} Whether drawing now would lose what the reader is typing or selecting. */
function isBusy() {
  const isTyping = all("#live input").some((input) => input.matches(":focus, :not(:placeholder-shown)"));
  return isTyping || getSelection()?.isCollapsed === false;
}

/** @returns {Promise<void>} */
async function poll() {
  let isReachable = true;
  try {
    if (!document.hidden && document.getElementById("live")) {
      const pulse = await (await request("/ui/pulse")).text();
      const isOld = pulse !== all("main")[0].dataset.pulse || Date.now() - drawnAt > REDRAW_MS;
      if (isOld && !isBusy()) await draw();
    }
  } catch {
    isReachable = false;
  }
  document.getElementById("offline")?.toggleAttribute("hidden", isReachable);
  setTimeout(poll, POLL_MS);
}

/** @returns {void} */
function showAges() {
  for (const time of all("time")) {
    const minutes = Math.floor((Date.now() - Date.parse(time.getAttribute("datetime") ?? "")) / 60_000);
    if (minutes < 1) time.textContent = "just now";
    else if (minutes < 60) time.textContent = `${minutes} min ago`;
    else if (minutes < 24 * 60) time.textContent = `${Math.floor(minutes / 60)} h ago`;
    else time.textContent = time.title.slice(0, 10);
  }
}

/**
 * @param {HTMLFormElement} form
 * @returns {Promise<boolean>}
 */
function applyFilter(form) {
  const pairs = [...new FormData(form)].filter(([, value]) => value !== "").map(([key, value]) => [key, String(value)]);
  history.replaceState(null, "", `${form.action}?${new URLSearchParams(pairs)}`);
  return draw();
}

/**
 * Confirms or disputes the record that the form is in.
 * @param {HTMLFormElement} form
 * @param {HTMLElement} record
 * @returns {Promise<string>} What went wrong, if anything.
 */
async function correct(form, record) {
  const { id, repo, task } = record.dataset;
  const scope = { repo, task, no_task: !task, agent: all("main")[0].dataset.person };
  const reply = await (await request(`/v1/${form.dataset.call}`, { id, ...scope, ...Object.fromEntries(new FormData(form)) })).json();
  if (reply.error) return `${reply.error.message}; ${reply.error.hint}`;
  form.reset();
  const details = form.closest("details[data-key=dispute]");
  details?.removeAttribute("open");
  details?.querySelector("summary")?.focus();
  await draw();
  return "";
}

/**
 * @param {HTMLFormElement} form
 * @returns {Promise<string>} What went wrong, if anything.
 */
async function signIn(form) {
  const token = form.querySelector("input")?.value.trim() ?? "";
  sessionStorage.setItem("token", token);
  if (/^[ -~]+$/.test(token) && (await draw())) return "";
  sessionStorage.removeItem("token");
  return "That is not the token.";
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement)) return;
  event.preventDefault();
  const record = form.closest("article");
  let fault = "";
  try {
    if (record) fault = await correct(form, record);
    else if (form.id === "token-form") fault = await signIn(form);
    else await applyFilter(form);
  } catch {
    fault = "The server cannot be reached.";
  }
  all(".fault", record ?? form).forEach((line) => (line.textContent = fault));
});

document.addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLInputElement || target instanceof HTMLSelectElement)) return;
  const form = target.form;
  if (!form?.hasAttribute("data-filter")) return;
  all(`output[for="${target.id}"]`).forEach((output) => (output.textContent = target.value));
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => form.requestSubmit(), TYPING_MS);
});

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element) || target.id !== "theme") return;
  const root = document.documentElement;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
});

// Before the body is drawn, so that neither the wrong theme nor the prompt flashes by.
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
document.documentElement.classList.toggle("has-token", sessionStorage.getItem("token") !== null);

document.addEventListener("DOMContentLoaded", async () => {
  showAges();
  if (document.getElementById("token-form") && sessionStorage.getItem("token")) await draw().catch(() => false);
  document.documentElement.classList.remove("has-token");
  document.getElementById("token")?.focus();
  setTimeout(poll, POLL_MS);
});
