// Past runs, and the chosen one's morning report and replay.

import { get } from "../api.js";
import { go, hereWith, inPlace, loader, pager, parameter, searchBox } from "../browse.js";
import { fill, h } from "../dom.js";
import { costText, count, day, elapsed, joined } from "../format.js";
import { replay } from "../panels/replay.js";
import { card, damageBanner, nothing, number, onChange, outsideLink, resultPill } from "../parts.js";

/** @import { DocumentNode, Run } from "../types.js" */

const RUNS_A_PAGE = 100;

/** @type {(node: DocumentNode) => Node | string} The server sends only tags that are harmless, and no attributes. */
function build(node) {
  if (typeof node === "string") return node;
  return "url" in node ? outsideLink(node.url) : h(node.tag, {}, ...node.children.map(build));
}

/** @type {(run: Run, target: HTMLElement) => HTMLElement} */
function runLink(run, target) {
  const tasks = run.tasks_closed > 0 && count(run.tasks_closed, "task");
  const figures = joined(tasks, count(run.loops, "loop"), elapsed(run.duration_ms), run.bash_hank && "bash Hank");
  const lines = [
    h("p.row.wraps", {}, day(run.started_at), resultPill(run)),
    h("p.row.muted", {}, figures, number(costText(run))),
  ];
  return h("li", {}, inPlace(h("a", { "data-key": run.id }, ...lines), { run: run.id, step: "", loop: "" }, target));
}

/** @type {(main: HTMLElement, project: string) => void} */
export function showRuns(main, project) {
  const [history, report, steps] = [card("History", { width: "third" }), card("Report"), replay(project)];
  const detail = h("div.two-thirds.stack.wide", { hidden: true }, report.element, steps.element);
  const [notices, list] = [h("div.notices"), h("ol.choices")];
  const pages = pager((from) => go(hereWith({ from })));
  history.show(null, searchBox("Search by date, result or task"), list, pages.element);
  history.element.classList.add("side");
  fill(main, [h("div.headline", {}, h("h1", {}, "Runs")), notices, history.element, detail]);

  let newest = "";
  const loadReport = loader(report.body, (/** @type {{ id: string, report: DocumentNode[] }} */ run) =>
    report.show(run.id, h("div.document", {}, ...run.report.map(build))),
  );
  // The report comes first, so that it does not push a step that was scrolled to out of sight.
  let reportShown = Promise.resolve();
  const showReport = onChange((/** @type {string} */ id) => {
    reportShown = loadReport(get("/api/run", { project, id, limit: "0" }));
  });
  const showSteps = onChange((/** @type {string} */ id, /** @type {string} */ step, /** @type {string} */ loop) => {
    reportShown.then(() => steps.draw(id, step, loop));
  });
  const showChosen = () => {
    const id = parameter("run") || newest;
    for (const link of list.querySelectorAll("a")) link.ariaCurrent = link.dataset.key === id ? "page" : null;
    detail.hidden = !id;
    if (!id) return;
    showReport(id);
    showSteps(id, parameter("step"), parameter("loop"));
  };
  const loadList = loader(
    list,
    (/** @type {{ total: number, runs: Run[], damage: string[] }} */ { total, runs, damage }) => {
      const none = parameter("search") ? "No run matches." : "No run has been recorded. Start one with hank.";
      fill(notices, [damageBanner(damage)]);
      fill(history.aside, [count(total, "run")]);
      fill(list, total ? runs.map((run) => runLink(run, detail)) : [h("li", {}, nothing(none))]);
      list.scrollTop = 0;
      pages.show({ from: Number(parameter("from")), size: RUNS_A_PAGE, total });
      newest = runs[0]?.id ?? "";
      showChosen();
    },
  );
  const showList = onChange((/** @type {string} */ search, /** @type {string} */ from) => {
    loadList(get("/api/runs", { project, search, from, limit: RUNS_A_PAGE }));
  });
  const draw = () => {
    showList(parameter("search"), parameter("from"));
    showChosen();
  };
  addEventListener("popstate", draw);
  draw();
}
