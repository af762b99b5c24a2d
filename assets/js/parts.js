// The small parts that panels are made of.

import { fill, h, styled } from "./dom.js";
import { clock, day, elapsed } from "./format.js";
import { now } from "./server.js";

/** @import { Attributes, Child } from "./dom.js" */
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
  working: "accent",
  landed: "good",
  set_aside: "bad",
  undone: "warn",
};

/** @param {string} status Of a run, a repository or a task. */
export const statusTone = (status) => STATUS_TONES[status] ?? "quiet";

/** @type {(text: string, tone?: Tone) => HTMLElement} */
export const pill = (text, tone = statusTone(text)) => h(`span.pill.${tone}`, {}, text.replaceAll("_", " "));

/**
 * Only finished work is "completed", and a breaker that has been closed since is not "open".
 * @param {{ status: string, exit_reason: string | null, dry_run: boolean, circuit?: string }} run
 */
export function resultPill({ status, exit_reason: reason, dry_run, circuit }) {
  if (reason === "circuit_open" && circuit === "CLOSED") return pill(status, "quiet");
  if (status === "completed" && reason && reason !== "project_complete") return pill(reason, "quiet");
  const result = status === "halted" && reason ? reason : status;
  return pill(dry_run ? `dry run ${result}` : result, statusTone(status));
}

/** @type {(text: Child, onclick: () => unknown, attributes?: Attributes) => HTMLElement} */
export function button(text, onclick, attributes = {}) {
  const element = h("button.button", { type: "button", ...attributes }, text);
  element.addEventListener("click", onclick);
  return element;
}

/** @param {string} url An address outside the dashboard, which the server has checked. */
export const outsideLink = (url) => h("a", { href: url, target: "_blank", rel: "noreferrer" }, url);

/** @param {string[]} descriptions Of the logs' damaged lines. */
export const damageBanner = (descriptions) =>
  descriptions.length > 0 &&
  banner("warn", "Damaged log", `Skipped ${descriptions.join(" and ")}, so figures may be too low.`);

/** @param {string} text */
export const nothing = (text) => h("p.nothing", {}, h("span", {}, ...withCode(text)));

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
export const time = (timestamp) => h("time", { datetime: timestamp, title: day(timestamp) }, clock(timestamp));

/** @param {Entry} entry Its text is shown as it is, since a backtick may be part of a command. */
export function entryText({ text, tone, url }) {
  const words = url && text.endsWith(url) ? [text.slice(0, -url.length), outsideLink(url)] : [text];
  return h(`span.text.${tone}`, {}, ...words);
}

/** @param {Entry[]} entries */
export function feed(entries) {
  const row = (/** @type {Entry} */ entry) => h("li", {}, time(entry.timestamp), entryText(entry));
  return h("ol.feed", {}, ...entries.map(row));
}

/** @param {HTMLElement} element */
function showTime(element) {
  const passed = now() - Date.parse(element.dataset.moment ?? "");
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
  const aside = h("span.aside");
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
