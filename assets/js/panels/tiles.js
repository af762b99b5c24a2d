// The run's figures at a glance. Each is a field of `hank --status --json`, or a ratio of two.

import { fill, h } from "../dom.js";
import {
  about,
  cacheHitRate,
  compact,
  count,
  dollars,
  elapsed,
  joined,
  percent,
  promptTokens,
  roughDollars,
} from "../format.js";
import { meter, onChange } from "../parts.js";
import { now } from "../server.js";

/** @import { Panel, Status, Tone } from "../types.js" */
/** @typedef {{ label: string, figure: string, of?: string, note: string, share?: number, tone?: Tone }} Tile */

const HOUR_MS = 3_600_000;

/** @type {(used: number, limit: number | null) => Pick<Tile, "share" | "tone">} */
function against(used, limit) {
  if (!limit) return {};
  const share = used / limit;
  return { share, tone: share >= 1 ? "bad" : share >= 0.8 ? "warn" : "accent" };
}

/** @type {(status: Status) => Tile} */
function spend(status) {
  const { cost_usd, cost_per_loop_usd: each, budget_usd, unknown_cost_calls: unknown } = status;
  const mean = each === null ? "no loop has ended" : `${about(status, roughDollars(each))} a loop`;
  return {
    label: "Spend",
    figure: unknown && !cost_usd ? "unknown" : about(status, dollars(cost_usd)),
    of: budget_usd ? `of ${dollars(budget_usd)}` : undefined,
    note: unknown ? `${cost_usd ? "plus " : ""}${count(unknown, "call")} of unknown cost` : mean,
    ...against(cost_usd, budget_usd),
  };
}

/** @type {(status: Status) => Tile} */
export function progress({ tasks, commits, set_aside }) {
  if (!tasks) return { label: "Tasks", figure: "–", note: joined("not counted", count(commits, "commit")) };
  const blocked = tasks.blocked - set_aside.length;
  const total = tasks.done + tasks.open + tasks.blocked;
  const note = joined(
    count(commits, "commit"),
    set_aside.length && `${set_aside.length} set aside`,
    blocked > 0 && `${blocked} blocked`,
  );
  return {
    label: "Tasks",
    figure: `${tasks.done}`,
    of: `of ${total}`,
    note,
    share: tasks.done / (total || 1),
    tone: "good",
  };
}

/** @type {(status: Status) => Tile} */
function velocity(status) {
  const { cost_usd, budget_usd, pid, started_at } = status;
  const duration_ms = pid && started_at ? now() - Date.parse(started_at) : status.duration_ms;
  if (!cost_usd || duration_ms < 1000) return { label: "Cost velocity", figure: "–", note: "too early to tell" };
  const rate = cost_usd / duration_ms;
  const note =
    pid && budget_usd ? `budget lasts ${elapsed((budget_usd - cost_usd) / rate)}` : `over ${elapsed(duration_ms)}`;
  return { label: "Cost velocity", figure: about(status, roughDollars(rate * HOUR_MS)), of: "an hour", note };
}

/** @type {(status: Status) => Tile} */
function cache({ tokens }) {
  const rate = cacheHitRate(tokens);
  const note = `${compact(promptTokens(tokens))} in · ${compact(tokens.output_tokens)} out`;
  return { label: "Cache hits", figure: rate === null ? "–" : percent(rate), note, share: rate ?? 0, tone: "accent" };
}

/** @type {(status: Status) => Tile} */
function calls({ calls_made_this_hour: made, max_calls_per_hour: limit, usage: { five_hour, seven_day }, next_reset }) {
  const usage = joined(
    five_hour !== null && `5-hour ${percent(five_hour)}`,
    seven_day !== null && `week ${percent(seven_day)}`,
  );
  const note = usage || (next_reset ? `oldest lapses at ${next_reset}` : "a rolling window");
  return {
    label: "Calls this hour",
    figure: `${made}`,
    of: limit ? `of ${limit}` : undefined,
    note,
    ...against(made, limit),
  };
}

/** @type {(status: Status) => Tile} */
function verification({ last_verification: last, passes }) {
  // The last verification may have been of work that was then set aside.
  if (passes !== null && passes !== last?.passed) {
    return {
      label: "Verification",
      figure: passes ? "Passed" : "Failed",
      note: "as the run left the checkout",
      tone: passes ? "good" : "bad",
    };
  }
  if (!last) return { label: "Verification", figure: "–", note: "not run" };
  const figure = last.passed ? "Passed" : "Failed";
  return {
    label: "Verification",
    figure,
    of: last.duration_ms < 10_000 ? `${(last.duration_ms / 1000).toFixed(1)}s` : elapsed(last.duration_ms),
    note: last.command,
    tone: last.passed ? "good" : "bad",
  };
}

/** @param {Tile} tile */
function render({ label, figure, of, note, share, tone }) {
  const toned = tone && share === undefined ? `.toned.${tone}` : "";
  return h(
    "div.card.tile",
    { "data-tile": label },
    h("dt", {}, label),
    h(`dd.figure${toned}`, {}, h("span.number", {}, figure), of && h("small.number", {}, of)),
    h("dd.note", {}, note),
    share !== undefined && h("dd", {}, meter(share, tone ?? "accent", label)),
  );
}

/** @returns {Panel} */
export function tiles() {
  const element = h("dl.tiles");
  const draw = onChange((/** @type {Tile[]} */ all) => fill(element, all.map(render)));
  const whole = [spend, progress, velocity, cache];
  // An orchestrating run makes its calls and checks in the repository that it is at work in.
  const local = [calls, verification];
  return {
    element,
    shown: (data) => Boolean(data.started_at),
    update: (data) => draw([...whole.map((kind) => kind(data)), ...local.map((kind) => kind(data.at_work ?? data))]),
  };
}
