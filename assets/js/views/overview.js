// Every project at a glance.

import { address, listen } from "../api.js";
import { fill, h } from "../dom.js";
import { costText, count, joined } from "../format.js";
import { needsText, statePill } from "../panels/headline.js";
import { progress } from "../panels/tiles.js";
import { meter, number, pill } from "../parts.js";
import { server } from "../server.js";

/** @import { Overview } from "../types.js" */

/** @type {(project: Overview, hub: Overview | undefined) => (HTMLElement | false | undefined)[]} */
function contents(project, hub) {
  const { project_name, project: path, loop_count, jobs, wait, why, circuit, started_at, problem } = project;
  const tasks = progress(project);
  const now = jobs.map((job) => job.task).join(", ") || wait?.reason || why;
  const figures = joined(tasks.of && `${tasks.figure} ${tasks.of} tasks`, count(loop_count, "loop"));
  const warnings = [
    problem,
    needsText(project),
    project.passes === false && "The checkout fails verification",
    ...project.warnings.map(({ title, text }) => `${title}: ${text}`),
  ];
  const saysSoAlready = project.exit_reason === "circuit_open";
  const breaker = circuit !== "CLOSED" && !saysSoAlready && pill(`breaker ${circuit.toLowerCase()}`, "warn");
  return [
    h("div.row.wraps", {}, h("h2", {}, project_name), breaker, statePill(project)),
    h("p.mono.muted", {}, path),
    h("p", {}, now || (started_at ? "Between loops." : "Nothing has run here yet.")),
    ...warnings.filter(Boolean).map((text) => h("p.toned.warn", {}, `▲ ${text}`)),
    hub && h("p.muted", {}, `Part of the run in ${hub.project_name}, and counted there.`),
    meter(tasks.share ?? 0, "good", "Tasks done"),
    h("p.row", {}, h("span.muted", {}, figures), h("strong", {}, number(costText(project)))),
  ];
}

/** @param {Overview[]} projects None of which is part of another. */
function totalsText(projects) {
  const spent = {
    cost_usd: projects.reduce((sum, project) => sum + project.cost_usd, 0),
    unknown_cost_calls: projects.reduce((sum, project) => sum + project.unknown_cost_calls, 0),
    estimated: projects.some((project) => project.estimated),
  };
  const running = projects.filter((project) => project.pid).length;
  return joined(server.online && `${running} running`, `${costText(spent)} in their latest runs`);
}

/** @param {HTMLElement} main */
export function showOverview(main) {
  const totals = h("p.muted");
  // The links stay in place, so that an update does not take the keyboard's focus away.
  const cards = new Map(
    server.projects.map(({ id, name }) => [id, h("a.card", { href: address("/", { project: id }) }, name)]),
  );
  fill(main, [h("div.headline", {}, h("h1", {}, "All projects"), totals), h("div.overview", {}, ...cards.values())]);
  document.title = "All projects · hank";
  /** @type {Map<string, Overview>} */
  const latest = new Map();
  const draw = () => {
    const projects = [...latest.values()];
    const hubOf = (/** @type {Overview} */ { run_id }) => projects.find((hub) => hub.repo_runs.includes(run_id));
    for (const project of projects) {
      const card = cards.get(project.id);
      const fresh = h("div", {}, ...contents(project, hubOf(project)));
      if (card && card.textContent !== fresh.textContent) fill(card, [...fresh.children]);
    }
    totals.textContent = totalsText(projects.filter((project) => !hubOf(project)));
  };
  addEventListener("server", draw);
  listen("/api/overview", (/** @type {Overview} */ changed) => {
    if (cards.has(changed.id)) latest.set(changed.id, changed);
    draw();
  });
}
