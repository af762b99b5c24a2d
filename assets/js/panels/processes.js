// The project's processes. Listing them costs the server a scan, so they are asked for only while on screen.

import { get } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { card, nothing, number, onChange, pill, table } from "../parts.js";

/** @import { Panel, Process, Tone } from "../types.js" */

const EVERY_MS = 5000;
/** @type {Record<Process["role"], Tone>} */
const TONES = { run: "good", agent: "accent", child: "quiet", orphan: "bad" };

/** @type {(project: string) => Panel} */
export function processes(project) {
  const { element, show } = card("Processes", { width: "half", scroll: true });
  const draw = onChange((/** @type {Process[]} */ all) => {
    const rows = all.map(({ role, pid, loop, command }) => [
      pill(role, TONES[role]),
      number(pid),
      number(loop || ""),
      h("div.command.mono", {}, command),
    ]);
    const orphans = all.filter(({ role }) => role === "orphan").length;
    const note = orphans > 0 && h("span.toned.bad", {}, `${count(orphans, "orphan")} left by a run that is over`);
    show(note, rows.length ? table(["Role", "PID", "Loop", "Command"], rows) : nothing("Nothing is running."));
  });
  // The stream's indicator already says when the server is away.
  const ask = () => get("/api/processes", { project }).then(draw, () => {});
  let onScreen = false;
  const askIfSeen = () => onScreen && !document.hidden && ask();
  new IntersectionObserver((entries) => {
    onScreen = entries.some((entry) => entry.isIntersecting);
    askIfSeen();
  }).observe(element);
  setInterval(askIfSeen, EVERY_MS);
  const askAgain = onChange((/** @type {unknown[]} */ _news) => askIfSeen());
  return {
    element,
    shown: (data) => Boolean(data.started_at),
    update: (data) => askAgain([data.status, data.history.jobs.map((job) => [job.loop, job.verifying, !job.latest])]),
  };
}
