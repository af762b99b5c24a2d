// The error catalog: every error in the journal, each with the runs and tasks that met it.

import { address, get } from "../api.js";
import { go, hereWith, loader, pager, parameter } from "../browse.js";
import { fill, h } from "../dom.js";
import { count, day, joined } from "../format.js";
import { damageBanner, nothing, pill } from "../parts.js";
import { server } from "../server.js";

/** @import { Errors, KnownError, Sighting } from "../types.js" */

const ERRORS_A_PAGE = 50;
const SIGHTINGS_SHOWN = 5;

/** @type {(seen: Sighting, project: string | undefined) => HTMLElement} A project that is not served gets no links. */
function sighting({ repo, run_id: run, task, key, count: times, first_loop: loop, last_seen }, project) {
  const link = (/** @type {Parameters<typeof address>[1]} */ to, /** @type {string} */ text) =>
    h("a", { href: project && address("/", { project, ...to }) }, text);
  return h(
    "li",
    {},
    repo && `${repo} · `,
    task && link({ view: "tasks", task: key || task }, task),
    task && " · ",
    run ? link({ view: "runs", run, loop }, `run ${run}`) : "a run of bash Hank's",
    h("span.muted", {}, ` · ${count(times, "time")}, ${times > 1 ? "last " : ""}${day(last_seen)}`),
  );
}

/** @type {(error: KnownError, projectOf: (repo: string) => string | undefined) => HTMLElement} */
export function errorCard(
  { category, test, count: times, first_seen, last_seen, sample_message, sightings },
  projectOf,
) {
  const when = times > 1 ? `${day(first_seen)} to ${day(last_seen)}` : day(last_seen);
  const items = sightings.toReversed().map((seen) => sighting(seen, projectOf(seen.repo)));
  const earlier = items.splice(SIGHTINGS_SHOWN);
  return h(
    "article.card.stack",
    {},
    h(
      "p.row.wraps",
      {},
      h("span.row", {}, pill(category || "unknown", "bad"), " ", h("strong", {}, count(times, "time"))),
      h("span.muted", {}, when),
    ),
    h("pre", {}, sample_message.includes(test) ? sample_message : `${test}\n${sample_message}`),
    h("ul.sightings", {}, ...items),
    earlier.length > 0 &&
      h("details", {}, h("summary", {}, `${earlier.length} earlier`), h("ul.sightings", {}, ...earlier)),
  );
}

/** @type {(main: HTMLElement, project: string) => void} */
export function showErrors(main, project) {
  const note = h("p.muted");
  const list = h("div.stack.wide");
  const pages = pager((from) => {
    go(hereWith({ from }));
    scrollTo(0, 0);
  });
  fill(main, [h("div.headline", {}, h("h1", {}, "Errors"), note), list, pages.element]);
  const load = loader(list, (/** @type {Errors} */ { total, errors, repo_paths, damage }) => {
    const projectOf = (/** @type {string} */ repo) =>
      repo ? server.projects.find(({ path }) => path === repo_paths[repo])?.id : project;
    note.textContent = joined(total && count(total, "error"), total > 1 && "commonest first");
    fill(list, [
      damageBanner(damage),
      !total && h("div.card", {}, nothing("No error has been recorded.")),
      ...errors.map((error) => errorCard(error, projectOf)),
    ]);
    pages.show({ from: Number(parameter("from")), size: ERRORS_A_PAGE, total });
  });
  const draw = () => load(get("/api/errors", { project, from: parameter("from"), limit: ERRORS_A_PAGE }));
  addEventListener("popstate", draw);
  draw();
}
