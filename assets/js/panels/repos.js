// The repositories of a multi-repo project as a graph, each to the right of those that it depends on.

import { h, svg } from "../dom.js";
import { costText, count, joined } from "../format.js";
import { card, onChange, statusTone, withCode } from "../parts.js";

/** @import { Panel, Repo } from "../types.js" */

const BOX = { width: 190, height: 52 };
const STEP = { x: 250, y: 66 };
const NAME_LIMIT = 22;

/** @param {Repo[]} repos In dependency order. */
function place(repos) {
  /** @type {Map<string, { x: number, y: number }>} */
  const places = new Map();
  /** @type {number[]} */
  const heights = [];
  for (const { name, deps } of repos) {
    const column = Math.max(0, ...deps.map((dep) => (places.get(dep)?.x ?? 0) / STEP.x + 1));
    heights[column] = (heights[column] ?? 0) + 1;
    places.set(name, { x: column * STEP.x, y: (heights[column] - 1) * STEP.y });
  }
  return places;
}

/** @param {Repo[]} repos */
function graph(repos) {
  const places = place(repos);
  const at = (/** @type {string} */ name) => places.get(name) ?? { x: 0, y: 0 };
  const edges = repos.flatMap(({ name, deps }) =>
    deps.map((dep) => {
      const [x1, y1, x2, y2] = [
        at(dep).x + BOX.width,
        at(dep).y + BOX.height / 2,
        at(name).x,
        at(name).y + BOX.height / 2,
      ];
      return svg("path", {
        d: `M ${x1} ${y1} C ${x1 + 30} ${y1} ${x2 - 36} ${y2} ${x2 - 2} ${y2} m -6 -4 l 6 4 l -6 4`,
      });
    }),
  );
  const boxes = repos.map(({ name, deps, status, loops, ...cost }) =>
    svg(
      "g",
      { class: statusTone(status), transform: `translate(${at(name).x} ${at(name).y})` },
      svg("title", {}, joined(name, loops && count(loops, "loop"), deps.length && `after ${deps.join(", ")}`)),
      svg("rect", { ...BOX, rx: 9 }),
      svg("text", { x: 12, y: 22 }, name.length > NAME_LIMIT ? `${name.slice(0, NAME_LIMIT - 1)}…` : name),
      svg("text", { x: 12, y: 40 }, joined(status.replaceAll("_", " "), loops && costText(cost))),
    ),
  );
  const width = Math.max(...repos.map(({ name }) => at(name).x)) + BOX.width + 2;
  const height = Math.max(...repos.map(({ name }) => at(name).y)) + BOX.height + 2;
  return svg("svg", { class: "graph", width, height, viewBox: `-1 -1 ${width} ${height}` }, ...edges, ...boxes);
}

/** @returns {Panel} */
export function repos() {
  const { element, show } = card("Repositories", { scroll: true });
  const draw = onChange((/** @type {Repo[]} */ all) => {
    const reasons = all
      .filter((repo) => repo.reason || repo.name.length > NAME_LIMIT)
      .map(({ name, reason, status }) =>
        h("p.muted", {}, h("strong", {}, name), " ", ...withCode(reason || status.replace("_", " "))),
      );
    show(
      `${all.filter(({ status }) => status === "completed").length} of ${all.length} completed`,
      graph(all),
      ...reasons,
    );
  });
  return { element, shown: (data) => data.history.repos.length > 0, update: (data) => draw(data.history.repos) };
}
