// A chart of loops in a card: uPlot in the page's colours, fitted to its box, naming the point that is chosen.

import { address } from "./api.js";
import { fill, h, styled } from "./dom.js";
import { about, clock, date, day, shortDate } from "./format.js";
import { card } from "./parts.js";
import { colour } from "./theme.js";

/** @import { Child } from "./dom.js" */
/** @import { Spend } from "./types.js" */
/**
 * @typedef {object} ChartKind
 * @property {string} title
 * @property {string} width
 * @property {boolean} [bars] Stacked bars, instead of a line.
 * @property {number} [top] Fixes the top of the scale.
 * @property {(value: number) => string} format
 * @property {(value: number) => string} [tick] A shorter format for the axis.
 * @property {(point: Spend) => boolean} [isEstimate]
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

/** @type {(points: Spend[], ticks: number[]) => string[]} Names the day where it changes, and else the time. */
function timeLabels(points, ticks) {
  let lastDay = "";
  return ticks.map((tick) => {
    const point = points.find(({ position }) => position >= tick);
    if (!point || tick < 1) return "";
    const isNewDay = date(point.last_at) !== lastDay;
    lastDay = date(point.last_at);
    return isNewDay ? shortDate(point.last_at) : clock(point.last_at).replace(/\D\d\d$/, "");
  });
}

/** @type {(point: Spend, project: string | null) => Child[]} Its day, its run and its task. */
function whereabouts({ first_at, last_at, run_id, loop, task }, project) {
  const when = date(first_at) === date(last_at) ? day(last_at) : `${date(first_at)} to ${date(last_at)}`;
  const href = project !== null && address("/", { project, view: "runs", run: run_id, loop });
  return [when, run_id && " · run ", run_id && h("a", { href }, run_id), task && ` · ${task}`];
}

/** @type {(kind: ChartKind, box: HTMLElement, points: () => Spend[], point: (plot: uPlot) => void) => uPlot.Options} */
function options(kind, box, points, point) {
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
      {
        ...axis,
        size: 24,
        space: 70,
        incrs: WHOLE_STEPS,
        grid: { show: false },
        values: (_plot, ticks) => timeLabels(points(), ticks),
      },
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
  const box = h("div.chart", { role: "slider", tabindex: 0, "aria-label": `${kind.title}: the loop to read` });
  const legend = h("ul.legend");
  const detail = h("p.muted.detail");
  fill(body, [box, kind.series.length > 1 && legend, detail]);
  /** @type {Spend[]} */
  let points = [];
  /** @type {string | null} */
  let project = null;
  /** @type {uPlot | undefined} */
  let plot;
  /** The position of the point that the reader last chose. It stays chosen, so that its link can be reached. */
  let chosen = Infinity;
  const chosenIndex = () =>
    Math.max(
      0,
      points.findLastIndex(({ position }) => position <= chosen),
    );

  const caption = () => {
    const point = points[chosenIndex()];
    if (!point) return;
    const values = kind.series.map(({ value }) => value(point));
    const sum = kind.format(values.map(Number).reduce((a, b) => a + b));
    const total = values.includes(null) ? "unknown" : about({ estimated: kind.isEstimate?.(point) ?? false }, sum);
    const [first, last] = [point.position - point.loops + 1, point.position].map((n) => n.toLocaleString("en"));
    const name = point.loop ? `loop ${point.loop}` : `loops ${first}–${last}`;
    fill(aside, [h("span", {}, name), h("strong.number", {}, total)]);
    fill(detail, whereabouts(point, project));
    box.ariaValueMax = String(points.length - 1);
    box.ariaValueNow = String(chosenIndex());
    box.ariaValueText = `${name}: ${total}, ${detail.textContent}`;
    const keys = kind.series.map((part, index) => {
      const key = h("li", {}, `${part.label} ${kind.format(Number(values[index]))}`);
      return styled(key, { "--tone": `var(--${part.colour})` });
    });
    fill(legend, keys);
  };
  const followCursor = (/** @type {uPlot} */ { cursor: { idx } }) => {
    if (typeof idx !== "number") return;
    chosen = idx === points.length - 1 ? Infinity : points[idx].position;
    caption();
  };
  const create = () => {
    plot?.destroy();
    const settings = options(kind, box, () => points, followCursor);
    plot = points.length ? new uPlot(settings, columns(kind, points), box) : undefined;
  };
  addEventListener("theme", create);
  new ResizeObserver(() => plot?.setSize({ width: box.clientWidth, height: box.clientHeight })).observe(box);
  box.addEventListener("keydown", (event) => {
    const moves = { ArrowLeft: chosenIndex() - 1, ArrowRight: chosenIndex() + 1, Home: 0, End: points.length - 1 };
    const point = points[moves[/** @type {keyof typeof moves} */ (event.key)]];
    if (!point) return;
    event.preventDefault();
    plot?.setCursor({ left: plot.valToPos(point.position, "x"), top: 0 });
  });
  // uPlot itself follows only a mouse.
  const followFinger = (/** @type {PointerEvent} */ { pointerType, clientX }) => {
    if (pointerType !== "mouse") plot?.setCursor({ left: clientX - plot.over.getBoundingClientRect().left, top: 0 });
  };
  box.addEventListener("pointerdown", followFinger);
  box.addEventListener("pointermove", followFinger);

  /** @type {(latest: Spend[], linkedProject: string | null) => void} */
  const draw = (latest, linkedProject) => {
    points = latest;
    project = linkedProject;
    if (plot && points.length) plot.setData(columns(kind, points));
    else create();
    caption();
  };
  aside.classList.add("caption");
  return { element, draw };
}
