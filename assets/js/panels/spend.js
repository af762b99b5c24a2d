// Cost and tokens over the project's loops, from the cost log.

import { chart } from "../chart.js";
import { h } from "../dom.js";
import { about, cacheHitRate, compact, costText, count, dollars, joined, percent } from "../format.js";
import { card, meter, number, onChange, table } from "../parts.js";

/** @import { ChartKind } from "../chart.js" */
/** @import { Data, Issue, Panel, Spend, Tokens } from "../types.js" */

/** @param {number} amount */
const axisDollars = (amount) =>
  Number.isInteger(amount) ? `$${compact(amount)}` : dollars(amount).replace(/(?<=\.\d{3})0$/, "");

/** @type {(title: string, colour: string, value: (point: Spend) => number | null) => ChartKind} */
const money = (title, colour, value) => ({
  title,
  width: "half",
  format: dollars,
  tick: axisDollars,
  isEstimate: (point) => point.estimated,
  series: [{ label: title, colour, value }],
});

/** @type {(label: string, colour: string, field: keyof Tokens) => ChartKind["series"][0]} */
const tokens = (label, colour, field) => ({
  label,
  colour,
  value: (point) => Math.round(point.tokens[field] / point.loops),
});

/** @type {ChartKind[]} */
const KINDS = [
  {
    ...money("Cost per loop", "accent", (point) =>
      point.unknown_cost_calls && !point.cost_usd ? null : point.cost_usd / point.loops,
    ),
    bars: true,
  },
  {
    ...money("Cumulative cost", "accent", (point) => point.cumulative_usd),
    isEstimate: (point) => point.cumulative_estimated,
  },
  {
    title: "Tokens per loop",
    width: "third",
    bars: true,
    format: compact,
    series: [
      tokens("output", "amber", "output_tokens"),
      tokens("input", "teal", "input_tokens"),
      tokens("cache write", "accent", "cache_creation_input_tokens"),
      tokens("cache read", "pale", "cache_read_input_tokens"),
    ],
  },
  {
    title: "Cache hit rate",
    width: "third",
    top: 1,
    format: percent,
    series: [{ label: "hits", colour: "teal", value: (point) => cacheHitRate(point.tokens) }],
  },
  {
    ...money("Cost per agent-hour", "amber", (point) =>
      point.duration_ms ? (point.cost_usd / point.duration_ms) * 3.6e6 : null,
    ),
    width: "third",
  },
];

/** @returns {Panel[]} A heading with the totals and the choice of range, then the charts. */
export function spendCharts() {
  const charts = KINDS.map(chart);
  const totals = h("p.muted");
  const [recent, all] = ["Recent", "All"].map((text) => h("button", { type: "button" }, text));
  const range = h("div.switch", { role: "group", "aria-label": "Loops to chart" }, recent, all);
  const draw = onChange((/** @type {Spend[]} */ points, /** @type {string | null} */ project) =>
    charts.forEach((each) => each.draw(points, project)),
  );
  let chosen = recent;

  const update = (/** @type {Data} */ data) => {
    const { cost_usd, loops, unknown_cost_calls: unknown } = data.totals;
    const total = `${about(data.totals, dollars(cost_usd))} over ${count(loops, "loop")}`;
    totals.textContent = joined(total, unknown && `${count(unknown, "call")} of unknown cost`);
    range.hidden = !data.history.all_spend.length;
    for (const button of [recent, all]) {
      button.ariaPressed = String(button === chosen);
      button.onclick = () => {
        chosen = button;
        update(data);
      };
    }
    const points = chosen === all && !range.hidden ? data.history.all_spend : data.history.recent_spend;
    // A hub's loops belong to its repositories' runs, which its Runs view does not have.
    draw(points, data.history.repos.length ? null : data.id);
  };
  const shown = (/** @type {Data} */ data) => data.totals.loops > 0;
  const heading = h("div.section.row", {}, h("h2", {}, "Spend in all runs"), totals, range);
  return [{ element: heading, shown, update }, ...charts.map(({ element }) => ({ element, shown }))];
}

/** @returns {Panel} */
export function issues() {
  const { element, show } = card("Cost by issue", { scroll: true });
  const draw = onChange((/** @type {Issue[]} */ all) => {
    const rows = all.map(({ issue_number, task, loops, ...cost }) => [
      task || `#${issue_number}`,
      number(loops),
      h(
        "div.share",
        {},
        number(costText(cost)),
        meter(cost.cost_usd / (all[0].cost_usd || 1), "accent", "Against the dearest"),
      ),
    ]);
    show("dearest first", table(["Issue", "Loops", "Cost"], rows));
  });
  return { element, shown: (data) => data.history.issues.length > 0, update: (data) => draw(data.history.issues) };
}
