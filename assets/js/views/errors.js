// The error catalog: every error in the journal, grouped by signature.

import { address, get } from "../api.js";
import { fill, h } from "../dom.js";
import { count, day, joined } from "../format.js";
import { nothing, pill } from "../parts.js";

/** @import { KnownError } from "../types.js" */

/** @type {(error: KnownError, project: string) => HTMLElement} */
function errorCard({ category, count: times, first_seen, last_seen, sample_message, run_id, signature }, project) {
  const when = times > 1 ? `${day(first_seen)} to ${day(last_seen)}` : day(last_seen);
  const link = run_id && h("a", { href: address("/", { project, view: "runs", run: run_id }) }, "Its latest run");
  return h(
    "article.card.stack",
    {},
    h(
      "p.row",
      {},
      h("span.row", {}, pill(category || "unknown", "bad"), " ", h("strong", {}, count(times, "time"))),
      link,
    ),
    h("pre", {}, sample_message),
    h("p.muted", {}, joined(when, `signature ${signature}`)),
  );
}

/** @type {(main: HTMLElement, project: string) => Promise<void>} */
export async function showErrors(main, project) {
  /** @type {{ total: number, errors: KnownError[] }} */
  const { total, errors } = await get("/api/errors", { project });
  const note = total > errors.length ? `the commonest ${errors.length} of ${total}` : "commonest first";
  fill(main, [
    h("div.headline", {}, h("h1", {}, "Errors"), h("p.muted", {}, total > 0 && note)),
    !total && h("div.card", {}, nothing("No error has been recorded.")),
    ...errors.map((error) => errorCard(error, project)),
  ]);
}
