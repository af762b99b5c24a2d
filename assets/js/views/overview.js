// Every project at a glance.

import { address, listen } from "../api.js";
import { fill, h } from "../dom.js";
import { count, dollars, joined } from "../format.js";
import { progress } from "../panels/tiles.js";
import { meter, number, pill } from "../parts.js";

/** @import { Summary } from "../types.js" */

/** @param {Summary} project */
function contents(project) {
  const { name, project: path, status, cost_usd, loop_count, workers, wait, message, circuit, started_at } = project;
  const tasks = progress(project);
  const now = workers.map((worker) => worker.task).join(", ") || wait?.reason || message;
  const figures = joined(tasks.of && `${tasks.figure} ${tasks.of} tasks`, count(loop_count, "loop"));
  return [
    h(
      "div.row",
      {},
      h("h2.clipped", {}, name),
      circuit !== "CLOSED" && pill(`breaker ${circuit.toLowerCase()}`, "warn"),
      pill(status),
    ),
    h("p.mono.muted.clipped", { title: path }, path),
    h("p.clipped", {}, now || (started_at ? "Between loops." : "Nothing has run here yet.")),
    meter(tasks.share ?? 0, "good", "Tasks done"),
    h("p.row", {}, h("span.muted", {}, figures), h("strong", {}, number(dollars(cost_usd)))),
  ];
}

/** @type {(main: HTMLElement, projects: Summary[]) => void} */
export function showOverview(main, projects) {
  const totals = h("p.muted");
  // The links stay in place, so that an update does not take the keyboard's focus away.
  const cards = projects.map(({ name }) => h("a.card", { href: address("/", { project: name }) }));
  fill(main, [h("div.headline", {}, h("h1", {}, "All projects"), totals), h("div.overview", {}, ...cards)]);
  document.title = "All projects · hank";
  listen("/api/overview", (/** @type {Summary} */ changed) => {
    const index = projects.findIndex(({ name }) => name === changed.name);
    if (index < 0) return location.reload();
    projects[index] = changed;
    fill(cards[index], contents(changed));
    const spent = projects.reduce((sum, project) => sum + project.cost_usd, 0);
    const running = projects.filter((project) => project.pid).length;
    totals.textContent = `${running} of ${projects.length} running · ${dollars(spent)} in their latest runs`;
  });
}
