// Past runs, and the chosen one's morning report and replay.

import { address, get } from "../api.js";
import { fill, h } from "../dom.js";
import { count, day, dollars, elapsed, joined } from "../format.js";
import { card, feed, nothing, number, pill, statusTone } from "../parts.js";

/** @import { DocumentNode, Entry, Run } from "../types.js" */

/** @type {(node: DocumentNode) => Node | string} The server sends only tags that are harmless, and no attributes. */
const build = (node) => (typeof node === "string" ? node : h(node.tag, {}, ...node.children.map(build)));

/** @param {Run} run */
function cost({ cost_usd, estimated, unknown_cost_calls: unknown }) {
  return unknown && !cost_usd ? "unknown" : `${estimated ? "~" : ""}${dollars(cost_usd)}${unknown ? "+" : ""}`;
}

/** @type {(run: Run, project: string, chosen: boolean) => HTMLElement} */
function runLink(run, project, chosen) {
  const attributes = { href: address("/", { project, view: "runs", run: run.id }), "aria-current": chosen && "page" };
  const figures = joined(count(run.loops, "loop"), elapsed(run.duration_ms), run.bash_hank && "bash Hank");
  const result = pill(
    run.status === "halted" && run.exit_reason ? run.exit_reason : run.status,
    statusTone(run.status),
  );
  const lines = [h("p.row", {}, day(run.started_at), result), h("p.row.muted", {}, figures, number(cost(run)))];
  return h("li", {}, h("a", attributes, ...lines));
}

/** @type {(main: HTMLElement, project: string) => Promise<void>} */
export async function showRuns(main, project) {
  const heading = h("div.headline", {}, h("h1", {}, "Runs"));
  /** @type {{ total: number, runs: Run[] }} */
  const { total, runs } = await get("/api/runs", { project });
  if (!total)
    return fill(main, [heading, h("div.card", {}, nothing("No run has been recorded. Start one with hank."))]);

  const id = new URLSearchParams(location.search).get("run") ?? runs[0].id;
  const [list, report, replay] = [card("History", { width: "third" }), card("Report"), card("Replay")];
  const links = runs.map((run) => runLink(run, project, run.id === id));
  list.show(
    total > runs.length ? `the latest ${runs.length} of ${total}` : count(total, "run"),
    h("ol.runs", {}, ...links),
  );
  list.element.classList.add("side");
  fill(main, [heading, list.element, h("div.two-thirds.stack.wide", {}, report.element, replay.element)]);

  /** @type {{ report: DocumentNode[], total: number, events: Entry[] }} */
  const run = await get("/api/run", { project, id });
  report.show(id, h("div.document", {}, ...run.report.map(build)));
  replay.show(
    run.total > run.events.length ? `the last ${run.events.length} of ${run.total}` : count(run.total, "event"),
    feed(run.events),
  );
}
