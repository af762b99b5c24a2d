// The small parts that panels are made of.

import { fill, h, styled } from "./dom.js";
import { clock, elapsed } from "./format.js";

/** @import { Child } from "./dom.js" */
/** @import { Entry, Tone } from "./types.js" */

/** @type {Record<string, Tone>} */
const STATUS_TONES = {
  running: "accent",
  in_progress: "accent",
  completed: "good",
  waiting: "warn",
  paused: "warn",
  halted: "bad",
  crashed: "bad",
  blocked: "bad",
};

/** @param {string} status Of a run or a repository. */
export const statusTone = (status) => STATUS_TONES[status] ?? "quiet";

/** @type {(text: string, tone?: Tone) => HTMLElement} */
export const pill = (text, tone = statusTone(text)) => h(`span.pill.${tone}`, {}, text.replaceAll("_", " "));

/** @param {string} text */
export const nothing = (text) => h("p.nothing", {}, text);

/** @type {(tone: Tone, title: string, ...text: Child[]) => HTMLElement} */
export const banner = (tone, title, ...text) => h(`p.banner.${tone}`, {}, h("strong", {}, title), " ", ...text);

/** @param {string} text May have code in backticks, as plans and hank's messages do. */
export const withCode = (text) =>
  text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", {}, part) : part));

/** @type {(share: number, tone: Tone, label: string) => HTMLElement} */
export function meter(share, tone, label) {
  const percent = Math.round(Math.min(share, 1) * 100);
  const attributes = { role: "meter", "aria-label": label, "aria-valuenow": percent };
  return h(`div.meter.${tone}`, attributes, styled(h("div"), { width: `${percent}%` }));
}

/** @type {(headings: string[], rows: Child[][]) => HTMLElement} */
export function table(headings, rows) {
  const head = h("tr", {}, ...headings.map((heading) => h("th", { scope: "col" }, heading)));
  const body = rows.map((cells) => h("tr", {}, ...cells.map((cell) => h("td", {}, cell))));
  return h("table", {}, h("thead", {}, head), h("tbody", {}, ...body));
}

/** @param {Child} value */
export const number = (value) => h("span.number", {}, value);

/** @param {string} timestamp */
export const time = (timestamp) =>
  h("time", { datetime: timestamp, title: new Date(timestamp).toLocaleString() }, clock(timestamp));

/** @param {Entry[]} entries */
export function feed(entries) {
  const row = (/** @type {Entry} */ entry) =>
    h("li", {}, time(entry.timestamp), h(`span.text.${entry.tone}`, {}, ...withCode(entry.text)));
  return h("ol.feed", {}, ...entries.map(row));
}

/** @param {HTMLElement} element */
function showTime(element) {
  const passed = Date.now() - Date.parse(element.dataset.moment ?? "");
  element.textContent = elapsed(element.dataset.counts === "down" ? -passed : passed);
  return element;
}

/** @type {(moment: string, counts?: "up" | "down") => HTMLElement} The time since a moment, or until it. */
export const timer = (moment, counts = "up") =>
  showTime(h("span.number", { "data-moment": moment, "data-counts": counts }));

export function advanceTimers() {
  /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-moment]")).forEach(showTime);
}

/**
 * A titled box. Its body stays in place as it is refilled, and so keeps its scroll position and the focus.
 * @param {string} title
 * @param {{ width?: string, scroll?: boolean }} [options]
 */
export function card(title, { width = "full", scroll = false } = {}) {
  const aside = h("span.aside.clipped");
  const body = scroll ? h("div.body.scroll", { tabindex: 0 }) : h("div.body");
  const header = h("header", {}, h("h2", {}, title), aside);
  const element = h(`section.card.${width}`, { "aria-label": title }, header, body);
  /** @type {(note: Child, ...children: Child[]) => void} */
  const show = (note, ...children) => {
    fill(aside, [note]);
    fill(body, children);
  };
  return { element, aside, body, show };
}

/**
 * Wraps a function so that it runs only when its arguments differ from the last call's.
 * @template {unknown[]} A
 * @param {(...inputs: A) => void} draw
 * @returns {(...inputs: A) => void}
 */
export function onChange(draw) {
  let drawn = "";
  return (...inputs) => {
    const text = JSON.stringify(inputs);
    if (text !== drawn) draw(...inputs);
    drawn = text;
  };
}
