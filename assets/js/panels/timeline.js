// The run's latest loops on a clock, one lane to a worker.

import { h, keepingFocus, styled } from "../dom.js";
import { clock, day, dollars, elapsed, joined } from "../format.js";
import { card, onChange } from "../parts.js";
import { now } from "../server.js";

/** @import { Panel, Span } from "../types.js" */

const OUTCOMES = {
  progress: ["progress", "good"],
  running: ["running", "accent"],
  no_progress: ["no progress", "warn"],
  failed: ["failed", "bad"],
  refused: ["refused by a second opinion", "bad"],
  unfinished: ["cut short", "quiet"],
};

/** @param {Span} span */
const summary = ({ loop, agent, task, outcome, start, end, cost_usd }) =>
  joined(
    `Loop ${loop}`,
    agent,
    task,
    OUTCOMES[outcome][0],
    end && elapsed(Date.parse(end) - Date.parse(start)),
    cost_usd && dollars(cost_usd),
  );

/** @returns {Panel} */
export function timeline() {
  const { element, body, show } = card("Timeline");
  const detail = h("p.muted.detail", { role: "status" });
  const draw = onChange((/** @type {Span[]} */ spans, /** @type {number} */ present) => {
    const from = Math.min(...spans.map((span) => Date.parse(span.start)));
    const to = Math.max(from + 1000, ...spans.map((span) => (span.end ? Date.parse(span.end) : present)));
    const share = (/** @type {number} */ moment) => `${((moment - from) / (to - from)) * 100}%`;
    const bar = (/** @type {Span} */ span) => {
      const [start, end] = [Date.parse(span.start), span.end ? Date.parse(span.end) : to];
      const roomy = (end - start) / (to - from) > 80 / element.clientWidth;
      const attributes = { type: "button", "data-key": span.loop, "aria-label": summary(span) };
      const shown = h(
        `button.span.${OUTCOMES[span.outcome][1]}`,
        attributes,
        roomy && (span.task || `Loop ${span.loop}`),
      );
      for (const kind of ["pointerenter", "focus", "click"])
        shown.addEventListener(kind, () => (detail.textContent = summary(span)));
      return styled(shown, { left: `min(${share(start)}, 100% - 4px)`, width: share(from + end - start) });
    };
    const lanes = [...new Set(spans.map((span) => span.worker))]
      .sort((a, b) => a - b)
      .map((worker) => {
        const track = h("div.track", {}, ...spans.filter((span) => span.worker === worker).map(bar));
        return h("div.lane", {}, h("span.muted.number", {}, `worker ${worker || 1}`), track);
      });
    const seen = Object.entries(OUTCOMES).filter(([outcome]) => spans.some((span) => span.outcome === outcome));
    const legend = h("ul.legend", {}, ...seen.map(([, [label, tone]]) => h(`li.${tone}`, {}, label)));
    keepingFocus(body, () => show(`${day(from)} to ${clock(to)}`, ...lanes, legend, detail));
  });
  /** @type {Panel["update"]} */
  const update = ({ history, pid, timestamp }) => {
    /** @type {(span: Span) => Span} A run that was killed never ended its loops. */
    const cutShort = (span) => (span.end ? span : { ...span, end: timestamp, outcome: "unfinished" });
    if (pid) draw(history.timeline, Math.floor(now() / 1000) * 1000);
    else draw(history.timeline.map(cutShort), 0);
  };
  return { element, update, shown: (data) => data.history.timeline.length > 0 };
}
