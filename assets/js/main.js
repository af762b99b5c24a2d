// Picks the view that the address names. Every view is an ordinary link, so history and the keyboard just work.

import { address } from "./api.js";
import { hereWith, parameter } from "./browse.js";
import { byId, fill, h } from "./dom.js";
import { clock, foreignTimeZone } from "./format.js";
import { advanceTimers, banner, pill, withCode } from "./parts.js";
import { connect, server } from "./server.js";
import { startTheme } from "./theme.js";
import { showErrors } from "./views/errors.js";
import { showLive } from "./views/live.js";
import { showOverview } from "./views/overview.js";
import { showRuns } from "./views/runs.js";
import { showTasks } from "./views/tasks.js";

/** @type {Map<string, [string, (main: HTMLElement, project: string) => unknown]>} */
const VIEWS = new Map([
  ["live", ["Live", showLive]],
  ["tasks", ["Tasks", showTasks]],
  ["runs", ["Runs", showRuns]],
  ["errors", ["Errors", showErrors]],
]);

/** @type {(text: string, href: string, current: boolean) => HTMLElement} */
const link = (text, href, current) => h("a", { href, "aria-current": current && "page" }, text);

function showConnection() {
  const since = `Nothing has come from \`hank dash\` since ${clock(server.lastHeard)}. This page shows how things were then.`;
  fill(byId("connection"), [server.online ? pill("live", "good") : pill("offline", "bad")]);
  fill(byId("offline"), [!server.online && banner("bad", "No connection", ...withCode(since))]);
  document.body.classList.toggle("offline", !server.online);
  advanceTimers();
}

/** @param {HTMLElement} main */
async function route(main) {
  await connect();
  showConnection();
  const zone = foreignTimeZone();
  byId("zone").textContent = zone && `Times are in the zone of the machine that runs hank: ${zone}.`;

  const { projects } = server;
  const view = parameter("view") || "live";
  const wanted = parameter("project") || (projects.length === 1 ? projects[0].id : "");
  const project = projects.find(({ id, name, path }) => [id, name, path].includes(wanted));
  const others = projects.map((each) => link(each.name, address("/", { project: each.id, view }), each === project));
  fill(byId("projects"), [link("All projects", "/", !wanted), ...others]);
  byId("projects").hidden = projects.length === 1 && Boolean(project);
  if (!wanted) return showOverview(main);
  if (!project) throw new Error(`This dashboard does not serve ${wanted}. Choose one of its projects above.`);

  // After a restart a name may mean another folder, but an id cannot.
  history.replaceState(null, "", hereWith({ project: project.id }));
  const tabs = [...VIEWS].map(([key, [text]]) =>
    link(text, address("/", { project: project.id, view: key }), key === view),
  );
  fill(byId("views"), tabs);
  const [title, show] = VIEWS.get(view) ?? [];
  if (!show) throw new Error("This dashboard has no such page.");
  document.title = `${title} · ${project.name} · hank`;
  await show(main, project.id);
}

startTheme();
addEventListener("server", showConnection);
setInterval(advanceTimers, 1000);
route(byId("main")).catch((error) => fill(byId("main"), [banner("bad", "Cannot show this", error.message)]));
