// The plan's tasks under their headings or phases, each with its progress.

import { h, styled } from "../dom.js";
import { count, joined } from "../format.js";
import { card, meter, nothing, number, onChange, withCode } from "../parts.js";

/** @import { Panel, PlanRow } from "../types.js" */

const MARKS = {
  done: ["✓", "good"],
  active: ["▶", "accent"],
  open: ["○", "quiet"],
  blocked: ["!", "bad"],
  optional: ["◌", "quiet"],
};

/** @param {PlanRow} row */
function render(row) {
  if (row.kind === "gap") return h("li.muted", {}, `… ${count(row.tasks, "more task")}`);
  if (row.kind === "phase") {
    const title = h("h3.row", {}, row.title, row.total > 0 && number(`${row.done}/${row.total}`));
    return h("li", {}, title, row.total > 0 && meter(row.done / row.total, "good", row.title));
  }
  const state = row.active ? "active" : row.state;
  const [mark, tone] = MARKS[state];
  const task = h(
    `li.task.${state}.${tone}`,
    {},
    h("span.mark", { role: "img", "aria-label": state }, mark),
    h("span", {}, ...withCode(row.title)),
  );
  return styled(task, { "--depth": `${row.depth}` });
}

/** @returns {Panel} */
export function plan() {
  const { element, body, show } = card("Plan", { width: "third", scroll: true });
  body.classList.add("plan");
  const draw = onChange((/** @type {PlanRow[]} */ rows, /** @type {string} */ note) => {
    show(note, rows.length ? h("ul", {}, ...rows.map(render)) : nothing("No checkbox tasks to count."));
    // Keep the work in view, unless the reader is looking through the list.
    const current = body.querySelector(".active") ?? body.querySelector(".open");
    if (current instanceof HTMLElement && !body.matches(":hover, :focus")) {
      body.scrollTop = current.offsetTop - body.clientHeight / 2;
    }
  });
  /** @type {Panel["update"]} */
  const update = ({ history, tasks, started_at }) => {
    element.classList.toggle("third", Boolean(started_at));
    draw(history.plan, joined(tasks?.open && `${tasks.open} open`, tasks?.optional && `${tasks.optional} optional`));
  };
  return { element, update, shown: (data) => Boolean(data.started_at || data.history.plan.length) };
}
