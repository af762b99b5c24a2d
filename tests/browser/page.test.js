import assert from "node:assert/strict";
import { test } from "node:test";

import { END, HOSTILE, START, costRows, finished, finishing, status } from "./fixtures.js";
import { Scratch, button, panel, picture, shows } from "./support.js";

test("an empty project says how to start, and a live run then changes the figures and charts", async (t) => {
  const scratch = new Scratch(t);
  scratch.project("shop", "- [ ] Store the cart\n- [ ] Show the total\n");
  const turn = (name, plan, block) => [
    { say: `Starting on ${name}` },
    { run: `until test -f ../${name}; do sleep 0.05; done` },
    {
      run: `touch ${name} && printf '%b' '${plan}' > .hank/IMPLEMENTATION_PLAN.md && git add -A && git commit -qm work`,
    },
    { say: `---HANK_STATUS---\n${block}\n---END_HANK_STATUS---` },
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
    Tasks: [panel(page, "List"), panel(page, "Task")],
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

test("no view is wider than a small phone, and none cuts its text off", async (t) => {
  const scratch = new Scratch(t);
  const name = "unbroken".repeat(8);
  finished(scratch, name, "unbroken".repeat(30));
  finished(scratch, "other", "A task");
  const { origin } = await scratch.dashboard([name, "other"]);
  const page = await scratch.open(origin, { viewport: { width: 320, height: 700 } });
  const views = { "": "a.card .meter", live: "canvas", tasks: "article", runs: ".steps", errors: "article" };
  for (const [view, last] of Object.entries(views)) {
    if (view) await page.goto(`${origin}/?project=${name}&view=${view}`);
    await page.locator(last).first().waitFor();
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320, view);
    const isCut = (each) => getComputedStyle(each).textOverflow === "ellipsis" && each.tagName !== "BUTTON";
    assert.equal(await page.evaluate(`[...document.querySelectorAll("main *")].some(${isCut})`), false, view);
  }
});

test("a run can be paused, told something and stopped, but only with the secret", async (t) => {
  const scratch = new Scratch(t);
  scratch.project("shop", "- [ ] Store the cart\n- [ ] Show the total\n");
  scratch.script([
    [{ run: "until test -f ../go; do sleep 0.05; done" }, ...finishing("touch cart")],
    [{ run: "sleep 60" }, status("IN_PROGRESS")],
  ]);
  const run = scratch.hank("shop");
  const { url, origin } = await scratch.dashboard(["shop"]);
  const page = await scratch.open(origin);
  const controls = panel(page, "Controls");
  await controls.getByText("need the whole address").waitFor();
  assert(!(await button(controls, "Pause").isVisible()));

  await page.goto(url);
  await button(controls, "Pause").click();
  assert(!page.url().includes("secret"));
  await controls.getByRole("textbox").fill(HOSTILE);
  await button(controls, "Say").click();
  await shows(controls, "will be told");
  scratch.write("go", "");
  await shows(page.locator(".headline"), "paused");
  await button(controls, "Carry on").click();
  await shows(panel(page, "Working on"), "Show the total");
  await scratch.until(() => scratch.prompts().at(1)?.includes(HOSTILE));
  await button(controls, "Stop").click();
  await button(controls, "Stop it").click();
  assert.equal(await run.exited, 143);
});

test("with the server hung, the page stops its clocks and no longer says that the run is going on", async (t) => {
  const scratch = new Scratch(t);
  scratch.project("shop", "- [ ] Store the cart\n");
  scratch.script([[{ run: "sleep 60" }]]);
  scratch.hank("shop");
  const server = await scratch.dashboard(["shop"]);
  const page = await scratch.open(server.url, { expected: /net::ERR_/ });
  const headline = page.locator(".headline");
  await shows(headline, "running");
  server.signal("SIGSTOP");
  await shows(page.getByRole("alert"), "No connection");
  await shows(headline, "unknown");
  const frozen = await headline.textContent();
  await page.waitForTimeout(2100);
  assert.equal(await headline.textContent(), frozen);
  server.signal("SIGCONT");
  await shows(headline, "running");
});

test("after a restart, the page keeps to its folder or says that it is gone", async (t) => {
  const scratch = new Scratch(t);
  finished(scratch, "a/app", "Work in a");
  finished(scratch, "b/app", "Work in b");
  const first = await scratch.dashboard(["a/app", "b/app"]);
  const page = await scratch.open(`${first.origin}/?project=app`, { expected: /net::ERR_|404/ });
  await shows(panel(page, "Plan"), "Work in a");
  await first.stop();
  const second = await scratch.dashboard(["b/app", "a/app"], new URL(first.url).port);
  await shows(page.locator("#projects [aria-current]"), "app-2");
  await shows(panel(page, "Plan"), "Work in a");
  await second.stop();
  await scratch.dashboard(["b/app"], new URL(first.url).port);
  await shows(page.locator("main"), "does not serve");
});

test("the overview counts an orchestrated repository once, and shows warnings", async (t) => {
  const scratch = new Scratch(t);
  ["hub", "api"].forEach((name) => scratch.project(name, "- [ ] Build it\n"));
  scratch.write("hub/.hank/.repos.json", JSON.stringify([{ name: "api", path: "../api", deps: [] }]));
  scratch.script([finishing("touch api")]);
  assert.equal(await scratch.hank("hub", "--orchestrate").exited, 0);
  scratch.write("api/.hank/cost_log.jsonl", "damaged\n", "a");
  const page = await scratch.open((await scratch.dashboard(["hub", "api"])).url);
  const card = page.locator("a.card").nth(1);
  await shows(card, "counted there");
  await shows(card, "Damaged log");
  await shows(page.locator(".headline"), `${await card.locator("strong").textContent()} in their latest runs`);
});

test("activity stands still while it is read back", async (t) => {
  const scratch = new Scratch(t);
  finished(scratch, "shop", "A task");
  const step = (text) => ({ timestamp: new Date(), worker: 1, tool: "Read", text });
  const log = "shop/.hank/logs/live.jsonl";
  scratch.append(
    log,
    Array.from({ length: 100 }, (_, index) => step(`file ${index}`)),
  );
  const page = await scratch.open((await scratch.dashboard(["shop"])).url);
  const activity = panel(page, "Live activity");
  await activity.getByText("file 3").first().scrollIntoViewIfNeeded();
  const before = await activity.locator("ol").textContent();
  scratch.append(log, [step("the newest")]);
  await button(activity, "Show newer").waitFor();
  assert.equal(await activity.locator("ol").textContent(), before);
  await button(activity, "Show newer").click();
  await shows(activity, "the newest");
});

test("a chart's points can be read by keyboard and by touch, each with its run, and estimates stay marked", async (t) => {
  const scratch = new Scratch(t);
  scratch.project("shop", "- [ ] Go on\n");
  const old = { timestamp: "2026-02-01T10:00:00Z", cost_usd: 0, total_cost_usd: 2, session_id: "", run_id: undefined };
  scratch.append("shop/.hank/cost_log.jsonl", [...costRows(1, old), ...costRows(3)]);
  const page = await scratch.open((await scratch.dashboard(["shop"])).url, { hasTouch: true, locale: "en-US" });
  const chart = panel(page, "Cost per loop");
  await shows(panel(page, "Cumulative cost"), "~$3.50");
  await chart.getByRole("slider").press("Home");
  await shows(chart, /~\$2\.00.*Feb 1, 2026/);
  const { width } = await chart.getByRole("slider").boundingBox();
  await chart.getByRole("slider").tap({ position: { x: width * 0.62, y: 80 } });
  await shows(chart, /loop 2\$0\.50.*run run-1/);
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
