// Steering tasks from the dashboard.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";

import { AV, COMMIT, FEES, click, freeze, open, shows, unfold, world } from "./world.mjs";

test("a check and an approval say which files they were for", async (t) => {
  const { start } = world(t);
  const task = start("Free shipping");
  task.av("validate", "--", "true");
  task.submit();
  task.av("--agent=codex", "review", "--approve");
  const page = await open(t, task.page);
  const badges = () => page.locator("main .badge").allInnerTexts();
  assert.deepEqual(await page.locator(".standing .badge").allInnerTexts(), ["passed", "approved"]);
  task.edit("fees.py", FEES.replace("return FLAT", "return 1"));
  await page.reload();
  assert.deepEqual(await page.locator(".standing .badge").allInnerTexts(), ["older files: passed", "older files: approved"]);
  assert.deepEqual((await badges()).filter((badge) => ["passed", "approved"].includes(badge)), []);
  await shows(page, "changed since: fees.py");
  assert.equal(await page.getByRole("button", { name: "Merge" }).count(), 0);
});

test("a task is sent back, approved, merged, undone and abandoned, under the person's name", async (t) => {
  const { av, sh, start } = world(t);
  const task = start("Free shipping");
  task.submit();
  const page = await open(t, task.page);
  const state = () => av("task", "show", task.slug).task.state;
  await unfold(page, "Send back");
  await page.getByLabel("What should change?").fill("Test the boundary");
  await click(page, "Send it back");
  await shows(page, "Sent free-shipping back");
  assert.match(task.av("context").text, /Test the boundary/);

  task.submit();
  await page.getByRole("button", { name: "Approve" }).waitFor();
  await page.getByRole("button", { name: "Approve" }).dblclick({ delay: 200 });
  await page.getByRole("button", { name: "Merge" }).waitFor();
  assert.equal(state(), "in_review");
  await click(page, "Merge");
  await shows(page, "Merged into main");
  assert.match(sh("cat fees.py"), /return 0/);

  for (const [ask, before, yes, said] of [["Undo", "merged", "Yes, undo it", "Undone on main"], ["Abandon", "in_review", "Yes, abandon it", "Abandoned free"]]) {
    await unfold(page, ask);
    await shows(page, `${ask} this task?`);
    assert.equal(state(), before);
    await page.waitForTimeout(600);
    await click(page, yes);
    await shows(page, said);
  }
  assert.equal(sh("cat fees.py"), FEES);
  const own = av("events").events.filter(({ agent }) => agent === "dana");
  assert.deepEqual(own.map(({ kind }) => kind), ["changes_requested", "approved", "merged", "undone", "abandoned"]);
});

test("an approval of files that have changed since is refused in place", async (t) => {
  const { av, start } = world(t);
  const task = start("Free shipping");
  task.submit();
  const page = await open(t, task.page);
  await freeze(page);
  task.edit("fees.py", FEES.replace("return FLAT", "return -99"));
  await click(page, "Approve");
  await page.locator("form", { hasText: "Approve" }).getByText("code has changed since the page was drawn").waitFor();
  await shows(page, "return -99");
  assert.equal(av("task", "show", task.slug).task.approved_by, null);
  await click(page, "Approve");
  await shows(page, "Approved free-shipping");
});

test("a long merge shows its progress, and one that fails its check needs the person", async (t) => {
  const { av, sh, start, url, write } = world(t);
  write(".scholion.toml", 'check = "sleep 2; echo the fee is wrong; exit 1"\n');
  sh(COMMIT);
  av("trust");
  const task = start("Free shipping");
  task.submit();
  task.av("--agent=codex", "review", "--approve");
  const page = await open(t, task.page);
  await click(page, "Merge");
  await page.getByRole("progressbar").waitFor();
  await page.locator(".status", { hasText: "the fee is wrong" }).waitFor();
  await page.goto(url);
  assert.match(await page.locator(".need").innerText(), /Merge failed[^]*the fee is wrong/);
  assert.deepEqual(await page.locator(".task .badge").allInnerTexts(), ["merge failed"]);
});

test("each question stays until it is answered", async (t) => {
  const { av, start, url } = world(t);
  const task = start("Free shipping");
  task.av("handoff", "--remaining=More", "--questions=Which rate?", "--questions=Do gift cards count?");
  av("claim", task.slug);
  task.submit();
  av("--no-task", "handoff", "--remaining=Docs", "--questions=Which licence?");
  const page = await open(t, url);
  for (const question of ["Which rate?", "Which licence?"]) {
    const card = page.locator(".need", { hasText: question });
    await card.getByLabel("Your answer").fill("The usual one");
    await page.keyboard.press("Enter");
    await card.and(page.locator("[data-done][data-past]")).waitFor();
  }
  assert.deepEqual(av("questions").questions.map(({ text }) => text), ["Do gift cards count?"]);
  await page.goto(task.page);
  assert.deepEqual(await page.locator(".need > p:not(.line)").allInnerTexts(), ["Do gift cards count?"]);
});

test("work is queued once, and its card says what it waits for", async (t) => {
  const { av, start, url } = world(t);
  start("Free shipping");
  const page = await open(t, url);
  await unfold(page, "Queue work");
  await page.getByLabel("Title").fill("Test the boundary");
  await page.getByLabel("Tasks that must merge first").fill("free-shiping");
  await click(page, "Queue it");
  await shows(page, "did you mean free-shipping?");
  await page.getByLabel("Tasks that must merge first").fill("free-shipping");
  await page.getByRole("button", { name: "Queue it" }).dblclick();
  await page.locator(".task", { hasText: "Test the boundary" }).getByText("Waits on free-shipping").waitFor();
  assert.equal(av("backlog").items.length, 1);
});

test("the advice for a lapsed task works from any folder, and bars no reviewer", async (t) => {
  const { av, home, sh, start, url } = world(t);
  sh(`cp -r shop other && cd other && rm -rf .git && git init -q && ${COMMIT} && ${AV} init --no-wire --no-serve`, home);
  sh(`AV_LEASE_SECS=0 ${AV} --agent gemini task start --title Idle`);
  const page = await open(t, url);
  const advice = await page.locator(".need .command").textContent();
  sh(`unset AV_AGENT; PATH=${path.dirname(AV)}:$PATH; ${advice}`, home);
  sh(`echo 'A = 1' > new.py && ${AV} --agent gemini submit --record 'note: Needed'`, av("task", "show", "idle").task.workspace);
  start("Another");
  await page.goto(`${url}/tasks/shop/idle`);
  await click(page, "Approve");
  await shows(page, "Approved idle");
});

test("a diff names changes of mode and line endings, lists its files and folds the large ones", async (t) => {
  const { sh, start, write } = world(t);
  for (const name of ["crlf.txt", "end.txt", "run.sh"]) write(name, "one\ntwo\n");
  sh(COMMIT);
  const task = start("Sweep");
  task.edit("crlf.txt", "one\r\ntwo\r\n");
  task.edit("end.txt", "one\ntwo");
  task.edit("big.txt", Array.from({ length: 2500 }, (_, line) => `line ${line}.\n`).join(""));
  sh("chmod +x run.sh; for n in 1 2 3 4 5 6 7 8; do echo last $n > z$n.txt; done", task.workspace);
  const page = await open(t, task.page);
  for (const remark of ["line endings changed to CRLF", "no newline at the end any more", "mode changed: now executable"]) await shows(page, remark);
  assert.equal(await page.getByText("line 7.").isVisible(), false);
  await page.getByRole("link", { name: "z8.txt" }).click();
  await shows(page, "last 8");
  await page.getByRole("link", { name: "big.txt" }).click();
  await shows(page, "line 7.");
  await page.getByRole("link", { name: "The whole diff" }).click();
  await page.getByRole("link", { name: "Next" }).click();
  await shows(page, "line 2499.");
});

test("teams say who is full, who is idle and what each is good at", async (t) => {
  const { av, start, url } = world(t);
  av("agent", "set", "claude", "--best=python", "--max-open=1");
  av("agent", "set", "codex", "--best=tests");
  start("Free shipping");
  const [claude, codex] = await (await open(t, `${url}/teams`)).locator(".team").allInnerTexts();
  assert.match(claude, /Full\s+1 task, takes up to 1\s+Best at\s+python/);
  assert.match(codex, /Idle\s+0 tasks, takes any number\s+Best at\s+tests/);
});
