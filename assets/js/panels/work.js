// What is going on now: each worker's task, the agent's activity, and the journal's latest events.

import { h } from "../dom.js";
import { count, joined } from "../format.js";
import { button, card, feed, nothing, onChange, time, timer, withCode } from "../parts.js";

/** @import { Activity, Entry, Job, Panel } from "../types.js" */

const STAGES = {
  working: ["Thinking…", "accent"],
  verifying: ["Verifying…", "good"],
  waiting_to_land: ["Waiting to land…", "quiet"],
};

/** @param {Activity} activity */
const doing = ({ tool, text }) => (tool ? [h("span.tool", {}, tool), text] : [text]);

/** @param {Job} job */
function worker({ who, agent, loop, task, since, stage, latest }) {
  const [words, tone] = STAGES[stage];
  return h(
    `li.worker.${tone}`,
    {},
    h("p.row.muted", {}, h("span", {}, joined(who, agent, loop && `loop ${loop}`)), timer(since)),
    h("h3", {}, ...withCode(task)),
    h("p.mono.muted.step", {}, ...(stage === "working" && latest ? doing(latest) : [words])),
  );
}

/** @returns {Panel} */
export function workers() {
  const { element, show } = card("Working on");
  const draw = onChange((/** @type {Job[]} */ jobs) => {
    if (!jobs.length) return show(null, nothing("Between loops."));
    show(count(jobs.length, "job"), h("ul.workers", {}, ...jobs.map(worker)));
  });
  return { element, shown: (data) => data.pid !== null, update: (data) => draw(data.history.jobs) };
}

/**
 * A log, newest first, that stands still while its reader has scrolled back in it or selected some of it.
 * @template T
 * @param {string} title
 * @param {(rows: T[]) => HTMLElement} render
 */
function steadyLog(title, render) {
  const { element, aside, body, show } = card(title, { width: "third", scroll: true });
  /** @type {T[] | null} */
  let unshown = null;
  const isBeingRead = () =>
    body.scrollTop > 0 || (!getSelection()?.isCollapsed && body.contains(getSelection()?.anchorNode ?? null));
  const catchUp = () => {
    if (unshown) show("newest first", render(unshown.toReversed()));
    unshown = null;
  };
  const toNewest = button("Show newer", () => {
    body.scrollTop = 0;
    catchUp();
    body.focus();
  });
  toNewest.classList.add("small");
  body.addEventListener("scroll", () => isBeingRead() || catchUp());
  const draw = onChange((/** @type {T[]} */ rows) => {
    unshown = rows;
    if (!isBeingRead()) catchUp();
    else if (!toNewest.isConnected) aside.replaceChildren(toNewest);
  });
  return { element, draw };
}

/** @returns {Panel} */
export function activity() {
  const { element, draw } = steadyLog("Live activity", (/** @type {Activity[]} */ rows) => {
    const items = rows.map((row) => {
      const text = h(row.tool ? "span.mono" : "span.words", {}, ...doing(row));
      return h("li", {}, time(row.timestamp), row.who && h("span.who", {}, row.who), text);
    });
    return rows.length ? h("ol.feed", {}, ...items) : nothing("The agent's steps appear here.");
  });
  return { element, shown: (data) => Boolean(data.started_at), update: (data) => draw(data.history.activity) };
}

/** @returns {Panel} */
export function events() {
  const { element, draw } = steadyLog("Events", (/** @type {Entry[]} */ entries) => feed(entries));
  return { element, shown: (data) => Boolean(data.started_at), update: (data) => draw(data.history.events) };
}
