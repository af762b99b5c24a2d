import assert from "node:assert/strict";
import { test } from "node:test";

import { END, START, costRows } from "./fixtures.js";
import { Scratch, button, panel, shows } from "./support.js";

const row = (session_id, [event_type, details], timestamp = "2026-03-01T23:30:00Z") => ({
  timestamp,
  event_type,
  session_id,
  loop_number: details.loop ?? 0,
  details,
});

test("runs can be paged and searched, and choosing one keeps the list's scroll and focus", async (t) => {
  const scratch = new Scratch(t);
  scratch.env.TZ = "Asia/Tokyo";
  scratch.project("shop", "- [ ] Go on\n");
  const runs = Array.from({ length: 250 }, (_, index) => [START, END].map((event) => row(`run-${index}`, event)));
  const dry = [
    ["session_start", { ...START[1], dry_run: true }],
    ["session_end", { exit_reason: "dry_run" }],
  ];
  scratch.append("shop/.hank/audit_log.jsonl", [...runs.flat(), ...dry.map((event) => row("dry", event))]);
  scratch.append("shop/.hank/cost_log.jsonl", costRows(1, { run_id: "run-7", task: "Gift cards" }));
  const { origin } = await scratch.dashboard(["shop"]);
  const page = await scratch.open(`${origin}/?view=runs`, { timezoneId: "America/New_York", locale: "en-US" });
  const [history, report] = [panel(page, "History"), panel(page, "Report")];
  await shows(history.getByRole("link").first(), /Mar 2, 2026.*08:30.*dry run/);
  await shows(report, "2026-03-02 08:30:00");

  await button(history, "Last page").click();
  const oldest = history.locator('[data-key="run-0"]');
  await oldest.click();
  await shows(report.locator("header"), "run-0");
  assert(await oldest.evaluate((link) => link === document.activeElement && link.closest("ol").scrollTop > 0));
  await page.goBack();
  await shows(report.locator("header"), "run-50");

  await history.getByRole("searchbox").fill("gift");
  await shows(history.locator("header"), /\D1 run$/);
  await shows(report.locator("header"), "run-7");
});

test("an error leads to its step in a long replay, which has workers, dates, backticks and links", async (t) => {
  const scratch = new Scratch(t);
  scratch.project("shop", "- [ ] Pay\n");
  const filler = Array.from({ length: 2500 }, (_, index) => ["notice", { topic: "info", message: `Note ${index}` }]);
  const failure = (got) => [
    "error_detected",
    { category: "test_failure", test: "t::sum", signature: got, message: got, loop: 2 },
  ];
  const pull = "https://github.example/shop/pull/9";
  const events = [
    ["session_start", { ...START[1], workers: 2 }],
    ...filler,
    ["loop_start", { loop: 2, worker: 2, task: "Pay" }],
    ["permission_denied", { tool: "Bash", input: "echo `date`", loop: 2 }],
    ...["got 1", "got 2"].map(failure),
    ["pull_request_opened", { issue_number: "4", url: pull }],
    END,
  ];
  scratch.append(
    "shop/.hank/audit_log.jsonl",
    events.map((event) => row("long", event)),
  );
  const { origin } = await scratch.dashboard(["shop"]);
  const page = await scratch.open(`${origin}/?view=errors`, { locale: "en-US" });
  await shows(page.locator("article"), "2 times");
  assert.equal(await page.locator("article").count(), 1);
  await page.getByRole("link", { name: "run long" }).click();

  const replay = panel(page, "Replay");
  await shows(replay.locator("[aria-current]"), /loop 2 · w2.*Loop 2: Pay/);
  await shows(replay, /Mar [12], 2026.*echo `date`/);
  for (const place of [replay, panel(page, "Report")]) await place.locator(`a[href="${pull}"]`).waitFor();
  await replay.getByRole("link", { name: /^Step 2503,/ }).click();
  await page.reload();
  await shows(replay.locator("[aria-current]"), "Denied");
  await button(replay, "First page").click();
  await shows(replay, "Run started");
});
