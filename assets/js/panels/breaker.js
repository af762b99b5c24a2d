// The circuit breaker: a gauge of its state, its counters, and its latest changes.

import { h, svg } from "../dom.js";
import { card, feed, meter, number, onChange } from "../parts.js";

/** @import { Breaker, Counters, Entry, Panel } from "../types.js" */

const ZONES = [
  { state: "CLOSED", label: "Closed", tone: "good" },
  { state: "HALF_OPEN", label: "Half open", tone: "warn" },
  { state: "OPEN", label: "Open", tone: "bad" },
];

/** @type {(degrees: number, radius: number) => number[]} A point on the dial, from its left end. */
function onDial(degrees, radius) {
  const angle = (degrees * Math.PI) / 180;
  return [75 - radius * Math.cos(angle), 72 - radius * Math.sin(angle)];
}

/** @param {string} state */
function gauge(state) {
  const lit = ZONES.findIndex((zone) => zone.state === state);
  const arcs = ZONES.map(({ tone }, index) => {
    const path = `M ${onDial(index * 60 + 2, 62)} A 62 62 0 0 1 ${onDial(index * 60 + 58, 62)}`;
    return svg("path", { d: path, class: index === lit ? `${tone} lit` : tone });
  });
  const [x2, y2] = onDial(lit * 60 + 30, 44);
  const { label, tone } = ZONES[lit];
  const attributes = { viewBox: "0 0 150 100", role: "img", "aria-label": `The breaker is ${label.toLowerCase()}` };
  return svg(
    "svg",
    attributes,
    ...arcs,
    svg("line", { x1: 75, y1: 72, x2, y2 }),
    svg("text", { x: 75, y: 95, class: tone }, label),
  );
}

/** @type {(label: string, loops: number, threshold?: number) => HTMLElement} The breaker opens at the threshold. */
function counter(label, loops, threshold) {
  const figure = h("p.row", {}, h("span.muted", {}, label), number(threshold ? `${loops} of ${threshold}` : loops));
  return h("li", {}, figure, threshold ? meter(loops / threshold, loops >= threshold ? "bad" : "warn", label) : null);
}

/** @returns {Panel} */
export function breaker() {
  const { element, show } = card("Circuit breaker", { width: "half", scroll: true });
  /** @type {(now: Breaker, thresholds: Counters | null, changes: Entry[]) => void} */
  const draw = onChange((now, thresholds, changes) => {
    const counters = h(
      "ul.stack",
      {},
      counter("Loops without progress", now.no_progress, thresholds?.no_progress),
      counter("Loops with the same error", now.same_error, thresholds?.same_error),
      counter("Loops with no task closed", now.no_task, thresholds?.no_task),
    );
    const dial = h("div.breaker", {}, gauge(now.state), counters);
    show(now.reason || (!changes.length && "no recent change"), dial, feed(changes.toReversed()));
  });
  return {
    element,
    shown: (data) => Boolean(data.started_at),
    update: ({ at_work, breaker: own, thresholds, history }) =>
      draw(at_work?.breaker ?? own, at_work ? null : thresholds, history.circuit),
  };
}
