// The top of the page: the run's name and state, and whatever needs the reader's attention.

import { address } from "../api.js";
import { fill, h } from "../dom.js";
import { count, day, elapsed, joined } from "../format.js";
import { banner, pill, resultPill, statusTone, timer, withCode } from "../parts.js";
import { server } from "../server.js";

/** @import { Data, Panel, Summary } from "../types.js" */

/** @param {Summary} data Without the server, nobody knows whether a run is still going on. */
export const statePill = (data) => (data.pid && !server.online ? pill("unknown") : resultPill(data));

/** @returns {Panel} */
export function headline() {
  const element = h("div.headline");
  const update = (/** @type {Data} */ data) => {
    const { started_at: start, pid, project_name: name } = data;
    const mode = data.dry_run ? "dry run" : data.mode;
    const time = pid && start ? timer(start) : start && joined(day(start), elapsed(data.duration_ms));
    const limit = pid !== null && data.max_time_ms && ` of ${elapsed(data.max_time_ms)}`;
    const about = start ? `${joined(mode, data.branch, count(data.loop_count, "loop"))} · ` : data.project;
    const state = statePill(data);
    const parts = h("div", {}, h("h1", {}, name), state, h("p.muted", {}, about, time, limit));
    if (parts.textContent !== element.textContent) fill(element, [...parts.children]);
    document.title = `${state.textContent} · ${name} · hank`;
  };
  return { element, update };
}

/** @param {Data} data */
function ending({ why, outcome, next, status, exit_reason, circuit }) {
  const wasReset = exit_reason === "circuit_open" && circuit !== "OPEN";
  const reason = wasReset ? status : (exit_reason ?? status);
  const title = reason.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
  const isQuiet = wasReset || (status === "completed" && exit_reason !== "project_complete");
  const lines = [why, exit_reason && outcome, next].filter(Boolean).join("\n");
  return banner(isQuiet ? "quiet" : statusTone(status), title, ...withCode(lines));
}

/** @param {Summary} data Empty if none of the run's tasks needs the reader. */
export const needsText = ({ set_aside, landed_reviewed: reviewed, landed_unverified: unverified }) =>
  joined(
    set_aside.length && `${count(set_aside.length, "task")} set aside`,
    reviewed.length && `${count(reviewed.length, "task")} landed on a second opinion`,
    unverified.length && `${count(unverified.length, "task")} landed without verification`,
  );

/** @param {Data} data */
function banners(data) {
  const { problem, status, history } = data;
  const wait = data.wait ?? data.at_work?.wait;
  const pause = status === "paused" ? "Paused" : "Pausing after this loop";
  const tasks = address("/", { project: data.id, view: "tasks", filter: "needs_you" });
  // A hub's tasks are not in its Tasks view.
  const needs = h("a", { href: data.mode !== "orchestrate" && tasks }, needsText(data));
  return [
    problem && banner("bad", "Cannot read", problem),
    data.message && ending(data),
    needs.textContent && banner("warn", "Needs you", needs),
    wait &&
      banner("warn", "Waiting", wait.reason, wait.until && " · resumes in ", wait.until && timer(wait.until, "down")),
    data.pause_requested && banner("warn", pause, ...withCode("Carry on here, or with `hank --unpause`.")),
    ...history.warnings.map((warning) => banner("warn", warning.title, warning.text)),
  ].filter(Boolean);
}

/** @returns {Panel} */
export function alerts() {
  const element = h("div.stack", { role: "region", "aria-label": "Alerts" });
  const update = (/** @type {Data} */ data) => {
    const shown = h("div", {}, ...banners(data));
    if (shown.textContent !== element.textContent) fill(element, [...shown.children]);
    element.hidden = !element.children.length;
  };
  return { element, update };
}

/** @returns {Panel} */
export function welcome() {
  const ways = [
    ["hank --monitor", "Work through the plan, and watch in the terminal"],
    ["hank --orchestrate", "Run each repository of .hank/.repos.json in turn"],
    ['hank --goal "…"', "Write a plan for a goal, then build it"],
    ["hank demo --dash", "See a dashboard at work, with no account"],
  ].flatMap(([command, effect]) => [h("dt", {}, h("code", {}, command)), h("dd.muted", {}, effect)]);
  const element = h(
    "section.card.welcome",
    {},
    h("h2", {}, "Nothing has run here yet"),
    h("p.muted", {}, "Start hank in this project's folder, and this page will follow along."),
    h("dl", {}, ...ways),
  );
  return { element, shown: (data) => !data.started_at && !data.totals.loops };
}
