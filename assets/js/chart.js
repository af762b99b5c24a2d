// A chart of loops in a card: uPlot in the page's colours, fitted to its box, with the figure under the pointer.

import { fill, h, styled } from "./dom.js";
import { joined } from "./format.js";
import { card } from "./parts.js";
import { colour } from "./theme.js";

/** @import { Spend } from "./types.js" */
/**
 * @typedef {object} ChartKind
 * @property {string} title
 * @property {string} width
 * @property {boolean} [bars] Stacked bars, instead of a line.
 * @property {number} [top] Fixes the top of the scale.
 * @property {(value: number) => string} format
 * @property {(value: number) => string} [tick] A shorter format for the axis.
 * @property {{ label: string, colour: string, value: (point: Spend) => number | null }[]} series
 */

const WHOLE_STEPS = [1, 10, 100, 1e3, 1e4, 1e5, 1e6].flatMap((power) => [power, 2 * power, 5 * power]);

/**
 * Each series with those before it added, tallest first, so that every bar is drawn over the one above it.
 * @type {(kind: ChartKind, points: Spend[]) => uPlot.AlignedData}
 */
function columns(kind, points) {
  const stacked = kind.series.map(({ value }, index) => {
    const below = kind.series.slice(0, index);
    return points.map((point) => below.reduce((sum, part) => Number(sum) + Number(part.value(point)), value(point)));
  });
  return [points.map((point) => point.position), ...stacked.reverse()];
}

/** @type {(kind: ChartKind, name: string) => uPlot.Series} */
function seriesStyle(kind, name) {
  if (kind.bars) {
    const paths = uPlot.paths.bars?.({ size: [0.72, 28], radius: kind.series.length > 1 ? 0 : 0.15 });
    return { paths, fill: colour(name), width: 0, points: { show: false } };
  }
  const points = { show: (/** @type {uPlot} */ plot) => plot.data[0].length < 20, fill: colour(name), size: 5 };
  return { stroke: colour(name), fill: colour(name, 0.12), width: 2, spanGaps: true, points };
}

/** @type {(kind: ChartKind, box: HTMLElement, point: (plot: uPlot) => void) => uPlot.Options} */
function options(kind, box, point) {
  const axis = { stroke: colour("muted"), font: `11px ${getComputedStyle(box).fontFamily}`, ticks: { show: false } };
  const margin = (/** @type {uPlot} */ { data: [x] }) => (x.length > 1 ? x[1] - x[0] : 1) * 0.6;
  return {
    width: box.clientWidth,
    height: box.clientHeight,
    padding: [8, 20, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: !kind.bars } },
    scales: {
      x: { time: false, range: (plot) => [plot.data[0][0] - margin(plot), Number(plot.data[0].at(-1)) + margin(plot)] },
      y: { range: (_plot, _least, most) => [0, kind.top ?? (most * 1.08 || 1)] },
    },
    axes: [
      { ...axis, size: 24, space: 60, incrs: WHOLE_STEPS, grid: { show: false } },
      {
        ...axis,
        size: 50,
        space: 32,
        grid: { stroke: colour("line"), width: 1 },
        values: (_plot, ticks) => ticks.map((tick) => (kind.tick ?? kind.format)(tick)),
      },
    ],
    series: [{}, ...kind.series.map((part) => seriesStyle(kind, part.colour)).reverse()],
    hooks: { setCursor: [point] },
  };
}

/** @param {ChartKind} kind */
export function chart(kind) {
  const { element, aside, body } = card(kind.title, { width: kind.width });
  const box = h("div.chart", { role: "img" });
  const legend = h("ul.legend");
  fill(body, [box, kind.series.length > 1 && legend]);
  /** @type {Spend[]} */
  let points = [];
  /** @type {uPlot | undefined} */
  let plot;

  /** Names the point under the pointer, or else the last. */
  const caption = () => {
    const pointedAt = typeof plot?.cursor.idx === "number";
    const point = points.at(plot?.cursor.idx ?? -1);
    if (!point) return;
    const values = kind.series.map(({ value }) => value(point));
    const total = values.includes(null) ? "unknown" : kind.format(values.map(Number).reduce((a, b) => a + b));
    const [first, last] = [point.position - point.loops + 1, point.position].map((n) => n.toLocaleString("en"));
    const name = point.loops > 1 ? `loops ${first}–${last}` : joined(`loop ${last}`, pointedAt && point.task);
    fill(aside, [h("span.clipped", {}, name), h("strong.number", {}, total)]);
    box.setAttribute("aria-label", `${kind.title}, ${name}: ${total}`);
    const keys = kind.series.map((part, index) => {
      const key = h("li", {}, `${part.label} ${kind.format(Number(values[index]))}`);
      return styled(key, { "--tone": `var(--${part.colour})` });
    });
    fill(legend, keys);
  };
  const create = () => {
    plot?.destroy();
    plot = points.length ? new uPlot(options(kind, box, caption), columns(kind, points), box) : undefined;
  };
  addEventListener("theme", create);
  new ResizeObserver(() => plot?.setSize({ width: box.clientWidth, height: box.clientHeight })).observe(box);

  /** @param {Spend[]} latest */
  const draw = (latest) => {
    points = latest;
    if (plot && points.length) plot.setData(columns(kind, points));
    else create();
    caption();
  };
  aside.classList.add("caption");
  return { element, draw };
}
