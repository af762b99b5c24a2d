// The plan's tasks over all runs, those that need the reader first, and the chosen one in full.

import { follow, get } from "../api.js";
import { go, hereWith, inPlace, loader, pager, parameter, searchBox } from "../browse.js";
import { fill, h, keepingFocus } from "../dom.js";
import { costText, count, joined } from "../format.js";
import { taskDetail } from "../panels/task.js";
import { banner, card, damageBanner, nothing, onChange, pill, withCode } from "../parts.js";
import { server } from "../server.js";

/** @import { Task, TaskPage } from "../types.js" */

/** @type {[keyof TaskPage["counts"], string][]} */
const FILTERS = [
  ["all", "All"],
  ["needs_you", "Needs you"],
  ["landed", "Landed"],
  ["open", "Open"],
];
/** The list takes a read of the whole journal, so a busy run has it refreshed at most this often. */
const REFRESH_MS = 1000;

/** @type {(task: Task, target: HTMLElement) => HTMLElement} */
function taskLink(task, target) {
  const work =
    task.loops > 0 && joined(costText(task), count(task.loops, "loop"), task.errors && count(task.errors, "error"));
  const proof = task.proof && h(task.needs_you ? "span.toned.warn" : "span", {}, task.proof);
  const lines = [
    h("p.row", {}, h("span", {}, task.parent && "↳ ", ...withCode(task.title)), pill(task.state)),
    (proof || work) && h("p.muted", {}, proof, proof && work && " · ", work),
  ];
  return h("li", {}, inPlace(h("a", { "data-key": task.key }, ...lines), { task: task.id }, target));
}

/** @type {(counts: TaskPage["counts"], chosen: string) => HTMLElement[]} */
const filterLinks = (counts, chosen) =>
  FILTERS.map(([filter, label]) => {
    const attributes = { "data-key": filter, "aria-current": filter === chosen && "page" };
    return inPlace(h("a", attributes, `${label} ${counts[filter].toLocaleString("en")}`), {
      filter,
      from: "",
      task: "",
    });
  });

/** @type {(main: HTMLElement, project: string) => void} */
export function showTasks(main, project) {
  const side = card("List", { width: "third" });
  const [notices, filters, list] = [h("div.notices"), h("nav.filters", { "aria-label": "Filter" }), h("ol.choices")];
  const pages = pager((from) => go(hereWith({ from, task: "" })));
  const detail = taskDetail(project, () => refresh());
  detail.element.classList.add("two-thirds");
  detail.element.hidden = true;
  side.show(null, searchBox("Search the tasks"), list, pages.element);
  side.element.classList.add("side");
  fill(main, [h("div.headline", {}, h("h1", {}, "Tasks"), filters), notices, side.element, detail.element]);

  const showList = onChange((/** @type {Task[]} */ tasks, /** @type {string} */ none) => {
    const items = tasks.length ? tasks.map((task) => taskLink(task, detail.element)) : [h("li", {}, nothing(none))];
    keepingFocus(list, () => fill(list, items));
  });
  const toTop = onChange((/** @type {unknown[]} */ _page) => (list.scrollTop = 0));
  const load = loader(notices, (/** @type {TaskPage} */ page) => {
    const missing =
      parameter("task") && !page.chosen && banner("warn", "Not found", `No one task is called ${parameter("task")}.`);
    fill(notices, [damageBanner(page.damage), missing]);
    keepingFocus(filters, () => fill(filters, filterLinks(page.counts, parameter("filter") || "all")));
    fill(side.aside, [count(page.total, "task")]);
    showList(page.tasks, page.why_empty ?? "No task matches.");
    toTop([page.from, parameter("filter"), parameter("search")]);
    for (const link of list.querySelectorAll("a"))
      link.ariaCurrent = link.dataset.key === page.chosen?.key ? "page" : null;
    pages.show(page);
    // The order can change, and the task that is being read must not change with it.
    if (page.chosen && !parameter("task")) history.replaceState(null, "", hereWith({ task: page.chosen.id }));
    detail.element.hidden = !page.chosen;
    if (page.chosen) detail.draw(page.chosen, page.running);
  });
  const refresh = () => {
    const wanted = Object.fromEntries(["task", "from", "search", "filter"].map((name) => [name, parameter(name)]));
    if (server.online) load(get("/api/tasks", { project, ...wanted }));
  };
  addEventListener("popstate", refresh);
  addEventListener("server", refresh);
  refresh();

  let stale = false;
  const noteChange = onChange((/** @type {unknown[]} */ _news) => (stale = true));
  follow(project, ({ status, cost_usd, tasks, history: { events, plan } }) =>
    noteChange([status, cost_usd, tasks, events.at(-1), plan]),
  );
  setInterval(() => {
    if (stale) refresh();
    stale = false;
  }, REFRESH_MS);
}
