// Starts the page's script, and hands each event to the module that deals with it.
import { act, noteStart } from "./actions.js";
import { applyFilter, onFilterInput, onHistoryMove } from "./filters.js";
import { focusFirst, moveOn, onInboxKey } from "./inbox.js";
import { all, draw, poll, showAges, showTarget } from "./live.js";

/**
 * @param {HTMLFormElement} form
 * @returns {Promise<void>}
 */
async function signIn(form) {
  const token = form.querySelector("input")?.value.trim() ?? "";
  sessionStorage.setItem("token", token);
  try {
    if (/^[ -~]+$/.test(token) && (await draw())) return focusFirst();
    all(".fault", form)[0].textContent = "That is not the token.";
  } catch {
    all(".fault", form)[0].textContent = "The server cannot be reached.";
  }
  sessionStorage.removeItem("token");
}

/** @returns {void} */
function switchTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement)) return;
  event.preventDefault();
  if (form.matches("#token-form")) signIn(form);
  else if (form.matches("[data-filter]")) applyFilter(form).catch(() => false);
  else act(form);
  const item = form.closest(".inbox > article");
  if (item) moveOn(item);
});

document.addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLInputElement || target instanceof HTMLSelectElement || target instanceof HTMLTextAreaElement)) return;
  if (target.form?.matches(".act")) noteStart(target.form);
  else if (target.form?.matches("[data-filter]") && !(target instanceof HTMLTextAreaElement)) onFilterInput(target.form, target);
});

document.addEventListener("click", (event) => {
  if (!(event.target instanceof Element)) return;
  if (event.target.matches("#theme")) switchTheme();
  // The second click of a double click may land on whatever has taken the first one's place.
  if (event.detail > 1 && event.target.closest(".act button, .fold > summary")) event.preventDefault();
});

document.addEventListener("keydown", onInboxKey);
addEventListener("popstate", onHistoryMove);
addEventListener("hashchange", showTarget);

showAges(document);
if (document.getElementById("token-form") && sessionStorage.getItem("token")) await draw().catch(() => false);
else if (performance.getEntriesByType("navigation").every((entry) => entry.toJSON().type === "navigate")) showTarget();
document.documentElement.classList.remove("has-token");
document.getElementById("token")?.focus();
focusFirst();
poll();
