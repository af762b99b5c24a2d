// Picks the view that the address names. Every view is an ordinary link, so history and the keyboard just work.

import { address, get } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { advanceTimers, banner } from "./parts.js";
import { startTheme } from "./theme.js";
import { showErrors } from "./views/errors.js";
import { showLive } from "./views/live.js";
import { showOverview } from "./views/overview.js";
import { showRuns } from "./views/runs.js";

/** @import { Summary } from "./types.js" */

/** @type {Map<string, [string, (main: HTMLElement, project: string) => unknown]>} */
const VIEWS = new Map([
  ["live", ["Live", showLive]],
  ["runs", ["Runs", showRuns]],
  ["errors", ["Errors", showErrors]],
]);

/** @type {(text: string, href: string, current: boolean) => HTMLElement} */
const link = (text, href, current) => h("a", { href, "aria-current": current && "page" }, text);

/** @param {HTMLElement} main */
async function route(main) {
  /** @type {Summary[]} */
  const projects = await get("/api/projects");
  const query = new URLSearchParams(location.search);
  const view = query.get("view") ?? "live";
  const project = query.get("project") ?? (projects.length === 1 ? projects[0].name : null);

  const others = projects.map(({ name }) => link(name, address("/", { project: name, view }), name === project));
  fill(byId("projects"), [link("All projects", "/", project === null), ...others]);
  byId("projects").hidden = projects.length === 1;
  if (project === null) return showOverview(main, projects);

  const [title, show] = VIEWS.get(view) ?? [];
  if (!show || !projects.some(({ name }) => name === project)) throw new Error("This dashboard has no such page.");
  const tabs = [...VIEWS].map(([key, [text]]) => link(text, address("/", { project, view: key }), key === view));
  fill(byId("views"), tabs);
  document.title = `${title} · ${project} · hank`;
  await show(main, project);
}

startTheme();
setInterval(advanceTimers, 1000);
route(byId("main")).catch((error) => fill(byId("main"), [banner("bad", "Cannot show this", error.message)]));
