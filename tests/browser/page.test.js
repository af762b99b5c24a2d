import assert from "node:assert/strict";
import { test } from "node:test";

import { Scratch, panel, picture, shows } from "./support.js";

const START = ["session_start", { format: 1, mode: "build", source: "plan" }];
const END = ["session_end", { exit_reason: "budget", message: "The budget is spent.", next: "Run `hank`." }];
const HOSTILE = `<img src=x onerror="window.hacked=1"><script>window.hacked=1</script>`;

const costRows = (loops, more = {}) =>
  Array.from({ length: loops }, (_, index) => ({
    timestamp: new Date(),
    loop: index + 1,
    cost_usd: 0.5,
    duration_ms: 60_000,
    input_tokens: 100,
    cache_read_input_tokens: 900,
    session_id: "session",
    run_id: "run-1",
    ...more,
  }));

/** A project whose one run, of three loops on this task, is over. */
function finished(scratch, name, task) {
  scratch.project(name, `## \`${task}\`\n- [ ] ${task}\n`);
  const loop = [
    ["loop_start", { loop: 1, worker: 1, task }],
    ["error_detected", { category: "test_failure", signature: "a", message: task }],
    ["task_blocked", { task, reason: task }],
    ["loop_complete", { worker: 1, progress: false }],
  ];
  scratch.record(name, START, ...loop, ...loop, ...loop, END);
  scratch.append(`${name}/.hank/cost_log.jsonl`, costRows(3, { task, issue_number: "7" }));
  scratch.append(`${name}/.hank/logs/live.jsonl`, [{ timestamp: new Date(), worker: 1, tool: "Bash", text: task }]);
}

test("an empty project says how to start, and a live run then changes the figures and charts", async (t) => {
  const scratch = new Scratch(t);
  scratch.project("shop", "- [ ] Store the cart\n- [ ] Show the total\n");
  const turn = (name, plan, status) => [
    { say: `Starting on ${name}` },
    { run: `until test -f ../${name}; do sleep 0.05; done` },
    {
      run: `touch ${name} && printf '%b' '${plan}' > .hank/IMPLEMENTATION_PLAN.md && git add -A && git commit -qm work`,
    },
    { say: `---HANK_STATUS---\n${status}\n---END_HANK_STATUS---` },
  ];
  scratch.script([
    turn("cart", "- [x] Store the cart\\n- [ ] Show the total\\n", "STATUS: IN_PROGRESS\nEXIT_SIGNAL: false"),
    turn("total", "- [x] Store the cart\\n- [x] Show the total\\n", "STATUS: COMPLETE\nEXIT_SIGNAL: true"),
  ]);
  const page = await scratch.open((await scratch.dashboard(["shop"])).url);
  const tile = (name) => page.locator(`[data-tile="${name}"] .figure`);
  await page.getByText("hank --monitor").waitFor();

  const run = scratch.hank("shop");
  await shows(panel(page, "Working on"), "Store the cart");
  await shows(panel(page, "Live activity"), "Starting on cart");
  await panel(page, "Processes").scrollIntoViewIfNeeded();
  await shows(panel(page, "Processes").locator(".pill"), "agent");

  scratch.write("cart", "");
  await shows(panel(page, "Working on"), "Show the total");
  await shows(tile("Tasks"), /^1\s*of 2/);
  await shows(tile("Spend"), "$0.02");
  await shows(panel(page, "Cumulative cost"), "$0.02");
  const before = await picture(page, "Cumulative cost");

  scratch.write("total", "");
  assert.equal(await run.exited, 0);
  await shows(page.locator(".headline"), "completed");
  await shows(tile("Spend"), "$0.04");
  await shows(panel(page, "Cumulative cost"), "$0.04");
  assert.notEqual(await picture(page, "Cumulative cost"), before);

  // Built from changes alone, the page is what a fresh one would be.
  const lists = () => Promise.all(["Plan", "Events", "Live activity"].map((title) => panel(page, title).textContent()));
  const followed = await lists();
  await page.reload();
  await shows(page.locator(".headline"), "completed");
  assert.deepEqual(await lists(), followed);
});

test("a hostile title stays text in every view", async (t) => {
  const scratch = new Scratch(t);
  finished(scratch, "shop", HOSTILE);
  const page = await scratch.open((await scratch.dashboard(["shop"])).url);
  const views = {
    Live: ["Plan", "Live activity", "Events", "Alerts", "Cost by issue"].map((name) => panel(page, name)),
    Runs: [panel(page, "Report"), panel(page, "Replay")],
    Errors: [page.locator("article")],
  };
  for (const [view, places] of Object.entries(views)) {
    await page.getByRole("link", { name: view, exact: true }).click();
    for (const place of places) await shows(place, HOSTILE);
    assert.equal(await page.locator("main img, main script").count(), 0);
    assert.equal(await page.evaluate(() => window.hacked), undefined);
  }
});

test("the page reconnects by itself, and follows a log that was replaced meanwhile", async (t) => {
  const scratch = new Scratch(t);
  finished(scratch, "shop", "The old task");
  const first = await scratch.dashboard(["shop"]);
  const page = await scratch.open(first.url, { expected: /net::ERR_/ });
  await shows(panel(page, "Events"), "The old task");
  await first.stop();
  await shows(page.locator("#connection"), "offline");

  scratch.write("shop/.hank/audit_log.jsonl", "");
  scratch.record("shop", START, ["notice", { message: "A fresh start" }]);
  await scratch.dashboard(["shop"], new URL(first.url).port);
  await shows(panel(page, "Events"), "A fresh start");
  assert.doesNotMatch(await panel(page, "Events").textContent(), /The old task/);
});

test("several projects have a live overview that the keyboard can work", async (t) => {
  const scratch = new Scratch(t);
  scratch.project("api", "- [ ] Add the endpoint\n");
  scratch.project("web", "- [ ] Draw the form\n");
  const page = await scratch.open((await scratch.dashboard(["api", "web"])).url);
  const card = page.locator("a.card", { hasText: "web" });
  await shows(card, "idle");
  for (let presses = 0; !(await card.evaluate((link) => link === document.activeElement)); presses++) {
    assert(presses < 10, "Tab does not reach the card");
    await page.keyboard.press("Tab");
  }
  scratch.record("web", START, END);
  await shows(card, "The budget is spent.");
  await page.keyboard.press("Enter");
  await shows(panel(page, "Plan"), "Draw the form");
});

test("a hub draws each repository to the right of what it depends on", async (t) => {
  const scratch = new Scratch(t);
  ["hub", "core", "api"].forEach((name) => scratch.project(name, "- [ ] Build it\n"));
  const repos = [
    { name: "api", path: "../api", deps: ["core"] },
    { name: "core", path: "../core", deps: [] },
  ];
  scratch.write("hub/.hank/.repos.json", JSON.stringify(repos));
  const page = await scratch.open((await scratch.dashboard(["hub"])).url);
  const box = (name) => panel(page, "Repositories").locator("g", { hasText: name }).boundingBox();
  const [core, api] = [await box(/^core/), await box(/^api/)];
  assert(core.x + core.width < api.x);
});

test("a long history can be charted whole", async (t) => {
  const scratch = new Scratch(t);
  scratch.project("shop", "- [ ] Go on\n");
  scratch.append("shop/.hank/cost_log.jsonl", costRows(20_000));
  const page = await scratch.open((await scratch.dashboard(["shop"])).url);
  await page.getByText("$10000.00 over 20,000 loops").waitFor();
  await page.getByRole("button", { name: "All" }).click();
  await shows(panel(page, "Cost per loop"), /loops 19,969–20,000\s*\$0\.50/);
});

test("no view is wider than a phone", async (t) => {
  const scratch = new Scratch(t);
  finished(scratch, "shop", "unbroken".repeat(30));
  const { url } = await scratch.dashboard(["shop"]);
  for (const [view, last] of Object.entries({ live: "canvas", runs: ".document", errors: "article" })) {
    const page = await scratch.open(`${url}/?view=${view}`, { viewport: { width: 340, height: 700 } });
    await page.locator(last).first().waitFor();
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 340, view);
  }
});

test("the page and its charts follow the system's theme until the reader chooses", async (t) => {
  const scratch = new Scratch(t);
  finished(scratch, "shop", "A task");
  const page = await scratch.open((await scratch.dashboard(["shop"])).url, { colorScheme: "dark" });
  const isDark = () => page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)) < 128);
  const darkChart = await picture(page, "Cost per loop");
  assert(await isDark());
  await page.getByRole("button", { name: "Switch between light and dark" }).click();
  assert.notEqual(await picture(page, "Cost per loop"), darkChart);
  await page.reload();
  assert(!(await isDark()));
});
