import assert from "node:assert/strict";
import { test } from "node:test";

import { HOSTILE, finishing, status } from "./fixtures.js";
import { Scratch, button, panel, shows } from "./support.js";

/** A real run that lands two tasks, the second of which needs the first, and sets a third aside. */
async function night(scratch) {
  scratch.project("shop", "- [ ] Store the cart\n- [ ] Show the total\n- [ ] Take payments\n");
  scratch.env.VERIFY_COMMAND = "test ! -e total.txt || test -e cart.html";
  scratch.write("hostile", `${HOSTILE}\n`);
  scratch.script([
    finishing("cp ../hostile cart.html && seq 400 > long.txt"),
    finishing("echo sum > total.txt"),
    [{ run: "echo half > pay.txt" }, status("BLOCKED", "Which currency?")],
    finishing("echo euros > pay.txt"),
  ]);
  assert.equal(await scratch.hank("shop").exited, 3);
  const { url } = await scratch.dashboard(["shop"]);
  const page = await scratch.open(url, { expected: /409/ });
  await page.getByRole("link", { name: "Tasks", exact: true }).click();
  return page;
}

test("what needs the reader is first, and a retry's note reaches that task", async (t) => {
  const scratch = new Scratch(t);
  const page = await night(scratch);
  const [list, task] = [panel(page, "List"), panel(page, "Task")];
  await shows(list.getByRole("link").first(), /Take payments\s*set aside/);
  await shows(task, "Which currency?");
  await shows(panel(page, "Changes"), "+half");

  await task.getByRole("textbox").fill(`Use euros ${HOSTILE}`);
  await button(task, "Retry").click();
  await shows(task, "is open again");
  await shows(list.getByRole("link").last(), /Take payments\s*open/);
  assert.equal(await scratch.hank("shop").exited, 0);
  assert(scratch.prompts()[3].includes(`Use euros ${HOSTILE}`));
  await shows(task.locator(".pill"), "landed");
  await shows(panel(page, "Changes"), "+euros");
});

test("a diff stays text with its long files folded, and an undo is made or says why not", async (t) => {
  const scratch = new Scratch(t);
  const page = await night(scratch);
  const [list, task, changes] = [panel(page, "List"), panel(page, "Task"), panel(page, "Changes")];
  const undo = async () => {
    await button(task, "Undo").click();
    await button(task, "Revert them").click();
  };
  await list.getByRole("link", { name: "Store the cart" }).click();
  await shows(task, /tested.*1 loop/);
  await shows(changes, HOSTILE);
  assert.equal(await page.locator("main img, main script").count(), 0);
  assert.equal(await changes.locator(".line.added").count(), 1);
  await changes.getByText("long.txt").click();
  await shows(changes, "+400");

  await undo();
  await shows(task, /Not done.*verification fails/);
  await list.getByRole("link", { name: "Show the total" }).click();
  await shows(task, "Show the total");
  await undo();
  await shows(task.locator(".pill"), "undone");
  assert.equal(scratch.sh("shop", "git ls-files '*.txt'; git status --porcelain"), "long.txt\n");
});

test("a task that is retried during a call is shown as open at once, and the same run takes it up", async (t) => {
  const scratch = new Scratch(t);
  scratch.project("shop", "- [ ] Take payments\n- [ ] Show the total\n");
  scratch.script([
    [status("BLOCKED", "Which currency?")],
    finishing("until test -f ../go; do sleep 0.05; done && touch total"),
    finishing("touch pay"),
  ]);
  const run = scratch.hank("shop");
  const { url, origin } = await scratch.dashboard(["shop"]);
  const live = await scratch.open(origin);
  await shows(panel(live, "Working on"), "Show the total");
  const page = await scratch.open(url);
  await page.getByRole("link", { name: "1 task set aside" }).click();
  await button(panel(page, "Task"), "Retry").click();
  await panel(live, "Plan").getByText("set aside").waitFor({ state: "detached" });
  scratch.write("go", "");
  assert.equal(await run.exited, 0);
  await shows(panel(page, "Task").locator(".pill"), "landed");
});

test("a long plan is paged, searched and filtered", async (t) => {
  const scratch = new Scratch(t);
  const boxes = Array.from(
    { length: 5000 },
    (_, index) => `- [${index === 4000 ? "!" : " "}] Build part ${index + 1}\n`,
  );
  scratch.project("shop", boxes.join(""));
  const { origin } = await scratch.dashboard(["shop"]);
  const page = await scratch.open(`${origin}/?view=tasks`);
  const list = panel(page, "List");
  await shows(list.getByRole("link").first(), "Build part 4001");
  await button(list, "Last page").click();
  await shows(list.getByRole("link").last(), "Build part 5000");
  await list.getByRole("searchbox").fill("part 4321");
  await shows(panel(page, "Task"), "Build part 4321");
  await page.getByRole("link", { name: "Needs you 0" }).click();
  await shows(list, "No task matches");
});
