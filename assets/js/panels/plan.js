// The plan's tasks under their headings or phases, each with its progress.

import { address } from "../api.js";
import { h, styled } from "../dom.js";
import { count, joined } from "../format.js";
import { card, meter, nothing, number, onChange, statusTone, withCode } from "../parts.js";

/** @import { Panel, PlanRow } from "../types.js" */

const MARKS = {
  open: "○",
  working: "▶",
  landed: "✓",
  done: "✓",
  set_aside: "✗",
  blocked: "!",
  undone: "↶",
  optional: "◌",
};

/** @type {(row: PlanRow, project: string | null) => HTMLElement} A hub's tasks are not in its Tasks view. */
function render(row, project) {
  if (row.kind === "gap") return h("li.muted", {}, `… ${count(row.tasks, "more task")}`);
  if (row.kind === "phase") {
    const title = h("h3.row", {}, row.title, row.total > 0 && number(`${row.done}/${row.total}`));
    return h("li", {}, title, row.total > 0 && meter(row.done / row.total, "good", row.title));
  }
  const word = row.standing.replace("_", " ");
  const href = project !== null && address("/", { project, view: "tasks", task: row.id });
  const task = h(
    `li.task.${row.active ? "active" : row.state}.${row.state === "done" ? "good" : statusTone(row.standing)}`,
    {},
    h("span.mark", { role: "img", "aria-label": word }, MARKS[row.standing]),
    h(
      "span",
      {},
      h("a", { href, tabindex: -1 }, ...withCode(row.title)),
      row.state === "blocked" && h("small.toned", {}, joined(word, row.reason)),
    ),
  );
  return styled(task, { "--depth": `${row.depth}` });
}

/** @returns {Panel} */
export function plan() {
  const { element, body, show } = card("Plan", { width: "third", scroll: true });
  body.classList.add("plan");
  const draw = onChange(
    (/** @type {PlanRow[]} */ rows, /** @type {string} */ note, /** @type {string | null} */ project) => {
      show(
        note,
        rows.length ? h("ul", {}, ...rows.map((row) => render(row, project))) : nothing("No checkbox tasks to count."),
      );
      // Keep the work in view, unless the reader is looking through the list.
      const current = body.querySelector(".active") ?? body.querySelector(".open");
      if (current instanceof HTMLElement && !body.matches(":hover, :focus")) {
        body.scrollTop = current.offsetTop - body.clientHeight / 2;
      }
    },
  );
  /** @type {Panel["update"]} */
  const update = ({ id, mode, history, tasks, started_at }) => {
    element.classList.toggle("third", Boolean(started_at));
    draw(
      history.plan,
      joined(tasks?.open && `${tasks.open} open`, tasks?.optional && `${tasks.optional} optional`),
      mode === "orchestrate" ? null : id,
    );
  };
  return { element, update, shown: (data) => Boolean(data.started_at || data.history.plan.length) };
}
