// What is going on now: each worker's task, the agent's activity, and the journal's latest events.

import { h } from "../dom.js";
import { count, joined } from "../format.js";
import { card, feed, nothing, onChange, time, timer, withCode } from "../parts.js";

/** @import { Activity, Entry, Job, Panel } from "../types.js" */

/** @param {Activity} activity */
const doing = ({ tool, text }) => (tool ? [h("span.tool", {}, tool), text] : [text]);

/** @param {Job} job */
function worker({ who, loop, task, since, verifying, latest }) {
  const step = verifying ? ["Verifying…"] : latest ? doing(latest) : ["Thinking…"];
  return h(
    `li.worker.${verifying ? "good" : "accent"}`,
    {},
    h("p.row.muted", {}, joined(who, loop && `loop ${loop}`), timer(since)),
    h("h3", {}, ...withCode(task)),
    h("p.mono.muted.clipped", {}, ...step),
  );
}

/** @returns {Panel} */
export function workers() {
  const { element, show } = card("Working on");
  const draw = onChange((/** @type {Job[]} */ jobs) => {
    show(
      count(jobs.length, "task"),
      jobs.length ? h("ul.workers", {}, ...jobs.map(worker)) : nothing("Between loops."),
    );
  });
  return { element, shown: (data) => data.pid !== null, update: (data) => draw(data.history.jobs) };
}

/** @returns {Panel} */
export function activity() {
  const { element, show } = card("Live activity", { width: "third", scroll: true });
  const draw = onChange((/** @type {Activity[]} */ rows) => {
    const items = rows.toReversed().map((row) => {
      const text = h(row.tool ? "span.mono.clipped" : "span.words", { title: row.text }, ...doing(row));
      return h("li", {}, time(row.timestamp), row.who && h("span.who", {}, row.who), text);
    });
    show("newest first", rows.length ? h("ol.feed", {}, ...items) : nothing("The agent's steps appear here."));
  });
  return { element, shown: (data) => Boolean(data.started_at), update: (data) => draw(data.history.activity) };
}

/** @returns {Panel} */
export function events() {
  const { element, show } = card("Events", { width: "third", scroll: true });
  const draw = onChange((/** @type {Entry[]} */ entries) => show("newest first", feed(entries.toReversed())));
  return { element, shown: (data) => Boolean(data.started_at), update: (data) => draw(data.history.events) };
}
