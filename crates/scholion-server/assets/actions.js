// Sends a form's action once, and shows its progress and what came of it.
import { all, draw, request } from "./live.js";
import { earlierVersions, hasTypedText } from "./morph.js";

/** Nobody can take in a change that came this shortly before their click. */
const UNSEEN_MS = 500;
/** A form that has just succeeded takes no second click for this long. */
const SETTLE_MS = 2000;
const SAID_MS = 6000;
const QUICK_MS = 400;

/** @type {WeakMap<HTMLFormElement, number>} */
const succeededAt = new WeakMap();
/**
 * A form that the reader has begun to fill in has the version that the page showed then.
 * @type {WeakMap<HTMLFormElement, string>}
 */
const versionsAtStart = new WeakMap();
let saidTimer = 0;

/**
 * @param {HTMLFormElement} form
 * @returns {string}
 */
function versionShown(form) {
  const earlier = earlierVersions.get(form);
  if (earlier && Date.now() - earlier.at < UNSEEN_MS) return earlier.version;
  return String(new FormData(form).get("seen") ?? "");
}

/**
 * @param {HTMLFormElement} form
 * @returns {void}
 */
export function noteStart(form) {
  if (!versionsAtStart.has(form)) versionsAtStart.set(form, versionShown(form));
  if (!hasTypedText(form)) versionsAtStart.delete(form);
}

/**
 * Says something at the foot of the page. Warnings stay until they are closed.
 * @param {string} said
 * @param {string[]} warnings
 * @returns {void}
 */
function announce(said, warnings) {
  const [box] = all("#said");
  const lines = [said, ...warnings].map((line) => Object.assign(document.createElement("p"), { className: "sentence", textContent: line }));
  box.replaceChildren(...lines);
  clearTimeout(saidTimer);
  if (warnings.length === 0) saidTimer = setTimeout(() => box.replaceChildren(), SAID_MS);
  else box.append(Object.assign(document.createElement("button"), { textContent: "Close", onclick: () => box.replaceChildren() }));
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement} status
 * @returns {number} The timer, to clear at the end.
 */
function showProgress(form, status) {
  const started = Date.now();
  const words = all("[data-progress]", form)[0]?.dataset.progress ?? "Working";
  const [bar, seconds] = [document.createElement("progress"), document.createElement("span")];
  bar.ariaLabel = words;
  seconds.ariaHidden = "true";
  return setInterval(() => {
    if (!bar.isConnected) status.replaceChildren(bar, ` ${words}… `, seconds);
    seconds.textContent = `${Math.round((Date.now() - started) / 1000)} s`;
  }, QUICK_MS);
}

/**
 * @param {HTMLFormElement} form
 * @returns {Promise<{said?: string, warnings?: string[], error?: {message: string, hint: string}}>}
 */
async function send(form) {
  // The same key goes with a second try, so that a request whose answer was lost is not carried out twice.
  form.dataset.attempt ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
  const seen = versionsAtStart.get(form) ?? versionShown(form);
  try {
    const response = await request(form.getAttribute("action") ?? "", { ...Object.fromEntries(new FormData(form)), seen, attempt: form.dataset.attempt });
    return await response.json();
  } catch {
    return { error: { message: "the server did not answer", hint: "see whether it was done, or try again" } };
  }
}

/**
 * @param {HTMLFormElement} form
 * @returns {Promise<void>}
 */
export async function act(form) {
  const isSettling = Date.now() - (succeededAt.get(form) ?? 0) < SETTLE_MS && !hasTypedText(form);
  if (form.ariaBusy || isSettling || form.closest("[data-past][data-done]")) return;
  const [status] = all(".status", form);
  const item = form.closest("[data-item]");
  all(".status", item ?? form).forEach((line) => line.replaceChildren());
  status.classList.remove("fault");
  form.ariaBusy = "true";
  const timer = showProgress(form, status);
  const { said = "", warnings = [], error } = await send(form);
  clearInterval(timer);
  status.replaceChildren();
  form.ariaBusy = null;
  versionsAtStart.delete(form);

  if (!error) {
    succeededAt.set(form, Date.now());
    delete form.dataset.attempt;
    form.reset();
    const fold = form.closest("details.fold");
    if (fold?.contains(document.activeElement)) all("summary", fold)[0].focus();
    fold?.removeAttribute("open");
    item?.setAttribute("data-done", said);
    announce(said, warnings);
  }
  await draw().catch(() => false);
  // The reader knows that their own action has changed the page, and a refusal tells them to look again.
  all("form").forEach((other) => other instanceof HTMLFormElement && earlierVersions.delete(other));
  if (!error) return;
  const refusal = `${error.message}; ${error.hint}`;
  status.classList.add("fault", "sentence");
  status.textContent = refusal;
  // The form may have gone with the state that it was for.
  if (!status.isConnected) announce("It was not done", [refusal, ...warnings]);
  else if (warnings.length > 0) announce("It was not done", warnings);
}
