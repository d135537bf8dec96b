// Drives the dashboard in headless Chromium against a real server.
// AV and CHROMIUM name the programs. With SCREENSHOTS set to a folder, it keeps a picture of each view there.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";

import axe from "axe-core";
import { chromium } from "playwright-core";

const { AV, CHROMIUM, SCREENSHOTS } = process.env;
const HOSTILE = `<img src=x onerror="window.hacked=1"><script>window.hacked=1</script>"'&amp;`;
const VIEWS = {
  board: ["", "Is express free above 50 too?"],
  tasks: ["/tasks?state=queued", "Explain the fees"],
  task: ["/tasks/shop/free-shipping", "The boundary test at exactly 50.00"],
  teams: ["/teams", "1 of 1 open"],
  memory: ["/memory", "invoices never build a Cart"],
  file: ["/file?path=shop/invoice.py", "The accounts export reads the key"],
  packs: ["/packs?task=free-shipping", "recorded in this work"],
  activity: ["/activity", "handed off"],
};

const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "dashboard-")));
const bare = (home) => ({ PATH: process.env.PATH, HOME: home, TMPDIR: home, AV_LISTEN: "127.0.0.1:0", AV_AGENT: "claude" });
let browser;

before(async () => {
  browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu", "--disable-background-networking"] });
});
after(async () => {
  await browser.close();
  fs.rmSync(scratch, { recursive: true });
});

/** A repo with one file, in a home of its own. */
function world(t, variables = {}) {
  const home = fs.mkdtempSync(path.join(scratch, "home-"));
  const options = { cwd: path.join(home, "shop"), env: { ...bare(home), ...variables }, encoding: "utf8" };
  const av = (...args) => JSON.parse(execFileSync(AV, ["--json", ...args], options));
  const write = (file, text) => fs.writeFileSync(path.resolve(options.cwd, file), text);
  fs.mkdirSync(options.cwd);
  write("fees.py", "FLAT = 5\n\n\ndef tax(total):\n    return total / 5\n\n\ndef shipping(total):\n    return FLAT\n");
  execFileSync("sh", ["-c", "git init -qb main && git add . && git -c user.name=t -c user.email=t@example.com commit -qm Start"], options);
  av("init", "--no-wire", "--no-serve");
  t.after(() => av("down"));
  return { av, write, options, url: av("ui", "--no-open").url };
}

/** A page that fails the test if it throws, breaks its policy or loads anything from elsewhere. */
async function open(t, url, options = {}) {
  const context = await browser.newContext(options);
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

const shows = (page, text) => page.getByText(text).filter({ visible: true }).first().waitFor();

async function checkAccess(page, name) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
  const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
  assert.deepEqual(serious.map(({ id, nodes }) => `${name}: ${id} ${nodes[0].html} ${nodes[0].failureSummary}`), []);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} is wider than the screen`);
  if (SCREENSHOTS) await page.screenshot({ path: path.join(SCREENSHOTS, `${name}.png`), fullPage: true });
}

test("every view of the demo is accessible, in both themes and at both sizes", async (t) => {
  const demo = spawn(AV, ["--json", "demo", "--serve"], { env: bare(scratch), stdio: ["ignore", "pipe", "inherit"] });
  t.after(() => demo.kill() && once(demo, "exit"));
  const { url } = JSON.parse((await once(createInterface(demo.stdout), "line"))[0]);
  for (const colorScheme of ["light", "dark"]) {
    for (const width of [1280, 375]) {
      const page = await open(t, url, { colorScheme, viewport: { width, height: 720 } });
      for (const [name, [route, text]] of Object.entries(VIEWS)) {
        await page.goto(url + route);
        await shows(page, text);
        await checkAccess(page, `${name}-${colorScheme}-${width}`);
      }
    }
  }
});

test("the board updates by itself, says when the server is away, and reconnects", async (t) => {
  const { av, url } = world(t);
  const page = await open(t, url);
  await shows(page, "av task start");
  av("post", "--title", "Port it", "--needs", "cobol");
  await shows(page, "No team's profile covers cobol");
  av("down");
  await shows(page, "The server has gone away");
  av("task", "start", "--title", "While it was away");
  av("up", "--listen", new URL(url).host);
  await shows(page, "While it was away");
  await page.locator("#offline").waitFor({ state: "hidden" });
});

test("HTML and script from agents and repos stay text", async (t) => {
  const { av, write, url } = world(t);
  const { task } = av("task", "start", "--title", HOSTILE, "--goal", `Goal ${HOSTILE}`);
  write(path.join(task.workspace, "fees.py"), `def shipping():\n    return 0  # ${HOSTILE}\n`);
  write("<b>.py", `# ${HOSTILE}\n`);
  const { records } = av("record", "--kind=attempt", "--anchor=fees.py:shipping", `--summary=${HOSTILE}`, `--body=${HOSTILE}`);
  av("dispute", records[0].id, "--reason", HOSTILE);
  av("handoff", "--remaining", HOSTILE, "--questions", HOSTILE);
  const page = await open(t, url);
  const query = encodeURIComponent(HOSTILE);
  for (const route of ["", `/tasks/shop/${task.slug}`, "/teams", `/memory?q=${query}`, "/file?path=<b>.py", `/packs?task=${task.slug}&goal=${query}`, "/activity"]) {
    await page.goto(url + route);
    await shows(page, HOSTILE);
    assert.deepEqual(await page.evaluate(() => [window.hacked, document.querySelectorAll("main img, main script").length]), [undefined, 0]);
  }
});

test("a record stands beside its code, and is found, disputed and confirmed by keyboard", async (t) => {
  const { av, write, url } = world(t);
  const { id } = av("record", "--kind=decision", "--anchor=fees.py:shipping", "--summary=Flat for now").records[0];
  av("--agent=codex", "record", "--kind=note", "--anchor=fees.py:tax", "--summary=A fifth by law");
  write("fees.py", "def tax(total):\n    return total / 5\n\n\ndef shipping(total):\n    return 0\n");
  const page = await open(t, `${url}/file?path=fees.py`);
  assert.equal(await page.locator(".passage", { hasText: "Flat for now" }).locator(".row code").first().innerText(), "def shipping(total):");
  assert.equal(await page.locator(".ink-keyword").first().innerText(), "def");

  for (const [query, summary] of [["kind=note", "A fifth by law"], ["author=claude", "Flat for now"], ["freshness=changed", "Flat for now"]]) {
    await page.goto(`${url}/memory?${query}`);
    assert.deepEqual(await page.locator(".summary").allInnerTexts(), [summary]);
  }
  await page.goto(`${url}/memory`);
  await shows(page, "1 in doubt");
  await page.getByLabel("Search").fill("flat");
  await page.getByText("A fifth by law").waitFor({ state: "detached" });
  await page.getByLabel(`Dispute ${id}`).press("Enter");
  await page.keyboard.press("Tab");
  await page.keyboard.type("It is free now");
  await page.keyboard.press("Enter");
  await shows(page, "disputes it: It is free now");
  await page.getByLabel(`Confirm ${id}`).press("Enter");
  await shows(page, "confirmed since by");
  assert.equal(av("expand", id).record.freshness, "fresh");
});

test("the inspector shows what an agent would get, at any budget, and leaves no trace", async (t) => {
  const { av, url } = world(t);
  av("record", "--kind=attempt", "--anchor=fees.py:shipping", "--summary=Floats fail for shipping");
  const page = await open(t, `${url}/packs`);
  await page.getByLabel("Goal").fill("free shipping");
  await page.getByRole("slider").fill("300");
  await shows(page, "of 300 tokens");
  const previewed = await page.locator(".pack").textContent();
  await shows(page, "No pack has been sent");
  const pack = av("--session=s", "context", "--goal=free shipping", "--budget=300");
  assert.equal(previewed, pack.text);
  assert.equal((await page.locator(".legend b").allInnerTexts()).reduce((sum, tokens) => sum + Number(tokens), 0), pack.tokens);
  await page.reload();
  await page.getByRole("link", { name: pack.receipt }).click();
  await shows(page, `as sent, ${pack.receipt}`);
});

test("with a token set, no data is shown until it is given", async (t) => {
  const { av, url } = world(t, { AV_TOKEN: "sesame" });
  av("task", "start", "--title", "Private work");
  const page = await open(t, url);
  assert.ok(!(await page.content()).includes("shop"));
  await checkAccess(page, "token");
  for (const [token, outcome] of [["wrong", "That is not the token"], ["sesame", "Private work"]]) {
    await page.getByLabel("token").fill(token);
    await page.keyboard.press("Enter");
    await shows(page, outcome);
  }
  await page.getByRole("link", { name: "Activity" }).click();
  av("post", "--title", "Later");
  await shows(page, "posted");
});
