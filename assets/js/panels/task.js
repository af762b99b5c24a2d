// One task in full: what became of it, what can be done about it, its errors and its changes.

import { askingButton, noteForm, outcome, secretHint } from "../actions.js";
import { act, address, get } from "../api.js";
import { loader } from "../browse.js";
import { fill, h } from "../dom.js";
import { costText, count, joined } from "../format.js";
import { banner, card, onChange, outsideLink, pill, statusTone, withCode } from "../parts.js";
import { server } from "../server.js";
import { errorCard } from "../views/errors.js";
import { diffView } from "./diff.js";

/** @import { Child } from "../dom.js" */
/** @import { Diff, Errors, Task } from "../types.js" */

const PROOFS = {
  checked: "Its own check failed before it, and passes now.",
  tested: "Verification passed, and nothing was in doubt.",
  reviewed: "Verification left doubts, and a second opinion cleared them.",
  unverified: "Nothing verified it.",
};
const MOST_RUNS = 10;

/** @type {(task: Task, project: string) => HTMLElement} */
function facts(task, project) {
  const commits = task.commit_details.map(({ id, subject }) =>
    h("div", {}, h("code", {}, id.slice(0, 7)), " ", subject),
  );
  const runs = task.runs
    .slice(-MOST_RUNS)
    .map((run) => h("div", {}, h("a", { href: address("/", { project, view: "runs", run }) }, run)));
  const earlier =
    task.runs.length > MOST_RUNS &&
    h("a", { href: address("/", { project, view: "runs", search: task.title }) }, "Earlier runs");
  /** @type {[string, Child[] | false | null | ""][]} */
  const rows = [
    ["Under", task.heading && [task.heading]],
    ["Proof", task.proof && [h("strong", {}, task.proof), " ", PROOFS[task.proof]]],
    ["Cost", task.loops > 0 && [joined(costText(task), count(task.loops, "loop"), count(task.errors, "error"))]],
    ["Refused", task.refusals > 0 && [`${count(task.refusals, "time")}, by a second opinion`]],
    ["Branch", task.branch && [h("code", {}, task.branch)]],
    ["Pull request", task.pull_request && [outsideLink(task.pull_request)]],
    ["Commits", commits.length > 0 && commits],
    ["Undone in", task.undo_commit && [h("code", {}, task.undo_commit.slice(0, 7))]],
    ["Runs", runs.length > 0 && [earlier, ...runs]],
  ];
  return h(
    "dl.facts",
    {},
    ...rows.flatMap(([label, value]) => (value ? [h("dt", {}, label), h("dd", {}, ...value)] : [])),
  );
}

/** @type {(task: Task, project: string) => Child[]} */
function description(task, project) {
  return [
    h("div.row.wraps", {}, h("h3.title", {}, ...withCode(task.title)), pill(task.state)),
    task.reason && banner(statusTone(task.state), "Why", [task.reason, task.last_failure].filter(Boolean).join("\n")),
    ...task.doubts.map(({ kind, detail }) =>
      banner("warn", `Cleared by a second opinion: ${kind.replace("_", " ")}`, detail),
    ),
    facts(task, project),
  ];
}

/** @type {(project: string, key: string, changed: () => void) => { element: HTMLElement, update: (task: Task, running: boolean) => void }} */
function taskActions(project, key, changed) {
  const answer = outcome();
  /** @type {typeof answer.run} */
  const run = (action, meanwhile) => answer.run(action, meanwhile).finally(changed);
  const retry = noteForm({ label: "A note, if any", submit: "Retry", required: false }, (text) =>
    run(() => act(project, "retry", { task: key, text })),
  );
  const undo = askingButton(
    { label: "Undo", question: "Revert its changes in a new commit?", confirm: "Revert them" },
    () => run(() => act(project, "undo", { task: key }), "Reverting, and running the tests…"),
  );
  const mustWait = h("p.muted", {}, "It can be undone once the run has ended.");
  const hint = secretHint();
  return {
    element: h("div.stack", {}, h("div.buttons", {}, retry, undo), mustWait, hint, answer.element),
    update(task, running) {
      retry.hidden = !(server.hasSecret && task.can_retry);
      undo.hidden = !(server.hasSecret && task.can_undo && !running);
      mustWait.hidden = !(server.hasSecret && task.can_undo && running);
      hint.hidden = server.hasSecret;
    },
  };
}

/** @type {(project: string, changed: () => void) => { element: HTMLElement, draw: (task: Task, running: boolean) => void }} */
export function taskDetail(project, changed) {
  const [about, changes] = [card("Task"), card("Changes")];
  const [text, controls, errors] = [h("div.stack"), h("div"), h("section.stack.wide", { "aria-label": "Its errors" })];
  about.show(null, h("div.stack", {}, text, controls));
  const loadDiff = loader(changes.body, (/** @type {Diff} */ diff) =>
    changes.show(count(diff.total, "file"), h("div.stack", {}, ...diffView(diff))),
  );
  const loadErrors = loader(errors, (/** @type {Errors} */ found) =>
    fill(
      errors,
      found.errors.map((error) => errorCard(error, () => project)),
    ),
  );

  const showText = onChange((/** @type {Task} */ task) => {
    fill(about.aside, [h("code", {}, task.id)]);
    fill(text, description(task, project));
  });
  const showDiff = onChange((/** @type {string} */ task, /** @type {unknown[]} */ _version) => {
    changes.show(null, h("p.muted", {}, "Loading…"));
    loadDiff(get("/api/diff", { project, task }));
  });
  const showErrors = onChange((/** @type {string} */ task, /** @type {number} */ _count) => {
    fill(errors, []);
    loadErrors(get("/api/errors", { project, task }));
  });
  /** @type {Map<string, ReturnType<typeof taskActions>>} Kept, so that a note which is being typed is not lost. */
  const actions = new Map();

  /** @type {(task: Task, running: boolean) => void} */
  const draw = (task, running) => {
    showText(task);
    const own = actions.get(task.key) ?? taskActions(project, task.key, changed);
    actions.set(task.key, own);
    own.update(task, running);
    if (!own.element.isConnected) fill(controls, [own.element]);
    changes.element.hidden = !(task.has_changes && server.hasSecret);
    if (!changes.element.hidden) showDiff(task.key, [task.commits, task.branch, task.loops]);
    errors.hidden = !task.errors;
    if (task.errors) showErrors(task.key, task.errors);
  };
  return { element: h("div.stack.wide", {}, about.element, changes.element, errors), draw };
}
