// Reading and tending the memory from the dashboard.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";

import { AV, COMMIT, FEES, checkAccess, click, freeze, open, shows, unfold, world } from "./world.mjs";

const note = (av, summary, ...anchors) => av("record", "--kind=note", `--summary=${summary}`, ...anchors.map((anchor) => `--anchor=${anchor}`)).records[0].id;
const summaries = (page) => page.locator(".summary").allInnerTexts();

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

test("a second click on Confirm confirms nothing more", async (t) => {
  const { av, write, url } = world(t);
  const ids = ["First", "Second", "Third"].map((summary) => note(av, summary, "fees.py:shipping"));
  write("fees.py", FEES.replace("return FLAT", "return 0"));
  const page = await open(t, `${url}/memory?freshness=changed`);
  const { x, y } = await page.getByLabel(`Confirm ${ids[2]}`).boundingBox();
  await page.mouse.dblclick(x + 5, y + 5, { delay: 100 });
  await page.locator("[data-past]").waitFor();
  await page.mouse.click(x + 5, y + 5);
  await page.waitForTimeout(1000);
  assert.deepEqual(ids.map((id) => av("expand", id).record.freshness), ["changed", "changed", "fresh"]);
});

test("a changed record shows what changed, and is not confirmed against unseen code", async (t) => {
  const { av, write, url } = world(t);
  const id = note(av, "Flat for now", "fees.py:shipping");
  write("fees.py", FEES.replace("return FLAT", "return 0"));
  const page = await open(t, `${url}/memory`);
  const change = async () => (await page.locator(".diff :is(.removed, .added)").allInnerTexts()).map((line) => line.replaceAll(/\s+/g, " ").trim());
  assert.deepEqual(await change(), ["- return FLAT", "+ return 0"]);
  await freeze(page);
  write("fees.py", FEES.replace("return FLAT", "return 99"));
  await click(page, `Confirm ${id}`);
  await shows(page, "code has changed since the page was drawn");
  assert.deepEqual([await change(), av("expand", id).record.freshness], [["- return FLAT", "+ return 99"], "changed"]);
});

test("a dead end shows its diff and its error", async (t) => {
  const { av, write, url } = world(t);
  write("fees.py", FEES.replace("return FLAT", "return round(total * 0.1)"));
  av("record", "--kind=attempt", "--summary=A tenth is too much", "--keep-diff", "--error=AssertionError: fee is 12");
  write("fees.py", FEES);
  const page = await open(t, `${url}/memory`);
  await unfold(page, "What was tried");
  for (const text of ["AssertionError: fee is 12", "return round(total * 0.1)"]) await shows(page, text);
});

test("confirming asks what becomes of an anchor that is gone", async (t) => {
  const { av, write, url } = world(t);
  const id = note(av, "Both round down", "fees.py:tax", "fees.py:shipping");
  write("fees.py", "def tax(total):\n    return total / 5\n\n\nclass Post:\n    days = 3\n");
  const page = await open(t, `${url}/memory`);
  await page.getByLabel(`Confirm ${id}`).click();
  await shows(page, "is gone. What should become of this anchor?");
  await checkAccess(page, "gone-anchor");
  await page.getByLabel("Use other code").check();
  await page.getByLabel("The other code").fill("fees.py:Post");
  await click(page, "Confirm it");
  await shows(page, "Confirmed");
  assert.deepEqual(av("expand", id).record.anchors, ["fees.py:tax", "fees.py:Post"]);
});

test("a search gives what `av search` does, and Back gives the one before", async (t) => {
  const { av, url } = world(t);
  const old = note(av, "Tax rounds down, and tax is due", "fees.py:tax");
  av("record", "--kind=decision", "--summary=Tax rounds up", `--supersedes=${old}`);
  av("handoff", "--remaining=Test the tax");
  note(av, "Shipping is flat");
  const page = await open(t, `${url}/memory`);
  const found = (words) => av("search", words).records.map(({ summary }) => summary);
  for (const [words, gone] of [["tax", "Shipping is flat"], ["shipping", "Tax rounds up"]]) {
    await page.getByLabel("Search").fill(words);
    await page.getByText(gone).waitFor({ state: "detached" });
    assert.deepEqual(await summaries(page), found(words));
  }
  await page.goBack();
  await shows(page, "Tax rounds up");
  assert.deepEqual([await page.getByLabel("Search").inputValue(), (await summaries(page)).length], ["tax", 3]);
});

test("a dispute keeps its text while the page updates, and a record is written, retired and brought back", async (t) => {
  const { av, url } = world(t);
  const id = note(av, "Flat for now", "fees.py:shipping");
  const page = await open(t, `${url}/memory`);
  await page.getByLabel(`Dispute ${id}`).click();
  await page.getByLabel("What is wrong with it?").pressSequentially("It is ");
  note(av, "Written meanwhile");
  await shows(page, "Written meanwhile");
  await page.keyboard.type("free now\n");
  await shows(page, "dana disputes it: It is free now");

  await unfold(page, "Write a record");
  await page.getByLabel("In one line").fill("Tax is set by law");
  await page.getByLabel("The code that it is about").fill("fees.py:tax");
  await click(page, "Record it");
  await shows(page, "Recorded rec:");
  const written = () => av("search", "law").records[0];
  assert.deepEqual([written().author, written().anchors], ["dana", ["fees.py:tax"]]);
  await page.getByLabel(`Retire ${written().id}`).click();
  await page.keyboard.press("Tab");
  await page.keyboard.type("The law changed\n");
  await page.locator("[data-past]").waitFor();
  await page.goto(`${url}/memory?freshness=retired`);
  await shows(page, "Retired by dana: The law changed");
  await click(page, `Bring back ${written().id}`);
  await shows(page, "Confirmed");
  assert.equal(written().retired, undefined);
});

test("an anchor leads to its line, and the tree's counts are those of its lists", async (t) => {
  const { av, sh, write, url } = world(t);
  sh("mkdir -p shop/tax && cp fees.py shop/a.py && cp fees.py shop/tax/b.py");
  write("shop/long.py", `${"# A comment\n".repeat(1200)}\ndef late():\n    return 1\n${"\n# More".repeat(100)}`);
  note(av, "On two files", "shop/a.py:tax", "shop/tax/b.py:tax");
  note(av, "On a folder", "shop/tax");
  note(av, "Far down", "shop/long.py:late");
  const page = await open(t, `${url}/memory`);
  await shows(page, "3 records");
  const entries = await page.locator(".entry").evaluateAll((all) => all.map((entry) => [entry.querySelector("a").href, Number(entry.lastChild.textContent)]));
  assert.deepEqual(entries.map(([, count]) => count), [3, 2, 1, 1, 1]);
  for (const [address, count] of entries) {
    await page.goto(address);
    assert.equal((await summaries(page)).length, count);
  }
  await page.getByRole("link", { name: "shop/long.py:late" }).click();
  const line = page.locator(".row.target", { hasText: "def late" });
  assert.ok((await line.boundingBox()).y < page.viewportSize().height);
});

test("receipts are those of the chosen repo", async (t) => {
  const { av, home, sh, url } = world(t);
  sh(`cp -r shop other && cd other && rm -rf .git && git init -q && ${COMMIT} && ${AV} init --no-wire --no-serve`, home);
  const receipts = [["shop", "tax"], ["other", "shipping"]].map(([repo, goal]) => [repo, av(`--repo=${repo}`, "context", `--goal=${goal}`).receipt]);
  for (const [repo, receipt] of receipts) {
    assert.deepEqual(await (await open(t, `${url}/packs?repo=${repo}`)).locator(".rows a").allInnerTexts(), [receipt]);
  }
});

test("the inbox shows each lesson's turns, and one key keeps, rewords or drops it", async (t) => {
  const { av, home, write, url } = world(t);
  const things = "invoices receipts refunds coupons reports exports ledgers quotes orders carts".split(" ");
  const rules = things.flatMap((thing) => [`No, never round the ${thing} before tax`, `No, always use Decimal for ${thing}, never float`]);
  const rows = rules.flatMap((rule, at) => [["user", `Please fix part ${at} of the shop`], ["assistant", `I changed part ${at}.`], ["user", rule], ["assistant", "You're right, I will."]]);
  const line = ([role, text], at) =>
    JSON.stringify({ type: role, sessionId: "s1", cwd: path.join(home, "shop"), timestamp: new Date(Date.now() - 1e6 + at * 1000), message: { role, content: [{ type: "text", text }] } });
  write("../session.jsonl", rows.map(line).join("\n") + "\n");
  av("import", "--sessions", "../session.jsonl");
  const page = await open(t, `${url}/inbox`, { viewport: { width: 1280, height: 720 } });
  assert.equal(await page.locator("article").count(), 20);
  assert.match(await page.locator(".turns").first().innerText(), /I changed part 19\.\s+User\s+No, always use Decimal for carts/);
  await checkAccess(page, "inbox-full");
  await page.keyboard.press("r");
  await page.keyboard.type("Money is Decimal\n");
  for (const key of "k".repeat(9) + "d".repeat(10)) await page.keyboard.press(key);
  await shows(page, "Nothing that was captured waits for you");
  const kept = av("records").records;
  assert.deepEqual([kept.length, kept.filter(({ captured }) => captured).length], [10, 0]);
  assert.equal(kept.find(({ summary }) => summary === "Money is Decimal").author, "dana");
});
