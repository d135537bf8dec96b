// Every view of the dashboard: that it is accessible, safe and live.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import path from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";

import { AV, bare, checkAccess, click, open, scratch, shows, unfold, world } from "./world.mjs";

const HOSTILE = `<img src=x onerror="window.hacked=1"><script>window.hacked=1</script>"'&amp;`;
const VIEWS = {
  board: ["", "Is express free above 50 too?"],
  tasks: ["/tasks?state=queued", "Explain the fees"],
  task: ["/tasks/shop/free-shipping", "The boundary test at exactly 50.00"],
  teams: ["/teams", "1 task, takes up to 1"],
  memory: ["/memory", "invoices never build a Cart"],
  file: ["/file?path=shop/invoice.py", "The accounts export reads the key"],
  packs: ["/packs?task=free-shipping", "recorded in this work"],
  review: ["/tasks/shop/cap-the-discount", "Nobody has approved these files"],
  inbox: ["/inbox", "Inbox"],
  conventions: ["/conventions", "Money is Decimal, never float"],
  usage: ["/usage", "Shown most"],
  activity: ["/activity", "handed off"],
};

test("every view of the demo is accessible, in both themes and at both sizes", async (t) => {
  const demo = spawn(AV, ["--json", "demo", "--serve"], { env: bare(scratch), stdio: ["ignore", "pipe", "inherit"] });
  t.after(() => demo.kill() && once(demo, "exit"));
  const { url } = JSON.parse((await once(createInterface(demo.stdout), "line"))[0]);
  for (const colorScheme of ["light", "dark"]) {
    for (const width of [1280, 390]) {
      const page = await open(t, url, { colorScheme, viewport: { width, height: 720 } });
      for (const [name, [route, text]] of Object.entries(VIEWS)) {
        await page.goto(url + route);
        await shows(page, text);
        await checkAccess(page, `${name}-${colorScheme}-${width}`);
        if (await page.locator("details.fold").evaluateAll((folds) => folds.map((fold) => (fold.open = true)).length)) {
          await checkAccess(page, `${name}-${colorScheme}-${width}-forms`);
        }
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
  for (const route of ["", `/tasks/shop/${task.slug}`, "/teams", `/memory?q=${query}`, "/file?path=<b>.py", `/packs?task=${task.slug}&goal=${query}`, "/usage", "/activity"]) {
    await page.goto(url + route);
    await shows(page, HOSTILE);
    assert.deepEqual(await page.evaluate(() => [window.hacked, document.querySelectorAll("main img, main script").length]), [undefined, 0]);
  }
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

test("a token's role and name decide what is done, and by whom", async (t) => {
  const { av, start } = world(t);
  const task = start("Free shipping");
  task.submit();
  for (const [name, role] of [["rita", "reader"], ["ana", "agent"]]) {
    const { token } = av("token", "create", "--agent", name, "--role", role);
    const page = await open(t, task.page);
    await page.getByLabel("token").fill(token);
    await page.keyboard.press("Enter");
    await shows(page, role === "reader" ? "rita, read only" : "Approve");
    assert.equal((await page.locator("form").count()) > 0, role !== "reader");
    if (role !== "reader") await click(page, "Approve").then(() => shows(page, "Approved free-shipping"));
  }
  assert.equal(av("task", "show", task.slug).task.approved_by, "ana");
});

test("a page from another origin causes no action", async (t) => {
  const { av, url } = world(t);
  const other = http.createServer((_, response) => response.setHeader("content-type", "text/html").end("<p>Elsewhere</p>")).listen(0, "127.0.0.1");
  t.after(() => other.close());
  await once(other, "listening");
  const page = await (await open(t, url)).context().newPage();
  const post = (title) =>
    page.evaluate(([url, title]) => fetch(`${url}/actions/post`, { method: "POST", mode: "no-cors", body: JSON.stringify({ attempt: title, title }) }).then(() => null, () => null), [url, title]);
  await page.goto(`http://127.0.0.1:${other.address().port}`);
  await post("Foreign");
  await page.goto(url);
  await post("Own");
  assert.deepEqual(av("backlog").items.map(({ task }) => task.title), ["Own"]);
});

test("an update takes neither focus, scroll, selection nor typed text, and none of them stops it", async (t) => {
  const { av, start, url } = world(t);
  for (const number of [1, 2, 3, 4, 5]) av("post", "--title", `Job ${number}`);
  start("Asks").av("handoff", "--remaining=More", "--questions=Which rate?");
  const page = await open(t, url, { viewport: { width: 390, height: 400 } });
  await page.getByLabel("Your answer").fill("The reduced");
  const link = page.getByRole("link", { name: "Job 2" });
  await link.focus();
  await link.evaluate((node) => (node.closest("li").scrollIntoView(), getSelection().selectAllChildren(node)));
  const { y } = await link.boundingBox();
  av("post", "--title", "Newest");
  av("claim", "job-4");
  await page.locator(".column", { hasText: "open" }).getByText("Job 4").waitFor();
  await shows(page, "Newest");
  assert.deepEqual(await page.evaluate(() => [document.activeElement.textContent, String(getSelection())]), ["Job 2", "Job 2"]);
  assert.ok(Math.abs((await link.boundingBox()).y - y) < 2);
  assert.equal(await page.getByLabel("Your answer").inputValue(), "The reduced");

  await page.evaluate(() => getSelection().empty());
  av("claim", "job-2");
  await page.locator(".column", { hasText: "open" }).getByText("Job 2").waitFor();
  assert.equal(await page.evaluate(() => document.activeElement.textContent), "Job 2");
});

test("looking changes nothing", async (t) => {
  const { av, sh, start, url } = world(t);
  const task = start("Free shipping");
  task.submit();
  task.edit("new.py", "A = 1\n");
  const state = () => [av("events").events, sh(`${AV} export`)];
  const before = state();
  const page = await open(t, url);
  for (const route of [`/tasks/shop/${task.slug}`, "/teams", "/memory?q=needed", "/inbox", `/packs?task=${task.slug}`, "/activity", "/usage"]) {
    await page.goto(url + route);
  }
  assert.deepEqual(state(), before);
  await shows(page, "Is it helping?");
});

test("usage counts what was sent, and names the records most and never shown", async (t) => {
  const { av, url } = world(t);
  av("record", "--kind=attempt", "--anchor=fees.py:shipping", "--summary=Floats fail for shipping");
  av("record", "--kind=note", "--summary=Deploys happen on Tuesdays");
  const packs = ["a", "b"].map((session) => av(`--session=${session}`, "--agent=codex", "context", "--goal=floats in shipping"));
  const page = await open(t, `${url}/usage`);
  await page.locator("section", { hasText: "Never shown" }).getByText("Deploys happen on Tuesdays").waitFor();
  assert.deepEqual(await page.locator("tbody td").allInnerTexts(), [0, 2, 0, 2, packs[0].tokens + packs[1].tokens, 0].map(String));
  assert.match(await page.locator("section", { hasText: "Shown most" }).innerText(), /Floats fail for shipping\s+2 times/);
});

test("conventions are read, added and removed", async (t) => {
  const { av, url } = world(t);
  const page = await open(t, `${url}/conventions`);
  await unfold(page, "Add a convention");
  await page.getByLabel("The rule").fill("Money is Decimal");
  await page.getByLabel("Required").check();
  await click(page, "Add it");
  await page.locator(".rows").getByText("Money is Decimal").waitFor();
  const [{ id, author, required }] = av("convention", "list").conventions;
  assert.deepEqual([author, required], ["dana", true]);
  await click(page, `Remove ${id}`);
  await shows(page, "This repo has none yet");
});
