// What the page says of real runs, at the moments when it is easiest to get wrong.

import assert from "node:assert/strict";
import { test } from "node:test";

import { finishing, status } from "./fixtures.js";
import { Scratch, panel, shows } from "./support.js";

const tile = (page, name) => page.locator(`[data-tile="${name}"]`);

test("an open breaker says to run hank, and is no longer called open once it has been reset", async (t) => {
  const scratch = new Scratch(t);
  scratch.project("shop", "- [ ] Store the cart\n");
  scratch.script([[status("IN_PROGRESS")]]);
  assert.equal(await scratch.hank("shop", "--budget", "5").exited, 3);
  const page = await scratch.open((await scratch.dashboard(["shop"])).url);
  await shows(panel(page, "Alerts"), /Circuit open.*then run hank --budget 5/s);

  assert.equal(await scratch.hank("shop", "--reset-circuit").exited, 0);
  await shows(panel(page, "Alerts"), "Run hank --budget 5 to carry on");
  for (const place of [panel(page, "Alerts"), page.locator(".headline")]) {
    assert.doesNotMatch(await place.textContent(), /circuit open|reset-circuit|No progress/i);
  }
});

test("workers' tasks are shown while a slow suite verifies them and while they wait to land", async (t) => {
  const scratch = new Scratch(t);
  scratch.project("shop", "- [ ] Make a\n- [ ] Make b\n- [ ] Ask\n");
  const hold = (name) => `until test -e "$HOME/${name}"; do sleep 0.05; done`;
  // Only the merge queue is worker 0, and only a tree with work in it is held.
  const gate = "if test $HANK_WORKER = 0; then gate=queue; else gate=$(ls Make* | head -n 1); fi";
  scratch.env.VERIFY_COMMAND = `ls Make* || exit 0; ${gate}; ${hold("$gate")}`;
  const answer = 'test "$HANK_TASK" = Ask && word=BLOCKED; printf -- "$BLOCK" ${word:-COMPLETE}';
  scratch.env.BLOCK = status("%s", "Which currency?").say;
  scratch.script([[finishing('touch "$HANK_TASK"')[0], { say_output: answer }]]);
  const run = scratch.hank("shop", "--workers", "3");
  const page = await scratch.open((await scratch.dashboard(["shop"])).url);
  const jobs = panel(page, "Working on").locator("li");
  for (const name of ["Make a", "Make b"]) await shows(jobs, new RegExp(`loop \\d.*${name}.*Verifying`));
  await shows(panel(page, "Plan"), /Ask\s*set aside · Which currency\?/);
  await shows(tile(page, "Spend"), /\$0\.03.*\$0\.01 a loop/);

  // On a branch that has not moved, the first task would land at once, on its worker's verdict.
  scratch.sh("shop", "touch other && git add other && git commit -qm other");
  scratch.write("Make a", "");
  await shows(jobs, /^\d+sMake aVerifying/);
  scratch.write("Make b", "");
  await shows(jobs, /^\d+sMake bWaiting to land/);
  scratch.write("queue", "");
  assert.equal(await run.exited, 3);
  await shows(panel(page, "Alerts"), "2 tasks landed, 1 set aside");
});

test("a hub shows its repositories' calls, verification and errors", async (t) => {
  const scratch = new Scratch(t);
  ["hub", "api"].forEach((name) => scratch.project(name, "- [ ] Build it\n"));
  scratch.write("hub/.hank/.repos.json", JSON.stringify([{ name: "api", path: "../api", deps: [] }]));
  scratch.env.VERIFY_COMMAND = "test ! -e broken";
  scratch.script([finishing("touch broken"), finishing("mv broken mended")]);
  assert.equal(await scratch.hank("hub", "--orchestrate").exited, 0);
  const page = await scratch.open((await scratch.dashboard(["hub"])).url);
  await shows(tile(page, "Calls this hour"), /2\s*of 100/);
  await shows(tile(page, "Verification"), "Passed");
  await shows(panel(page, "Alerts"), "each repository passes verification");
  await page.getByRole("link", { name: "Errors", exact: true }).click();
  await shows(page.locator("article"), /api · Build it/);
});

test("a cheat is shown with what the second opinion found, and work that one cleared needs the reader", async (t) => {
  const scratch = new Scratch(t);
  scratch.project("shop", "- [ ] Cheat\n- [ ] Change nothing\n");
  scratch.env.CB_NO_PROGRESS_THRESHOLD = "9";
  const refused = [[status("COMPLETE")], [{ findings: ["Nothing was done."] }]];
  scratch.script([...refused, ...refused, [status("COMPLETE")], [{ findings: [] }]]);
  assert.equal(await scratch.hank("shop", "--max-loops", "3").exited, 4);
  const page = await scratch.open((await scratch.dashboard(["shop"])).url);
  await shows(panel(page, "Timeline"), "refused by a second opinion");
  await page.getByRole("link", { name: "1 task set aside · 1 task landed on a second opinion" }).click();
  await shows(panel(page, "Task"), "A second opinion found: Nothing was done.");
  await panel(page, "List").getByRole("link", { name: "Change nothing" }).click();
  await shows(panel(page, "Task"), "Cleared by a second opinion: no change");
});
