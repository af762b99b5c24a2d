// Figures as text, in the forms that the terminal uses.

/** @import { Cost, Tokens } from "./types.js" */

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** @param {string} [timeZone] */
const formats = (timeZone) => ({
  clock: new Intl.DateTimeFormat(undefined, { timeZone, timeStyle: "medium", hourCycle: "h23" }),
  day: new Intl.DateTimeFormat(undefined, { timeZone, dateStyle: "medium", timeStyle: "short", hourCycle: "h23" }),
  date: new Intl.DateTimeFormat(undefined, { timeZone, dateStyle: "medium" }),
  shortDate: new Intl.DateTimeFormat(undefined, { timeZone, month: "short", day: "numeric" }),
});
let times = formats();

/**
 * Reports and messages come with their times written out by the server, so the page keeps to the server's zone.
 * @type {(name: string | null, offset: string) => void}
 */
export function useTimeZone(name, offset) {
  try {
    times = formats(name ?? offset);
  } catch {
    // The browser does not know the zone by that name.
    times = formats(offset);
  }
}

/** Null if it is the browser's own. */
export function foreignTimeZone() {
  const isLocal = times.day.format(Date.now()) === formats().day.format(Date.now());
  return isLocal ? null : times.day.resolvedOptions().timeZone;
}

/** @param {number} amount To the cent, or to a hundredth of one where cents would hide the figure. */
export function dollars(amount) {
  const wholeCents = Math.abs(Math.round(amount * 100) - amount * 100) < 0.005;
  return `$${amount.toFixed(amount >= 1 || wholeCents ? 2 : 4)}`;
}

/** @type {(cost: Pick<Cost, "estimated">, figure: string) => string} Marks a figure that rests on bash Hank's rows. */
export const about = ({ estimated }, figure) => (estimated ? `~${figure}` : figure);

/** @param {Cost} cost Never passes off an unknown cost as free. */
export function costText(cost) {
  if (cost.unknown_cost_calls && !cost.cost_usd) return "unknown";
  return about(cost, dollars(cost.cost_usd)) + (cost.unknown_cost_calls ? " + unknown" : "");
}

/** @param {number} amount A mean or a rate, where two figures say enough. */
export const roughDollars = (amount) => dollars(amount < 1 ? Number(amount.toPrecision(2)) : amount);

/** @param {number} amount */
export const compact = (amount) => COMPACT.format(amount);

/** @param {number} share */
export const percent = (share) => `${Math.round(share * 100)}%`;

/** @type {(number: number, noun: string) => string} */
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** @param {string | number} timestamp */
export const clock = (timestamp) => times.clock.format(new Date(timestamp));

/** @param {string | number} timestamp */
export const day = (timestamp) => times.day.format(new Date(timestamp));

/** @param {string} timestamp */
export const date = (timestamp) => times.date.format(new Date(timestamp));

/** @param {string} timestamp */
export const shortDate = (timestamp) => times.shortDate.format(new Date(timestamp));

/** @param {number} milliseconds Shown in its two largest units. */
export function elapsed(milliseconds) {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  const sixtieths = (/** @type {number} */ value) => String(value % 60).padStart(2, "0");
  if (hours >= 24) return `${Math.floor(hours / 24)}d ${hours % 24}h`;
  if (hours) return `${hours}h ${sixtieths(minutes)}m`;
  return minutes ? `${minutes}m ${sixtieths(seconds)}s` : `${seconds}s`;
}

/** @param {Tokens} tokens */
export const promptTokens = (tokens) =>
  tokens.input_tokens + tokens.cache_creation_input_tokens + tokens.cache_read_input_tokens;

/** @param {Tokens} tokens The share of the prompt that came from the cache; null if there was no prompt. */
export const cacheHitRate = (tokens) =>
  promptTokens(tokens) ? tokens.cache_read_input_tokens / promptTokens(tokens) : null;

/** @param {...(string | false | 0 | null | undefined)} parts */
export const joined = (...parts) => parts.filter(Boolean).join(" · ");
