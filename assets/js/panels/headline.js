// The top of the page: the run's name and state, and whatever needs the reader's attention.

import { fill, h } from "../dom.js";
import { count, day, elapsed, joined } from "../format.js";
import { banner, onChange, pill, statusTone, timer, withCode } from "../parts.js";

/** @import { Data, Panel } from "../types.js" */

/** @returns {Panel} */
export function headline() {
  const element = h("div.headline");
  /** @type {(name: string, status: string, about: string, since: string | null) => void} */
  const draw = onChange((name, status, about, since) => {
    const detail = h("p.muted", {}, about, since && " · ", since && timer(since));
    fill(element, [h("h1", {}, name), pill(status), detail]);
    document.title = `${status} · ${name} · hank`;
  });
  const update = (/** @type {Data} */ data) => {
    const { started_at: start, pid } = data;
    const past = start && !pid && joined(day(start), elapsed(data.duration_ms));
    const about = start ? joined(data.mode, data.branch, count(data.loop_count, "loop"), past) : data.project;
    draw(data.name, data.status, about, pid ? start : null);
  };
  return { element, update };
}

/** @param {Data} data */
function banners({ problem, message, next, status, exit_reason, pause_requested, history, at_work, wait: own }) {
  const wait = own ?? at_work?.wait;
  const reason = (exit_reason ?? status).replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
  const pause = status === "paused" ? "Paused" : "Pausing after this loop";
  return [
    problem && banner("bad", "Cannot read", problem),
    message && banner(statusTone(status), reason, ...withCode(`${message} ${next}`)),
    wait &&
      banner("warn", "Waiting", wait.reason, wait.until && " · resumes in ", wait.until && timer(wait.until, "down")),
    pause_requested && banner("warn", pause, ...withCode("`hank --unpause` carries on.")),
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
    ["hank demo --dash", "See this page at work, with no account"],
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
