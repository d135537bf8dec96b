// What the browser tests share: a scratch repo with a real server, and a page in headless Chromium.
// AV and CHROMIUM name the programs. With SCREENSHOTS set to a folder, a picture of each view is kept there.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, before } from "node:test";

import axe from "axe-core";
import { chromium } from "playwright-core";

export const { AV, CHROMIUM, SCREENSHOTS } = process.env;
export const FEES = "FLAT = 5\n\n\ndef tax(total):\n    return total / 5\n\n\ndef shipping(total):\n    return FLAT\n";
export const COMMIT = "git add . && git -c user.name=t -c user.email=t@example.com commit -qm Change";

export const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "dashboard-")));
export const bare = (home) => ({ PATH: process.env.PATH, HOME: home, TMPDIR: home, AV_LISTEN: "127.0.0.1:0", AV_AGENT: "claude", USER: "dana" });
let browser;

before(async () => {
  browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu", "--disable-background-networking"] });
});
after(async () => {
  await browser.close();
  fs.rmSync(scratch, { recursive: true });
});

/** A repo with one file, in a home of its own. */
export function world(t, variables = {}) {
  const home = fs.mkdtempSync(path.join(scratch, "home-"));
  const options = { cwd: path.join(home, "shop"), env: { ...bare(home), ...variables }, encoding: "utf8" };
  const av = (...args) => JSON.parse(execFileSync(AV, ["--json", ...args], options));
  const write = (file, text) => fs.writeFileSync(path.resolve(options.cwd, file), text);
  fs.mkdirSync(options.cwd);
  const sh = (line, cwd = options.cwd) => execFileSync("sh", ["-c", line], { ...options, cwd });
  write("fees.py", FEES);
  sh(`git init -qb main && ${COMMIT}`);
  av("init", "--no-wire", "--no-serve");
  t.after(() => av("down"));

  /** Starts a task that changes the fee, and returns what works in it. */
  const start = (title, fee = "0") => {
    const { slug, workspace } = av("task", "start", "--title", title).task;
    const edit = (file, text) => write(path.join(workspace, file), text);
    edit("fees.py", FEES.replace("return FLAT", `return ${fee}`));
    const own = (...args) => av("--task", slug, ...args);
    return { slug, workspace, edit, av: own, submit: () => own("submit", "--record", "note: Needed"), page: `${url}/tasks/shop/${slug}` };
  };
  const { url } = av("ui", "--no-open");
  return { av, write, sh, start, home, url };
}

/** A page that fails the test if it throws, breaks its policy or loads anything from elsewhere. */
export async function open(t, url, options = {}) {
  const context = await browser.newContext(options);
  context.setDefaultTimeout(20_000);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
  page.on("request", (request) => new URL(request.url()).origin !== new URL(url).origin && faults.push(request.url()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

export const shows = (page, text) => page.getByText(text).filter({ visible: true }).first().waitFor();

export async function checkAccess(page, name) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
  assert.deepEqual(violations.map(({ id, nodes }) => `${name}: ${id} ${nodes[0].html} ${nodes[0].failureSummary}`), []);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} is wider than the screen`);
  if (SCREENSHOTS) await page.screenshot({ path: path.join(SCREENSHOTS, `${name}.png`), fullPage: true });
}

export const click = (within, name) => within.getByRole("button", { name, exact: true }).click();

export const unfold = (within, label) => within.locator("summary", { hasText: label }).click();

/** Keeps the page from hearing of changes, as if they came just before a click. */
export const freeze = (page) => page.route("**/ui/pulse", (route) => route.abort());
